package builtin

import (
	"strings"
	"unicode/utf8"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// maxTemplateBytes bounds the memory that a compiled template takes.
const maxTemplateBytes = 1 << 16

// templateFunc declares a function of a value and a template, such as to_char.
// compile turns the template into a body, as for liftNamed.
func templateFunc[A, R types.Value](name string, a, result types.Type, compile func(*Context, string) func(*Context, A) (R, error)) *Func {
	return stable(commuted(funcNamed(name, a, result, func(ctx *Context, template string) func(*Context, A) (R, error) {
		if len(template) > maxTemplateBytes {
			return failing[A, R](pgerr.New(pgerr.ProgramLimitExceeded, "format string is longer than %d bytes", maxTemplateBytes))
		}
		return compile(ctx, template)
	})))
}

// A templateItem is a pattern of a template, or one character that stands for itself.
type templateItem struct {
	// text is as written, and pattern is that in upper case, or empty for a character.
	text, pattern string
	quoted        bool
	// The prefixes FM and TM, and the suffix "TH" or "th", of a pattern for times.
	fill, translate bool
	ordinal         string
}

const longestPattern = len("Y,YYY")

// cutPattern takes the longest known pattern that starts a template. It must be in
// one letter case, but for the names of months and days.
func cutPattern[P any](template string, known map[string]P) (item templateItem, rest string, ok bool) {
	for length := min(longestPattern, len(template)); length > 0; length-- {
		text := template[:length]
		pattern := strings.ToUpper(text)
		_, ok = known[pattern]
		if ok && (text == pattern || text == strings.ToLower(pattern) || text == "Month" || text == "Mon" || text == "Day" || text == "Dy") {
			return templateItem{text: text, pattern: pattern}, template[length:], true
		}
	}
	return templateItem{}, template, false
}

// cutCharacters takes one character, or all that are in double quotes.
func cutCharacters(items []templateItem, template string) (_ []templateItem, rest string) {
	rest, quoted := strings.CutPrefix(template, `"`)
	for rest != "" && (!quoted || rest[0] != '"') {
		if len(rest) > 1 && rest[0] == '\\' && (quoted || rest[1] == '"') {
			rest = rest[1:]
		}
		_, size := utf8.DecodeRuneInString(rest)
		items, rest = append(items, templateItem{text: rest[:size], quoted: quoted}), rest[size:]
		if !quoted {
			return items, rest
		}
	}
	return items, strings.TrimPrefix(rest, `"`)
}

func splitTimeTemplate(template string) (items []templateItem) {
	for template != "" {
		prefix := template[:min(2, len(template))]
		fill, translate := prefix == "FM" || prefix == "fm", prefix == "TM" || prefix == "tm"
		if fill || translate {
			template = template[2:]
		}
		item, rest, ok := cutPattern(template, timePatterns)
		if !ok {
			items, template = cutCharacters(items, template)
			continue
		}
		switch suffix := rest[:min(2, len(rest))]; suffix {
		case "TH", "th":
			item.ordinal, rest = suffix, rest[2:]
		case "SP":
			rest = rest[2:]
		}
		item.fill, item.translate = fill, translate
		items, template = append(items, item), rest
	}
	return items
}

// skipCharacter returns text without its first character.
func skipCharacter(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return text[size:]
}

// romanNumeral writes a number from 1 to 3999.
func romanNumeral(n int64) string {
	var numeral []byte
	for place, unit := range [...]int64{1000, 100, 10, 1} {
		// A digit is spelled with its place's one (0), five (1) and ten (2).
		for _, step := range [...]string{"", "0", "00", "000", "01", "1", "10", "100", "1000", "02"}[n/unit%10] {
			numeral = append(numeral, "IVXLCDM"[2*(3-place)+int(step-'0')])
		}
	}
	return string(numeral)
}
