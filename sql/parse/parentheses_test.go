package parse

import (
	"regexp"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
)

var locations = regexp.MustCompile(`"(location|stmt_len)":-?\d+,?`)

func treeOf(sql string) (string, error) {
	tree, err := pg.ParseToJSON(sql)
	return strings.ReplaceAll(locations.ReplaceAllString(tree, ""), ",}", "}"), err
}

// TestDeparseKeepsTheTree nests each form within each place of each other.
func TestDeparseKeepsTheTree(t *testing.T) {
	expressions := []string{
		"% + %", "% * %", "- %", "% = %", "% || %", "% AND %", "% OR %", "NOT %", "% IS NULL", "% IS NOT TRUE", "% IS DISTINCT FROM %",
		"% BETWEEN % AND %", "% NOT IN (%, 1)", "% = ANY (%)", "% IN (SELECT 1)", "% > ALL (SELECT 1)", "% LIKE %", "% ILIKE % ESCAPE %",
		"% SIMILAR TO %", "%::int", "%::bool", `% COLLATE "C"`, "% AT TIME ZONE %", "% IS JSON", "%[1]", "%.f", "position(% IN %)",
		"substring(% FROM % FOR %)", "extract(day FROM %)", "trim(BOTH % FROM %)", "nullif(%, %)", "CASE % WHEN % THEN % END",
		"f(%)", "ARRAY[%]", "ROW(%)", "(%, %)", "-1", "-1.5", "'x'", "$1", "(SELECT 1)", "EXISTS (SELECT)", "interval '1' day", "current_date",
	}
	queries := []string{
		"SELECT 1", "% UNION %", "% INTERSECT ALL %", "% EXCEPT %", "WITH w AS % SELECT 1", "WITH w AS (SELECT 1) % UNION %",
		"% UNION % ORDER BY 1", "SELECT 1 ORDER BY 1", "SELECT 1 LIMIT 1", "SELECT 1 OFFSET 1", "SELECT FROM t FOR UPDATE", "VALUES (1)",
		"SELECT 1 ORDER BY 1 FETCH FIRST (1 + 1) ROWS WITH TIES", "SELECT FROM a JOIN (b LEFT JOIN % c ON true) ON true", "SELECT ARRAY%",
	}
	check := func(forms []string, head, plain string) {
		for _, outer := range forms {
			for place := range strings.Count(outer, "%") {
				for _, inner := range forms {
					sql := strings.Replace(outer, "%", plain, place)
					sql = head + strings.ReplaceAll(strings.Replace(sql, "%", "("+inner+")", 1), "%", plain)
					checkDeparse(t, sql)
				}
			}
		}
	}
	check(expressions, "SELECT ", "(a)")
	check(queries, "", "(SELECT 2)")
}

func checkDeparse(t *testing.T, sql string) {
	statements, err := Parse(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	text, err := DeparseStatement(statements[0].Node)
	want, _ := treeOf(sql)
	if got, _ := treeOf(text); err != nil || got != want {
		t.Errorf("%s became %s (%v)", sql, text, err)
	}
}
