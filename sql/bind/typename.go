package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// TypeName resolves the name of a type, with its modifier.
func TypeName(name *pg.TypeName) (t types.Type, err error) {
	_, err = run(Env{}, func(*binder) { t = typeName(name) })
	return t, err
}

func typeName(n *pg.TypeName) types.Type {
	location := n.GetLocation()
	refuse(n.GetPctType(), "%TYPE", location)
	name, written := builtinName(n.GetNames(), location), dotted(n.GetNames())
	t, ok := types.ByName(name)
	if len(n.GetArrayBounds()) > 0 {
		if written += "[]"; ok {
			t, ok = types.ArrayOf(t)
		}
	}
	if !ok {
		refuse(types.NotBuilt(name), "type "+name, location)
		panic(pgerr.New(pgerr.UndefinedObject, `type "%s" does not exist`, written).At(location))
	}
	refuse(isPolymorphic(t) || t.Is(types.Unknown), "a value of type "+t.String(), location)
	args := make([]int32, len(n.GetTypmods()))
	for i, arg := range n.GetTypmods() {
		args[i] = modifierArg(arg, location)
	}
	modified, err := t.Modified(args)
	if err != nil {
		panic(pgerr.From(err).At(location))
	}
	return modified
}

func modifierArg(node *pg.Node, location int32) int32 {
	var text string
	switch c := node.GetAConst(); {
	case c.GetIval() != nil:
		return c.GetIval().GetIval()
	case c.GetFval() != nil:
		text = c.GetFval().GetFval()
	case c.GetSval() != nil:
		text = c.GetSval().GetSval()
	case len(node.GetColumnRef().GetFields()) == 1:
		text = lastWord(node.GetColumnRef().GetFields())
	default:
		panic(pgerr.New(pgerr.SyntaxError, "type modifiers must be simple constants or identifiers").At(location))
	}
	value := types.NewVector(types.Int4)
	if err := types.Int4.ParseText(nil, text, value); err != nil {
		panic(pgerr.From(err).At(location))
	}
	return int32(value.Int(0))
}
