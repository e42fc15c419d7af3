package builtin

import (
	"slices"

	"cairn/sql/jsondoc"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func jsonAggregates() (functions []*Func) {
	declare := func(name string, rules jsonCollection, args ...types.Type) {
		f := aggregate(rules.t.Name+name, rules.t, func() Accumulator { return &jsonCollector{jsonCollection: rules} }, args...)
		f.OrderMatters, f.Volatility = true, Stable
		functions = append(functions, f)
	}
	for _, t := range []types.Type{types.JSON, types.JSONB} {
		array, object := jsonContainer{t, jsondoc.Array}, jsonContainer{t, jsondoc.Object}
		for suffix, strict := range map[string]bool{"": false, "_strict": true} {
			declare("_agg"+suffix, jsonCollection{array, strict, false}, types.AnyElement)
			declare("_object_agg"+suffix, jsonCollection{object, strict, false}, types.Any, types.Any)
			declare("_object_agg_unique"+suffix, jsonCollection{object, strict, true}, types.Any, types.Any)
		}
	}
	return functions
}

// jsonCollection is what an aggregate makes of its rows.
type jsonCollection struct {
	jsonContainer
	skipNulls, uniqueKeys bool
}

// jsonCollector gathers each group as JSON text, whichever type its result has.
type jsonCollector struct {
	perGroup[collectedJSON]
	jsonCollection
	encoders [2]jsonEncoder
}

// collectedJSON has a separator before every child, so that groups merge by joining.
type collectedJSON struct {
	text []byte
	seen bool
}

func (c *jsonCollector) Add(ctx *Context, groups []uint32, args []*types.Vector) (err error) {
	values := args[len(args)-1]
	spread := c.kind == jsondoc.Array && c.encoders[0].classOf(values) >= jsonArray
	for row, group := range groups {
		state := &c.states[group]
		if state.seen = true; c.kind == jsondoc.Object && args[0].IsNull(row) {
			if c.t.Is(types.JSONB) {
				return invalidArgument("field name must not be null")
			}
			return nullKey()
		}
		if c.skipNulls && values.IsNull(row) {
			continue
		}
		c.heldBytes -= cap(state.text)
		if state.text = append(state.text, ", "...); spread && !values.IsNull(row) {
			state.text = append(state.text, "\n "...)
		}
		if state.text, err = c.appendChild(ctx.Env, state.text, c.encoders[:], args, row); err != nil {
			return err
		}
		c.heldBytes += cap(state.text)
		if err := ctx.growText(len(state.text)); err != nil {
			return err
		}
	}
	return nil
}

func (c *jsonCollector) Merge(other Accumulator, moves []Move) error {
	return c.mergeStates(other, moves, func(into, from *collectedJSON) error {
		if len(into.text)+len(from.text) > maxTextBytes {
			return textTooLarge()
		}
		into.text, into.seen = append(into.text, from.text...), into.seen || from.seen
		c.heldBytes += len(from.text)
		return nil
	})
}

func (c *jsonCollector) AppendResults(first, end int, out *types.Vector) error {
	opening, closing := []byte("["), []byte("]")
	if c.kind == jsondoc.Object {
		opening, closing = []byte("{ "), []byte(" }")
	}
	return appendResults(c.states[first:end], out, func(state *collectedJSON) (string, error) {
		if !state.seen {
			return "", errNull
		}
		children := state.text[min(len(", "), len(state.text)):]
		if len(children) > 0 && children[0] == '\n' {
			children = children[len("\n "):]
		}
		text := slices.Concat(opening, children, closing)
		if err := c.checkKeys(jsondoc.Text(types.Freeze(text))); err != nil {
			return "", err
		}
		return c.fromText(text)
	})
}

func (c jsonCollection) checkKeys(object jsondoc.Text) error {
	if !c.uniqueKeys {
		return nil
	}
	seen := map[string]bool{}
	for key := range jsondoc.Children(object) {
		switch {
		case !seen[key]:
			seen[key] = true
		case c.t.Is(types.JSONB):
			return pgerr.New(pgerr.DuplicateJSONKey, "duplicate JSON object key value")
		default:
			return pgerr.New(pgerr.DuplicateJSONKey, "duplicate JSON object key value: %s", jsondoc.AppendQuoted(nil, key))
		}
	}
	return nil
}
