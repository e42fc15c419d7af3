package plan

import "cairn/catalog"

// MaxBacklog is the most pending rows with which a plan is made to read an index that lags.
const MaxBacklog = 128 << 10

// Lag is what it takes to bring an index that lags up to date. It has columns of its
// own, so the optimizer leaves it alone.
type Lag struct {
	Table *catalog.Table
	// Columns are those of the image: the table's key, and then the others that an entry
	// depends on. Positions has the place of each in the table.
	Columns   []*Column
	Positions []int
	// Index and Image both refer to Columns.
	Index, Image *Derived
}
