package jsondoc

import (
	"strconv"
	"strings"
	"unsafe"

	"cairn/sql/pgerr"
)

// parser checks the grammar, and builds the document if it has a builder.
type parser struct {
	lexer
	out *Builder
}

// Validate checks that text is JSON. Any well-formed \u escape passes.
func Validate(text string) error {
	p := parser{lexer: lexer{input: text}}
	return p.document()
}

// AddText adds the value that text spells.
func (b *Builder) AddText(text string) error {
	p := parser{lexer{input: text, decode: true}, b}
	if err := p.document(); err != nil {
		return err
	}
	return b.err
}

func frozen(buf []byte) string { return unsafe.String(unsafe.SliceData(buf), len(buf)) }

func (p *parser) document() error {
	if err := p.advance(); err != nil {
		return err
	}
	if err := p.value(0); err != nil || p.token == endToken {
		return err
	}
	return p.expected("end of input")
}

// value reads the value that starts with the current token, and the token after it.
func (p *parser) value(depth int) (err error) {
	switch p.token {
	case '[':
		err = p.container(Array, depth+1)
	case '{':
		err = p.container(Object, depth+1)
	case '"', numberToken, 't', 'f', 'n':
		if p.out != nil {
			err = p.addScalar()
		}
	default:
		return p.expected("JSON value")
	}
	if err != nil {
		return err
	}
	return p.advance()
}

func (p *parser) addScalar() error {
	switch p.token {
	case '"':
		p.out.AddScalar(String, p.content)
	case numberToken:
		p.out.AddNumber(p.text())
	case 'n':
		p.out.Add(NullValue)
	default:
		p.out.Add(BoolOf(p.token == 't'))
	}
	return p.out.err
}

// container stops at the closing bracket.
func (p *parser) container(kind Kind, depth int) error {
	if depth > MaxDepth {
		return TooDeep()
	}
	closer := p.token + ']' - '['
	if p.out != nil {
		p.out.Open(kind)
	}
	err := p.advance()
	if err == nil && p.token != closer {
		err = p.children(kind, depth)
	}
	switch {
	case err != nil:
		return err
	case p.token != closer:
		return p.expected(`"," or "` + string(closer) + `"`)
	case p.out != nil:
		p.out.Close()
	}
	return nil
}

func (p *parser) children(kind Kind, depth int) error {
	for expected := `string or "}"`; ; expected = "string" {
		if kind == Object {
			if err := p.key(expected); err != nil {
				return err
			}
		}
		if err := p.value(depth); err != nil || p.token != ',' {
			return err
		}
		if err := p.advance(); err != nil {
			return err
		}
	}
}

func (p *parser) key(expected string) error {
	if p.token != '"' {
		return p.expected(expected)
	}
	if p.out != nil {
		p.out.Key(p.content)
	}
	if err := p.advance(); err != nil {
		return err
	}
	if p.token != ':' {
		return p.expected(`":"`)
	}
	return p.advance()
}

// The most digits that type numeric has before and after its point.
const (
	maxWholeDigits = 131072
	maxScale       = 16383
)

// AddNumber adds a JSON number, in any spelling.
func (b *Builder) AddNumber(text string) {
	mantissa, exponent := text, 0
	for i := range len(text) {
		if text[i]|0x20 == 'e' {
			// One out of range comes back as the largest, which overflows below.
			wide, _ := strconv.ParseInt(text[i+1:], 10, 32)
			mantissa, exponent = text[:i], int(wide)
		}
	}
	if len(mantissa) == len(text) && len(text) <= maxScale && !strings.HasPrefix(text, "-0") {
		b.AddScalar(Number, text)
		return
	}
	unsigned, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits, scale := strings.TrimLeft(whole+fraction, "0"), len(fraction)-exponent
	if scale > maxScale || scale < -1<<30 || digits != "" && len(digits)-scale > maxWholeDigits {
		b.err = pgerr.New(pgerr.NumericValueOutOfRange, "value overflows numeric format")
		return
	}
	sign := ""
	switch {
	case digits == "":
		scale = max(scale, 0)
	case negative:
		sign = "-"
	}
	digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits + strings.Repeat("0", max(-scale, 0))
	if point := len(digits) - scale; scale > 0 {
		digits = digits[:point] + "." + digits[point:]
	}
	b.AddScalar(Number, sign+digits)
}
