package builtin

import (
	"cmp"
	"slices"

	"cairn/sql/jsondoc"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// encodingBody is a rowBody that has an encoder for each argument.
type encodingBody func(ctx *Context, encoders []jsonEncoder, args []*types.Vector, row int) (string, error)

// encodingFunc declares a function that turns its arguments into JSON. One that is variadic
// takes NULLs.
func encodingFunc(name string, result types.Type, body encodingBody, args ...types.Type) *Func {
	variadic := slices.Contains(args, types.Any)
	kernel := func(ctx *Context, args []*types.Vector, rows int, out *types.Vector) error {
		encoders, strict := make([]jsonEncoder, len(args)), args
		if variadic {
			strict = nil
		}
		return fillRows(ctx, args, strictResults[string](ctx, strict, rows, out), out, func(ctx *Context, args []*types.Vector, row int) (string, error) {
			return body(ctx, encoders, args, row)
		})
	}
	return &Func{Name: name, Args: args, Variadic: variadic, Result: result, Volatility: Stable, Kernel: kernel}
}

func jsonConstructors() []*Func {
	json, jsonb, texts := types.JSON, types.JSONB, types.TextArray
	functions := []*Func{
		encodingFunc("to_json", json, toJSON, types.AnyElement),
		encodingFunc("to_jsonb", jsonb, toJSONB, types.AnyElement),
		encodingFunc("array_to_json", json, toJSON, types.AnyArray),
		encodingFunc("array_to_json", json, toJSON, types.AnyArray, types.Bool),
		encodingFunc("row_to_json", json, toJSON, types.Record),
		encodingFunc("row_to_json", json, toJSON, types.Record, types.Bool),
	}
	for _, t := range []types.Type{json, jsonb} {
		for _, kind := range []jsondoc.Kind{jsondoc.Array, jsondoc.Object} {
			name, body := t.Name+"_build_"+kind.String(), jsonContainer{t, kind}.build
			functions = append(functions, encodingFunc(name, t, body), encodingFunc(name, t, body, types.Any))
		}
		kernel := liftRows(jsonContainer{t, jsondoc.Object}.fromTextArrays)
		functions = append(functions,
			&Func{Name: t.Name + "_object", Args: []types.Type{texts}, Result: t, Kernel: kernel},
			&Func{Name: t.Name + "_object", Args: []types.Type{texts, texts}, Result: t, Kernel: kernel})
	}
	return functions
}

func toJSON(ctx *Context, encoders []jsonEncoder, args []*types.Vector, row int) (_ string, err error) {
	encoders[0].spread = len(args) > 1 && args[1].IsTrue(row)
	if ctx.scratch, err = encoders[0].append(ctx.Env, ctx.scratch[:0], args[0], row); err != nil {
		return "", err
	}
	return ctx.keepScratch()
}

func toJSONB(ctx *Context, encoders []jsonEncoder, args []*types.Vector, row int) (string, error) {
	return ctx.buildJSONB(func(out *jsondoc.Builder) error { return encoders[0].add(ctx, out, args[0], row) })
}

// jsonContainer makes arrays or objects, of type json or jsonb.
type jsonContainer struct {
	t    types.Type
	kind jsondoc.Kind
}

func (c jsonContainer) brackets() string {
	if c.kind == jsondoc.Object {
		return "{}"
	}
	return "[]"
}

// width is the number of arguments that make a child: its value, after any key.
func (c jsonContainer) width() int { return 1 + int(types.Truth(c.kind == jsondoc.Object)) }

func nullKey() error {
	return pgerr.New(pgerr.NullValueNotAllowed, "null value not allowed for object key")
}

// appendChild writes the child that the first arguments make.
func (c jsonContainer) appendChild(env *types.Env, buf []byte, encoders []jsonEncoder, args []*types.Vector, row int) ([]byte, error) {
	if c.kind == jsondoc.Array {
		return encoders[0].append(env, buf, args[0], row)
	}
	if args[0].IsNull(row) {
		return nil, nullKey()
	}
	key, err := encoders[0].key(env, args[0], row)
	if err != nil {
		return nil, err
	}
	return encoders[1].append(env, append(jsondoc.AppendQuoted(buf, key), " : "...), args[1], row)
}

func (c jsonContainer) build(ctx *Context, encoders []jsonEncoder, args []*types.Vector, row int) (_ string, err error) {
	if len(args)%c.width() != 0 {
		return "", invalidArgument("argument list must have even number of elements").
			WithHint("The arguments of %s_build_object() must consist of alternating keys and values.", c.t.Name)
	}
	if c.t.Is(types.JSONB) {
		return ctx.buildJSONB(func(out *jsondoc.Builder) error { return c.buildBinary(ctx, out, encoders, args, row) })
	}
	buf := ctx.scratch[:0]
	buf = append(buf, c.brackets()[0])
	for i := 0; i < len(args); i += c.width() {
		if i > 0 {
			buf = append(buf, ", "...)
		}
		if buf, err = c.appendChild(ctx.Env, buf, encoders[i:], args[i:], row); err != nil {
			return "", err
		}
		if err := ctx.growText(len(buf)); err != nil {
			return "", err
		}
	}
	buf = append(buf, c.brackets()[1])
	ctx.scratch = buf
	return ctx.keepScratch()
}

func (c jsonContainer) buildBinary(ctx *Context, out *jsondoc.Builder, encoders []jsonEncoder, args []*types.Vector, row int) (err error) {
	out.Open(c.kind)
	for i, arg := range args {
		switch {
		case c.kind == jsondoc.Array || i%2 == 1:
			err = encoders[i].add(ctx, out, arg, row)
		case arg.IsNull(row):
			err = invalidArgument("argument %d: key must not be null", i+1)
		default:
			var key string
			key, err = encoders[i].key(ctx.Env, arg, row)
			out.Key(key)
		}
		if err := cmp.Or(err, ctx.Env.Reach(out.Bytes())); err != nil {
			return err
		}
	}
	out.Close()
	return nil
}

// fromTextArrays takes keys and values in turn from one array, or each from its own.
func (c jsonContainer) fromTextArrays(ctx *Context, args []*types.Vector, row int) (_ string, err error) {
	if err := checkPairs(args, row); err != nil {
		return "", err
	}
	keys, values := types.ReadArray(args[0].Text(row)), types.ReadArray(args[len(args)-1].Text(row))
	pair, encoders := []*types.Vector{types.NewVector(types.Text), types.NewVector(types.Text)}, make([]jsonEncoder, 2)
	valueSource := &values
	if len(args) == 1 {
		valueSource = &keys
	}
	buf := []byte{'{'}
	for keys.NextAlone(pair[0]) && valueSource.NextAlone(pair[1]) {
		if len(buf) > 1 {
			buf = append(buf, ", "...)
		}
		if buf, err = c.appendChild(ctx.Env, buf, encoders, pair, 0); err != nil {
			return "", err
		}
	}
	doc, err := c.fromText(append(buf, '}'))
	if err != nil {
		return "", err
	}
	return doc, ctx.admitText(len(doc))
}

// fromText keeps text, which is valid JSON, or converts it.
func (c jsonContainer) fromText(text []byte) (string, error) {
	if c.t.Is(types.JSON) {
		return types.Freeze(text), nil
	}
	doc, err := types.ParseJSONB(types.Freeze(text))
	return string(doc), err
}

func checkPairs(args []*types.Vector, row int) error {
	first, last := args[0].Text(row), args[len(args)-1].Text(row)
	dims, problem := types.ArrayDims(first), ""
	switch {
	case len(dims) > 3-len(args) || len(dims) != len(types.ArrayDims(last)):
		return wrongSubscriptCount()
	case types.ArrayLen(first) != types.ArrayLen(last):
		problem = "mismatched array dimensions"
	case len(dims) == 2 && dims[1].Len != 2:
		problem = "array must have two columns"
	case len(args) == 1 && types.ArrayLen(first)%2 != 0:
		problem = "array must have even number of elements"
	default:
		return nil
	}
	return pgerr.New(pgerr.ArraySubscriptError, "%s", problem)
}
