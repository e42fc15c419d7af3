package exec

import (
	"cairn/exec/derive"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// addingLanes yields the groups of a roll-up, from a scan of its lanes.
type addingLanes struct {
	builder *builder
	// node is the scan of the view, and stored that of its lanes.
	node, stored *plan.Scan
	lanes        operator
	totals       *derive.Totals
	done         bool
}

// rollUpScan reads the lanes in the scan's key ranges, and computes only the totals that
// its columns need.
func (b *builder) rollUpScan(node *plan.Scan, wanted *int64) (_ operator, err error) {
	r := node.RollUp
	values := &plan.Project{Columns: node.Columns}
	for _, position := range node.Fields {
		values.Exprs = append(values.Exprs, r.Values[position])
	}
	totals, groups := totalsNeeded(r, append([]plan.Expr{r.Having}, values.Exprs...))
	values.Input = groups
	a := &addingLanes{builder: b, node: node, stored: scanOfLanes(node), totals: derive.NewTotals(b.frame, node.Table, totals)}
	if a.lanes, err = b.scan(a.stored, wanted); err != nil {
		return nil, err
	}
	op, err := b.filterIf(r.Having, groups, a, wanted)
	if err != nil {
		return nil, err
	}
	if op, err = b.project(values, op, nil); err != nil {
		return nil, err
	}
	return b.filterIf(node.Filter, values, op, wanted)
}

// filterIf filters the rows of a node that input runs, unless cond is nil.
func (b *builder) filterIf(cond plan.Expr, node plan.Node, input operator, wanted *int64) (operator, error) {
	if cond == nil {
		return input, nil
	}
	return b.filter(&plan.Filter{Input: node, Cond: cond}, input, wanted)
}

// totalsNeeded returns the totals that exprs read, and a node that stands for groups with those.
func totalsNeeded(r *plan.RollUp, exprs []plan.Expr) (needed []plan.Total, groups *plan.Values) {
	groups = &plan.Values{Columns: append([]*plan.Column(nil), r.Groups...)}
	columns := make([]*plan.Column, len(r.Totals))
	for i, total := range r.Totals {
		columns[i] = total.Column
	}
	for i, read := range columnsRead(columns, exprs...) {
		if read {
			needed, groups.Columns = append(needed, r.Totals[i]), append(groups.Columns, columns[i])
		}
	}
	return needed, groups
}

func scanOfLanes(node *plan.Scan) *plan.Scan {
	lanes := &plan.Scan{Table: node.Table.Lanes(), Ranges: node.Ranges, Ordered: true, Reverse: node.Reverse}
	for i, field := range node.Table.Key {
		lanes.Columns, lanes.Fields = append(lanes.Columns, node.RollUp.Groups[i]), append(lanes.Fields, field.Column)
	}
	share := len(lanes.Table.Columns) - 1
	lanes.Columns, lanes.Fields = append(lanes.Columns, &plan.Column{Typ: lanes.Table.Columns[share].Type}), append(lanes.Fields, share)
	return lanes
}

func (a *addingLanes) Open() error {
	run := a.builder.run()
	if a.done = false; a.builder.stats != nil {
		a.builder.stats[a.stored] = a.builder.statsOf(a.node)
	}
	a.totals.Open(run.Txn, run.View)
	if err := a.builder.checkKeptAtSnapshot(a.node.Table); err != nil {
		return err
	}
	return a.lanes.Open()
}

func (a *addingLanes) Next() (*types.Batch, error) {
	for !a.done {
		lanes, err := a.lanes.Next()
		if err != nil {
			return nil, err
		}
		a.done = lanes == nil
		if groups, err := a.totals.Add(lanes); err != nil || groups.Rows > 0 {
			return groups, err
		}
	}
	return nil, nil
}

func (a *addingLanes) Close() {
	a.lanes.Close()
	a.totals.Close()
}
