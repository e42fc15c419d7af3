package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

var callClause = &clause{name: "CALL arguments", standalone: "CALL argument"}

// callStatement binds CALL as a SELECT of its argument. The one procedure is
// cairn.refresh_index, which takes a regclass.
func (b *binder) callStatement(n *pg.CallStmt) query {
	const schema, procedure = catalog.CairnSchema, "refresh_index"
	var words, given []string
	for _, word := range n.GetFunccall().GetFuncname() {
		words = append(words, word.GetString_().GetSval())
	}
	name := strings.Join(words, ".")
	known := name == schema+"."+procedure || name == procedure && slices.Contains(b.env.SearchPath, schema)
	for _, node := range n.GetFunccall().GetArgs() {
		argument := b.exprIn(callClause, node)
		given = append(given, argument.typ().String())
		if !known || len(n.GetFunccall().GetArgs()) > 1 {
			continue
		}
		if index, ok := b.cast(argument, types.Regclass, builtin.Implicit); ok {
			return query{node: b.project(oneRow(), []plan.Expr{index}, []string{""})}
		}
	}
	panic(pgerr.New(pgerr.UndefinedFunction, "procedure %s(%s) does not exist", name, strings.Join(given, ", ")).
		WithHint("No procedure matches the given name and argument types. You might need to add explicit type casts.").
		At(n.GetFunccall().GetLocation()))
}
