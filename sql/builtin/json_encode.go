package builtin

import (
	"bytes"
	"slices"
	"strconv"

	"cairn/sql/jsondoc"
	"cairn/sql/types"
)

// jsonClass is how the values of a type look in JSON.
type jsonClass uint8

const (
	jsonString jsonClass = iota // the value itself, quoted
	jsonQuoted                  // its text form, quoted
	jsonNumber
	jsonBoolean
	jsonTimestamp
	// The classes from here on cannot be keys.
	jsonDocument
	jsonArray
	jsonRecord
)

func jsonClassOf(t types.Type) jsonClass {
	switch t = t.Underlying(); {
	case t.Category == types.CategoryString:
		return jsonString
	case t.Rep == types.RepNumeric || slices.Contains(integerTypes, t) || slices.Contains(floatTypes, t):
		return jsonNumber
	case t.Category == types.CategoryBool:
		return jsonBoolean
	case t.Def == types.Timestamptz.Def || t.Def == types.Timestamp.Def:
		return jsonTimestamp
	case t.Def == types.JSONB.Def || t.Def == types.JSON.Def:
		return jsonDocument
	case t.Elem != nil:
		return jsonArray
	case t.IsRecord():
		return jsonRecord
	}
	return jsonQuoted
}

// jsonEncoder writes the values of one column as JSON text.
type jsonEncoder struct {
	def   *types.Def
	class jsonClass
	// parts has an encoder for the elements of an array, or for each field of a record.
	// They pass through its vector.
	parts  []*jsonEncoder
	vector types.Vector
	depth  int
	// spread puts each child of the outermost container on a line of its own.
	spread bool
	text   []byte
}

func (e *jsonEncoder) classOf(v *types.Vector) jsonClass {
	if v.Type.Def != e.def {
		e.def, e.class = v.Type.Def, jsonClassOf(v.Type)
	}
	return e.class
}

func (e *jsonEncoder) part(i int) *jsonEncoder {
	if i == len(e.parts) {
		e.parts = append(e.parts, &jsonEncoder{depth: e.depth + 1})
	}
	return e.parts[i]
}

func (e *jsonEncoder) append(env *types.Env, buf []byte, v *types.Vector, row int) ([]byte, error) {
	switch class := e.classOf(v); {
	case len(buf) > maxTextBytes:
		return nil, textTooLarge()
	case e.depth > jsondoc.MaxDepth:
		return nil, jsondoc.TooDeep()
	case v.IsNull(row):
		return append(buf, "null"...), nil
	case class == jsonBoolean:
		return append(buf, boolWord(v.Int(row))...), nil
	case class == jsonDocument:
		return v.Type.AppendText(env, buf, v, row), nil
	case class == jsonRecord:
		return e.appendRecord(env, buf, v.Type.Fields, v.Text(row))
	case class == jsonArray:
		elements := types.ReadArray(v.Text(row))
		e.part(0).vector.Type = v.Type.Underlying().ElemType()
		return e.appendArray(env, buf, &elements, types.ArrayDims(v.Text(row)), e.separator())
	}
	text := e.scalarText(env, v, row)
	if e.class == jsonNumber && jsondoc.IsNumber(text) {
		return append(buf, text...), nil
	}
	if len(buf)+len(text) >= types.LongFormBytes {
		if err := env.Reach(len(buf) + jsondoc.QuotedBytes(text)); err != nil {
			return nil, err
		}
	}
	return jsondoc.AppendQuoted(buf, text), nil
}

// scalarText returns what goes between any quotes. It lasts until the next call.
func (e *jsonEncoder) scalarText(env *types.Env, v *types.Vector, row int) string {
	switch e.classOf(v) {
	case jsonString:
		return v.Text(row)
	case jsonBoolean:
		return boolWord(v.Int(row))
	}
	e.text = v.Type.AppendText(env.WithISODates(), e.text[:0], v, row)
	if e.class == jsonTimestamp {
		e.text = toISO8601(e.text)
	}
	return types.Freeze(e.text)
}

// toISO8601 puts a T before the time of a timestamp, and gives any offset its minutes.
func toISO8601(text []byte) []byte {
	timeAt := bytes.IndexByte(text, ' ')
	if timeAt < 0 {
		return text
	}
	text[timeAt] = 'T'
	end := len(bytes.TrimSuffix(text, []byte(" BC")))
	if sign := text[end-len("+00")]; sign == '+' || sign == '-' {
		return slices.Insert(text, end, ':', '0', '0')
	}
	return text
}

// key returns a row that is not NULL as the key of an object.
func (e *jsonEncoder) key(env *types.Env, v *types.Vector, row int) (string, error) {
	if e.classOf(v) >= jsonDocument {
		return "", invalidArgument("key value must be scalar, not array, composite, or json")
	}
	return e.scalarText(env, v, row), nil
}

func (e *jsonEncoder) separator() string {
	if e.spread {
		return ",\n "
	}
	return ","
}

func (e *jsonEncoder) appendArray(env *types.Env, buf []byte, elements *types.ArrayReader, dims []types.Dim, separator string) (_ []byte, err error) {
	buf = append(buf, '[')
	for i := int64(0); len(dims) > 0 && i < dims[0].Len && err == nil; i++ {
		if i > 0 {
			buf = append(buf, separator...)
		}
		if element := e.parts[0]; len(dims) > 1 {
			buf, err = e.appendArray(env, buf, elements, dims[1:], ",")
		} else if elements.NextAlone(&element.vector) {
			buf, err = element.append(env, buf, &element.vector, 0)
		}
	}
	return append(buf, ']'), err
}

func (e *jsonEncoder) appendRecord(env *types.Env, buf []byte, fields []types.Field, record string) (_ []byte, err error) {
	buf = append(buf, '{')
	reader := types.ReadRecord(record)
	for i := 0; err == nil && reader.NextAlone(fields, i, &e.part(i).vector); i++ {
		if i > 0 {
			buf = append(buf, e.separator()...)
		}
		if i < len(fields) {
			buf = jsondoc.AppendQuoted(buf, fields[i].Name)
		} else {
			buf = append(strconv.AppendInt(append(buf, `"f`...), int64(i+1), 10), '"')
		}
		buf, err = e.parts[i].append(env, append(buf, ':'), &e.parts[i].vector, 0)
	}
	return append(buf, '}'), err
}

// add adds a row to a jsonb document. Strings and documents need not pass through JSON text.
func (e *jsonEncoder) add(ctx *Context, out *jsondoc.Builder, v *types.Vector, row int) (err error) {
	switch {
	case v.IsNull(row) || v.Type.Def == types.JSONB.Def:
		out.Add(jsonbOrNull(v, row))
	case e.classOf(v) == jsonString:
		out.AddScalar(jsondoc.String, v.Text(row))
	default:
		if ctx.scratch, err = e.append(ctx.Env, ctx.scratch[:0], v, row); err == nil {
			err = out.AddText(types.Freeze(ctx.scratch))
		}
	}
	return err
}
