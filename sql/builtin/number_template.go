package builtin

import (
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func numberFormatFunctions() []*Func {
	functions := []*Func{
		numberFunc("to_number", types.Text, types.Numeric, (*numberTemplate).parse),
		numberFunc("to_char", types.Numeric, types.Text, (*numberTemplate).formatDecimal),
	}
	for _, t := range []types.Type{types.Int4, types.Int8} {
		functions = append(functions, numberFunc("to_char", t, types.Text, func(t *numberTemplate, ctx *Context, n int64) (string, error) {
			return t.formatDecimal(ctx, types.DecimalOf(n))
		}))
	}
	for _, float := range floatTypes {
		functions = append(functions, numberFunc("to_char", float, types.Text, func(t *numberTemplate, ctx *Context, f float64) (string, error) {
			return t.formatFloat(ctx, f, float)
		}))
	}
	return functions
}

func numberFunc[A, R types.Value](name string, a, result types.Type, body func(*numberTemplate, *Context, A) (R, error)) *Func {
	return templateFunc(name, a, result, func(_ *Context, text string) func(*Context, A) (R, error) {
		template, err := compileNumberTemplate(text)
		if err != nil {
			return failing[A, R](err)
		}
		return func(ctx *Context, value A) (R, error) { return body(template, ctx, value) }
	})
}

// numberTraits is the set of the kinds of pattern that a template for numbers has.
type numberTraits uint16

const (
	hasPoint numberTraits = 1 << iota
	hasFill
	hasAnchoredSign // S, which stays next to the digits
	hasMinus
	hasPlus
	hasBrackets
	hasShift
	hasRoman
	hasExponent
	hasBlank
)

// A numberPatternRule gives a pattern traits, and a complaint if it follows certain others.
type numberPatternRule struct {
	traits, excludes numberTraits
	complaint        string
}

const pointAndShift = `cannot use "V" and decimal point together`

var numberPatterns = map[string]numberPatternRule{
	"9": {0, hasBrackets, `"9" must be ahead of "PR"`},
	"0": {0, hasBrackets, `"0" must be ahead of "PR"`},
	".": {hasPoint, hasShift, pointAndShift}, "D": {hasPoint, hasShift, pointAndShift}, "V": {hasShift, hasPoint, pointAndShift},
	"S":    {hasAnchoredSign, hasMinus | hasPlus | hasBrackets, `cannot use "S" and "PL"/"MI"/"SG"/"PR" together`},
	"MI":   {hasMinus, hasAnchoredSign, `cannot use "S" and "MI" together`},
	"PL":   {hasPlus, hasAnchoredSign, `cannot use "S" and "PL" together`},
	"SG":   {hasMinus | hasPlus, hasAnchoredSign, `cannot use "S" and "SG" together`},
	"PR":   {hasBrackets, hasAnchoredSign | hasMinus | hasPlus, `cannot use "PR" and "S"/"PL"/"MI"/"SG" together`},
	"EEEE": {hasExponent, ^hasPoint, `"EEEE" is incompatible with other formats`},
	"FM":   {traits: hasFill}, "RN": {traits: hasRoman}, "B": {traits: hasBlank},
	",": {}, "G": {}, "L": {}, "TH": {}, "C": {}, "SP": {},
}

var repeatComplaints = map[numberTraits]string{
	hasPoint: "multiple decimal points", hasAnchoredSign: `cannot use "S" twice`, hasExponent: `cannot use "EEEE" twice`,
}

// A numberTemplate is a compiled template of to_char or to_number.
type numberTemplate struct {
	items  []templateItem
	traits numberTraits
	// The digits before the point, after it, and after V.
	whole, fraction, shift int
	// zerosFrom is the first whole digit that is shown even if it is a leading zero,
	// or -1. keptFraction is how many digits of fraction FM leaves alone.
	zerosFrom, keptFraction int
	// signAt is the number of digits that come before S, or -1 if the point does.
	signAt int
	// These are buffers for one value.
	digits, cells []byte
	parsed        types.Vector
}

func (t *numberTemplate) has(traits numberTraits) bool { return t.traits&traits != 0 }

func compileNumberTemplate(text string) (*numberTemplate, error) {
	t := &numberTemplate{zerosFrom: -1, signAt: -1}
	for text != "" {
		item, rest, ok := cutPattern(text, numberPatterns)
		if !ok {
			t.items, text = cutCharacters(t.items, text)
			continue
		}
		if err := t.admit(numberPatterns[item.pattern]); err != nil {
			return nil, err
		}
		t.tally(item.pattern)
		t.items, text = append(t.items, item), rest
	}
	return t, nil
}

func (t *numberTemplate) admit(rule numberPatternRule) error {
	switch repeated := repeatComplaints[t.traits&rule.traits]; {
	case repeated != "" && (rule.traits == hasExponent || !t.has(hasExponent)):
		return pgerr.New(pgerr.SyntaxError, "%s", repeated)
	case t.has(hasExponent):
		return pgerr.New(pgerr.SyntaxError, `"EEEE" must be the last pattern used`)
	case t.has(rule.excludes) && rule.traits == hasExponent:
		return pgerr.New(pgerr.SyntaxError, "%s", rule.complaint).
			WithDetail(`"EEEE" may only be used together with digit and decimal point patterns.`)
	case t.has(rule.excludes):
		return pgerr.New(pgerr.SyntaxError, "%s", rule.complaint)
	}
	t.traits |= rule.traits
	return nil
}

func (t *numberTemplate) tally(pattern string) {
	switch {
	case pattern == "S" && !t.has(hasPoint):
		t.signAt = t.whole
	case pattern != "9" && pattern != "0":
	case t.has(hasPoint):
		if t.fraction++; pattern == "0" {
			t.keptFraction = t.fraction
		}
	case pattern == "9" && t.has(hasShift):
		t.shift++
	default:
		if pattern == "0" && t.zerosFrom < 0 {
			t.zerosFrom = t.whole
		}
		t.whole++
	}
}
