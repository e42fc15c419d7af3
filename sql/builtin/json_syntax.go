package builtin

import (
	"sync"

	"cairn/sql/jsondoc"
	"cairn/sql/types"
)

// JSONConstructor is a form of JSON_OBJECT or JSON_ARRAY.
type JSONConstructor struct {
	// Binary makes the result jsonb.
	Object, Binary bool
	// SkipNulls is ABSENT ON NULL, and UniqueKeys is WITH UNIQUE KEYS.
	SkipNulls, UniqueKeys bool
}

// constructorFunctions remembers the results of Func, so that equal calls have one.
var constructorFunctions sync.Map

// Func returns the function that takes the values, each after its key if it has one.
func (c JSONConstructor) Func() *Func {
	rules := jsonCollection{jsonContainer{types.JSON, jsondoc.Array}, c.SkipNulls, c.UniqueKeys}
	if c.Object {
		rules.kind = jsondoc.Object
	}
	if c.Binary {
		rules.t = types.JSONB
	}
	known, _ := constructorFunctions.LoadOrStore(c, encodingFunc("json_"+rules.kind.String(), rules.t, rules.construct, types.Any))
	f, _ := known.(*Func)
	return f
}

func (c jsonCollection) construct(ctx *Context, encoders []jsonEncoder, args []*types.Vector, row int) (string, error) {
	if c.uniqueKeys {
		text, err := jsonContainer{types.JSON, c.kind}.build(ctx, encoders, args, row)
		if err == nil {
			err = c.checkKeys(jsondoc.Text(text))
		}
		if err != nil {
			return "", err
		}
	}
	if !c.skipNulls {
		return c.build(ctx, encoders, args, row)
	}
	kept, keptEncoders := make([]*types.Vector, 0, len(args)), make([]jsonEncoder, 0, len(args))
	for start, end := 0, c.width(); end <= len(args); start, end = end, end+c.width() {
		// A NULL key stays, to be refused.
		if !args[end-1].IsNull(row) || c.width() > 1 && args[start].IsNull(row) {
			kept, keptEncoders = append(kept, args[start:end]...), append(keptEncoders, encoders[start:end]...)
		}
	}
	return c.build(ctx, keptEncoders, kept, row)
}

// IsJSON is IS JSON. It takes a text, the word that follows IS JSON in lower case,
// and whether keys must be unique.
var IsJSON = func3("is_json", types.Text, types.Text, types.Bool, types.Bool,
	func(_ *Context, text, item string, unique int64) (int64, error) {
		if jsondoc.Validate(text) != nil {
			return 0, nil //nolint:nilerr // that it is not JSON is the answer
		}
		doc, found := jsondoc.Text(text).Trimmed(), "scalar"
		if kind := doc.Kind(); kind == jsondoc.Object || kind == jsondoc.Array {
			found = kind.String()
		}
		return types.Truth((item == "any" || item == found) && (unique == 0 || hasUniqueKeys(text))), nil
	})

// hasUniqueKeys reports whether no object in valid JSON has a key twice. It makes one
// pass, however deep the nesting.
func hasUniqueKeys(text string) bool {
	type key struct {
		object int
		name   string
	}
	seen := map[key]bool{}
	var open []int
	var last jsondoc.Text
	for i := 0; i < len(text); i++ {
		switch start := i; text[i] {
		case '{':
			open = append(open, i)
		case '}':
			open = open[:len(open)-1]
		case '"':
			for i++; text[i] != '"'; i++ {
				i += int(types.Truth(text[i] == '\\'))
			}
			last = jsondoc.Text(text[start : i+1])
		case ':':
			k := key{open[len(open)-1], last.Unquoted()}
			if seen[k] {
				return false
			}
			seen[k] = true
		}
	}
	return true
}
