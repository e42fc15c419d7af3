package parse

import (
	"slices"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"cairn/sql/pgerr"
)

// A chain is a statement that grows deeper each time two of its parts repeat.
type chain struct{ head, before, middle, after string }

func (c chain) text(repeats int) string {
	return c.head + strings.Repeat(c.before, repeats) + c.middle + strings.Repeat(c.after, repeats)
}

var chains = []chain{
	{"select 1", "+1", "", ""},
	{"select ", "(", "a", "+1)"},
	{"select ", "not ", "true", ""},
	{"select 1", "+-", "a", ""},
	{"select 1", "::int", "", ""},
	{"select 1", " isnull", "", ""},
	{"select 1", "+t.or", "", ""},
	{"select 1", " between 1 and 2 is null", "", ""},
	{"select 1", "+case when a or b then 1 end", "", ""},
	{"select 1", "+case when t.end or b then 1 end", "", ""},
	{"select 1,1", " union select 1,1", "", ""},
	{"select 1", " union select 1 case union select 1 end", "", ""},
	{"select 1 from t", " join t on x and y", "", ""},
	{"select ", "(select ", "1", ")"},
	{"select ", "f(1,", "1", ")"},
	{"select ", "array[", "1", "]"},
	{"select ", "case when a then ", "1", " end"},
	{"", "with a as (", "select 1", ") select 1"},
	{"", "create function f() begin atomic select 1; ", "", "end; "},
}

func TestDeepStatementsAreRefused(t *testing.T) {
	for _, c := range chains {
		if _, err := Parse(c.text(100)); err != nil {
			t.Errorf("%v: %v", c, err)
		}
		if _, err := Parse(c.text(40_000)); err == nil || pgerr.From(err).Code != pgerr.StatementTooComplex {
			t.Errorf("%v: got %v, want 54001", c, err)
		}
	}
}

func TestDeepestStatementsParse(t *testing.T) {
	for _, c := range chains[:len(chains)-1] {
		var g guard
		repeats := 1
		for step := 4096; step > 0; step /= 2 {
			if g = (guard{}); g.check(c.text(repeats+step)) == nil {
				repeats += step
			}
		}
		// The grammar's own stack may run out first.
		if _, err := Parse(c.text(repeats)); err != nil && pgerr.From(err).Code != pgerr.StatementTooComplex {
			t.Errorf("%v at %d: %v", c, repeats, err)
		}
	}
}

func TestFlatListsPassTheGuard(t *testing.T) {
	for _, c := range []chain{
		{"select 1 in (0", ", -1", ")", ""},
		{"insert into t values (1)", ", (now(), 'a'::text)", "", ""},
		{"select a = 1", " or a = 1 and b between 1 and 2", "", ""},
		{"select case", " when a = 1 then b + 1", " end", ""},
		{"", "select 1 union select 2;", "", ""},
	} {
		if err := new(guard).check(c.text(100_000)); err != nil {
			t.Errorf("%v: %v", c, err)
		}
		if _, err := Parse(c.text(5000)); err != nil {
			t.Errorf("%v: %v", c, err)
		}
	}
	if _, err := Parse("select 1" + strings.Repeat(",1", MaxTokens)); pgerr.From(err).Code != pgerr.ProgramLimitExceeded {
		t.Errorf("got %v, want 54000", err)
	}
}

// checkDepthBound checks that no repetition has deepened a tree without raising the bound.
func checkDepthBound(t *testing.T, sql string) {
	statements, err := Parse(sql)
	// The grammar's stack is what bounds the nesting of function bodies.
	if err != nil || strings.Contains(strings.ToLower(sql), "atomic") {
		return
	}
	var g guard
	if err := g.check(sql); err != nil {
		t.Fatal(err)
	}
	for _, statement := range statements {
		if depth := nodeDepth(statement.Node.ProtoReflect()); depth > 4*g.deepest+8 {
			t.Fatalf("%s: %d messages deep, bound %d", sql, depth, g.deepest)
		}
	}
}

func nodeDepth(message protoreflect.Message) int {
	deepest := 0
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				deepest = max(deepest, nodeDepth(value.List().Get(i).Message()))
			}
		default:
			deepest = max(deepest, nodeDepth(value.Message()))
		}
		return true
	})
	return deepest + 1
}

func TestErrorPositionsAreInBytes(t *testing.T) {
	const sql = "select 'é€' from from"
	_, err := Parse(sql)
	if got := pgerr.From(err); got.Code != pgerr.SyntaxError || got.Position != strings.LastIndex(sql, "from")+1 {
		t.Errorf("got %+v", got)
	}
}

func TestAllowFiltering(t *testing.T) {
	for sql, want := range map[string][]bool{
		"select * from t ALLOW /* x */ FILTERING":                                     {true},
		"explain analyze update t set a = 1 returning * allow filtering;":             {true},
		"copy (select * from t where (a) = 1 allow filtering) to stdout (header)":     {true},
		"insert into u select * from t limit all allow filtering":                     {true},
		"select 1;; delete from t allow filtering; select 2; table t allow filtering": {false, true, false, true},
		"select allow filtering":                            {false},
		"select * from allow filtering":                     {false},
		"select a + allow filtering":                        {false},
		"select 'x allow filtering'":                        {false},
		`select * from t "allow" filtering`:                 nil,
		"select * from (select * from t allow filtering) s": nil,
		"drop table t allow filtering":                      nil,
	} {
		statements, err := Parse(sql)
		var got []bool
		for _, statement := range statements {
			got = append(got, statement.AllowFiltering)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v (%v), want %v", sql, got, err, want)
		}
	}
}

func TestKeyDirections(t *testing.T) {
	statements, err := Parse(`create table t (a int primary key, primary key (a DESC, "b c" asc, d, e desc), primary key (a, b));
		alter table t add constraint k primary key (a, b desc)`)
	if err != nil {
		t.Fatal(err)
	}
	elements := statements[0].Node.GetCreateStmt().GetTableElts()
	for i, c := range []struct {
		constraint *pg.Node
		want       []bool
	}{
		{elements[0].GetColumnDef().GetConstraints()[0], nil},
		{elements[1], []bool{true, false, false, true}},
		{elements[2], nil},
		{statements[1].Node.GetAlterTableStmt().GetCmds()[0].GetAlterTableCmd().GetDef(), []bool{false, true}},
	} {
		var got []bool
		for _, field := range statements[i/3].Keys[c.constraint.GetConstraint().GetLocation()].Fields {
			got = append(got, field.Desc)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("key %d: got %v, want %v", i, got, c.want)
		}
	}
}

func TestDeparse(t *testing.T) {
	for _, sql := range []string{`(a + 1) * 2`, `"A" IN ('it''s', NULL)`, "1" + strings.Repeat(" + 1", 400)} {
		first, err := Expr(sql)
		if err != nil {
			t.Fatal(err)
		}
		text, err := Deparse(first)
		if err != nil {
			t.Fatal(err)
		}
		if unwrap := strings.NewReplacer("(", "", ")", "").Replace; unwrap(text) != unwrap(sql) {
			t.Errorf("%s came back as %s", sql, text)
		}
	}
	deep, err := Expr("1" + strings.Repeat("+1", 3000))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Deparse(deep); pgerr.From(err).Code != pgerr.StatementTooComplex {
		t.Errorf("got %v, want 54001", err)
	}
}
