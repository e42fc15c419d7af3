package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
)

// View binds the query of CREATE [MATERIALIZED] VIEW. It returns what the
// descriptor must store, and a SELECT whose Results are the view's columns.
func View(env Env, query *pg.Node) (stored catalog.ViewQuery, stmt *plan.Statement, err error) {
	stmt, err = runForSchema(env, func(b *binder) {
		b.selectStatement(query)
		if stored.Text, err = parse.DeparseStatement(query); err != nil {
			panic(pgerr.From(err))
		}
	})
	return stored, stmt, err
}

// StoredView binds the query of a view or materialized view as a SELECT, as
// REFRESH needs it.
func StoredView(env Env, stored catalog.ViewQuery) (*plan.Statement, error) {
	return runForSchema(env, func(b *binder) {
		statements, err := parse.Parse(stored.Text)
		if err != nil {
			panic(pgerr.From(err))
		}
		b.stored = true
		b.selectStatement(statements[0].Node)
	})
}

func (b *binder) selectStatement(node *pg.Node) {
	q := b.query(node.GetSelectStmt(), nil)
	b.stmt.Root, b.stmt.Results = q.node, b.results(q)
}
