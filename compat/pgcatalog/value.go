package pgcatalog

import (
	"net/netip"
	"slices"
	"time"

	"cairn/sql/types"
)

// verbatim is a text that is not NULL even if it is empty.
type verbatim string

// optional is an integer that may be NULL.
type optional struct {
	value int64
	set   bool
}

type integer interface {
	byte | int | int16 | int32 | int64 | uint16 | uint32
}

func some[N integer](value N) optional { return optional{int64(value), true} }

// nonZero makes 0 stand for NULL.
func nonZero[N integer](value N) optional { return optional{int64(value), value != 0} }

// appenderOf returns the function that adds a V to a vector. An empty string, a nil
// slice and the zero time are NULL. A byte is a "char".
func appenderOf[V any]() func(*types.Vector, V) {
	for _, candidate := range []any{
		appendInteger[byte], appendInteger[int], appendInteger[int16], appendInteger[int32], appendInteger[int64],
		appendInteger[uint16], appendInteger[uint32], appendOptional, appendText, appendTexts, appendIntegers, appendAddress, appendACL,
		func(out *types.Vector, value bool) { appendInteger(out, types.Truth(value)) },
		func(out *types.Vector, value float64) { out.Floats = append(out.Floats, float64(float32(value))) },
		func(out *types.Vector, value verbatim) { out.Texts = append(out.Texts, string(value)) },
		func(out *types.Vector, value types.Decimal) { out.Decimals = append(out.Decimals, value) },
		func(out *types.Vector, value time.Time) {
			appendOptional(out, optional{types.TimestampOf(value), !value.IsZero()})
		},
		func(out *types.Vector, value time.Duration) {
			out.Spans = append(out.Spans, types.Span{Micros: value.Microseconds()})
		},
	} {
		if add, ok := candidate.(func(*types.Vector, V)); ok {
			return add
		}
	}
	panic("a system relation has a column of an unknown Go type")
}

func appendInteger[N integer](out *types.Vector, value N) { out.Ints = append(out.Ints, int64(value)) }

func appendOptional(out *types.Vector, value optional) {
	if value.set {
		appendInteger(out, value.value)
	} else {
		out.AppendNull()
	}
}

func appendText(out *types.Vector, value string) {
	if value != "" {
		out.Texts = append(out.Texts, value)
	} else {
		out.AppendNull()
	}
}

func appendAddress(out *types.Vector, address netip.Addr) {
	if !address.IsValid() || out.Type.ParseText(nil, address.Unmap().WithZone("").String(), out) != nil {
		out.AppendNull()
	}
}

func appendTexts(out *types.Vector, values []string) {
	appendArray(out, &types.Vector{Type: out.Type.ElemType(), Texts: values})
}

func appendIntegers(out *types.Vector, values []int64) {
	appendArray(out, &types.Vector{Type: out.Type.ElemType(), Ints: values})
}

func appendArray(out, elements *types.Vector) {
	if elements.Ints == nil && elements.Texts == nil && !out.Type.IsVector() {
		out.AppendNull()
		return
	}
	var array types.ArrayBuilder
	for row := range elements.Len() {
		array.Append(elements, row)
	}
	out.Texts = append(out.Texts, array.Array(types.Truth(!out.Type.IsVector())))
}

// choose is a conditional expression.
func choose[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

// when returns value or, unless the condition holds, the zero value.
func when[T any](condition bool, value T) (chosen T) { return choose(condition, value, chosen) }

func itself[T any](value T) T { return value }

// keep returns a new slice of the elements that pass a test.
func keep[T any](all []T, test func(T) bool) (kept []T) {
	kept = slices.Grow(kept, len(all))
	for _, one := range all {
		if test(one) {
			kept = append(kept, one)
		}
	}
	if len(kept) < len(all)/2 {
		return append([]T(nil), kept...)
	}
	return kept
}

func oidText(oid uint32) string { return numberText(int64(oid)) }

// each maps a slice. It returns nil for an empty one.
func each[T, U any](all []T, convert func(T) U) (converted []U) {
	converted = slices.Grow(converted, len(all))
	for _, one := range all {
		converted = append(converted, convert(one))
	}
	return converted
}
