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

// link is how an input relates to some inputs that come before it.
type link struct {
	input int
	// conds can be checked once it joins them. scanConds restates those that its
	// scan could check, and otherConds holds the rest.
	conds, scanConds, otherConds []plan.Expr
	breach                       *breach
	// narrows is set if scanConds make the scan read less.
	hashable, narrows, mustLookUp bool
	// These are estimates for each outer row.
	rowsEach, lookUpCost float64
}

// joinStep adds one input to a join.
type joinStep struct {
	*link
	method     joinMethod
	cost, rows float64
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
	// neighbours is the inputs that share a condition with it, and links is keyed
	// by those of them that come earlier.
	neighbours inputSet
	links      map[inputSet]*link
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
		facts := inputFacts{links: map[inputSet]*link{}}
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
		for input := range s.facts {
			if inputs.has(input) {
				s.facts[input].neighbours |= inputs
			}
		}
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
		if step := s.step(input, placed, outerRows); step.breach == nil {
			next = append(next, step)
		} else if s.breach == nil || len(steps) > s.breachDepth {
			s.breach, s.breachDepth = step.breach, len(steps)
		}
	}
	slices.SortStableFunc(next, func(a, b joinStep) int {
		return cmp.Compare(a.cost+a.rows*plan.RowCost, b.cost+b.rows*plan.RowCost)
	})
	return next
}

// step picks the cheapest way to join an input to the rows of those placed.
func (s *joinSearch) step(input int, placed inputSet, outerRows float64) joinStep {
	facts, l := s.facts[input], s.link(input, placed)
	step := joinStep{link: l, cost: outerRows * facts.alone.Cost, rows: max(1, outerRows*l.rowsEach)}
	if l.hashable {
		step.method, step.cost = hashJoin, facts.alone.Cost+plan.HashCost(outerRows, facts.alone.Rows)
	}
	if cost := outerRows * l.lookUpCost; l.mustLookUp || l.narrows && cost < step.cost {
		step.method, step.cost = lookUp, cost
	}
	return step
}

// link works out, once, how an input relates to a set of earlier ones.
func (s *joinSearch) link(input int, placed inputSet) *link {
	facts := &s.facts[input]
	placed &= facts.neighbours
	if known := facts.links[placed]; known != nil {
		return known
	}
	l := &link{input: input, breach: facts.breach}
	facts.links[placed] = l
	for i, inputs := range s.condInputs {
		if inputs.has(input) && inputs.within(placed|1<<input) {
			l.conds = append(l.conds, s.conds[i])
		}
	}
	l.conds = s.withoutRedundant(l.conds, input)
	l.rowsEach = facts.alone.Rows * plan.Selectivity(conjoin(l.conds))
	keys, _, _ := s.hashKeys(l.conds, input)
	l.hashable = len(keys) > 0 && !facts.lateral
	if facts.scan != nil && len(l.conds) > 0 {
		s.tryLookUp(l, facts)
	}
	return l
}

func (s *joinSearch) tryLookUp(l *link, facts *inputFacts) {
	q, table := s.query, facts.scan.Table
	onInput, onOthers := partition(l.conds, func(cond plan.Expr) bool { return s.usedBy(cond).has(l.input) })
	l.scanConds, l.otherConds = q.reachScan(facts.path, onInput)
	l.otherConds = append(l.otherConds, onOthers...)
	ranged, breach := q.tryScan(facts.scan, l.scanConds)
	l.breach, l.lookUpCost = breach, ranged.Cost
	if l.narrows = ranged.RowsRead < facts.alone.RowsRead; l.narrows {
		l.rowsEach = min(l.rowsEach, ranged.Rows)
	}
	// A table that is meant to be read by its index may be too large to hash. Where
	// the rules hold, a written condition that passes them is one on its prefix.
	written := slices.ContainsFunc(l.scanConds, func(cond plan.Expr) bool { return !q.excused[cond] })
	l.mustLookUp = facts.breach != nil || l.narrows && table.Kind.Rules().IndexedAccess || written && q.governs(table)
}
