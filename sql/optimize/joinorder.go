package optimize

import (
	"cmp"
	"slices"

	"cairn/sql/plan"
)

const (
	// maxDeadEnds bounds the search for an order that meets the rules.
	maxDeadEnds = 1024
	// The search for a cheap order weighs about this many steps at first, and at
	// most, unless keeping a single order takes more.
	firstSteps, maxSteps = 256, 32 << 10
	// stepsPerCost is how many steps are worth weighing for each unit of a join's cost.
	stepsPerCost = 0.5
)

// joinMethod is how an input is joined to those before it.
type joinMethod uint8

const (
	nestedLoop joinMethod = iota
	// hashInput builds on the input, and hashEarlier on those before it.
	hashInput
	hashEarlier
	// lookUp is a nested loop whose scan is ranged by the outer row.
	lookUp
)

// joinStep is the last step of an order of some inputs.
type joinStep struct {
	*link
	method joinMethod
	before *joinStep
	placed inputSet
	// cost and rows are those of the whole order. plainCost is that of reading each
	// of its inputs once.
	cost, rows, plainCost float64
}

// joinSearch looks for a cheap order of a group in which every scan meets the
// rules. A scan is judged with the conditions on it and the inputs before it, as
// though those were constants.
type joinSearch struct {
	*joinGroup
	query     *query
	estimator *plan.Estimator
	facts     []inputFacts
	// governed is set if the rules apply to any input.
	governed bool
	// streams allows only the joins that store nothing, and so keep the order of rows.
	streams bool

	deadEnds map[inputSet]bool
	// refusal is what stopped the order that got furthest, at refusalDepth inputs.
	refusal      refusal
	refusalDepth int

	// These are scratch space for link.
	ready   []plan.Expr
	equated []plan.ColumnID
	linkKey []byte
}

func newJoinSearch(q *query, join *plan.Join) *joinSearch {
	s := &joinSearch{joinGroup: newJoinGroup().addTree(join, true), query: q, estimator: q.newEstimator()}
	s.learnInputs()
	return s
}

// bestOrder returns the last step of the cheapest order that it finds. It looks
// harder the more the join would cost.
func (s *joinSearch) bestOrder() (best *joinStep, err error) {
	if s.governed {
		s.deadEnds = map[inputSet]bool{}
		if best = s.legalOrder(nil, 0); best == nil {
			return nil, s.refusal()
		}
	}
	stepsPerWidth := len(s.inputs) * len(s.inputs)
	for width, tried := max(1, firstSteps/stepsPerWidth), 0; width > 2*tried; {
		order, err := s.cheapOrder(width, nil)
		if err != nil {
			return nil, err
		}
		if order != nil && (best == nil || order.cost <= best.cost) {
			best = order
		}
		tried, width = width, int(min(best.cost*stepsPerCost, maxSteps))/stepsPerWidth
	}
	return best, nil
}

// legalOrder completes an order of depth inputs, or returns nil if the rules allow
// none. It gives the verdict, and so pays no heed to estimates.
func (s *joinSearch) legalOrder(last *joinStep, depth int) *joinStep {
	if depth == len(s.inputs) {
		return last
	}
	for input := range s.inputs {
		step, possible := s.extend(last, input)
		switch {
		case !possible || s.deadEnds[step.placed] || len(s.deadEnds) >= maxDeadEnds:
		case step.refusal == nil:
			if order := s.legalOrder(&step, depth+1); order != nil {
				return order
			}
			s.deadEnds[step.placed] = true
		case s.refusal == nil || depth > s.refusalDepth:
			s.refusal, s.refusalDepth = step.refusal, depth
		}
	}
	return nil
}

// cheapOrder adds one input at a time to first, which may be nil. It keeps only so
// many of the most promising orders, the cheapest for each set of inputs. Few inputs
// have no more sets than that, and get their best order. It returns nil if none of
// the kept ones can go on.
func (s *joinSearch) cheapOrder(width int, first *joinStep) (*joinStep, error) {
	kept, left := []*joinStep{first}, len(s.inputs)-1
	if first != nil {
		left--
	}
	var best []rankedStep
	for ; left >= 0; left-- {
		if err := s.query.interrupted(); err != nil {
			return nil, err
		}
		best = best[:0]
		for _, last := range kept {
			for input := range s.inputs {
				if step, possible := s.extend(last, input); possible && step.refusal == nil {
					// Each input has to be read in any order, so what tells orders apart
					// is their cost beyond that, and the rows that go through later joins.
					score := step.cost - step.plainCost + step.rows*plan.RowCost*float64(left)
					best = admit(best, width, rankedStep{step, score})
				}
			}
		}
		if kept = kept[:0]; len(best) == 0 {
			return nil, nil
		}
		for _, ranked := range best {
			kept = append(kept, new(ranked.joinStep))
		}
	}
	return kept[0], nil
}

type rankedStep struct {
	joinStep
	score float64
}

// admit adds a step to the best ones so far, which are in order. Of steps that tie
// the first wins, which keeps inputs in the order written.
func admit(best []rankedStep, width int, step rankedStep) []rankedStep {
	if len(best) == width && step.score >= best[width-1].score {
		return best
	}
	for i := range best {
		if best[i].placed == step.placed {
			if best[i].score <= step.score {
				return best
			}
			best = slices.Delete(best, i, i+1)
			break
		}
	}
	at, _ := slices.BinarySearchFunc(best, step.score, func(other rankedStep, score float64) int {
		return cmp.Or(cmp.Compare(other.score, score), -1)
	})
	return slices.Insert(best[:min(len(best), width-1)], at, step)
}

// extend joins an input to an order, which may be nil, in the cheapest way.
func (s *joinSearch) extend(last *joinStep, input int) (step joinStep, possible bool) {
	facts := &s.facts[input]
	alone := &facts.alone
	if last == nil {
		if facts.kind == plan.LeftJoin || !facts.follows.empty() {
			return step, false
		}
		l := s.link(input, inputSet{})
		return joinStep{link: l, placed: inputSet{}.with(input), cost: alone.Cost, plainCost: alone.Cost, rows: alone.Rows}, true
	}
	if last.placed.has(input) {
		return step, false
	}
	if step.placed = last.placed.with(input); !facts.follows.within(step.placed) {
		return step, false
	}
	step.link, step.before, step.plainCost = s.link(input, last.placed), last, last.plainCost+alone.Cost
	switch {
	case facts.lateral:
		step.cost = last.rows * alone.Cost
	case !step.hashable:
		step.cost = alone.Cost + plan.HashCost(last.rows*alone.Rows, alone.Rows)
	case facts.kind == plan.InnerJoin && buildsOnLeft(last.rows, alone.Rows):
		step.method, step.cost = hashEarlier, alone.Cost+plan.HashCost(alone.Rows, last.rows)
	default:
		step.method, step.cost = hashInput, alone.Cost+plan.HashCost(last.rows, alone.Rows)
	}
	if cost := last.rows * step.lookUpCost; step.mustLookUp || step.narrows && (cost < step.cost || s.streams) {
		step.method, step.cost = lookUp, cost
	}
	step.rows = min(max(1, last.rows*step.rowsEach), plan.MaxEstimate)
	step.cost += last.cost + step.rows*plan.RowCost
	return step, !s.streams || step.method == lookUp && step.narrows
}
