package parse

import (
	"cmp"
	"strings"
	"testing"
)

func TestWithoutPasswords(t *testing.T) {
	for sql, want := range map[string]string{
		"CREATE ROLE a LOGIN PASSWORD 'secret'":                              "CREATE ROLE a LOGIN PASSWORD <hidden>",
		"select 1;\nalter/**/user a password'it's secret'":                   "select 1;\nalter/**/user a password <hidden>",
		`ALTER USER a PASSWORD "secret"`:                                     "ALTER USER a PASSWORD <hidden>",
		`ALTER USER MAPPING FOR a SERVER s OPTIONS (SET "password" $$s$$)`:   `ALTER USER MAPPING FOR a SERVER s OPTIONS (SET "password <hidden>`,
		"DO 'BEGIN CREATE ROLE a PASSWORD ''secret''; END'":                  "DO 'BEGIN CREATE ROLE a PASSWORD <hidden>",
		"SELECT f('host=h password = secret')":                               "SELECT f('host=h password = <hidden>",
		"SELECT 'postgres://a:12/se@cret@h/d'":                               "SELECT 'postgres://a: <hidden>",
		"SELECT 'postgres://a:secr":                                          "SELECT 'postgres://a: <hidden>",
		"SELECT role, password, 'http://h:80/', 'a@b' FROM users ORDER BY 1": "",
	} {
		if got := WithoutPasswords(sql); got != cmp.Or(want, sql) {
			t.Errorf("%s became %s", sql, got)
		}
	}
}

func TestWithoutValues(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT a1, \"B\"\n\tFROM t WHERE x=-1.5 AND y = $1":   `SELECT a1, "B" FROM t WHERE x=-? AND y = $1`,
		"SELECT E'\\'', $q$s$q$, U&'s', x'AB', 0xFF, 'a'\n'b'": "SELECT ?, ?, ?, ?, ?, ?",
		"/* secret */ SELECT/**/1 -- secret":                   "SELECT ?",
		"INSERT INTO t VALUES ('cut sho":                       "INSERT INTO t VALUES (?",
		"CREATE ROLE a PASSWORD secret":                        "CREATE ROLE a PASSWORD <hidden>",
	} {
		if got := WithoutValues(sql); got != want {
			t.Errorf("%s became %s", sql, got)
		}
	}
}

func FuzzWithoutValues(f *testing.F) {
	f.Add("SELECT 1, ", " FROM t")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "s3cr3t"
		got := WithoutValues(before + ";ALTER ROLE a PASSWORD '" + secret + "'" + after)
		if strings.Contains(got, secret) && !strings.Contains(before, secret) {
			t.Errorf("got %s", got)
		}
	})
}
