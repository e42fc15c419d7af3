package parse

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
)

func TestListsOfOneClassShareAKey(t *testing.T) {
	key := func(rows string) string {
		var shape Shape
		if !shape.Scan("INSERT INTO t VALUES "+rows+" RETURNING 1") || shape.Rows.Count == 0 || len(shape.Literals) != 1 {
			t.Fatalf("%s is not read as a list", rows)
		}
		return string(shape.Key)
	}
	first := key(`('a', 1), (NULL, 2.5), ('b', NULL), ('c', -3)`)
	if key(`(null,0.1),($$x$$,7),(NULL,NULL),(E'\n',3000000000),('',1)`) != first {
		t.Error("lists that differ in length and in their NULLs have different keys")
	}
	for _, rows := range []string{`('a', 1), ('a', 2), ('a', 3), ('a', 4)`, `('a'::text, .5), (NULL, 2), (NULL, 3), (NULL, 4)`} {
		if key(rows) == first {
			t.Errorf("%s has the key of a list of other types", rows)
		}
	}
}

// FuzzRows checks that the cells of a list are the constants that the parser finds.
func FuzzRows(f *testing.F) {
	f.Add(`'it''s', -1, TRUE`, `null,2.5e3 ,NULL`, ` on conflict do nothing`)
	f.Add(`NULL, $a$,$a$::text`, `E'\t', 'é'::text`, `/* */, (1, 2)`)
	f.Add(`1`, `'a'`, ``)
	f.Fuzz(func(t *testing.T, first, other, tail string) {
		sql := "insert into t values (" + first + ")" + strings.Repeat(",("+other+")", minListRows) + tail
		var shape Shape
		if !shape.Scan(sql) || shape.Rows.Count == 0 {
			return
		}
		sample, _ := shape.Sample(sql)
		whole, err := Parse(sql)
		if _, sampleErr := Parse(sample); len(sample) != len(sql) || (err == nil) != (sampleErr == nil) {
			t.Fatalf("%q gives %v, and its sample %q gives %v", sql, err, sample, sampleErr)
		}
		if err != nil {
			return
		}
		var got, want []Cell
		for _, list := range whole[0].Node.GetInsertStmt().GetSelectStmt().GetSelectStmt().GetValuesLists() {
			for _, item := range list.GetList().GetItems() {
				want = append(want, cellOf(item))
			}
		}
		for _, cell := range shape.Cells(sql) {
			got = append(got, cell)
		}
		same := func(a, b Cell) bool {
			x, xErr := strconv.Atoi(a.Text)
			y, yErr := strconv.Atoi(b.Text)
			return a.Null == b.Null && a.Location == b.Location && (strings.EqualFold(a.Text, b.Text) || xErr == nil && yErr == nil && x == y)
		}
		if want != nil && !slices.EqualFunc(got, want, same) {
			t.Errorf("%q: got %v, want %v", sql, got, want)
		}
	})
}

func cellOf(node *pg.Node) Cell {
	if cast := node.GetTypeCast(); cast != nil {
		node = cast.GetArg()
	}
	c := node.GetAConst()
	cell := Cell{Text: c.GetSval().GetSval() + c.GetFval().GetFval(), Location: c.GetLocation(), Null: c.GetIsnull()}
	if c.GetIval() != nil {
		cell.Text = strconv.Itoa(int(c.GetIval().GetIval()))
	} else if c.GetBoolval() != nil {
		cell.Text = strconv.FormatBool(c.GetBoolval().GetBoolval())
	}
	return cell
}
