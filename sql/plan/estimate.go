package plan

import (
	"math"

	"cairn/catalog"
	"cairn/sql/builtin"
	"cairn/sql/types"
)

// Costs are in units of about a microsecond.
const (
	// RowCost is the cost of passing one row through one node.
	RowCost  = 0.01
	seekCost = 1.0
)

// There are no statistics on values, so these stand in for them.
const (
	assumedTableRows     = 100_000
	assumedIndexedRows   = 5_000_000_000 // for a kind that must be read by its index
	assumedGeneratedRows = 1000
	assumedListRows      = 10
	assumedGroups        = 200
	assumedLimitShare    = 0.1
	assumedValueBytes    = 32
	equalSelectivity     = 0.005
	otherSelectivity     = 1.0 / 3
	// maxEstimate keeps the products of many joins finite.
	maxEstimate = 1e100
)

// Estimate is a guess at what one run of a node yields and costs.
type Estimate struct {
	// Startup is the cost until the first row, and Cost until the last.
	Startup, Cost float64
	// RowsRead is for a Scan, before its filter.
	Rows, RowsRead float64
}

// Estimator estimates the nodes of a plan that does not change meanwhile.
type Estimator struct {
	tableRows func(*catalog.Table) int64
	known     map[Node]Estimate
	// params is set only for EXPLAIN, which describes one run.
	params []types.Vector
}

// NewEstimator returns an estimator that takes the sizes of tables from
// tableRows, or if that is nil assumes them from their kinds.
func NewEstimator(tableRows func(*catalog.Table) int64) *Estimator {
	if tableRows == nil {
		tableRows = assumedRows
	}
	return &Estimator{tableRows: tableRows, known: map[Node]Estimate{}}
}

func assumedRows(table *catalog.Table) int64 {
	if table.Kind.Rules().IndexedAccess {
		return assumedIndexedRows
	}
	return assumedTableRows
}

// Estimate estimates n.
func (e *Estimator) Estimate(n Node) Estimate {
	estimate, ok := e.known[n]
	if !ok {
		estimate = e.compute(n)
		estimate.Rows, estimate.Cost = min(max(estimate.Rows, 1), maxEstimate), min(estimate.Cost, maxEstimate)
		e.known[n] = estimate
	}
	return estimate
}

func (e *Estimator) compute(n Node) Estimate {
	switch n := n.(type) {
	case *Scan:
		return e.scan(n)
	case *Join:
		return e.join(n)
	case *Values:
		return Estimate{Rows: float64(len(n.Rows)), Cost: float64(len(n.Rows)) * RowCost}
	}
	if len(Inputs(n)) == 0 {
		return Estimate{Rows: assumedTableRows, Cost: assumedTableRows * RowCost}
	}
	input := e.Estimate(Inputs(n)[0])
	out := Estimate{Startup: input.Startup, Cost: input.Cost + input.Rows*RowCost, Rows: input.Rows}
	switch n := n.(type) {
	case *Generate:
		out.Rows *= assumedGeneratedRows
		out.Cost += out.Rows * RowCost
	case *Filter:
		out.Rows *= Selectivity(n.Cond)
	case *Aggregate:
		out.Startup, out.Rows = out.Cost, min(input.Rows, math.Pow(assumedGroups, float64(len(n.Groups))))
	case *Sort:
		out.Cost += input.Rows * math.Log2(input.Rows) * RowCost
		out.Startup = out.Cost
	case *Limit:
		out.Rows = e.limitedRows(n, input.Rows)
		out.Cost = input.Startup + (input.Cost-input.Startup)*out.Rows/input.Rows
	}
	return out
}

func (e *Estimator) limitedRows(limit *Limit, rows float64) float64 {
	count := limit.Count
	if cast, ok := count.(*Call); ok && cast.Form == ImplicitCastForm {
		count = cast.Args[0]
	} else if relabel, ok := count.(*Relabel); ok {
		count = relabel.Arg
	}
	switch value := knownValue(count, e.params); {
	case count == nil || value != nil && value.IsNull(0):
		return rows
	case value != nil && value.Type.Rep == types.RepInt:
		return min(rows, max(0, float64(value.Int(0))))
	default:
		return min(rows*assumedLimitShare, assumedGeneratedRows)
	}
}

// knownValue returns the value of a constant or of a parameter that has one.
func knownValue(e Expr, params []types.Vector) *types.Vector {
	switch e := e.(type) {
	case *Const:
		return e.Value
	case *Param:
		if e.Slot < len(params) && params[e.Slot].Type.Def != nil && params[e.Slot].Len() > 0 {
			return &params[e.Slot]
		}
	}
	return nil
}

func (e *Estimator) scan(scan *Scan) Estimate {
	rows := max(1, float64(e.tableRows(scan.Table)))
	read, seeks := rows, 1.0
	if scan.Ranges != nil {
		read, seeks = 0, 0
		for _, keyRange := range scan.Ranges.Union {
			spans := keyRange.assumedSpans()
			// Each field that is fixed is taken to leave the square root of the rows.
			spanRows := math.Pow(rows, math.Pow(0.5, float64(len(keyRange.Prefix))))
			if len(keyRange.Prefix) == len(scan.Table.Key) {
				spanRows = 1
			}
			seeks += spans
			read += spans * spanRows * math.Pow(otherSelectivity, float64(len(keyRange.Bounds)))
		}
		read = min(read, rows)
	}
	return Estimate{Cost: seeks*seekCost + read*RowCost, Rows: read * Selectivity(scan.Filter), RowsRead: read}
}

func (r KeyRange) assumedSpans() float64 {
	spans, counted := 1.0, map[*KeyPoints]bool{}
	for _, part := range r.Prefix {
		switch {
		case counted[part.Points]:
		case part.Points.Listed():
			spans *= float64(len(part.Points.Rows))
		default:
			spans *= assumedListRows
		}
		counted[part.Points] = true
	}
	return spans
}

func (e *Estimator) join(join *Join) Estimate {
	left, right := e.Estimate(join.Left), e.Estimate(join.Right)
	out := Estimate{Startup: left.Startup + right.Startup, Cost: left.Cost + left.Rows*right.Cost, Rows: left.Rows * right.Rows}
	if len(join.LeftKeys) > 0 {
		out.Startup = left.Startup + right.Cost
		out.Cost, out.Rows = left.Cost+right.Cost+HashCost(left.Rows, right.Rows), max(left.Rows, right.Rows)
	}
	out.Rows *= Selectivity(join.Cond)
	if join.Kind == LeftJoin {
		out.Rows = max(out.Rows, left.Rows)
	}
	return out
}

// HashCost is the cost of a hash join, apart from that of its inputs.
func HashCost(probeRows, buildRows float64) float64 { return (probeRows + 5*buildRows) * RowCost }

// Selectivity guesses the share of rows that pass cond, which may be nil.
func Selectivity(cond Expr) float64 {
	switch e := cond.(type) {
	case nil:
		return 1
	case *And:
		share := 1.0
		for _, arg := range e.Args {
			share *= Selectivity(arg)
		}
		return share
	case *Or:
		failing := 1.0
		for _, arg := range e.Args {
			failing *= 1 - Selectivity(arg)
		}
		return 1 - failing
	case *Not:
		return 1 - Selectivity(e.Arg)
	case *In:
		return min(1, float64(len(e.List))*equalSelectivity)
	case *IsNull:
		if e.Negated {
			return 1 - equalSelectivity
		}
		return equalSelectivity
	case *Call:
		if e.Func.Comparison == builtin.Equal {
			return equalSelectivity
		}
		if e.Func.Comparison == builtin.NotEqual {
			return 1 - equalSelectivity
		}
	}
	return otherSelectivity
}

// rowBytes guesses the width of a row.
func rowBytes(columns []*Column) int {
	bytes := 0
	for _, column := range columns {
		bytes += valueBytes(column.Typ)
	}
	return bytes
}

func valueBytes(t types.Type) int {
	if t.Size > 0 {
		return int(t.Size)
	}
	return assumedValueBytes
}
