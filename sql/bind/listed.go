package bind

import (
	"errors"
	"slices"

	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// The sample row that stands for a long VALUES list is bound like any other row, except
// that each of its constants becomes a column of a plan.Listed.

// errNotListable never reaches a client: the statement is bound again with all its rows.
var errNotListable = pgerr.From(errors.New("the rows need a plan of their own"))

// isListed reports whether the constant at a location stands for a column of the list.
func (b *binder) isListed(location int32) bool {
	return !b.stored && location >= 0 && slices.Contains(b.env.Sample, location)
}

func (b *binder) listedColumn(location int32, t types.Type) plan.Expr {
	if b.stmt.Listed == nil {
		b.stmt.Listed = &plan.Listed{}
	}
	listed, field := b.stmt.Listed, slices.Index(b.env.Sample, location)
	// The first names a relation that the statement reads, and the second treats NULL apart.
	if t.Is(types.Regclass) || b.constrained(t) || slices.Contains(listed.Fields, field) {
		panic(errNotListable)
	}
	column := b.stmt.NewColumn("listed", t)
	listed.Columns, listed.Fields = append(listed.Columns, column), append(listed.Fields, field)
	return column
}

// feedSample makes the input of an INSERT the list, if row is its sample.
func (b *binder) feedSample(ins *insertion, node *plan.Values, row []operand) {
	if b.stmt.Listed == nil || b.fedSample {
		return
	}
	if len(node.Rows) != 1 || len(row) != len(b.env.Sample) || !slices.ContainsFunc(row, func(cell operand) bool { return b.isListed(cell.at()) }) {
		panic(errNotListable)
	}
	for field, cell := range row {
		// A NULL in the list has no cast, which a domain could refuse.
		if b.env.Sample[field] >= 0 && (!slices.Contains(b.stmt.Listed.Fields, field) || cell.typ().IsDomain()) {
			panic(errNotListable)
		}
	}
	b.fedSample, ins.Input = true, &plan.Project{Input: b.stmt.Listed, Exprs: node.Rows[0], Columns: node.Columns}
}
