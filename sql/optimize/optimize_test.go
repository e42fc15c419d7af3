package optimize

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"cairn/catalog"
	"cairn/sql/bind"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// testCatalog has the big object t__b and the ordinary table t, both keyed by
// (a, b DESC, c), and the ordinary table o, keyed by id.
func testCatalog() *catalog.Catalog {
	table := func(oid uint32, name string, kind catalog.Kind, key []catalog.KeyField, names ...string) *catalog.Table {
		table := &catalog.Table{OID: oid, Schema: catalog.PublicSchema, Name: name, Kind: kind, Key: key}
		for i, name := range names {
			table.Columns = append(table.Columns, catalog.Column{ID: uint16(i + 1), Name: name, Type: types.Int4, NotNull: i < len(key)})
		}
		return table
	}
	key := []catalog.KeyField{{Column: 0}, {Column: 1, Desc: true}, {Column: 2}}
	return catalog.New(
		table(1, "t__b", catalog.BigObject, key, "a", "b", "c", "x", "y"),
		table(2, "t", catalog.OrdinaryTable, key, "a", "b", "c", "x", "y"),
		table(3, "o", catalog.OrdinaryTable, key[:1], "id", "v"),
	)
}

func bound(t testing.TB, sql string, liftLiterals bool) *plan.Statement {
	t.Helper()
	env := bind.Env{Catalog: testCatalog(), SearchPath: []string{catalog.PublicSchema}, Types: types.DefaultEnv(), AllowParams: true}
	if shape := new(parse.Shape); liftLiterals && shape.Scan(sql) {
		env.Literals, env.AllowParams = shape.Literals, strings.Contains(sql, "$")
	}
	parsed, err := parse.Parse(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	stmt, err := bind.Statement(env, parsed[0].Node)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return stmt
}

func explained(stmt *plan.Statement, options plan.ExplainOptions) string {
	return strings.Join(plan.Explain(stmt, options), "\n") + "\n"
}

// TestScripts runs the files of testdata; -rewrite records their output.
//
//	passes   prints the plan after each pass that changes it
//	explain  prints the final plan; it takes json, costs and verbose
//	verdicts prints what the rules say of each line
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			switch d.Cmd {
			case "passes":
				return afterEachPass(t, d.Input)
			case "verdicts":
				return verdicts(t, d.Input)
			}
			stmt := bound(t, d.Input, false)
			if err := Statement(stmt, Options{Level: catalog.LevelIndexed}); err != nil {
				t.Fatalf("%s: %v", d.Pos, err)
			}
			options := plan.ExplainOptions{Costs: d.HasArg("costs"), Verbose: d.HasArg("verbose")}
			if d.HasArg("json") {
				options.Format = plan.ExplainJSON
			}
			return explained(stmt, options)
		})
	})
}

func afterEachPass(t *testing.T, sql string) string {
	stmt := bound(t, sql, false)
	q, options := newQuery(stmt, Options{Level: catalog.LevelIndexed}), plan.ExplainOptions{Verbose: true}
	last := explained(stmt, options)
	out := "# bound\n" + last
	for _, pass := range passes() {
		if err := pass.run(q); err != nil {
			t.Fatalf("%s: %v", pass.name, err)
		}
		stmt.Root = q.root
		if now := explained(stmt, options); now != last {
			out, last = out+"# "+pass.name+"\n"+now, now
		}
	}
	return out
}

// sizes gives the tables of testCatalog, by OID, rows whose values all differ.
type sizes [4]int64

func (s sizes) Rows(table *catalog.Table) int64 { return s[table.OID] }

func (sizes) Backlogged(*catalog.Table, *catalog.Index) bool { return false }

func (s sizes) Entries(table *catalog.Table, _ *catalog.Index) (int64, bool) {
	return s.Rows(table), true
}

func (s sizes) Column(table *catalog.Table, _ int) plan.ColumnStatistics {
	return plan.ColumnStatistics{Distinct: float64(s.Rows(table))}
}

// verdicts also checks that neither statistics nor lifting literals changes a
// verdict, and that nothing is refused at the level off.
func verdicts(t *testing.T, input string) string {
	var out strings.Builder
	for sql := range strings.SplitSeq(input, "\n") {
		verdict := func(liftLiterals bool, options Options) string {
			if err := Statement(bound(t, sql, liftLiterals), options); err != nil {
				return fmt.Sprintf("%s %v", pgerr.From(err).Code, err)
			}
			return "allowed"
		}
		plain := verdict(false, Options{Level: catalog.LevelIndexed})
		for _, statistics := range []plan.Statistics{nil, sizes{0, 1, 1e9, 1e9}, sizes{0, 1e9, 1, 1}, sizes{0, 1e6, 1e6, 1e6}} {
			lifted := verdict(true, Options{Level: catalog.LevelIndexed, Statistics: statistics})
			if off := verdict(false, Options{Level: catalog.LevelOff, Statistics: statistics}); lifted != plain || off != "allowed" {
				t.Errorf("%s: %s; with literals lifted and sizes %v: %s; at off: %s", sql, plain, statistics, lifted, off)
			}
		}
		fmt.Fprintf(&out, "%s\n  %s\n", sql, plain)
	}
	return out.String()
}

func TestDeleteLimits(t *testing.T) {
	for _, test := range []struct {
		sql         string
		level       catalog.Level
		maxRows     int64
		wholeRanges bool
	}{
		{"DELETE FROM t__b WHERE (a, b, c) = (1, 2, 3)", catalog.LevelIndexed, catalog.MaxDeleteRows, false},
		{"DELETE FROM t__b WHERE a = 1", catalog.LevelOff, 0, true},
		{"DELETE FROM t", catalog.LevelIndexed, 0, true},
		{"DELETE FROM t WHERE a = 1 AND x = 2", catalog.LevelIndexed, 0, false},
		{"DELETE FROM t WHERE a = 1 RETURNING x", catalog.LevelIndexed, 0, false},
	} {
		stmt := bound(t, test.sql, false)
		if err := Statement(stmt, Options{Level: test.level}); err != nil {
			t.Fatal(err)
		}
		if del := nodesOf[*plan.Delete](stmt.Root)[0]; del.MaxRows != test.maxRows || del.WholeRanges != test.wholeRanges {
			t.Errorf("%s: MaxRows %d, WholeRanges %t", test.sql, del.MaxRows, del.WholeRanges)
		}
	}
}

// chain repeats link, a format that takes a number and the one before it.
func chain(n int, link string) string {
	var sql strings.Builder
	for i := range n {
		fmt.Fprintf(&sql, link, i+1, i)
	}
	return sql.String()
}

func largeJoins() map[string]string {
	return map[string]string{
		"using": "SELECT 1 FROM o" + chain(70, " JOIN o o%[1]d USING (id) /* %[2]d */"),
		"left":  "SELECT * FROM o o0" + chain(70, " LEFT JOIN o o%[1]d ON o%[1]d.id = o%[2]d.v"),
		"list":  "SELECT 1 FROM o o0" + chain(99, ", o o%[1]d /* %[2]d */") + " WHERE o99.id = 1" + chain(99, " AND o%[1]d.v = o%[2]d.id"),
		"past":  "SELECT 1 FROM o o0" + chain(maxGroupInputs+9, " JOIN o o%[1]d ON o%[1]d.id = o%[2]d.v"),
	}
}

func TestLargeJoinsHaveNoCrossProduct(t *testing.T) {
	for name, sql := range largeJoins() {
		stmt := bound(t, sql, false)
		if err := Statement(stmt, Options{}); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, join := range nodesOf[*plan.Join](stmt.Root) {
			if len(join.LeftKeys) == 0 && len(plan.OuterColumns(join.Right)) == 0 {
				t.Errorf("%s: a join pairs every row", name)
			}
		}
	}
}

func BenchmarkLargeJoins(b *testing.B) {
	for name, sql := range largeJoins() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				stmt := bound(b, sql, false)
				b.StartTimer()
				if err := Statement(stmt, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestJoinSearchCanBeInterrupted(t *testing.T) {
	asked := 0
	err := Statement(bound(t, largeJoins()["using"], false), Options{Interrupted: func() error {
		if asked++; asked < 10 {
			return nil
		}
		return context.Canceled
	}})
	if !errors.Is(err, context.Canceled) || asked != 10 {
		t.Errorf("got %v after %d checks", err, asked)
	}
}

// TestLargeQueries would not end if work grew exponentially with their size.
func TestLargeQueries(t *testing.T) {
	for _, sql := range []string{
		"SELECT 1 FROM t__b WHERE a = 0" + chain(5000, " OR (a = %d AND b > %d)"),
		"SELECT 1 FROM t WHERE false" + strings.Repeat(" OR a = 1"+strings.Repeat(" AND (b < 1 OR b > 2)", 12), 200),
		"SELECT 1 FROM t__b t0" + chain(70, " JOIN t__b t%[1]d ON t%[1]d.a = t%[2]d.x"),
		"SELECT * FROM " + strings.Repeat("(SELECT x + x AS x FROM ", 50) + "t" + strings.Repeat(") s", 50) + " WHERE x = 1",
		"SELECT 1 FROM t t0" + chain(40, " WHERE EXISTS (SELECT FROM (SELECT * FROM t) t%[1]d, LATERAL (SELECT t%[2]d.x) l") + strings.Repeat(")", 40),
		"SELECT 1 FROM t t0 WHERE true" + chain(40, " AND EXISTS (SELECT FROM t t%[1]d WHERE t%[1]d.x = t%[2]d.y") + strings.Repeat(")", 40),
		strings.Repeat("SELECT a, x FROM t WHERE (a, x) IN (", 50) + "SELECT 1, 2" + strings.Repeat(")", 50),
	} {
		stmt := bound(t, sql, false)
		if err := Statement(stmt, Options{Level: catalog.LevelIndexed}); err != nil {
			t.Errorf("%.60s: %v", sql, err)
		}
		if text := explained(stmt, plan.ExplainOptions{Costs: true}); len(text) > 1<<20 {
			t.Errorf("%.60s: the plan takes %d bytes", sql, len(text))
		}
	}
}
