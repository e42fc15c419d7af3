package keys

import (
	"slices"
	"sort"
	"strings"
)

// Span is the keys from Start up to but not including End. Its bounds need not
// be whole keys.
type Span struct{ Start, End string }

// Max sorts after every key, since no field begins with this byte.
const Max = "\xff"

// BeforeValues and AfterValues are bounds that stand for a field. Every value lies
// between them, and a NULL outside, whichever way it sorts.
const (
	BeforeValues = "\x02"
	AfterValues  = "\xfd"
)

// All is the span of every key.
var All = Span{"", Max}

// After returns the least bound past every key that begins with the given whole
// fields.
func After(prefix string) string { return prefix + Max }

// Prefix is the span of the keys that begin with the given whole fields.
func Prefix(prefix string) Span { return Span{prefix, After(prefix)} }

// Empty reports whether s holds no key.
func (s Span) Empty() bool { return s.Start >= s.End }

// Contains reports whether key is in s.
func (s Span) Contains(key string) bool { return s.Start <= key && key < s.End }

// Intersect returns the keys that are in both spans.
func (s Span) Intersect(other Span) Span {
	return Span{max(s.Start, other.Start), min(s.End, other.End)}
}

// Overlaps reports whether a key is in both spans.
func (s Span) Overlaps(other Span) bool { return !s.Intersect(other).Empty() }

// Hull returns the least span that covers both.
func (s Span) Hull(other Span) Span {
	return Span{min(s.Start, other.Start), max(s.End, other.End)}
}

// Normalize sorts spans in place, drops the empty ones and joins those that
// touch. The functions below, and scans, take normalized spans.
func Normalize(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return strings.Compare(a.Start, b.Start) })
	joined := spans[:0]
	for _, span := range spans {
		switch last := len(joined) - 1; {
		case span.Empty():
		case last >= 0 && span.Start <= joined[last].End:
			joined[last].End = max(joined[last].End, span.End)
		default:
			joined = append(joined, span)
		}
	}
	return joined
}

// Overlapping returns the part of spans that overlaps within.
func Overlapping(spans []Span, within Span) []Span {
	first := sort.Search(len(spans), func(i int) bool { return spans[i].End > within.Start })
	spans = spans[first:]
	return spans[:sort.Search(len(spans), func(i int) bool { return spans[i].Start >= within.End })]
}

// Clip returns the keys of spans that are also in within.
func Clip(spans []Span, within Span) []Span {
	if within.Empty() {
		return nil
	}
	clipped := slices.Clone(Overlapping(spans, within))
	for i := range clipped {
		clipped[i] = clipped[i].Intersect(within)
	}
	return clipped
}

// Subtract returns the keys of spans that are not in holes. The result may be
// spans itself.
func Subtract(spans, holes []Span) []Span {
	if len(holes) == 0 {
		return spans
	}
	var rest []Span
	for _, span := range spans {
		for _, hole := range Overlapping(holes, span) {
			if span.Start < hole.Start {
				rest = append(rest, Span{span.Start, hole.Start})
			}
			span.Start = hole.End
		}
		if !span.Empty() {
			rest = append(rest, span)
		}
	}
	return rest
}
