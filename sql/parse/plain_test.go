package parse

import (
	"math/rand/v2"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"cairn/sql/types"
)

// checkPlain compares the tree of the short cut with pg_query's, and reports whether
// there was one.
func checkPlain(t *testing.T, sql string) bool {
	t.Helper()
	if new(guard).check(sql) != nil || types.CheckText(sql) != nil {
		return false
	}
	got := parsePlain(sql)
	if got == nil {
		return false
	}
	if want, err := pg.Parse(sql); err != nil || len(want.GetStmts()) != 1 || !proto.Equal(got, want.GetStmts()[0]) {
		t.Errorf("%q: got %v, want %v, %v", sql, got, want, err)
	}
	return true
}

// plainForms has every form of the short cut, with a space around each token.
var plainForms = []string{
	`SELECT DISTINCT a , t . b AS c , * , t . * , - 1 d , - - 2.5 , + 2147483648 , 'it''s' , $1 , "Q""q" FROM s . t u , v AS w ;`,
	`select all a + b * - c % 2 / 3 || 'x' :: text , cast ( a as integer ) , true , false , null /* why */`,
	`SELECT a WHERE NOT a = 1 AND ( b <> 2 OR b != 3 ) OR c IS NOT NULL AND d NOT BETWEEN 1 AND 2 AND e LIKE 'x' AND f >= 1`,
	`SELECT a IN ( 1 , 2 ) , a NOT IN ( SELECT b ) , EXISTS ( SELECT 1 ) , ( SELECT 1 ) < 2 , a IS NULL`,
	`SELECT CASE a WHEN 1 THEN b ELSE c END , CASE WHEN a THEN b END , COALESCE ( a , b ) , NULLIF ( a , b )`,
	`SELECT count ( * ) , f ( ) , sum ( DISTINCT a ) , g ( ALL a , b ) FROM t GROUP BY a , b HAVING c ORDER BY a DESC , b ASC LIMIT a OFFSET b`,
	`SELECT a FROM t JOIN u ON a LEFT OUTER JOIN ( v CROSS JOIN w ) ON b INNER JOIN ( SELECT 1 ) s ON c`,
	`SELECT a UNION ALL SELECT b INTERSECT SELECT c EXCEPT SELECT d ORDER BY 1`,
	`INSERT INTO t ( a , b ) VALUES ( 1 , 2 ) , ( 3 , 4 ) RETURNING a`,
	`INSERT INTO t SELECT a FROM u`,
	`UPDATE t u SET a = b , c = 1 WHERE d RETURNING *`,
	`DELETE FROM t u WHERE a`,
}

func TestPlainTreesOfTheScripts(t *testing.T) {
	if read := checkScripts(t, checkPlain); read < 1000 {
		t.Errorf("read only %d trees", read)
	}
}

func TestPlainTreesWithKeywordsForNames(t *testing.T) {
	for _, token := range pg.Token_name {
		word := strings.TrimSuffix(token, "_P")
		for _, form := range []string{
			"SELECT ?, ?.?, ?(?) FROM ?.? ? GROUP BY ?(a) ORDER BY ?", "SELECT a ?", "SELECT f(a) ?", "SELECT a LIKE b ?", "SELECT a::? AS ?",
			"SELECT a::int ?", "SELECT a IS NULL ?", "UPDATE ? ? SET ? = ? WHERE ?", "INSERT INTO ? (?) VALUES (?)", "SELECT 'a' ?",
		} {
			checkPlain(t, strings.ReplaceAll(form, "?", word))
		}
	}
}

func TestPlainTreesOfMisspelledForms(t *testing.T) {
	all, random := strings.Fields(strings.Join(plainForms, " ")), rand.New(rand.NewPCG(1, 2))
	for _, form := range plainForms {
		if !checkPlain(t, form) {
			t.Errorf("gave up on %s", form)
		}
		for range 3000 {
			tokens := strings.SplitAfter(form, " ")
			for range 1 + random.IntN(2) {
				at, other := random.IntN(len(tokens)), all[random.IntN(len(all))]
				tokens[at] = []string{"", strings.TrimSpace(tokens[at]), other + " ", tokens[at] + other + " "}[random.IntN(4)]
			}
			checkPlain(t, strings.Join(tokens, ""))
		}
	}
}

func FuzzPlain(f *testing.F) {
	for _, form := range plainForms {
		f.Add(form)
	}
	f.Fuzz(func(t *testing.T, sql string) { checkPlain(t, sql) })
}
