package builtin

import (
	"slices"
	"strings"

	"cairn/sql/pgerr"
	"cairn/sql/regex"
	"cairn/sql/types"
)

// regexpSearch is a call of a regexp_ function, with its optional arguments read.
type regexpSearch struct {
	text, pattern, replacement string
	options                    regex.Options
	global, withGroups         bool
	// from is the byte at which to start.
	from int
	// nth counts matches from 1, and is negative if it was not given.
	nth, endOption, group int64
}

// regexpParameter is an argument after the text and the pattern. A number is named as in messages.
type regexpParameter string

const (
	replacementParameter regexpParameter = "replacement"
	flagsParameter       regexpParameter = "flags"
	startParameter       regexpParameter = "start"
	nthParameter         regexpParameter = "n"
	endParameter         regexpParameter = "endoption"
	groupParameter       regexpParameter = "subexpr"
)

// regexpSignature is a function's name and parameters. All may be left out but a replacement.
type regexpSignature struct {
	name       string
	parameters []regexpParameter
}

func signature(name string, parameters ...regexpParameter) regexpSignature {
	return regexpSignature{name, parameters}
}

func regexpFunctions() []*Func {
	text, start, nth, flags := types.Text, startParameter, nthParameter, flagsParameter
	return slices.Concat(
		regexpScalar(signature("regexp_like", flags), types.Bool, regexpSearch.like),
		regexpScalar(signature("regexp_count", start, flags), types.Int4, regexpSearch.count),
		regexpScalar(signature("regexp_instr", start, nth, endParameter, flags, groupParameter), types.Int4, regexpSearch.position),
		regexpScalar(signature("regexp_substr", start, nth, flags, groupParameter), text, regexpSearch.substring),
		regexpScalar(signature("regexp_replace", replacementParameter, start, nth, flags), text, regexpSearch.replace)[1:],
		regexpScalar(signature("regexp_replace", replacementParameter, flags), text, regexpSearch.replace)[2:],
		regexpScalar(signature("regexp_match", flags), types.TextArray, regexpSearch.firstGroups),
		regexpScalar(signature("regexp_split_to_array", flags), types.TextArray, regexpSearch.splitToArray),
		regexpSet(signature("regexp_matches", flags), types.TextArray, regexpSearch.allGroups),
		regexpSet(signature("regexp_split_to_table", flags), text, regexpSearch.splitToTable),
		[]*Func{func3("substring", text, text, text, text, similarSubstring)})
}

// overloads returns one function for each number of parameters.
func (s regexpSignature) overloads(f Func) (functions []*Func) {
	f.Args = []types.Type{types.Text, types.Text}
	functions = append(functions, alias(s.name, &f))
	for _, parameter := range s.parameters {
		t := types.Int4
		if parameter == flagsParameter || parameter == replacementParameter {
			t = types.Text
		}
		f.Args = append(slices.Clip(f.Args), t)
		functions = append(functions, alias(s.name, &f))
	}
	return functions
}

func regexpScalar[R types.Value](s regexpSignature, result types.Type, body func(regexpSearch, *Context) (R, error)) []*Func {
	return s.overloads(Func{Result: result, Kernel: liftRows(withSearch(s, body))})
}

func regexpSet(s regexpSignature, result types.Type, body func(regexpSearch, *Context) (nextValue, error)) []*Func {
	return s.overloads(*setFunc(s.name, result, withSearch(s, body)))
}

func withSearch[R any](s regexpSignature, body func(regexpSearch, *Context) (R, error)) func(*Context, []*types.Vector, int) (R, error) {
	return func(ctx *Context, args []*types.Vector, row int) (result R, err error) {
		search := regexpSearch{text: args[0].Text(row), pattern: args[1].Text(row), nth: -1}
		for i, arg := range args[2:] {
			switch parameter := s.parameters[i]; parameter {
			case replacementParameter:
				search.replacement = arg.Text(row)
			case flagsParameter:
				err = search.setFlags(s, arg.Text(row))
			default:
				err = search.setNumber(s, parameter, arg.Int(row))
			}
			if err != nil {
				return result, err
			}
		}
		return body(search, ctx)
	}
}

func (s regexpSignature) replaces() bool { return s.parameters[0] == replacementParameter }

func (r *regexpSearch) setNumber(s regexpSignature, parameter regexpParameter, value int64) error {
	valid := value >= 0
	switch parameter {
	case startParameter:
		r.from, valid = inChars.offset(r.text, value-1), value > 0
		if r.from == len(r.text) && value-1 > inChars.length(r.text) {
			r.from++
		}
	case nthParameter:
		r.nth, valid = value, value > 0 || value == 0 && s.replaces()
	case endParameter:
		r.endOption, valid = value, value == 0 || value == 1
	default:
		r.group, r.withGroups = value, value > 0
	}
	if !valid {
		return pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "%s": %d`, parameter, value)
	}
	return nil
}

func (r *regexpSearch) setFlags(s regexpSignature, flags string) error {
	for i, flag := range flags {
		known, err := r.options.Set(flag)
		if r.global = r.global || flag == 'g'; err != nil {
			return err
		}
		if known || flag == 'g' {
			continue
		}
		invalid := pgerr.New(pgerr.InvalidParameterValue, `invalid regular expression option: "%c"`, flag)
		if i == 0 && '0' <= flag && flag <= '9' && s.replaces() && len(s.parameters) == 2 {
			return invalid.WithHint("If you meant to use regexp_replace() with a start parameter, cast the fourth argument to integer explicitly.")
		}
		return invalid
	}
	if !r.global || s.replaces() || s.name == "regexp_matches" {
		return nil
	}
	refusal := pgerr.New(pgerr.InvalidParameterValue, `%s() does not support the "global" option`, s.name)
	if s.name == "regexp_match" {
		return refusal.WithHint("Use the regexp_matches function instead.")
	}
	return refusal
}

// each tells found of one match after another, for as long as that wants more.
func (r regexpSearch) each(ctx *Context, found func(bounds []int) (more bool, err error)) error {
	return withRegexp(ctx, r.text, r.pattern, r.options, func(re *regex.Regexp) error {
		for from := r.from; from <= len(r.text); {
			bounds, err := re.Find(from, r.withGroups)
			if bounds == nil {
				return err
			}
			if more, err := found(bounds); !more || err != nil {
				return err
			}
			from = re.After(bounds)
		}
		return nil
	})
}

func (r regexpSearch) like(ctx *Context) (int64, error) {
	matched, err := matchRegexp(ctx, r.text, r.pattern, r.options)
	return types.Truth(matched), err
}

func (r regexpSearch) count(ctx *Context) (count int64, err error) {
	err = r.each(ctx, func([]int) (bool, error) {
		count++
		return true, nil
	})
	return count, err
}

// locate returns the bounds of the chosen group of the chosen match, or -1.
func (r regexpSearch) locate(ctx *Context) (start, end int, err error) {
	start, end = -1, -1
	left := r.nth
	err = r.each(ctx, func(bounds []int) (bool, error) {
		if left--; left > 0 {
			return true, nil
		}
		if r.group > 0 {
			bounds = capturedBounds(bounds)
		}
		if at := 2 * int(max(r.group-1, 0)); at < len(bounds) {
			start, end = bounds[at], bounds[at+1]
		}
		return false, nil
	})
	return start, end, err
}

func (r regexpSearch) position(ctx *Context) (int64, error) {
	at, end, err := r.locate(ctx)
	if at < 0 {
		return 0, err
	}
	if r.endOption == 1 {
		at = end
	}
	return inChars.length(r.text[:at]) + 1, err
}

func (r regexpSearch) substring(ctx *Context) (string, error) {
	start, end, err := r.locate(ctx)
	return partOrNull(r.text, start, end, err)
}

func (r regexpSearch) replace(ctx *Context) (string, error) {
	all := r.nth == 0 || r.nth < 0 && r.global
	r.withGroups = strings.Contains(r.replacement, `\`)
	buf, copied, left := ctx.scratch[:0], 0, r.nth
	err := r.each(ctx, func(bounds []int) (_ bool, err error) {
		if left--; left > 0 {
			return true, nil
		}
		buf, err = r.appendReplacement(ctx, append(buf, r.text[copied:bounds[0]]...), bounds)
		copied = bounds[1]
		return all, err
	})
	if err != nil || copied == 0 && len(buf) == 0 {
		return r.text, err
	}
	buf = append(buf, r.text[copied:]...)
	ctx.scratch = buf
	return ctx.keepScratch()
}

// appendReplacement fills in \1 to \9, and \& for the whole match.
func (r regexpSearch) appendReplacement(ctx *Context, buf []byte, bounds []int) ([]byte, error) {
	for rest := r.replacement; ; {
		if err := ctx.growText(len(buf)); err != nil {
			return nil, err
		}
		plain, escape, escaped := strings.Cut(rest, `\`)
		if buf = append(buf, plain...); !escaped {
			return buf, nil
		}
		group := -1
		if escape != "" {
			group = strings.IndexByte("&123456789", escape[0])
		}
		if group < 0 {
			buf, rest = append(buf, '\\'), strings.TrimPrefix(escape, `\`)
			continue
		}
		if rest = escape[1:]; 2*group < len(bounds) && bounds[2*group] >= 0 {
			buf = append(buf, r.text[bounds[2*group]:bounds[2*group+1]]...)
		}
	}
}

// spans is a list of the starts and ends of parts of a text. A start of -1 is a NULL.
type spans []int

func (s spans) checkSize(ctx *Context) error {
	const maxBounds = maxTextBytes / 8
	if len(s) > maxBounds {
		return pgerr.New(pgerr.ProgramLimitExceeded, "too many regular expression matches")
	}
	return ctx.growText(8 * len(s))
}

// array returns the parts as a text[].
func (s spans) array(ctx *Context, text string) (string, error) {
	var builder types.ArrayBuilder
	elem := types.Vector{Type: types.Text}
	for ; len(s) > 0; s = s[2:] {
		elem.Reset()
		appendOptional(&elem, text[max(s[0], 0):max(s[1], 0)], s[0] >= 0)
		builder.Append(&elem, 0)
		if err := ctx.growArray(&builder); err != nil {
			return "", err
		}
	}
	return builder.Array(1), ctx.admitText(builder.Bytes())
}

// groups returns those of each match, and how many numbers a match has.
func (r regexpSearch) groups(ctx *Context) (found spans, width int, err error) {
	r.withGroups = true
	err = r.each(ctx, func(bounds []int) (bool, error) {
		bounds = capturedBounds(bounds)
		found, width = append(found, bounds...), len(bounds)
		return r.global, found.checkSize(ctx)
	})
	return found, width, err
}

func (r regexpSearch) firstGroups(ctx *Context) (string, error) {
	found, _, err := r.groups(ctx)
	if err != nil || found == nil {
		return partOrNull("", -1, -1, err)
	}
	return found.array(ctx, r.text)
}

func (r regexpSearch) allGroups(ctx *Context) (nextValue, error) {
	found, width, err := r.groups(ctx)
	return func(ctx *Context, out *types.Vector) (bool, error) {
		if len(found) == 0 {
			return false, nil
		}
		array, err := found[:width].array(ctx, r.text)
		out.Texts, found = append(out.Texts, array), found[width:]
		return true, err
	}, err
}

// split ignores an empty match at either end of the text, or just after another match.
func (r regexpSearch) split(ctx *Context) (spans, error) {
	parts, previousEnd := spans{0}, 0
	err := r.each(ctx, func(bounds []int) (bool, error) {
		if bounds[0] < len(r.text) && bounds[1] > previousEnd {
			parts = append(parts, bounds[:2]...)
		}
		previousEnd = bounds[1]
		return true, parts.checkSize(ctx)
	})
	return append(parts, len(r.text)), err
}

func (r regexpSearch) splitToArray(ctx *Context) (string, error) {
	parts, err := r.split(ctx)
	if err != nil {
		return "", err
	}
	return parts.array(ctx, r.text)
}

func (r regexpSearch) splitToTable(ctx *Context) (nextValue, error) {
	parts, err := r.split(ctx)
	return func(_ *Context, out *types.Vector) (bool, error) {
		if len(parts) == 0 {
			return false, nil
		}
		out.Texts, parts = append(out.Texts, r.text[parts[0]:parts[1]]), parts[2:]
		return true, nil
	}, err
}
