package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// The bits of the parser's frame options. Those of an end are those of a start,
// shifted by one.
const (
	explicitFrame           = 0x1
	rowsFrame               = 0x4
	groupsFrame             = 0x8
	startUnboundedPreceding = 0x20
	startUnboundedFollowing = 0x80
	startOffsetPreceding    = 0x800
	startOffsetFollowing    = 0x2000
	excludeCurrentRow       = 0x8000
	excludeGroup            = 0x10000
	excludeTies             = 0x20000
)

func hasFrame(def *pg.WindowDef) bool { return def.GetFrameOptions()&explicitFrame != 0 }

// frame is a bound frame clause. The Edge of a bound holds a copy of its Offset
// until the column to move by that is known.
type frame struct {
	plan.Frame
	// key, if set, takes the place of the window's order key. It orders alike, and
	// keeps its type when an offset is added.
	key plan.Expr
}

func (f frame) equal(other frame) bool {
	same := func(a, b plan.FrameBound) bool { return a.Kind == b.Kind && plan.EqualExprs(a.Offset, b.Offset) }
	return f.Unit == other.Unit && f.Exclusion == other.Exclusion && same(f.Start, other.Start) && same(f.End, other.End)
}

func (b *binder) frame(def *pg.WindowDef, spec windowSpec) (f frame) {
	defer b.matchingLiterals()()
	options := def.GetFrameOptions()
	f.Start.Kind, f.End.Kind, f.Exclusion = boundKind(options), boundKind(options>>1), exclusions[options&(excludeCurrentRow|excludeGroup|excludeTies)]
	offsets := [2]*pg.Node{def.GetStartOffset(), def.GetEndOffset()}
	switch {
	case options&rowsFrame != 0:
		f.Unit = plan.RowsUnit
	case options&groupsFrame != 0:
		if f.Unit = plan.GroupsUnit; len(spec.order) == 0 {
			panic(pgerr.New(pgerr.WindowingError, "GROUPS mode requires an ORDER BY clause").At(def.GetLocation()))
		}
	case offsets != [2]*pg.Node{} && len(spec.order) != 1:
		panic(pgerr.New(pgerr.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column").At(def.GetLocation()))
	}
	for i, bound := range []*plan.FrameBound{&f.Start, &f.End} {
		switch {
		case offsets[i] == nil:
		case f.Unit == plan.RangeUnit:
			f.key = b.rangeBound(bound, offsets[i], spec.keys[len(spec.keys)-1].operand)
		default:
			unit, c := "ROWS", rowsClause
			if f.Unit == plan.GroupsUnit {
				unit, c = "GROUPS", groupsClause
			}
			bound.Offset = b.invariant(unit, func() plan.Expr { return b.argument(b.exprIn(c, offsets[i]), types.Int8, unit) })
		}
		b.noteOffset(offsets[i], bound.Offset)
	}
	return f
}

func boundKind(options int32) plan.BoundKind {
	switch {
	case options&startUnboundedPreceding != 0:
		return plan.UnboundedPreceding
	case options&startUnboundedFollowing != 0:
		return plan.UnboundedFollowing
	case options&startOffsetPreceding != 0:
		return plan.Preceding
	case options&startOffsetFollowing != 0:
		return plan.Following
	}
	return plan.CurrentRow
}

// exclusions has the meaning of each bit that leaves rows out.
var exclusions = map[int32]plan.FrameExclusion{
	excludeCurrentRow: plan.ExcludeCurrentRow, excludeGroup: plan.ExcludeGroup, excludeTies: plan.ExcludeTies,
}

// rangeBound binds an offset in RANGE mode, and returns the key that it moves.
func (b *binder) rangeBound(bound *plan.FrameBound, node *pg.Node, key operand) plan.Expr {
	key.expr = relabel(key.expr, key.expr.Type().Underlying())
	offset := func() plan.Expr {
		return b.invariant("RANGE", func() plan.Expr { return b.rangeOffset(b.exprIn(rangeClause, node), key.typ()) })
	}
	if bound.Offset = offset(); key.typ().Rep == types.RepInt && key.typ().Category == types.CategoryNumeric {
		bound.Offset = b.implicit(operand{expr: bound.Offset}, types.Int8)
		return key.expr
	}
	bound.Edge = offset()
	switch t := key.typ(); {
	case t.Is(types.Date):
		return b.explicit(key, types.Timestamp, nowhere)
	case t.Is(types.Timetz):
		return b.apply(builtin.SinceUTCMidnight, []operand{key}, plan.ExplicitCastForm, nowhere)
	case t.Is(types.Time):
		// A time of day would wrap around at midnight.
		return b.explicit(key, types.Interval, nowhere)
	}
	return key.expr
}

func (b *binder) rangeOffset(offset operand, key types.Type) plan.Expr {
	const message = "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s"
	allowed := builtin.RangeOffsetTypes(key)
	if len(allowed) == 0 {
		panic(pgerr.New(pgerr.FeatureNotSupported, message, key).At(offset.at()))
	}
	if offset.isUntyped() && slices.ContainsFunc(allowed, key.Is) {
		return b.implicit(offset, key)
	}
	for _, t := range allowed {
		if converted, ok := b.convert(offset, t, builtin.Implicit); ok {
			return converted
		}
	}
	panic(pgerr.New(pgerr.FeatureNotSupported, message+" and offset type %s", key, offset.typ()).
		WithHint("Cast the offset value to an appropriate type.").At(offset.at()))
}

// planFrame completes a frame, given the order of its window.
func (b *binder) planFrame(f frame, order []plan.SortKey) plan.Frame {
	for _, bound := range []*plan.FrameBound{&f.Start, &f.End} {
		if bound.Edge == nil {
			continue
		}
		direction := "+"
		if (bound.Kind == plan.Preceding) != order[0].Desc {
			direction = "-"
		}
		bound.Edge = b.operate(operatorAt(direction, nowhere), operand{expr: order[0].Column}, operand{expr: bound.Edge})
	}
	return f.Frame
}
