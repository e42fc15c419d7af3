package builtin

import (
	"math"
	"testing"
	"unicode/utf8"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// FuzzTemplates runs every function of a template. Each must give valid text or a
// value that its type can read back, or else blame its input.
func FuzzTemplates(f *testing.F) {
	f.Add("FM9G999D00PR", "<1,234.5>", -1234.5)
	f.Add(`S0.9"é"EEEE`, "+1", math.NaN())
	f.Add("99V9th RN", "12th", 0.0)
	f.Add("FXYYYY-Mon-DDth HH12:MI A.M. TZH:TZM RM J", "2020-Jan-1st 03:04 p.m. -03:30", 1e9)
	f.Add("Y,YYY IDDD CC OF TZ FF3", "2,020 100 21 +02 PST 5", -1e13)
	f.Fuzz(func(t *testing.T, template, text string, number float64) {
		if types.CheckText(template) != nil || types.CheckText(text) != nil {
			return
		}
		whole := int64(math.Mod(number, 1e17)) % 1e17
		for _, value := range []*types.Vector{
			types.ConstantOf(types.Text, text), types.ConstantOf(types.Float8, number), types.ConstantOf(types.Int8, whole),
			types.ConstantOf(types.Numeric, types.DecimalOfFloat(number, 15)), types.ConstantOf(types.Timestamptz, whole),
			types.ConstantOf(types.Interval, types.Span{Micros: whole, Days: int32(whole), Months: int32(whole)}),
		} {
			for _, name := range []string{"to_char", "to_number", "to_date", "to_timestamp"} {
				for _, function := range Functions(name) {
					if len(function.Args) == 2 && function.Args[0].Is(value.Type) {
						checkTemplateCall(t, function, value, template)
					}
				}
			}
		}
	})
}

func checkTemplateCall(t *testing.T, f *Func, value *types.Vector, template string) {
	t.Helper()
	ctx, out := &Context{Env: types.DefaultEnv()}, types.NewVector(f.Result)
	err := f.Kernel(ctx, []*types.Vector{value, types.ConstantOf(types.Text, template)}, 1, out)
	if err == nil && !out.IsNull(0) {
		text := types.ValueText(ctx.Env, out, 0)
		if !utf8.ValidString(text) || f.Result.ParseText(ctx.Env, text, out) != nil {
			t.Errorf("%s(%s) gave %q", f.Name, value.Type, text)
		}
	}
	if err != nil && pgerr.From(err).Code == pgerr.InternalError {
		t.Errorf("%s(%s): %v", f.Name, value.Type, err)
	}
}
