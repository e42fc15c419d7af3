package plan

import "cairn/catalog"

// Statistics tells the optimizer about the rows of tables. Its answers steer the
// choice among correct plans, and never a result or a verdict of the rules.
type Statistics interface {
	// Rows is about how many rows a table has. It is cheap.
	Rows(table *catalog.Table) int64
	// Column describes the column at a position of a table. It may read a sample.
	Column(table *catalog.Table, position int) ColumnStatistics
}

// ColumnStatistics describes the values of a column. The zero value says nothing.
type ColumnStatistics struct {
	// Distinct is about how many values other than NULL there are.
	Distinct float64
	// NullShare is the share of rows that are NULL.
	NullShare float64
	// Least and Greatest are the range of a column of integers, floats or times.
	// They are equal if it is not known.
	Least, Greatest float64
}
