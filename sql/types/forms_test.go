package types

import (
	"cmp"
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

func FuzzScalarForms(f *testing.F) {
	for _, seed := range []string{
		"", "0", "-32768", " +1_000 ", "0x7fff_ffff", "0b1", "12.345", "-.5e-3", "1e23", "9223372036854775808", "NaN", "-inf",
		"0x1p-2", "tru", "off", `\x00ff`, `a\\b\001`, "Zürich  ", "\x00\x02\x00\x00\x40\x00\x00\x02\x00\x0c\x0d\x48",
	} {
		f.Add(seed)
	}
	money, _ := Numeric.Modified([]int32{18, 2})
	thousands, _ := Numeric.Modified([]int32{3, -3})
	short, _ := Varchar.Modified([]int32{6})
	f.Fuzz(func(t *testing.T, input string) {
		for _, typ := range []Type{Bool, Int2, Int4, Int8, Float4, Float8, Numeric, money, thousands, Text, short, Bytea} {
			checkFormsAgree(t, DefaultEnv(), typ, input)
		}
	})
}

// decimals favours the edges of an int64, where the fast paths hand over.
var decimals = rapid.Custom(func(t *rapid.T) Decimal {
	coef := big.NewInt(rapid.Int64().Draw(t, "coef"))
	coef.Mul(coef, big.NewInt(rapid.SampledFrom([]int64{1, 1, 1, -1, 10, math.MaxInt64}).Draw(t, "factor")))
	return DecimalOfBig(coef, rapid.Int32Range(0, 22).Draw(t, "scale"))
})

func exactly(d Decimal) *big.Rat {
	return new(big.Rat).SetFrac(d.Coefficient(), BigPowerOfTen(int(d.Scale)))
}

func TestDecimalsAgreeWithFractions(t *testing.T) {
	property := func(t *rapid.T) {
		a, b := decimals.Draw(t, "a"), decimals.Draw(t, "b")
		check := func(name string, got Decimal, err error, want *big.Rat) {
			rounded, _ := new(big.Rat).SetString(want.FloatString(int(got.Scale)))
			if err != nil || got.String() != rounded.FloatString(int(got.Scale)) || got.Form == DecimalBig && got.Big.IsInt64() {
				t.Fatalf("%v %s %v = %v, %v; want %v", a, name, b, got, err, want)
			}
		}
		sum, err := a.Add(b)
		check("+", sum, err, new(big.Rat).Add(exactly(a), exactly(b)))
		difference, err := a.Sub(b)
		check("-", difference, err, new(big.Rat).Sub(exactly(a), exactly(b)))
		product, err := a.Mul(b)
		check("*", product, err, new(big.Rat).Mul(exactly(a), exactly(b)))
		check("at the scale of", a.Round(b.Scale), nil, exactly(a))
		if !b.IsZero() {
			quotient, err := a.Div(b)
			check("/", quotient, err, new(big.Rat).Quo(exactly(a), exactly(b)))
		}
		if got, want := a.Compare(b), exactly(a).Cmp(exactly(b)); got != want {
			t.Fatalf("%v compared with %v = %d, want %d", a, b, got, want)
		}
	}
	for range 30 {
		rapid.Check(t, property)
	}
}

func TestFloatOrder(t *testing.T) {
	ascending := []float64{math.Inf(-1), -1, 0, math.SmallestNonzeroFloat64, math.Inf(1), math.NaN()}
	for i, a := range ascending {
		for j, b := range ascending {
			if got := CompareFloats(a, b); got != cmp.Compare(i, j) {
				t.Errorf("CompareFloats(%v, %v) = %d", a, b, got)
			}
		}
	}
}

type usualValue struct {
	typ  Type
	text string
}

func usualValues() []usualValue {
	money, _ := Numeric.Modified([]int32{18, 2})
	id, _ := Varchar.Modified([]int32{18})
	return []usualValue{{Bool, "t"}, {Int4, "-1234567"}, {Float8, "12345.67"}, {money, "12345.67"}, {id, "001000000000012345"}}
}

func TestUsualValuesDoNotAllocate(t *testing.T) {
	for _, usual := range usualValues() {
		env, v, buf := DefaultEnv(), NewVector(usual.typ), make([]byte, 0, 64)
		allocations := testing.AllocsPerRun(10, func() {
			v.Reset()
			if err := v.Type.ParseText(env, usual.text, v); err != nil {
				t.Fatal(err)
			}
			v.Type.AppendBinary(env, buf, v, 0)
			if got := v.Type.AppendText(env, buf, v, 0); string(got) != usual.text {
				t.Errorf("%s %q came back as %q", usual.typ, usual.text, got)
			}
		})
		if allocations > 0 {
			t.Errorf("%s allocates %v times", usual.typ, allocations)
		}
	}
}

func BenchmarkTextForms(b *testing.B) {
	for _, usual := range usualValues() {
		env, v, buf := DefaultEnv(), NewVector(usual.typ), make([]byte, 0, 64)
		b.Run("parse/"+usual.typ.Name, func(b *testing.B) {
			for b.Loop() {
				v.Ints, v.Floats, v.Decimals, v.Texts = v.Ints[:0], v.Floats[:0], v.Decimals[:0], v.Texts[:0]
				if err := v.Type.ParseText(env, usual.text, v); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run("append/"+usual.typ.Name, func(b *testing.B) {
			for b.Loop() {
				v.Type.AppendText(env, buf, v, 0)
			}
		})
	}
}
