package plan

import (
	"math"

	"cairn/catalog"
	"cairn/sql/types"
)

// Statistics tells the optimizer about the rows of tables. Its answers steer the
// choice among correct plans, and never a result or a verdict of the rules.
type Statistics interface {
	// Rows is about how many rows a table has. It is cheap.
	Rows(table *catalog.Table) int64
	// Column describes the column at a position of a table. It may read a sample.
	Column(table *catalog.Table, position int) ColumnStatistics
	// Entries is about how many entries an index has, if it is partial. An index is not
	// readable if it was built from other rows than the snapshot's.
	Entries(table *catalog.Table, index *catalog.Index) (entries int64, readable bool)
	// Backlogged reports whether an index that lags has missed more than MaxBacklog rows.
	Backlogged(table *catalog.Table, index *catalog.Index) bool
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

// Magnitude returns a value as Least and Greatest hold it, if it is a finite one
// of a type that they serve.
func Magnitude(v *types.Vector, row int) (float64, bool) {
	switch v.Type.Rep {
	case types.RepInt:
		return float64(v.Int(row)), true
	case types.RepFloat:
		return v.Float(row), math.Abs(v.Float(row)) < math.MaxFloat32
	default:
		return 0, false
	}
}

// noStatistics assumes the sizes of tables from their kinds.
type noStatistics struct{}

func (noStatistics) Rows(table *catalog.Table) int64 {
	if table.IndexedAccess() {
		return assumedIndexedRows
	}
	return assumedTableRows
}

func (s noStatistics) Entries(table *catalog.Table, _ *catalog.Index) (int64, bool) {
	return s.Rows(table), true
}

func (noStatistics) Backlogged(*catalog.Table, *catalog.Index) bool { return false }

func (noStatistics) Column(*catalog.Table, int) ColumnStatistics { return ColumnStatistics{} }
