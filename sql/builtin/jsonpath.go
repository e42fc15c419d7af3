package builtin

import (
	"slices"

	"cairn/sql/jsondoc"
	"cairn/sql/jsonpath"
	"cairn/sql/jsonquery"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// pathCall evaluates the arguments (target, path, vars, silent) of a jsonb_path_ function. An
// operator has only the first two, and is silent.
type pathCall struct {
	query    jsonquery.Query
	pathText string
	target   jsondoc.Binary
	silent   bool
}

func pathOperators() []*Func {
	args := []types.Type{types.JSONB, types.JSONPath}
	return []*Func{
		{Name: "@?", Args: args, Result: types.Bool, Kernel: pathKernel(false, (*pathCall).exists)},
		{Name: "@@", Args: args, Result: types.Bool, Kernel: pathKernel(false, (*pathCall).match)},
	}
}

func pathFunctions() (functions []*Func) {
	for suffix, useZone := range map[string]bool{"": false, "_tz": true} {
		for _, f := range []*Func{
			{Name: "exists", Result: types.Bool, Kernel: pathKernel(useZone, (*pathCall).exists)},
			{Name: "match", Result: types.Bool, Kernel: pathKernel(useZone, (*pathCall).match)},
			{Name: "query_array", Result: types.JSONB, Kernel: pathKernel(useZone, (*pathCall).array)},
			{Name: "query_first", Result: types.JSONB, Kernel: pathKernel(useZone, (*pathCall).first)},
			setFunc("query", types.JSONB, pathSet(useZone)),
		} {
			f.Name = "jsonb_path_" + f.Name + suffix
			f.Args = []types.Type{types.JSONB, types.JSONPath, types.JSONB, types.Bool}
			f.ArgNames = []string{"target", "path", "vars", "silent"}
			f.Defaults = []*types.Vector{types.ConstantOf(types.JSONB, string(jsondoc.EmptyObject)), boolConstant(false)}
			if functions = append(functions, f); useZone {
				f.Volatility = Stable
			}
		}
	}
	operators := pathOperators()
	return append(functions, alias("jsonb_path_exists_opr", operators[0]), alias("jsonb_path_match_opr", operators[1]))
}

func pathKernel[R types.Value](useZone bool, body func(*pathCall, *Context) (R, error)) Kernel {
	return withCallState(func(call *pathCall, ctx *Context, args []*types.Vector, row int) (result R, err error) {
		if err := call.read(ctx, args, row, useZone); err != nil {
			return result, err
		}
		return body(call, ctx)
	})
}

func pathSet(useZone bool) setBody {
	return func(ctx *Context, args []*types.Vector, row int) (nextValue, error) {
		var call pathCall
		if err := call.read(ctx, args, row, useZone); err != nil {
			return nil, err
		}
		items, err := call.items()
		return func(_ *Context, out *types.Vector) (bool, error) {
			if len(items) == 0 {
				return false, nil
			}
			out.Texts, items = append(out.Texts, string(items[0].Value)), items[1:]
			return true, nil
		}, err
	}
}

func (c *pathCall) read(ctx *Context, args []*types.Vector, row int, useZone bool) error {
	if text := args[1].Text(row); text != c.pathText {
		path, err := jsonpath.Parse(text)
		if err != nil {
			return err
		}
		c.pathText, c.query = text, jsonquery.Query{Path: path, Env: ctx.Env, UseZone: useZone, Canceler: (*canceler)(ctx)}
	}
	c.target, c.silent = jsondoc.Binary(args[0].Text(row)), len(args) == 2 || len(args) > 3 && args[3].IsTrue(row)
	if len(args) == 2 {
		return nil
	}
	if c.query.Variables = jsondoc.Binary(args[2].Text(row)); c.query.Variables.Kind() != jsondoc.Object {
		return invalidArgument(`"vars" argument is not an object`).
			WithDetail(`Jsonpath parameters should be encoded as key-value pairs of "vars" object.`)
	}
	return nil
}

func (c *pathCall) items() ([]jsonquery.Item, error) {
	items, err := c.query.Items(c.target)
	if c.silent && jsonquery.Suppressible(err) {
		return items, nil
	}
	return items, err
}

func (c *pathCall) exists(*Context) (int64, error) {
	found, err := c.query.Exists(c.target)
	if c.silent && jsonquery.Suppressible(err) {
		return 0, errNull
	}
	return types.Truth(found), err
}

func (c *pathCall) match(*Context) (int64, error) {
	switch items, err := c.items(); {
	case err != nil:
		return 0, err
	case len(items) == 1 && items[0].Value.Kind() == jsondoc.Boolean:
		return types.Truth(items[0].Value == jsondoc.True), nil
	case c.silent || slices.Equal(items, []jsonquery.Item{{Value: jsondoc.NullValue}}):
		return 0, errNull
	}
	return 0, pgerr.New(pgerr.SingletonJSONItemRequired, "single boolean result is expected")
}

func (c *pathCall) first(*Context) (string, error) {
	switch items, err := c.items(); {
	case err != nil:
		return "", err
	case len(items) > 0:
		return string(items[0].Value), nil
	}
	return "", errNull
}

func (c *pathCall) array(ctx *Context) (string, error) {
	items, err := c.items()
	if err != nil {
		return "", err
	}
	return ctx.wrapItems(items)
}

func (ctx *Context) wrapItems(items []jsonquery.Item) (string, error) {
	return ctx.buildJSONB(func(out *jsondoc.Builder) error {
		out.Open(jsondoc.Array)
		for _, item := range items {
			out.Add(item.Value)
		}
		out.Close()
		return nil
	})
}
