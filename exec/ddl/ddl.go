// Package ddl runs the statements that change the schema, and VACUUM.
//
// A statement locks its table, edits a draft of the descriptor, and saves it.
// Saving brings the stored rows into line with the draft, in the caller's
// transaction, so a statement that fails leaves its cleaning up to the rollback.
package ddl

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/catalog/store"
	"cairn/exec"
	"cairn/sql/bind"
	"cairn/sql/optimize"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/txn"
)

// Context is what a schema change needs of its session.
type Context struct {
	// Run has no View: a change takes its own, once it holds its locks.
	Run        *exec.Run
	Store      *store.Connection
	SearchPath []string
	Level      catalog.Level
	Notice     func(*pgerr.Error)
}

// change is one statement being run.
type change struct {
	Context
	stmt   parse.Statement
	editor store.Editor
}

func newChange(ctx Context, stmt parse.Statement) *change {
	return &change{Context: ctx, stmt: stmt, editor: ctx.Store.Edit(ctx.Run.Cancel, ctx.Run.Txn)}
}

// Run runs a statement and returns its command tag. A statement that is not this
// package's to run is not handled, and nothing is done.
func Run(ctx Context, stmt parse.Statement) (tag string, handled bool, err error) {
	c := newChange(ctx, stmt)
	switch node := stmt.Node.Node.(type) {
	case *pg.Node_CreateStmt:
		return "CREATE TABLE", true, c.createTable(node.CreateStmt)
	case *pg.Node_CreateTableAsStmt:
		if as := node.CreateTableAsStmt; as.Objtype == pg.ObjectType_OBJECT_TABLE {
			tag, err := c.createTableAs(as)
			return tag, true, err
		}
	case *pg.Node_AlterTableStmt:
		if node.AlterTableStmt.Objtype == pg.ObjectType_OBJECT_TABLE {
			return "ALTER TABLE", true, c.alterTable(node.AlterTableStmt)
		}
	case *pg.Node_RenameStmt:
		if renamesInTable(node.RenameStmt) {
			return "ALTER TABLE", true, c.rename(node.RenameStmt)
		}
	case *pg.Node_DropStmt:
		if node.DropStmt.RemoveType == pg.ObjectType_OBJECT_TABLE {
			return "DROP TABLE", true, c.dropTables(node.DropStmt)
		}
	case *pg.Node_TruncateStmt:
		return "TRUNCATE TABLE", true, c.truncate(node.TruncateStmt)
	case *pg.Node_CreateTrigStmt:
		return "", true, c.refuseOn(node.CreateTrigStmt.Relation, "CREATE TRIGGER", triggers)
	case *pg.Node_CreatePolicyStmt:
		return "", true, c.refuseOn(node.CreatePolicyStmt.Table, "CREATE POLICY", policies)
	}
	return "", false, nil
}

// bindEnv is the environment of an expression, which can name no table.
func (c *change) bindEnv() bind.Env {
	return bind.Env{Catalog: catalog.New(), SearchPath: c.SearchPath, Types: c.Run.Env}
}

// execute runs a statement of the change's own making, and returns the number of
// rows that it wrote. visit sees each batch of its result.
func (c *change) execute(stmt *plan.Statement, view *txn.View, visit func(*types.Batch)) (int64, error) {
	if err := optimize.Statement(stmt, optimize.Options{Level: catalog.LevelOff}); err != nil {
		return 0, err
	}
	return c.executeOptimized(stmt, view, visit)
}

func (c *change) executeOptimized(stmt *plan.Statement, view *txn.View, visit func(*types.Batch)) (int64, error) {
	run := *c.Run
	run.View = view
	executor := exec.New(stmt)
	defer executor.Close()
	if err := executor.Open(&run); err != nil {
		return 0, err
	}
	for {
		batch, err := executor.Next()
		if err != nil || batch == nil {
			return executor.RowsWritten(), err
		}
		visit(batch)
	}
}

// query runs a SELECT on the rows as they are now.
func (c *change) query(stmt *plan.Statement, visit func(*types.Batch)) error {
	view := c.Run.Txn.Newest()
	defer view.Release()
	_, err := c.execute(stmt, view, visit)
	return err
}
