package builtin

import (
	"fmt"
	"strings"

	"cairn/sql/jsondoc"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// recordFunctions returns those that make records of objects. The document is their last
// argument, after any record that has the values of missing keys.
func (f jsonForm[D]) recordFunctions() (functions []*Func) {
	declare := func(name string, result types.Type, args ...types.Type) {
		name = f.t.Name + name
		functions = append(functions,
			&Func{Name: name, Args: args, Result: result, Kernel: f.toRecord(name)},
			setFuncWithNulls(name+"set", result, f.toRecords(name+"set"), args...))
	}
	declare("_to_record", types.Record, f.t)
	declare("_populate_record", types.AnyElement, types.AnyElement, f.t)
	for _, function := range functions {
		function.Volatility = Stable
	}
	return functions
}

func baseRecord(args []*types.Vector, row int) (record string, given bool) {
	if !args[0].Type.IsRecord() || args[0].IsNull(row) {
		return "", false
	}
	return args[0].Text(row), true
}

func checkRowType(name string, t types.Type) error {
	switch {
	case !t.IsRecord():
		return pgerr.New(pgerr.DatatypeMismatch, "first argument of %s must be a row type", name)
	case t.Fields == nil && t.Is(types.Record):
		return pgerr.New(pgerr.FeatureNotSupported, "could not determine row type for result of %s", name).
			WithHint("Provide a non-null record argument, or call the function in the FROM clause using a column definition list.")
	}
	return nil
}

func (f jsonForm[D]) toRecord(name string) Kernel {
	return func(ctx *Context, args []*types.Vector, rows int, out *types.Vector) error {
		if err := checkRowType(name, out.Type); err != nil {
			return err
		}
		ctx.batchTextBytes = 0
		docs, decoder := args[len(args)-1], jsonDecoder[D]{ctx: ctx, form: f}
		for row := range rows {
			base, given := baseRecord(args, row)
			if docs.IsNull(row) {
				appendOptional(out, base, given)
				continue
			}
			doc := D(docs.Text(row))
			if err := doc.Check(); err != nil {
				return err
			}
			if err := decoder.appendRecord(doc, base, out); err != nil {
				return err
			}
		}
		return nil
	}
}

func (f jsonForm[D]) toRecords(name string) setBody {
	return func(_ *Context, args []*types.Vector, row int) (nextValue, error) {
		docs := args[len(args)-1]
		if docs.IsNull(row) {
			return nil, nil
		}
		doc, decoder := D(docs.Text(row)), jsonDecoder[D]{form: f}
		switch kind := doc.Kind(); {
		case kind != jsondoc.Array && f.isBinary():
			return nil, invalidArgument("cannot call %s on a non-array", name)
		case kind != jsondoc.Array:
			return nil, invalidArgument("cannot call %s on %s", name, describeKind(kind))
		}
		base, _ := baseRecord(args, row)
		return eachChild(doc, func(ctx *Context, _ string, object D, out *types.Vector) error {
			if err := checkRowType(name, out.Type); err != nil {
				return err
			}
			if decoder.ctx = ctx; object.Kind() != jsondoc.Object {
				return invalidArgument("argument of %s must be an array of objects", name)
			}
			return decoder.appendRecord(object, base, out)
		}), doc.Check()
	}
}

// jsonDecoder reads JSON as values of SQL types.
type jsonDecoder[D jsondoc.Document[D]] struct {
	ctx  *Context
	form jsonForm[D]
	// spare has the vectors that no level of nesting is using.
	spare []*types.Vector
}

func (d *jsonDecoder[D]) borrow() *types.Vector {
	if len(d.spare) == 0 {
		return new(types.Vector)
	}
	v := d.spare[len(d.spare)-1]
	d.spare = d.spare[:len(d.spare)-1]
	return v
}

func (d *jsonDecoder[D]) appendRecord(object D, base string, out *types.Vector) error {
	if kind := object.Kind(); kind != jsondoc.Object {
		return invalidArgument("cannot call populate_composite on %s", describeKind(kind))
	}
	record, baseFields, value := make([]byte, 0, 256), types.ReadRecord(base), d.borrow()
	for i, field := range out.Type.Fields {
		baseFields.NextAlone(out.Type.Fields, i, value)
		if member, found := object.Field(field.Name); found {
			innerBase := ""
			if value.Type.IsRecord() && !value.IsNull(0) {
				innerBase = value.Text(0)
			}
			value.Type = field.Type
			value.Reset()
			if err := d.appendValue(member, field.Name, innerBase, value); err != nil {
				return err
			}
		}
		record = types.AppendField(record, value, 0)
	}
	kept, err := d.ctx.joinText(types.Freeze(record))
	out.Texts, d.spare = append(out.Texts, kept), append(d.spare, value)
	return err
}

// appendValue reads the value of a key. A string always holds a text form, but for JSON's own types.
func (d *jsonDecoder[D]) appendValue(doc D, key, base string, out *types.Vector) error {
	switch t, kind := out.Type, doc.Kind(); {
	case t.IsDeclaredDomain():
		return pgerr.Unsupported("reading JSON into domain %s", t.SQLName)
	case kind == jsondoc.Null:
		out.AppendNull()
		return nil
	case t.Is(d.form.t):
		out.Texts = append(out.Texts, string(doc))
		return nil
	case t.Is(types.JSON):
		out.Texts = append(out.Texts, types.Freeze(jsondoc.Binary(doc).AppendText(nil)))
		return nil
	case t.Is(types.JSONB):
		return t.ParseText(d.ctx.Env, string(doc), out)
	case t.IsRecord() && kind != jsondoc.String:
		return d.appendRecord(doc, base, out)
	case t.Elem != nil && kind != jsondoc.String:
		return d.appendArray(doc, key, out)
	}
	return out.Type.ParseText(d.ctx.Env, doc.Unquoted(), out)
}

// appendArray takes the dimensions from the first element at each level.
func (d *jsonDecoder[D]) appendArray(doc D, key string, out *types.Vector) error {
	array := decodedArray[D]{decoder: d, key: key, element: d.borrow()}
	array.element.Type = out.Type.ElemType()
	for level, ok := doc, true; ok && level.Kind() == jsondoc.Array && len(array.dims) <= types.MaxArrayDims; level, ok = level.Index(0) {
		array.dims = append(array.dims, types.Dim{Len: int64(level.Len()), First: 1})
	}
	if err := types.CheckDims(array.dims); err != nil {
		return err
	}
	if err := array.add(doc, nil); err != nil {
		return err
	}
	out.Texts, d.spare = append(out.Texts, array.builder.Shaped(array.dims)), append(d.spare, array.element)
	return nil
}

type decodedArray[D jsondoc.Document[D]] struct {
	decoder *jsonDecoder[D]
	key     string
	dims    []types.Dim
	element *types.Vector
	builder types.ArrayBuilder
}

// add reads the part of the array that lies at some subscripts.
func (a *decodedArray[D]) add(doc D, at []int) error {
	switch {
	case len(at) > 0 && len(at) == len(a.dims):
		a.element.Reset()
		if err := a.decoder.appendValue(doc, "", "", a.element); err != nil {
			return err
		}
		a.builder.Append(a.element, 0)
		return a.builder.CheckSize()
	case doc.Kind() != jsondoc.Array:
		return a.notAnArray(at)
	case int64(doc.Len()) != a.dims[len(at)].Len:
		return pgerr.New(pgerr.InvalidTextRepresentation, "malformed JSON array").
			WithDetail("Multidimensional arrays must have sub-arrays with matching dimensions.")
	}
	at = append(at, 0)
	for _, child := range jsondoc.Children(doc) {
		if err := a.add(child, at); err != nil {
			return err
		}
		at[len(at)-1]++
	}
	return nil
}

func (a *decodedArray[D]) notAnArray(at []int) error {
	err := pgerr.New(pgerr.InvalidTextRepresentation, "expected JSON array")
	if a.key == "" {
		return err
	}
	if len(at) == 0 {
		return err.WithHint(`See the value of key "%s".`, a.key)
	}
	return err.WithHint(`See the array element %s of key "%s".`, strings.ReplaceAll(fmt.Sprint(at), " ", "]["), a.key)
}
