package bind

import "cairn/sql/pgerr"

// The size of a text bounds most of the work of binding it, but not the products:
// stars times the width of tables, or names times the columns in sight. Those are
// counted, in comparisons, so that no statement takes long or much memory.
const (
	maxWork = 200_000_000
	// fieldWork is the price of making a column or a field, and allows 2 million.
	fieldWork = 100
	// repeatWork is the price of binding a node again, which nesting can double
	// at each level.
	repeatWork = 200
	// storedByteWork is the price of parsing a byte of a view or stored expression.
	storedByteWork = 10
)

func (b *binder) spend(work int) {
	if b.work += work; b.work > maxWork {
		panic(pgerr.New(pgerr.StatementTooComplex, "statement is too complex").
			WithDetail("It names or compares too many columns.").
			WithHint("Split it into smaller statements."))
	}
}

// repeat calls bind, which binds what has been bound before.
func (b *binder) repeat(bind func()) {
	b.repeats++
	bind()
	b.repeats--
}

// width is the number of fields in a namespace.
func (ns namespace) width() int {
	fields := len(ns)
	for _, e := range ns {
		if !e.qualifiedOnly {
			fields += len(e.fields)
		}
	}
	return fields
}
