package optimize

import (
	"cmp"
	"slices"

	"cairn/sql/plan"
)

const (
	// maxFirstInputs is how many inputs are tried as the first of a join.
	maxFirstInputs = 8
	// maxDeadEnds bounds the search for an order that meets the rules.
	maxDeadEnds = 1024
)

// joinMethod is how an input is joined to those before it.
type joinMethod uint8

const (
	nestedLoop joinMethod = iota
	hashJoin
	// lookUp is a nested loop whose scan is ranged by the outer row.
	lookUp
)

// joinStep adds one input to a join.
type joinStep struct {
	input  int
	method joinMethod
	// conds can first be checked at this step. scanConds restates those that the
	// input's scan could check, and otherConds holds the rest.
	conds, scanConds, otherConds []plan.Expr
	cost, rows                   float64
}

// inputFacts is what holds for an input wherever it comes in the order.
type inputFacts struct {
	// scan and path are from drivingScan.
	scan *plan.Scan
	path []plan.Node
	// follows is the inputs that must come earlier; lateral is set if it refers
	// to their columns.
	follows inputSet
	lateral bool
	// alone and breach are its estimate and verdict without the join's conditions.
	alone  plan.Estimate
	breach *breach
}

// joinSearch looks for a cheap order of a group in which every scan meets the
// rules. A scan is judged with the conditions on it and the inputs before it, as
// though those were constants.
type joinSearch struct {
	*joinGroup
	query      *query
	kind       plan.JoinKind
	facts      []inputFacts
	condInputs []inputSet
	deadEnds   map[inputSet]bool
	// breach is what stopped the order that got furthest, at breachDepth inputs.
	breach      *breach
	breachDepth int
}

func newJoinSearch(q *query, join *plan.Join) *joinSearch {
	s := &joinSearch{joinGroup: flattenJoin(join), query: q, kind: join.Kind, deadEnds: map[inputSet]bool{}}
	for _, input := range s.inputs {
		var facts inputFacts
		for _, column := range plan.OuterColumns(input) {
			facts.follows |= s.usedBy(column)
		}
		facts.lateral = facts.follows != 0
		if facts.scan, facts.path = drivingScan(input); facts.scan != nil {
			facts.alone, facts.breach = q.tryScan(facts.scan, nil)
		} else {
			facts.alone = plan.NewEstimator(nil).Estimate(input)
		}
		s.facts = append(s.facts, facts)
	}
	for _, cond := range s.conds {
		inputs := s.inputsOf(cond)
		if _, single := inputs.only(); single {
			inputs = s.all()
		}
		s.condInputs = append(s.condInputs, inputs)
	}
	if join.Kind == plan.LeftJoin {
		s.facts[1].follows = 1
	}
	return s
}

// tryScan estimates and judges a scan as it would be with more conditions.
func (q *query) tryScan(scan *plan.Scan, conds []plan.Expr) (plan.Estimate, *breach) {
	trial := *scan
	addToFilter(&trial, conds)
	breach := q.judgeFilter(&trial)
	setKeyRanges(&trial)
	return plan.NewEstimator(nil).Estimate(&trial), breach
}

// bestOrder completes an order greedily from each of the likeliest first inputs,
// and returns the cheapest.
func (s *joinSearch) bestOrder() ([]joinStep, error) {
	var orders [][]joinStep
	for _, first := range s.nextSteps(0, nil) {
		if order := s.complete(1<<first.input, []joinStep{first}); order != nil {
			orders = append(orders, order)
		}
		if len(orders) == maxFirstInputs {
			break
		}
	}
	if len(orders) == 0 {
		return nil, s.breach.refusal()
	}
	return slices.MinFunc(orders, func(a, b []joinStep) int { return cmp.Compare(totalCost(a), totalCost(b)) }), nil
}

func totalCost(steps []joinStep) float64 {
	total := 0.0
	for _, step := range steps {
		total += step.cost
	}
	return total
}

// complete extends steps to a whole order, or returns nil if the rules allow none.
func (s *joinSearch) complete(placed inputSet, steps []joinStep) []joinStep {
	if placed == s.all() {
		return steps
	}
	if s.deadEnds[placed] || len(s.deadEnds) >= maxDeadEnds {
		return nil
	}
	for _, next := range s.nextSteps(placed, steps) {
		if order := s.complete(placed|1<<next.input, append(steps, next)); order != nil {
			return order
		}
	}
	s.deadEnds[placed] = true
	return nil
}

// nextSteps lists the steps that may come next, the most promising first.
func (s *joinSearch) nextSteps(placed inputSet, steps []joinStep) []joinStep {
	outerRows := 1.0
	if len(steps) > 0 {
		outerRows = steps[len(steps)-1].rows
	}
	var next []joinStep
	for input, facts := range s.facts {
		if placed.has(input) || !facts.follows.within(placed) {
			continue
		}
		step, breach := s.step(input, placed, outerRows)
		if breach == nil {
			next = append(next, step)
		} else if s.breach == nil || len(steps) > s.breachDepth {
			s.breach, s.breachDepth = breach, len(steps)
		}
	}
	slices.SortStableFunc(next, func(a, b joinStep) int {
		return cmp.Compare(a.cost+a.rows*plan.RowCost, b.cost+b.rows*plan.RowCost)
	})
	return next
}

// step picks the cheapest way to join an input to the rows of those placed.
func (s *joinSearch) step(input int, placed inputSet, outerRows float64) (joinStep, *breach) {
	facts := s.facts[input]
	step := joinStep{input: input, cost: outerRows * facts.alone.Cost, rows: outerRows * facts.alone.Rows}
	for i, inputs := range s.condInputs {
		if inputs.has(input) && inputs.within(placed|1<<input) {
			step.conds = append(step.conds, s.conds[i])
		}
	}
	if len(step.conds) == 0 {
		return step, facts.breach
	}
	step.conds = s.withoutRedundant(step.conds, input)
	step.rows = max(1, step.rows*plan.Selectivity(conjoin(step.conds)))
	if keys, _, _ := s.hashKeys(step.conds, input); len(keys) > 0 && !facts.lateral {
		step.method, step.cost = hashJoin, facts.alone.Cost+plan.HashCost(outerRows, facts.alone.Rows)
	}
	if facts.scan == nil {
		return step, nil
	}
	onInput, onOthers := partition(step.conds, func(cond plan.Expr) bool { return s.usedBy(cond).has(input) })
	step.scanConds, step.otherConds = s.query.reachScan(facts.path, onInput)
	step.otherConds = append(step.otherConds, onOthers...)
	ranged, breach := s.query.tryScan(facts.scan, step.scanConds)
	narrows := ranged.RowsRead < facts.alone.RowsRead
	if narrows {
		step.rows = min(step.rows, outerRows*ranged.Rows)
	}
	// A table that is meant to be read by its index may be too large to hash. Where
	// the rules hold, a written condition that passes them is one on its prefix.
	written := slices.ContainsFunc(step.scanConds, func(cond plan.Expr) bool { return !s.query.excused[cond] })
	byIndex := narrows && facts.scan.Table.Kind.Rules().IndexedAccess || written && s.query.governs(facts.scan.Table)
	if cost := outerRows * ranged.Cost; facts.breach != nil || byIndex || narrows && cost < step.cost {
		step.method, step.cost = lookUp, cost
	}
	return step, breach
}
