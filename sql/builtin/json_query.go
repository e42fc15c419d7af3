package builtin

import (
	"slices"
	"strconv"

	"cairn/sql/jsondoc"
	"cairn/sql/jsonquery"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// QueryOptions says which of JSON_VALUE, JSON_QUERY and JSON_EXISTS a call is, and its clauses.
type QueryOptions int64

// The options. With neither of the first two, the call is JSON_QUERY.
const (
	QueryValue QueryOptions = 1 << iota
	QueryExists
	WrapAlways
	WrapSeveral
	OmitQuotes
	RaiseOnEmpty
	RaiseOnError
)

// The arguments of JSONQuery. JSONTable shares the first four.
const (
	queryTarget = iota
	queryPath
	queryVariables
	queryOptions
	queryColumn
	queryOnEmpty
	queryOnError
)

// JSONQuery takes a document, a path, an object of variables, QueryOptions, the name of its
// column in a JSON_TABLE or an empty one, and its results when empty and on error.
var JSONQuery = &Func{
	Name: "json_query", Result: types.AnyElement, Volatility: Stable, Kernel: queryJSON,
	Args: []types.Type{types.JSONB, types.JSONPath, types.JSONB, types.Int4, types.Text, types.AnyElement, types.AnyElement},
}

// sqlQuery is one row's call of JSONQuery.
type sqlQuery struct {
	pathCall
	options QueryOptions
	column  string
}

func queryJSON(ctx *Context, args []*types.Vector, rows int, out *types.Vector) error {
	ctx.batchTextBytes = 0
	call := sqlQuery{options: QueryOptions(args[queryOptions].Int(0)), column: args[queryColumn].Text(0)}
	for row := range rows {
		if anyIsNull(args[:queryVariables], row) {
			out.AppendNull()
			continue
		}
		if err := call.read(ctx, args[:queryOptions], row, true); err != nil {
			return err
		}
		switch empty, err := call.appendResult(ctx, out); {
		case err != nil && (call.options&RaiseOnError != 0 || !jsonquery.IsDataError(err)):
			return err
		case err != nil:
			out.AppendRow(args[queryOnError], row)
		case empty && call.options&RaiseOnEmpty != 0:
			return pgerr.New(pgerr.NoJSONItem, "no SQL/JSON item found for specified path%s", call.place(" of", ""))
		case empty:
			out.AppendRow(args[queryOnEmpty], row)
		}
	}
	return nil
}

// place names the column in a message, after a preposition, or else gives other words.
func (q *sqlQuery) place(preposition, otherwise string) string {
	if q.column == "" {
		return otherwise
	}
	return preposition + ` column "` + q.column + `"`
}

func (q *sqlQuery) appendResult(ctx *Context, out *types.Vector) (empty bool, err error) {
	if q.options&QueryExists != 0 {
		found, err := q.query.Exists(q.target)
		if err != nil {
			return false, err
		}
		if out.Type.Is(types.Int4) {
			return false, out.Type.ParseText(ctx.Env, strconv.FormatInt(types.Truth(found), 10), out)
		}
		return false, out.Type.ParseText(ctx.Env, strconv.FormatBool(found), out)
	}
	switch items, err := q.query.Items(q.target); {
	case err != nil || len(items) == 0:
		return true, err
	case q.options&QueryValue != 0:
		return false, q.appendScalar(ctx, items, out)
	default:
		return false, q.appendDocument(ctx, items, out)
	}
}

func (q *sqlQuery) appendScalar(ctx *Context, items []jsonquery.Item, out *types.Vector) error {
	const message = "JSON path expression %s must return single scalar item"
	switch value := items[0].Value; {
	case len(items) > 1:
		return pgerr.New(pgerr.MoreThanOneJSONItem, message, q.place("for", "in JSON_VALUE"))
	case !value.Kind().IsScalar():
		return pgerr.New(pgerr.JSONScalarRequired, message, q.place("for", "in JSON_VALUE"))
	case value == jsondoc.NullValue:
		out.AppendNull()
		return nil
	case jsonClassOf(out.Type) == jsonDocument:
		return out.Type.ParseText(ctx.Env, types.Freeze(value.AppendText(nil)), out)
	}
	return out.Type.ParseText(ctx.Env, items[0].SQLText(), out)
}

func (q *sqlQuery) appendDocument(ctx *Context, items []jsonquery.Item, out *types.Vector) error {
	doc := items[0].Value
	if len(items) > 1 && q.options&(WrapAlways|WrapSeveral) == 0 {
		return pgerr.New(pgerr.MoreThanOneJSONItem, "JSON path expression %s must return single item when no wrapper is requested",
			q.place("for", "in JSON_QUERY")).WithHint("Use the WITH WRAPPER clause to wrap SQL/JSON items into an array.")
	}
	if len(items) > 1 || q.options&WrapAlways != 0 {
		wrapped, err := ctx.wrapItems(items)
		if doc = jsondoc.Binary(wrapped); err != nil {
			return err
		}
	}
	switch t := out.Type; {
	case q.options&OmitQuotes != 0 && doc.Kind() == jsondoc.String:
		return t.ParseText(ctx.Env, doc.Content(), out)
	case t.Is(types.JSONB):
		out.Texts = append(out.Texts, string(doc))
		return nil
	case (t.Elem != nil || t.IsRecord()) && !doc.Kind().IsScalar():
		decoder := jsonDecoder[jsondoc.Binary]{ctx: ctx, form: jsonBinary}
		return decoder.appendValue(doc, "", "", out)
	}
	return out.Type.ParseText(ctx.Env, types.Freeze(doc.AppendText(nil)), out)
}

// JSONTable gives the rows of JSON_TABLE. After the first four arguments of JSONQuery, it takes
// each nested path and the number of its parent, counting the row's own path as 0. A row has
// two fields for each path: its item, and that item's position. Both are NULL if the row comes
// from another branch.
var JSONTable = func() *Func {
	f := setFunc("json_table", types.Record, tableRows, append(slices.Clone(JSONQuery.Args[:queryOptions]), types.Any)...)
	f.Variadic, f.Volatility = true, Stable
	return f
}()

// tablePath is a path of JSON_TABLE, and how far it has come.
type tablePath struct {
	pathCall
	nested []*tablePath
	found  []jsonquery.Item
	// position counts the items begun, and branch the nested paths that the latest has finished.
	position, branch int
	// fresh is set until the latest item has been in a row.
	fresh bool
}

func tableRows(ctx *Context, args []*types.Vector, row int) (nextValue, error) {
	var paths []*tablePath
	for at := queryOptions; at < len(args); at += 2 {
		path, text := &tablePath{}, args[queryPath]
		if len(paths) > 0 {
			parent := paths[args[at].Int(row)]
			parent.nested, text = append(parent.nested, path), args[at-1]
		}
		if err := path.read(ctx, []*types.Vector{args[queryTarget], text, args[queryVariables]}, row, true); err != nil {
			return nil, err
		}
		path.silent, paths = QueryOptions(args[queryOptions].Int(row))&RaiseOnError == 0, append(paths, path)
	}
	return func(ctx *Context, out *types.Vector) (bool, error) {
		if more, err := paths[0].advance(); !more || err != nil {
			return false, err
		}
		ctx.scratch = ctx.scratch[:0]
		for _, path := range paths {
			ctx.scratch = path.appendFields(ctx.scratch)
		}
		record, err := ctx.keepScratch()
		out.Texts = append(out.Texts, record)
		return true, err
	}, paths[0].open(paths[0].target)
}

func (p *tablePath) open(target jsondoc.Binary) (err error) {
	p.target, p.position, p.branch, p.fresh = target, 0, len(p.nested), false
	p.found, err = p.items()
	return err
}

// advance moves to the next row: one of a nested path, or an item for which they have none.
func (p *tablePath) advance() (more bool, err error) {
	for {
		for ; p.branch < len(p.nested); p.branch++ {
			if more, err := p.nested[p.branch].advance(); more || err != nil {
				p.fresh = false
				return more, err
			}
		}
		if p.fresh {
			p.fresh = false
			return true, nil
		}
		if p.position == len(p.found) {
			p.position, p.found = 0, nil
			return false, nil
		}
		for _, nested := range p.nested {
			if err := nested.open(p.found[p.position].Value); err != nil {
				return false, err
			}
		}
		p.position, p.branch, p.fresh = p.position+1, 0, true
	}
}

func (p *tablePath) appendFields(record []byte) []byte {
	fields := types.Vector{Type: types.JSONB, Texts: []string{""}, Ints: []int64{int64(p.position)}, Nulls: []bool{p.position == 0}}
	if p.position > 0 {
		fields.Texts[0] = string(p.found[p.position-1].Value)
	}
	record = types.AppendField(record, &fields, 0)
	fields.Type = types.Int4
	return types.AppendField(record, &fields, 0)
}
