package builtin

import (
	"cairn/sql/types"
)

// RangeOffsetTypes lists the types that the offset of a RANGE frame may have when
// the window is ordered by key. It is empty if key does not allow one.
func RangeOffsetTypes(key types.Type) []types.Type {
	switch {
	case key.Is(types.Int8):
		return []types.Type{types.Int8}
	case key.Is(types.Int2), key.Is(types.Int4):
		return integerTypes
	case key.Rep == types.RepFloat && key.Category == types.CategoryNumeric:
		return []types.Type{types.Float8}
	case key.Rep == types.RepNumeric:
		return []types.Type{types.Numeric}
	case key.Category == types.CategoryDateTime && key.Rep == types.RepInt, key.Rep == types.RepInterval:
		return []types.Type{types.Interval}
	}
	return nil
}

// IsRangeOffset reports whether a constant may be the offset of a RANGE frame: it is
// neither negative nor NaN.
func IsRangeOffset(offset *types.Vector) bool {
	switch offset.Type.Rep {
	case types.RepFloat:
		return offset.Float(0) >= 0
	case types.RepNumeric:
		return !offset.Decimal(0).IsNaN() && offset.Decimal(0).Sign() >= 0
	case types.RepInterval:
		return spanSign(offset.Span(0)) >= 0
	default:
		return offset.Int(0) >= 0
	}
}
