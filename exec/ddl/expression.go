package ddl

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"cairn/sql/bind"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// binder binds a default or a check.
type binder func(bind.Env, *pg.Node) (*plan.Statement, error)

// storedText returns the text to store for a valid default or check. It means the
// same in every later session, and under any later name of the table.
func (c *change) storedText(expr *pg.Node, bindExpr binder) (string, error) {
	// The tree belongs to a statement that may be run again.
	expr = proto.CloneOf(expr)
	visitNodes(expr, func(ref *pg.ColumnRef) { ref.Fields = ref.Fields[len(ref.Fields)-1:] })
	text, err := parse.Deparse(expr)
	if err != nil {
		return "", err
	}
	text, err = c.fixTimes(text, bindExpr)
	return text, withoutPosition(err)
}

// fixTimes spells out the literals of dates and times, whose meaning otherwise
// depends on when they are read ('now') and on TimeZone and DateStyle. It learns
// their types by having the binder lift them.
func (c *change) fixTimes(text string, bindExpr binder) (string, error) {
	query := "SELECT " + text
	parsed, err := parse.Parse(query)
	if err != nil {
		return "", err
	}
	var shape parse.Shape
	if !shape.Scan(query) || len(shape.Literals) == 0 {
		return text, nil
	}
	expr := parsed[0].Node.GetSelectStmt().TargetList[0].GetResTarget().Val
	env := c.bindEnv()
	env.Literals = shape.Literals
	bound, err := bindExpr(env, expr)
	if err != nil {
		return "", err
	}
	fixed := map[int32]string{}
	for slot, lifted := range bound.Literals {
		typ, literal := bound.Params[slot], shape.Literals[lifted.Index]
		if typ.Category != types.CategoryDateTime {
			continue
		}
		value := types.NewVector(typ)
		if err := typ.ParseText(env.Types, literal.Text, value); err != nil {
			return "", err
		}
		fixed[literal.Location] = string(typ.AppendText(types.DefaultEnv(), nil, value, 0))
	}
	visitNodes(expr, func(literal *pg.A_Const) {
		if spelled, ok := fixed[literal.Location]; ok {
			literal.Val = &pg.A_Const_Sval{Sval: &pg.String{Sval: spelled}}
		}
	})
	return parse.Deparse(expr)
}

// visitNodes visits the nodes of type T in a tree.
func visitNodes[T proto.Message](tree *pg.Node, visit func(T)) {
	// Range fails only if its callback does.
	_ = protorange.Range(tree.ProtoReflect(), func(path protopath.Values) error {
		if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			if node, ok := message.Interface().(T); ok {
				visit(node)
			}
		}
		return nil
	})
}

// visitColumnNames visits the name of each column in a stored expression.
func visitColumnNames(expr *pg.Node, visit func(*pg.String)) {
	visitNodes(expr, func(ref *pg.ColumnRef) {
		if name := ref.Fields[0].GetString_(); name != nil {
			visit(name)
		}
	})
}

// withoutPosition is for an error in text other than the client's.
func withoutPosition(err error) error {
	if err == nil {
		return nil
	}
	return pgerr.From(err).At(-1)
}
