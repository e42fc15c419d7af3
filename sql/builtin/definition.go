package builtin

import "cairn/catalog"

// Definitions writes the objects of one catalog as SQL, to the letter as PostgreSQL
// does, naming others as one search path needs. Goroutines share it.
type Definitions interface {
	// Expr writes the expressions of a tree, over the columns of table, which is nil
	// if they refer to none.
	Expr(tree catalog.Tree, table *catalog.Table, pretty bool) (string, error)
	// Index writes CREATE INDEX for one of table's indexes, or if index is nil for its
	// key. With a field above 0 it writes only that field.
	Index(table *catalog.Table, index *catalog.Index, field int, pretty bool) (string, error)
	// View writes the query of a view or materialized view.
	View(view *catalog.Table, layout ViewLayout) (string, error)
}

// ViewLayout is how the query of a view is laid out.
type ViewLayout struct {
	// Pretty leaves out the parentheses that precedence makes needless.
	Pretty bool
	// Wrap is the column after which a list goes on in a new line. At 0 each item has
	// a line of its own, and below that none does.
	Wrap int
}
