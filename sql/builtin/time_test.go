package builtin

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf8"

	"cairn/sql/calendar"
	"cairn/sql/types"
)

func FuzzToChar(f *testing.F) {
	for _, seed := range []string{`FMDay, DDth "of" Month Y,YYY`, `HH12:MI:SS.US a.m. TZ OF \"é"\`, "FM"} {
		f.Add(seed, int64(0))
	}
	ctx := &Context{Env: types.DefaultEnv()}
	f.Fuzz(func(t *testing.T, template string, instant int64) {
		if template == "" || len(template) > maxTemplateBytes || !utf8.ValidString(template) || !calendar.ValidTimestamp(instant) {
			return
		}
		if text, err := instantKind.formatter(ctx, template)(ctx, instant); err != nil || !utf8.ValidString(text) {
			t.Fatalf("got %q, %v", text, err)
		}
	})
}

func BenchmarkTimeUnits(b *testing.B) {
	instants, random := types.NewVector(types.Timestamptz), rand.New(rand.NewPCG(1, 2))
	for range types.BatchRows {
		instants.Ints = append(instants.Ints, random.Int64N(10_000*calendar.Day))
	}
	for _, call := range [][2]string{{"date_trunc", "month"}, {"date_trunc", "day"}, {"date_trunc", "hour"}, {"extract", "year"}, {"extract", "hour"}} {
		overloads := Functions(call[0])
		f := overloads[slices.IndexFunc(overloads, func(f *Func) bool { return f.Args[1].Is(types.Timestamptz) })]
		args, out := []*types.Vector{types.ConstantOf(types.Text, call[1]), instants}, types.NewVector(f.Result)
		for _, zone := range []string{"UTC", "Europe/Paris"} {
			ctx := &Context{Env: types.DefaultEnv()}
			ctx.Env.Zone, _ = calendar.FindZone(zone)
			b.Run(call[0]+"/"+call[1]+"/"+zone, func(b *testing.B) {
				for rows := 0; rows < b.N; rows += types.BatchRows {
					out.Reset()
					if err := f.Kernel(ctx, args, types.BatchRows, out); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
