package builtin

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func overload(tb testing.TB, overloads []*Func, args ...types.Type) *Func {
	tb.Helper()
	for _, f := range overloads {
		if len(f.Args) == len(args) && (len(args) == 0 || f.Args[0].Is(args[0])) {
			return f
		}
	}
	tb.Fatalf("no overload for %v", args)
	return nil
}

func FuzzLike(f *testing.F) {
	f.Add("Zürich", "%_r%h")
	f.Add("aab%", `%a_\%`)
	f.Add("", "%%_")
	f.Fuzz(func(t *testing.T, s, pattern string) {
		if types.CheckText(s) != nil || types.CheckText(pattern) != nil {
			return
		}
		translated := regexp.MustCompile(`(?s)\\.|.`).ReplaceAllStringFunc(pattern, func(token string) string {
			if wildcard, ok := map[string]string{"%": ".*", "_": ".", `\`: `[^\x00-\x{10FFFF}]`}[token]; ok {
				return wildcard
			}
			return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
		})
		got, _ := liker{unit: inChars}.match(&Context{}, s, pattern)
		if want := regexp.MustCompile("(?s)^" + translated + "$").MatchString(s); got != want {
			t.Errorf("%q LIKE %q = %v", s, pattern, got)
		}
	})
}

func TestSlowFunctionsAreCancelled(t *testing.T) {
	reason := errors.New("cancelled by the test")
	cancelled, cancel := context.WithCancelCause(t.Context())
	cancel(reason)
	ctx, long := &Context{Cancel: cancelled}, strings.Repeat("a", 1<<20)
	_, likeErr := liker{}.match(ctx, long, "%_"+long[:1<<19]+"b")
	_, regexpErr := regexpMatcher{}.match(ctx, long, "(a{200})+b")
	_, translateErr := translate(ctx, long, strings.Repeat("b", 1<<20), "")
	_, sleepErr := sleep(ctx, math.Inf(1))
	for i, err := range []error{likeErr, regexpErr, translateErr, sleepErr} {
		if !errors.Is(err, reason) {
			t.Errorf("function %d ended with %v", i, err)
		}
	}
}

func TestTextOfOneBatchIsBounded(t *testing.T) {
	ctx := &Context{}
	for range maxBatchTextBytes / maxTextBytes {
		if err := ctx.admitText(maxTextBytes); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := repeat(ctx, "a", maxTextBytes); err == nil || pgerr.From(err).Code != pgerr.ProgramLimitExceeded {
		t.Errorf("got %v, want 54000", err)
	}
}

// Parallel scans aggregate in parts, which no small script does.
func TestMergedPartsEqualTheWhole(t *testing.T) {
	const rows, groupCount = 60, 4
	samples := map[types.Type][]string{
		types.Int4:    {"1", "-7", "2147483647"},
		types.Int8:    {"9223372036854775807", "-9223372036854775808", "5"},
		types.Float8:  {"0.5", "-8", "1024"},
		types.Numeric: {"1.5", "-0.25", "9223372036854775807", "1e30"},
		types.Text:    {"", "a", "bc"},
	}
	random := rand.New(rand.NewPCG(1, 2))
	ctx := &Context{Env: types.DefaultEnv()}
	for _, f := range aggregates() {
		if len(f.Args) == 0 || samples[f.Args[0]] == nil {
			continue
		}
		whole, merged := f.NewAccumulator(), f.NewAccumulator()
		whole.Grow(groupCount)
		merged.Grow(groupCount)
		for range 3 {
			// The last group stays empty.
			values, groups := types.NewVector(f.Args[0]), make([]uint32, rows)
			for row := range groups {
				groups[row] = random.Uint32N(groupCount - 1)
				choices := samples[values.Type]
				must(t, values.Type.ParseText(ctx.Env, choices[random.IntN(len(choices))], values))
			}
			values.SetNull(rows / 2)
			part, args := f.NewAccumulator(), []*types.Vector{values, values}[:len(f.Args)]
			part.Grow(groupCount)
			must(t, errors.Join(whole.Add(ctx, groups, args), part.Add(ctx, groups, args), merged.Merge(part, []Move{{0, 0}, {1, 1}, {2, 2}, {3, 3}})))
		}
		want, got := types.NewVector(f.Result), types.NewVector(f.Result)
		must(t, errors.Join(whole.AppendResults(0, groupCount, want), merged.AppendResults(0, groupCount, got)))
		for group := range groupCount {
			// Floats are rounded in another order.
			if f.Result.Is(types.Float8) && !got.IsNull(group) && !want.IsNull(group) && math.Abs(got.Float(group)-want.Float(group)) < 1e-6 {
				continue
			}
			if got, want := types.ValueText(ctx.Env, got, group), types.ValueText(ctx.Env, want, group); got != want {
				t.Errorf("%s(%s), group %d: got %s, want %s", f.Name, f.Args[0], group, got, want)
			}
		}
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func BenchmarkAggregates(b *testing.B) {
	const groupCount = 8
	groups, ints, decimals := make([]uint32, types.BatchRows), types.NewVector(types.Int8), types.NewVector(types.Numeric)
	for row := range groups {
		groups[row] = rand.Uint32N(groupCount)
		ints.Ints = append(ints.Ints, int64(row))
		decimals.Decimals = append(decimals.Decimals, types.Decimal{Coef: int64(row), Scale: 2})
	}
	run := func(name string, f *Func, args ...*types.Vector) {
		b.Run(name, func(b *testing.B) {
			ctx, accumulator := &Context{}, f.NewAccumulator()
			accumulator.Grow(groupCount)
			for done := 0; done < b.N; done += len(groups) {
				must(b, accumulator.Add(ctx, groups, args))
			}
		})
	}
	run("count", overload(b, Functions("count")))
	run("sum/int8", overload(b, Functions("sum"), types.Int8), ints)
	run("sum/numeric", overload(b, Functions("sum"), types.Numeric), decimals)
	run("max/numeric", overload(b, Functions("max"), types.Numeric), decimals)
}
