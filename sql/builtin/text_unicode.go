package builtin

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func unicodeFunctions() []*Func {
	text, bytea := types.Text, types.Bytea
	normalized := func2("normalize", text, text, text, normalize)
	isNormal := func2("is_normalized", text, text, types.Bool, func(ctx *Context, s, form string) (int64, error) {
		normal, err := normalize(ctx, s, form)
		return types.Truth(normal == s), err
	})
	normalized.Defaults = []*types.Vector{types.ConstantOf(text, "NFC")}
	isNormal.Defaults = normalized.Defaults
	return []*Func{
		normalized, isNormal,
		func1("unistr", text, text, unescapeUnicode),
		func3("convert", bytea, text, text, bytea, convertEncoding),
		func2("convert_from", bytea, text, text, func(ctx *Context, data, from string) (string, error) {
			return convertEncoding(ctx, data, from, "UTF8")
		}),
		func2("convert_to", text, text, bytea, func(ctx *Context, s, to string) (string, error) {
			return convertEncoding(ctx, s, "UTF8", to)
		}),
	}
}

var normalForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func normalize(ctx *Context, s, formName string) (string, error) {
	form, known := normalForms[strings.ToUpper(formName)]
	if !known {
		return "", pgerr.New(pgerr.InvalidParameterValue, "invalid normalization form: %s", formName)
	}
	ctx.scratch = ctx.scratch[:0]
	var segments norm.Iter
	for segments.InitString(form, s); !segments.Done(); {
		ctx.scratch = append(ctx.scratch, segments.Next()...)
		if err := ctx.growText(len(ctx.scratch)); err != nil {
			return "", err
		}
	}
	return ctx.keepScratch()
}

func unescapeUnicode(ctx *Context, s string) (string, error) {
	buf := ctx.scratch[:0]
	for {
		plain, escape, escaped := strings.Cut(s, `\`)
		if buf = append(buf, plain...); !escaped {
			ctx.scratch = buf
			return ctx.keepScratch()
		}
		char, rest, err := cutUnicodeEscape(escape)
		if err == nil && utf16.IsSurrogate(char) {
			var low rune
			if second, paired := strings.CutPrefix(rest, `\`); paired {
				low, rest, err = cutUnicodeEscape(second)
			}
			if char = utf16.DecodeRune(char, low); err == nil && char == unicode.ReplacementChar {
				err = pgerr.New(pgerr.SyntaxError, "invalid Unicode surrogate pair")
			}
		}
		if err != nil {
			return "", err
		}
		buf, s = utf8.AppendRune(buf, char), rest
	}
}

// cutUnicodeEscape reads what follows a backslash.
func cutUnicodeEscape(s string) (char rune, rest string, err error) {
	if rest, doubled := strings.CutPrefix(s, `\`); doubled {
		return '\\', rest, nil
	}
	digits := 4
	if s != "" && strings.IndexByte("u+U", s[0]) >= 0 {
		digits, s = digits+2*strings.IndexByte("u+U", s[0]), s[1:]
	}
	code, err := strconv.ParseUint(s[:min(digits, len(s))], 16, 32)
	switch {
	case err != nil || len(s) < digits:
		return 0, "", pgerr.New(pgerr.SyntaxError, "invalid Unicode escape").
			WithHint(`Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.`)
	case code == 0 || code > unicode.MaxRune:
		return 0, "", pgerr.New(pgerr.InvalidParameterValue, "invalid Unicode code point: %04X", code)
	}
	return rune(code), s[digits:], nil
}

// characterSet is an encoding with a byte for each character, or with no table UTF-8.
type characterSet struct {
	name  string
	table *charmap.Charmap
	alias string
}

var characterSets = []characterSet{
	{"UTF8", nil, "UNICODE"}, {"SQLASCII", nil, "SQLASCII"},
	{"LATIN1", charmap.ISO8859_1, "ISO88591"}, {"LATIN2", charmap.ISO8859_2, "ISO88592"},
	{"LATIN5", charmap.ISO8859_9, "ISO88599"}, {"LATIN9", charmap.ISO8859_15, "ISO885915"},
	{"WIN1250", charmap.Windows1250, "WINDOWS1250"}, {"WIN1251", charmap.Windows1251, "WINDOWS1251"},
	{"WIN1252", charmap.Windows1252, "WINDOWS1252"}, {"KOI8R", charmap.KOI8R, "KOI8"},
}

var missingCharacterSets = []string{"BIG5", "EUC", "GB", "ISO8859", "JOHAB", "KOI8", "LATIN", "MULE", "SHIFTJIS", "SJIS", "UHC", "WIN"}

func findCharacterSet(name, role string) (characterSet, error) {
	plain := strings.Map(func(char rune) rune {
		if char == '-' || char == '_' || char == ' ' {
			return -1
		}
		return unicode.ToUpper(char)
	}, name)
	for _, set := range characterSets {
		if plain == set.name || plain == set.alias {
			return set, nil
		}
	}
	for _, prefix := range missingCharacterSets {
		if strings.HasPrefix(plain, prefix) {
			return characterSet{}, pgerr.Unsupported(`encoding "%s"`, name)
		}
	}
	return characterSet{}, pgerr.New(pgerr.InvalidParameterValue, `invalid %s encoding name "%s"`, role, name)
}

func convertEncoding(ctx *Context, data, fromName, toName string) (string, error) {
	from, err := findCharacterSet(fromName, "source")
	if err != nil {
		return "", err
	}
	to, err := findCharacterSet(toName, "destination")
	if err != nil {
		return "", err
	}
	if data, err = from.decode(ctx, data); err != nil || to.table == nil {
		return data, err
	}
	buf := ctx.scratch[:0]
	for _, char := range data {
		c, ok := to.table.EncodeRune(char)
		if !ok {
			return "", untranslatable(string(char), "UTF8", to.name)
		}
		buf = append(buf, c)
	}
	ctx.scratch = buf
	return ctx.keepScratch()
}

func (s characterSet) decode(ctx *Context, data string) (string, error) {
	if s.table == nil {
		return data, types.CheckText(data)
	}
	buf := ctx.scratch[:0]
	for i := range len(data) {
		switch char := s.table.DecodeByte(data[i]); char {
		case 0:
			return "", pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "%s": 0x00`, s.name)
		case unicode.ReplacementChar:
			return "", untranslatable(data[i:i+1], s.name, "UTF8")
		default:
			buf = utf8.AppendRune(buf, char)
		}
	}
	ctx.scratch = buf
	return ctx.keepScratch()
}

func untranslatable(bytes, from, to string) error {
	return pgerr.New(pgerr.UntranslatableCharacter, `character with byte sequence % #x in encoding "%s" has no equivalent in encoding "%s"`,
		bytes, from, to)
}
