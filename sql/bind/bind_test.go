package bind

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cairn/catalog"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

func testEnv() Env {
	columns := []catalog.Column{
		{ID: 1, Name: "a", Type: types.Int4, NotNull: true},
		{ID: 3, Name: "b", Type: types.Varchar.WithMod(9), Default: "'abc'"},
		{ID: 4, Name: "c", Type: types.Timestamptz},
	}
	table := func(oid uint32, name string, kind catalog.Kind) *catalog.Table {
		return &catalog.Table{
			OID: oid, Schema: catalog.PublicSchema, Name: name, Kind: kind, Columns: columns,
			Key: []catalog.KeyField{{Column: 0}}, Checks: []catalog.Check{{Name: "positive", Expr: "a > 0"}},
		}
	}
	return Env{
		Catalog:    catalog.New(table(100, "t", catalog.OrdinaryTable), table(101, "t__b", catalog.BigObject)),
		SearchPath: []string{catalog.PublicSchema}, AllowParams: true,
	}
}

// bindLifting binds as a session that caches plans does.
func bindLifting(sql string) (*plan.Statement, []parse.Literal, error) {
	statements, err := parse.Parse(sql)
	if err != nil || len(statements) != 1 {
		return nil, nil, err
	}
	var shape parse.Shape
	shape.Scan(sql)
	env := testEnv()
	env.Literals = shape.Literals
	stmt, err := Statement(env, statements[0].Node)
	return stmt, shape.Literals, err
}

func mustBind(t *testing.T, sql string) *plan.Statement {
	t.Helper()
	stmt, _, err := bindLifting(sql)
	if err != nil {
		t.Fatalf("%.100s: %v", sql, err)
	}
	return stmt
}

// The types and errors are those of PREPARE in PostgreSQL.
var inferences = map[string]string{
	"select $1": "[text]",
	"select $1 + 1, $2 || 'a', $3::varchar(2)":                                                       "[integer text character varying]",
	"select from t where b = $1 and c < $2 limit $3":                                                 "[text timestamp with time zone bigint]",
	"select from t where b in ($1, $2) or b in ($3)":                                                 "[character varying character varying text]",
	"select from t where a = any ($1) and $2":                                                        "[integer[] boolean]",
	"select from t where (a, b) > ($1, $2)":                                                          "[integer text]",
	"select $1 between 1 and 2.5":                                                                    "[integer]",
	"select coalesce($1, 1.5), $1 is null":                                                           "[numeric]",
	"insert into t values ($1, $2), (1, $3)":                                                         "[integer character varying character varying]",
	"insert into t select $1, $2":                                                                    "[integer character varying]",
	"update t set b = $2 where a = $1":                                                               "[integer character varying]",
	"select $1 union select 1":                                                                       "[integer]",
	"with recursive r(n) as (select $1::int union select n + $2 from r) table r":                     "[integer integer]",
	"select sum(a) over (order by c range $1 preceding), lag(a, $2) over (rows $3 preceding) from t": "[interval integer bigint]",
	"select row($1, $2, null)::t, (array[1])[$3]":                                                    "[integer character varying integer]",
	"select $2":                     "42P18",
	"select $1 is null":             "42P18",
	"select concat($1)":             "42P18",
	"select $1 is null or $1 = 1":   "42P08",
	"insert into t values ($1, $1)": "42P08",
	"select $1 + $2":                "42725",
	"select $0":                     "42P02",
}

func TestParameterInference(t *testing.T) {
	for sql, want := range inferences {
		var got string
		if stmt, _, err := bindLifting(sql); err != nil {
			got = string(pgerr.From(err).Code)
		} else {
			got = fmt.Sprint(stmt.Params[:len(stmt.Params)-len(stmt.Literals)])
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}

var liftings = map[string]string{
	"select * from t where a = 1 and b = 'x' order by 2 limit 3":      "1:integer x:text 3:integer",
	"select -1, - -2, -(3), a - 4, -2147483648, -5.0 from t":          "-1:integer 4:integer -5.0:numeric",
	"select 'x'::varchar(10), 1::float(20), interval '2' hour":        "x:character varying 1:integer 2:interval hour",
	"select a + 1 from t where a > 2 group by a + 1":                  "2:integer",
	"select extract(day from c), substring(b for 7) from t":           "7:integer",
	"insert into t (a, c) values (0, 'now')":                          "0:integer now:timestamp with time zone",
	"select distinct on (a + 1) a from t where a > 2":                 "2:integer",
	"select sum(a + 1) over (order by a + 2 rows 3 preceding) from t": "1:integer",
	"select array_agg(distinct a + 1 order by a + 1), 2 from t":       "2:integer",
	"select '1' union select 2 order by 1":                            "2:integer 1:integer",
	"copy (select 1) to stdout (delimiter '|')":                       "1:integer",
}

func TestLifting(t *testing.T) {
	for sql, want := range liftings {
		stmt, literals, err := bindLifting(sql)
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		var got []string
		for slot, literal := range stmt.Literals {
			text := literals[literal.Index].Text
			if literal.Negated {
				text = "-" + text
			}
			got = append(got, text+":"+stmt.Params[slot].String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: lifted %q, want %s", sql, got, want)
		}
	}
}

func TestResultOrigins(t *testing.T) {
	stmt := mustBind(t, "select b, b as again, a + 1, x from t join (select c as x from t__b) s on true group by a, x order by c")
	want := []plan.Result{
		{Name: "b", Type: types.Varchar.WithMod(9), TableOID: 100, ColumnID: 3},
		{Name: "again", Type: types.Varchar.WithMod(9), TableOID: 100, ColumnID: 3},
		{Name: "?column?", Type: types.Int4},
		{Name: "x", Type: types.Timestamptz, TableOID: 101, ColumnID: 4},
	}
	if !slices.Equal(stmt.Results, want) {
		t.Errorf("got %v, want %v", stmt.Results, want)
	}
}

func TestNestingDoesNotMultiplyThePlan(t *testing.T) {
	const depth = 200
	for _, form := range [][2]string{
		{"nullif(", ", true)"},
		{"(", " between symmetric false and true)"},
		{"(true between symmetric false and ", ")"},
		{"(", " is distinct from true)"},
		{"case ", " when true then true when false then false end"},
	} {
		stmt := mustBind(t, "select "+strings.Repeat(form[0], depth)+"(a > 0)"+strings.Repeat(form[1], depth)+" from t")
		budget := 100 * depth
		plan.WalkExpr(plan.Exprs(stmt.Root)[0], func(plan.Expr) bool {
			budget--
			return budget > 0
		})
		if budget <= 0 {
			t.Errorf("%q grows faster than its text", form)
		}
	}
}

func TestProductsOfWidthAreBounded(t *testing.T) {
	wide := "(select 1" + strings.Repeat(", 1", 1500) + ") s"
	_, _, err := bindLifting("select from " + wide + " where true" + strings.Repeat(" and row(s.*) is null", 2000))
	if err == nil || pgerr.From(err).Code != pgerr.StatementTooComplex {
		t.Errorf("got %v, want 54001", err)
	}
}

func TestRepeatedBindingIsBounded(t *testing.T) {
	for _, form := range [][2]string{
		{"(select true from t where ", " for update)"},
		{"(select row((row(1, ", ")).*) is null)"},
	} {
		_, _, err := bindLifting("select " + strings.Repeat(form[0], 40) + "true" + strings.Repeat(form[1], 40))
		if err == nil || pgerr.From(err).Code != pgerr.StatementTooComplex {
			t.Errorf("%q: got %v, want 54001", form, err)
		}
	}
}

func TestNestedRecordsAreBounded(t *testing.T) {
	_, _, err := bindLifting(strings.Repeat("select (x, x) x from (", 60) + "select 1 x" + strings.Repeat(") s", 60))
	if err == nil || pgerr.From(err).Code != pgerr.ProgramLimitExceeded {
		t.Errorf("got %v, want 54000", err)
	}
}

// FuzzStatement checks that any statement gives an error for the client, or a
// tree in which every value has a type and every column a source.
func FuzzStatement(f *testing.F) {
	for _, samples := range []map[string]string{inferences, liftings} {
		for sql := range samples {
			f.Add(sql)
		}
	}
	f.Add("select distinct a, count(*) filter (where b like 'x'), (select max(t.a)) from t right join t__b u using (a) group by 1")
	f.Add("select case (select 1) when 1 then array[a] end, generate_series(1, a) from t, lateral (values (a)) v, abs(a) f")
	f.Add("insert into t__b values (1, default), (2, 'x') on conflict (a) do update set (b, c) = (excluded.b, default) returning *")
	f.Add("delete from t where (a, b) in (select a, 'x' from t) and a between symmetric (select 1) and 2 returning t.*")
	f.Add("with recursive r(n) as (select 1 union all select n + 1 from r) cycle n set m using p, w as (table r) select * from w except all table r")
	f.Add("select b, grouping(b), rank() over w, array_agg(distinct (select a)) from t group by rollup (b) window w as (order by (select 1))")
	f.Add("select distinct on (s) s, (t).*, (array[a])[1:] from t full join (select 1) s on (a, b) < any (select 1, 'x'), unnest('{1}'::int[], array[a]) with ordinality")
	f.Add("select (select b) from (select * from t where a in (select 1)) s join t__b u using (b) order by 1 limit 1 for update skip locked")
	f.Add("select json_object('a': row('x', a)), concat(variadic array[b]), make_interval(days => a), (1, 2) = (select 1, 2) from t")
	f.Fuzz(func(t *testing.T, sql string) {
		stmt, _, err := bindLifting(sql)
		if err != nil && pgerr.From(err).Code == pgerr.InternalError {
			t.Fatal(err)
		}
		if stmt == nil {
			return
		}
		checkTree(t, stmt, stmt.Root, map[plan.Node]bool{})
		if outer := plan.OuterColumns(stmt.Root); len(outer) > 0 {
			t.Errorf("column %s has no source", outer[0].Name)
		}
	})
}

func checkTree(t *testing.T, stmt *plan.Statement, root plan.Node, seen map[plan.Node]bool) {
	t.Helper()
	check := func(e plan.Expr) bool {
		switch e := e.(type) {
		case *untyped:
			t.Errorf("the value at %d has no type", e.location)
		case *plan.Param:
			if !e.Typ.Is(stmt.Params[e.Slot]) {
				t.Errorf("slot %d is %s and %s", e.Slot, e.Typ, stmt.Params[e.Slot])
			}
		case *plan.Subquery:
			checkTree(t, stmt, e.Query, seen)
		}
		return true
	}
	plan.WalkNodes(root, func(n plan.Node) {
		if seen[n] {
			t.Errorf("a %T has two parents", n)
		}
		seen[n] = true
		for _, e := range plan.Exprs(n) {
			plan.WalkExpr(e, check)
		}
	})
}

func BenchmarkInsertOfManyRows(b *testing.B) {
	sql := "insert into t values (0, 'a', '2024-01-01')" + strings.Repeat(", (1, 'b', '2024-01-02')", 100_000)
	for b.Loop() {
		if _, _, err := bindLifting(sql); err != nil {
			b.Fatal(err)
		}
	}
}
