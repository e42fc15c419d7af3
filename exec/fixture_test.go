package exec_test

import (
	"context"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"cairn/catalog"
	"cairn/catalog/store"
	"cairn/compat/clients/cairntest"
	"cairn/exec"
	"cairn/sql/bind"
	"cairn/sql/builtin"
	"cairn/sql/optimize"
	"cairn/sql/parse"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/txn"
)

const ampleMemory = 1 << 30

// fixture is a database that a client has filled, on which a test runs plans
// directly, so that it can choose their workers and memory.
type fixture struct {
	txn     *txn.Txn
	view    *txn.View
	catalog *catalog.Catalog
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func newFixture(t testing.TB, statements ...string) *fixture {
	server := cairntest.Start(t)
	conn := must(pgx.Connect(t.Context(), server.URL))(t)
	defer func() { _ = conn.Close(t.Context()) }()
	for _, sql := range statements {
		must(conn.Exec(t.Context(), sql))(t)
	}
	db := server.Engine().DB()
	f := &fixture{txn: db.Begin()}
	f.view = f.txn.View()
	t.Cleanup(f.view.Release)
	connection := must(must(store.Open(db, nil))(t).Connect(t.Context(), store.FirstDatabase, nil))(t)
	f.catalog = must(connection.Catalog(f.view))(t)
	return f
}

func (f *fixture) plan(t testing.TB, sql string) *plan.Statement {
	t.Helper()
	env := bind.Env{Catalog: f.catalog, SearchPath: []string{"public"}, Types: types.DefaultEnv()}
	stmt := must(bind.Statement(env, must(parse.Parse(sql))(t)[0].Node))(t)
	if err := optimize.Statement(stmt, optimize.Options{Level: catalog.LevelOff}); err != nil {
		t.Fatal(err)
	}
	return stmt
}

func (f *fixture) run(ctx context.Context, workers, memoryBytes int) *exec.Run {
	return &exec.Run{
		Context: builtin.Context{Cancel: ctx, Env: types.DefaultEnv()},
		Txn:     f.txn, View: f.view, Workers: workers, MemoryBytes: memoryBytes,
	}
}

// eachBatch makes one whole run.
func eachBatch(executor *exec.Executor, run *exec.Run, visit func(*types.Batch)) error {
	defer executor.Close()
	if err := executor.Open(run); err != nil {
		return err
	}
	for {
		batch, err := executor.Next()
		if batch == nil || err != nil {
			return err
		}
		visit(batch)
	}
}

// textRows makes one whole run, and returns its rows as text.
func textRows(executor *exec.Executor, run *exec.Run) (rows []string, err error) {
	err = eachBatch(executor, run, func(batch *types.Batch) {
		fields := make([]string, len(batch.Columns))
		for row := range batch.Rows {
			for i, v := range batch.Columns {
				if fields[i] = "NULL"; !v.IsNull(row) {
					fields[i] = types.ValueText(run.Env, v, row)
				}
			}
			rows = append(rows, strings.Join(fields, "|"))
		}
	})
	return rows, err
}
