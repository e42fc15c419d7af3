package builtin

import (
	"math"
	"strconv"
	"strings"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func formatFunctions() []*Func {
	text, element := types.Text, types.AnyElement
	quote := func(ctx *Context, args []*types.Vector, row int) (string, error) {
		if args[0].IsNull(row) {
			return "NULL", nil
		}
		value, err := ctx.castToText(args[0], row)
		if err != nil {
			return "", err
		}
		return quoteLiteral(ctx, value)
	}
	return []*Func{
		func1("quote_ident", text, text, quoteIdentifier),
		func1("quote_literal", text, text, quoteLiteral),
		{Name: "quote_literal", Args: []types.Type{element}, Result: text, Volatility: Stable, Kernel: liftRows(quote)},
		{Name: "quote_nullable", Args: []types.Type{text}, Result: text, Kernel: liftRowsWithNulls(quote)},
		{Name: "quote_nullable", Args: []types.Type{element}, Result: text, Volatility: Stable, Kernel: liftRowsWithNulls(quote)},
		{Name: "format", Args: []types.Type{text}, Result: text, Volatility: Stable, Kernel: liftRows(formatText)},
		{
			Name: "format", Args: []types.Type{text, types.Any}, Variadic: true, Result: text,
			Volatility: Stable, Kernel: liftRowsWithNulls(formatText),
		},
	}
}

func quoteIdentifier(ctx *Context, name string) (string, error) {
	if err := ctx.admitText(len(name) + strings.Count(name, `"`)); err != nil {
		return "", err
	}
	return catalog.QuoteName(name), nil
}

func quoteLiteral(ctx *Context, text string) (string, error) {
	backslashes, opening := strings.Count(text, `\`), "'"
	if backslashes > 0 {
		opening = "E'"
	}
	buf, err := ctx.newText(len(opening) + len(text) + backslashes + strings.Count(text, "'") + 1)
	if err != nil {
		return "", err
	}
	buf = append(buf, opening...)
	for _, c := range types.Bytes(text) {
		if buf = append(buf, c); c == '\'' || c == '\\' {
			buf = append(buf, c)
		}
	}
	return types.Freeze(append(buf, '\'')), nil
}

// templateReader reads the specifiers of format(): %[n$][-][width|*|*n$]type.
type templateReader struct {
	rest   string
	values []*types.Vector
	row    int
	// next is the value that a specifier takes unless it names one.
	next int
}

func formatText(ctx *Context, args []*types.Vector, row int) (string, error) {
	if args[0].IsNull(row) {
		return "", errNull
	}
	reader := templateReader{rest: args[0].Text(row), values: args[1:], row: row}
	parts, size := make([]string, 0, 16), 0
	for {
		plain, rest, found := strings.Cut(reader.rest, "%")
		if parts, reader.rest = append(parts, plain), rest; !found {
			return ctx.joinText(parts...)
		}
		part, err := reader.specifier(ctx)
		if err != nil {
			return "", err
		}
		parts, size = append(parts, part), size+len(part)
		if err := ctx.growText(size); err != nil {
			return "", err
		}
	}
}

func (r *templateReader) accept(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func badSpecifier(message string, args ...any) error {
	return pgerr.New(pgerr.InvalidParameterValue, message, args...).WithHint(`For a single "%%" use "%%%%".`)
}

func formatNumberOutOfRange() error {
	return pgerr.New(pgerr.NumericValueOutOfRange, "number is out of range")
}

// number returns -1 if none comes next.
func (r *templateReader) number() (int64, error) {
	digits := strings.TrimSuffix(r.rest, strings.TrimLeft(r.rest, "0123456789"))
	if r.accept(digits); digits == "" {
		return -1, nil
	}
	number, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0, formatNumberOutOfRange()
	}
	return number, nil
}

// position reads n$, and returns 0 if that does not come next.
func (r *templateReader) position() (int64, error) {
	before := r.rest
	number, err := r.number()
	switch {
	case err != nil || number < 0 || !r.accept("$"):
		r.rest = before
		return 0, err
	case number == 0:
		return 0, pgerr.New(pgerr.InvalidParameterValue, "format specifies argument 0, but arguments are numbered from 1")
	}
	return number, nil
}

func (r *templateReader) take(position int64) (*types.Vector, error) {
	if position > 0 {
		r.next = int(position) - 1
	}
	if r.next++; r.next > len(r.values) {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "too few arguments for format()")
	}
	return r.values[r.next-1], nil
}

// width is negative if the padding goes on the right.
func (r *templateReader) width(ctx *Context) (width int64, err error) {
	leftAligned := false
	for r.accept("-") {
		leftAligned = true
	}
	if r.accept("*") {
		width, err = r.widthArgument(ctx)
	} else {
		width, err = r.number()
		width = max(width, 0)
	}
	if leftAligned {
		width = min(width, -width)
	}
	return width, err
}

func (r *templateReader) widthArgument(ctx *Context) (int64, error) {
	position, err := r.position()
	if err != nil {
		return 0, err
	}
	if position == 0 && r.rest != "" && r.rest[0]-'0' < 10 {
		return 0, pgerr.New(pgerr.InvalidParameterValue, `width argument position must be ended by "$"`)
	}
	value, err := r.take(position)
	if err != nil || value.IsNull(r.row) {
		return 0, err
	}
	width := types.NewVector(types.Int4)
	if err := width.Type.ParseText(ctx.Env, types.ValueText(ctx.Env, value, r.row), width); err != nil {
		return 0, err
	}
	if width.Int(0) == math.MinInt32 {
		return 0, formatNumberOutOfRange()
	}
	return width.Int(0), nil
}

// specifier reads what follows a %, and returns the text that it stands for.
func (r *templateReader) specifier(ctx *Context) (string, error) {
	if r.accept("%") {
		return "%", nil
	}
	position, err := r.position()
	if err != nil {
		return "", err
	}
	width, err := r.width(ctx)
	if err != nil {
		return "", err
	}
	conversion := leftChars(r.rest, 1)
	switch r.accept(conversion); {
	case conversion == "":
		return "", badSpecifier("unterminated format() type specifier")
	case conversion != "s" && conversion != "I" && conversion != "L":
		return "", badSpecifier(`unrecognized format() type specifier "%s"`, conversion)
	}
	value, err := r.take(position)
	if err != nil {
		return "", err
	}
	text, err := convertForFormat(ctx, conversion, value, r.row)
	if length := max(width, -width); err == nil && length > 0 && length > inChars.length(text) {
		return side{left: width > 0}.pad(ctx, text, length, " ")
	}
	return text, err
}

func convertForFormat(ctx *Context, conversion string, value *types.Vector, row int) (string, error) {
	switch {
	case !value.IsNull(row):
	case conversion == "I":
		return "", pgerr.New(pgerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
	case conversion == "L":
		return "NULL", nil
	default:
		return "", nil
	}
	text, err := ctx.textForm(value, row)
	switch {
	case err != nil || conversion == "s":
		return text, err
	case conversion == "I":
		return quoteIdentifier(ctx, text)
	}
	return quoteLiteral(ctx, text)
}
