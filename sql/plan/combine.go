package plan

// The nodes of this file match columns by position, so a pass must keep the
// output of their inputs in order, as it does for a Subquery. The columns that
// they yield have ids of their own.

// Append yields the rows of each input in turn: UNION ALL. A UNION is an
// Aggregate above it.
type Append struct {
	Inputs []Node
	// Columns[i] is column i of every input, which has its type.
	Columns []*Column
}

// SetOperation is INTERSECT or EXCEPT. NULLs equal each other.
type SetOperation struct {
	Kind SetKind
	// All keeps duplicates: of a row that Left has m times and Right n times,
	// min(m, n) for Intersect and m-n for Except.
	All         bool
	Left, Right Node
	// Columns[i] is column i of both inputs, which have its type.
	Columns []*Column
}

// SetKind is the operator of a SetOperation.
type SetKind uint8

// The kinds.
const (
	Intersect SetKind = iota
	Except
)

// With yields the rows of Input, below which, as in later CTEs and in the
// subqueries of either, CTEScans read its CTEs. Each opening of the With
// forgets their rows. The binder inlines a CTE that is read once and has no side
// effects, and drops one that is never read and writes nothing.
type With struct {
	CTEs  []*CTE
	Input Node
}

// CTE is a query that runs at most once per opening of its With, and only as
// far as its readers go.
type CTE struct {
	Name  string
	Query Node
	// Modifies is set if Query writes. It then runs to its end, whether or not it
	// is read, and its With is the root of the statement. No part of the
	// statement sees what another part writes.
	Modifies bool
	// Outer is OuterColumns(Query). Every CTEScan counts as referring to them, so
	// that a subquery which reads a correlated CTE is itself correlated.
	Outer []*Column
}

// CTEScan reads a CTE from its start. It points to the CTE but is not its parent.
type CTEScan struct {
	CTE   *CTE
	Alias string
	// Columns[i] is the column at position Fields[i] of the CTE's output.
	Columns []*Column
	Fields  []int
}

// RecursiveUnion yields the rows of Initial, and then those of Step, which it
// opens again and again until it gives no row. Whatever lies above a
// WorkTableScan in Step must keep nothing from one opening to the next.
type RecursiveUnion struct {
	Name          string
	Initial, Step Node
	// Distinct drops the rows that were yielded before.
	Distinct bool
	// Columns[i] is column i of both inputs, which have its type.
	Columns []*Column
}

// WorkTableScan reads the rows that Union yielded in its last round. Union.Step
// has exactly one, and not in a Subquery.
type WorkTableScan struct {
	Union *RecursiveUnion
	Alias string
	// Columns[i] is the column at position Fields[i] of Union.Columns.
	Columns []*Column
	Fields  []int
}

// Output implements Node.
func (n *Append) Output() []*Column { return n.Columns }

// Output implements Node.
func (n *SetOperation) Output() []*Column { return n.Columns }

// Output implements Node.
func (n *With) Output() []*Column { return n.Input.Output() }

// Output implements Node.
func (n *CTEScan) Output() []*Column { return n.Columns }

// Output implements Node.
func (n *RecursiveUnion) Output() []*Column { return n.Columns }

// Output implements Node.
func (n *WorkTableScan) Output() []*Column { return n.Columns }
