package optimize

import (
	"encoding/binary"
	"slices"

	"cairn/sql/builtin"
	"cairn/sql/plan"
)

// inputFacts is what holds for an input of a join wherever it comes in the order.
type inputFacts struct {
	joinInput
	// scan and path are from drivingScan.
	scan *plan.Scan
	path []plan.Node
	// follows is the inputs that must come earlier; lateral is set if it refers
	// to their columns.
	follows inputSet
	lateral bool
	// alone is the input without the join's conditions.
	alone trial
	// conds are those of the group that refer to it, and neighbours the inputs that
	// those refer to.
	conds      []inputCond
	neighbours inputSet
	// links is keyed by the conditions that can be checked. last is the link to the
	// neighbours lastPlaced, which from one step to the next mostly stay the same.
	links      map[string]*link
	last       *link
	lastPlaced inputSet
}

// inputCond is a condition of a join, as one of its inputs sees it.
type inputCond struct {
	expr   plan.Expr
	inputs inputSet
	// equated is the input's column, if the condition is that it equal something.
	equated *plan.Column
	derived bool
}

// trial is how a scan would fare with more conditions.
type trial struct {
	plan.Estimate
	// depth counts the key fields and bounds that its ranges use.
	depth   int
	refusal refusal
}

// link is how an input relates to some inputs that come before it.
type link struct {
	input int
	// conds join it to them. scanConds restates those that its scan could check, and
	// otherConds holds the rest. after is checked on the rows of a left join.
	conds, scanConds, otherConds, after []plan.Expr
	refusal                             refusal
	// narrows is set if scanConds make the scan read less.
	hashable, narrows, mustLookUp bool
	// These are estimates for each outer row.
	rowsEach, lookUpCost float64
}

func (s *joinSearch) learnInputs() {
	s.facts = make([]inputFacts, len(s.inputs))
	for i, input := range s.inputs {
		facts := &s.facts[i]
		facts.joinInput, facts.links = input, map[string]*link{}
		for _, column := range plan.OuterColumns(input.node) {
			facts.follows = facts.follows.union(s.usedBy(column))
		}
		facts.lateral = !facts.follows.empty()
		for _, cond := range input.on {
			facts.follows = facts.follows.union(s.usedBy(cond))
		}
		whole := s.estimator.Estimate(input.node)
		facts.alone.Estimate = whole
		if facts.scan, facts.path = drivingScan(input.node); facts.scan != nil {
			facts.alone = s.tryScan(facts, nil)
			if s.governed = s.governed || s.query.governs(facts.scan.Table); len(facts.path) > 0 {
				facts.alone.Rows = whole.Rows
			}
		}
	}
	for _, cond := range s.conds {
		s.learnCond(cond)
	}
}

func (s *joinSearch) learnCond(cond plan.Expr) {
	inputs := s.inputsOf(cond)
	if input, single := inputs.only(); single && s.inputs[input].kind == plan.InnerJoin {
		inputs = s.all // it could not be pushed, and the input may come first
	}
	op, left, right := comparison(cond)
	for input := range inputs.members() {
		facts, own := &s.facts[input], inputCond{expr: cond, inputs: inputs, derived: s.query.derived[cond]}
		if op == builtin.Equal && facts.kind == plan.InnerJoin {
			if own.equated = plainColumn(left); s.usedBy(right).has(input) {
				own.equated = plainColumn(right)
			}
		}
		facts.conds, facts.neighbours = append(facts.conds, own), facts.neighbours.union(inputs)
	}
}

// tryScan estimates and judges an input's scan as it would be with more conditions.
func (s *joinSearch) tryScan(facts *inputFacts, conds []plan.Expr) trial {
	scan, original := facts.scan, *facts.scan
	addToFilter(scan, conds)
	t := trial{refusal: s.query.judgeScan(scan, facts.path)}
	ranged := *scan
	*scan = original
	if setKeyRanges(&ranged); ranged.Ranges != nil {
		for i, keyRange := range ranged.Ranges.Union {
			if depth := 2*len(keyRange.Prefix) + min(len(keyRange.Bounds), 1); i == 0 || depth < t.depth {
				t.depth = depth
			}
		}
	}
	if t.Estimate = s.estimator.Estimate(&ranged); t.depth == 0 && scan.Table.Kind.Rules().IndexedAccess {
		t.Cost += minStake // such a table is read by its index unless that is clearly dearer
	}
	return t
}

// link works out, once, how an input relates to a set of earlier ones.
func (s *joinSearch) link(input int, placed inputSet) *link {
	facts := &s.facts[input]
	if placed = placed.intersect(facts.neighbours); facts.last != nil && placed == facts.lastPlaced {
		return facts.last
	}
	// A derived equality is left out if its column is already equated. What it
	// follows from is checked anyway.
	s.ready, s.equated, s.linkKey = s.ready[:0], s.equated[:0], s.linkKey[:0]
	for i, cond := range facts.conds {
		if !cond.inputs.within(placed.with(input)) || cond.derived && cond.equated != nil && slices.Contains(s.equated, cond.equated.ID) {
			continue
		}
		if cond.equated != nil {
			s.equated = append(s.equated, cond.equated.ID)
		}
		s.ready, s.linkKey = append(s.ready, cond.expr), binary.AppendUvarint(s.linkKey, uint64(i))
	}
	l := facts.links[string(s.linkKey)]
	if l == nil {
		l = s.newLink(input, slices.Clone(s.ready))
		facts.links[string(s.linkKey)] = l
	}
	facts.last, facts.lastPlaced = l, placed
	return l
}

func (s *joinSearch) newLink(input int, conds []plan.Expr) *link {
	facts := &s.facts[input]
	l := &link{input: input, conds: conds, refusal: facts.alone.refusal}
	if facts.kind == plan.LeftJoin {
		l.conds, l.after = facts.on, conds
	}
	l.rowsEach = facts.alone.Rows * s.estimator.Selectivity(conjoin(l.conds))
	keys, _, _ := s.hashKeys(l.conds, input)
	l.hashable = len(keys) > 0 && !facts.lateral
	if facts.scan != nil && len(l.conds) > 0 {
		s.tryLookUp(l, facts)
	}
	if scan, ok := facts.node.(*plan.VirtualScan); ok {
		s.tryVirtualLookUp(l, scan)
	}
	if facts.kind == plan.LeftJoin {
		l.rowsEach = max(1, l.rowsEach) * s.estimator.Selectivity(conjoin(l.after))
	}
	return l
}

// ranges reports whether a condition could narrow the keys of a scan.
func ranges(scan *plan.Scan, cond plan.Expr) bool {
	return newAccess(scan, primaryIndex(scan.Table)).term(cond).narrows()
}

func (s *joinSearch) tryLookUp(l *link, facts *inputFacts) {
	q, table := s.query, facts.scan.Table
	// A subquery that stays with the join can be run once for all of its rows.
	onInput, onOthers := partition(l.conds, func(cond plan.Expr) bool {
		return s.usedBy(cond).has(l.input) && (q.governs(table) || !hasSubquery(cond) || ranges(facts.scan, cond))
	})
	l.scanConds, l.otherConds = q.reachScan(facts.path, onInput)
	l.otherConds = append(l.otherConds, onOthers...)
	if !q.governs(table) && !slices.ContainsFunc(l.scanConds, keyColumnsOf(facts.scan).usedBy) {
		return
	}
	ranged := s.tryScan(facts, l.scanConds)
	l.refusal, l.lookUpCost = ranged.refusal, ranged.Cost
	if l.narrows = ranged.depth > facts.alone.depth; l.narrows && len(facts.path) == 0 {
		l.rowsEach = min(l.rowsEach, ranged.Rows)
	}
	// Where the rules hold, a written condition that passes them is one on a prefix,
	// and the table is read by its index whatever its size is thought to be.
	written := slices.ContainsFunc(l.scanConds, func(cond plan.Expr) bool { return !q.excused[cond] })
	l.mustLookUp = q.governs(table) && (facts.alone.refusal != nil || l.narrows || written)
}
