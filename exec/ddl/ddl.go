// Package ddl runs the statements that change the schema, and VACUUM.
//
// A statement locks its table, edits a draft of the descriptor, and saves it.
// Saving brings the stored rows into line with the draft, in the caller's
// transaction, so a statement that fails leaves its cleaning up to the rollback.
package ddl

import (
	"cmp"
	"context"
	"errors"
	"time"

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
	// Now is the time that schedules go by.
	Now func() time.Time
	// IgnoresIndexes is set while enable_indexscan is off.
	IgnoresIndexes bool
	// Statistics returns what the optimizer knows of the tables in a view.
	Statistics func(*txn.View) plan.Statistics
	// IsReading, if set, reports whether a query that the session has open reads a table.
	IsReading func(table uint32) bool
	// Prepared returns the query that EXECUTE names, and the values of its parameters.
	Prepared func(*pg.ExecuteStmt) (*pg.Node, []types.Vector, error)
	// SessionUser is the OID of the role that SESSION_USER names.
	SessionUser uint32
	// RunAs runs work with the privileges of a role, and of no other.
	RunAs func(role *catalog.Role, work func() error) error
	// Verifier returns what is stored of a password.
	Verifier func(password string) (string, error)
	// StoredSetting checks the SET or RESET of a role or a database, and spells its name and value.
	StoredSetting func(*pg.VariableSetStmt) (name, value string, err error)
	// Commit commits the writes so far and frees the locks, for a statement that works in steps.
	Commit func() error
	// Spools lists the sessions that have the rows of a cursor in a file.
	Spools func() []int32
	// RunAlone fails inside a transaction block. Otherwise the session commits as
	// soon as the statement has run.
	RunAlone func(command string) error
}

// change is one statement being run.
type change struct {
	Context
	stmt   parse.Statement
	editor store.Editor
	// tag is set if it is not the name of the statement.
	tag string
	// readErr is why the catalog could not be read. It takes the place of whatever
	// the statement then comes to.
	readErr error
}

func newChange(ctx Context, stmt parse.Statement) *change {
	return &change{Context: ctx, stmt: stmt, editor: ctx.Store.Edit(ctx.Run.Cancel, ctx.Run.Txn)}
}

var errNotHandled = errors.New("not a schema change that is built")

// Run runs a statement. It returns a command tag if that is not the statement's
// name. A statement that is not this package's to run is not handled, and nothing
// is done.
func Run(ctx Context, stmt parse.Statement) (tag string, handled bool, err error) {
	c := newChange(ctx, stmt)
	defer func() {
		// In a catalog that could not be read, the statement misses objects that it has locked.
		if c.readErr != nil && recover() != nil {
			handled, err = true, c.readErr
		}
	}()
	if err = c.run(stmt.Node); errors.Is(err, errNotHandled) {
		return "", false, nil
	}
	return c.tag, true, cmp.Or(c.readErr, err)
}

func (c *change) run(stmt *pg.Node) error {
	switch node := stmt.Node.(type) {
	case *pg.Node_CreateStmt:
		return c.createTable(node.CreateStmt)
	case *pg.Node_CreateTableAsStmt:
		return c.createAs(node.CreateTableAsStmt)
	case *pg.Node_SelectStmt:
		return c.selectInto(stmt)
	case *pg.Node_AlterTableStmt:
		return c.alterTable(node.AlterTableStmt)
	case *pg.Node_TruncateStmt:
		return c.truncate(node.TruncateStmt)
	case *pg.Node_IndexStmt:
		return c.createIndex(node.IndexStmt)
	case *pg.Node_ReindexStmt:
		return c.reindex(node.ReindexStmt)
	case *pg.Node_ViewStmt:
		return c.createView(node.ViewStmt)
	case *pg.Node_RefreshMatViewStmt:
		return c.refresh(node.RefreshMatViewStmt)
	case *pg.Node_CreateSeqStmt:
		return c.createSequence(node.CreateSeqStmt)
	case *pg.Node_AlterSeqStmt:
		return c.alterSequence(node.AlterSeqStmt)
	case *pg.Node_CreateEnumStmt:
		return c.createEnum(node.CreateEnumStmt)
	case *pg.Node_AlterEnumStmt:
		return c.alterEnum(node.AlterEnumStmt)
	case *pg.Node_CompositeTypeStmt:
		return c.createComposite(node.CompositeTypeStmt)
	case *pg.Node_CreateDomainStmt:
		return c.createDomain(node.CreateDomainStmt)
	case *pg.Node_AlterDomainStmt:
		return c.alterDomain(node.AlterDomainStmt)
	case *pg.Node_CreateSchemaStmt:
		return c.createSchema(node.CreateSchemaStmt)
	case *pg.Node_CreatedbStmt:
		return c.createDatabase(node.CreatedbStmt)
	case *pg.Node_DropdbStmt:
		return c.dropDatabase(node.DropdbStmt)
	case *pg.Node_RenameStmt:
		return c.rename(node.RenameStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		return c.setSchema(node.AlterObjectSchemaStmt)
	case *pg.Node_AlterOwnerStmt:
		return c.alterOwner(node.AlterOwnerStmt)
	case *pg.Node_CommentStmt:
		return c.comment(node.CommentStmt)
	case *pg.Node_DropStmt:
		return c.drop(node.DropStmt)
	case *pg.Node_CreateTrigStmt:
		return c.refuseOn(node.CreateTrigStmt.Relation, "CREATE TRIGGER", triggers)
	case *pg.Node_CreatePolicyStmt:
		return c.refuseOn(node.CreatePolicyStmt.Table, "CREATE POLICY", policies)
	default:
		return c.runAccess(stmt)
	}
}

// current returns the catalog as it is now, with the statement's changes so far.
func (c *change) current() *catalog.Catalog {
	current, err := c.editor.Catalog()
	if err != nil {
		c.readErr = err
		return catalog.New()
	}
	return current
}

func (c *change) lock(oid uint32, mode txn.TableMode) error {
	return cmp.Or(c.canceled(), c.Run.Txn.LockTable(c.Run.Cancel, oid, mode))
}

func (c *change) canceled() error { return context.Cause(c.Run.Cancel) }

// settled calls find, which locks what it finds, until no wait for a lock has let
// the catalog change under it.
func (c *change) settled(find func(*catalog.Catalog) error) error {
	for current := c.current(); ; {
		err := cmp.Or(c.canceled(), find(current))
		searched := current
		if current = c.current(); err != nil || c.readErr != nil || current == searched {
			return cmp.Or(c.readErr, err)
		}
	}
}

func (c *change) bindEnv() bind.Env {
	return bind.Env{Catalog: c.current(), Database: c.Run.Session.Database(), Actor: c.actor(), SearchPath: c.SearchPath, Types: c.Run.Env}
}

// names reads and writes the names of objects as the search path requires.
func (c *change) names() types.Names { return bind.Names(c.bindEnv()) }

// checkNotInUse refuses to change a table that an open cursor reads, or that has
// constraints yet to be checked.
func (c *change) checkNotInUse(command string, table *catalog.Table) error {
	if c.IsReading != nil && table.Kind.Rules().Stored && c.IsReading(table.OID) {
		return pgerr.New(pgerr.ObjectInUse, `cannot %s "%s" because it is being used by active queries in this session`, command, table.Name)
	}
	if exec.HasDeferredChecks(c.Run.Txn, table.OID) {
		return pgerr.New(pgerr.ObjectInUse, `cannot %s "%s" because it has pending trigger events`, command, table.Name)
	}
	return nil
}

// bindLocked binds a query, and locks the relations that it names.
func (c *change) bindLocked(bindQuery func(bind.Env) (*plan.Statement, error)) (query *plan.Statement, err error) {
	err = c.settled(func(*catalog.Catalog) (err error) {
		if query, err = bindQuery(c.bindEnv()); err != nil {
			return err
		}
		for _, oid := range query.Reads {
			err = cmp.Or(err, c.lock(oid, txn.AccessShare))
		}
		for _, target := range query.Targets {
			err = cmp.Or(err, c.lock(target.Table.OID, txn.LockUse))
		}
		return err
	})
	return query, err
}

// execute runs a statement of the change's own making, and returns the number of
// rows that it wrote. visit sees each batch of its result.
func (c *change) execute(stmt *plan.Statement, view *txn.View, visit func(*types.Batch)) (int64, error) {
	if err := optimize.Statement(stmt, optimize.Options{Level: catalog.LevelOff, IgnoresIndexes: true}); err != nil {
		return 0, err
	}
	return c.executeOptimized(stmt, view, visit)
}

func (c *change) executeOptimized(stmt *plan.Statement, view *txn.View, visit func(*types.Batch)) (int64, error) {
	run := *c.Run
	run.View, run.Actor = view, c.actor()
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

// query runs a statement on the rows as they are now.
func (c *change) query(stmt *plan.Statement, visit func(*types.Batch)) error {
	view := c.Run.Txn.Newest()
	defer view.Release()
	_, err := c.execute(stmt, view, visit)
	return err
}

// perform runs a statement that yields no rows, unless binding it failed.
func (c *change) perform(stmt *plan.Statement, bindErr error) error {
	if bindErr != nil {
		return withoutPosition(bindErr)
	}
	return c.query(stmt, func(*types.Batch) {})
}
