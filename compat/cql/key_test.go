package cql

import (
	"strings"
	"testing"
)

func TestRewrite(t *testing.T) {
	for sql, want := range map[string]string{
		`create table t (a int, primary key ((a, "b") , c desc))`:                          `create table t (a int, primary key ( a, "b" , c ))`,
		`create table t (primary key (a, b)) with clustering order by (b desc) with (x=1)`: `create table t (primary key (a, b)) with (x=1)`,
		`create materialized view v as table t primary key (a) allow filtering with data`:  `create materialized view v as table t with data`,
		`create index on t ((a, b), c); create index on t ((a), c)`:                        `create index on t ( a, b , c); create index on t ((a), c)`,
		`create index on t ((a + b), c); create index on t (((a, b)), c)`:                  "",
		`create materialized view v as select 1 as primary, 2 key`:                         "",
		`create table t as with clustering as (select 1) select 1 order by (1)`:            "",
	} {
		if want == "" {
			want = sql
		}
		got, err := Rewrite(sql)
		if err != nil || len(got.SQL) != len(sql) || strings.Join(strings.Fields(got.SQL), " ") != want {
			t.Errorf("%s: got %q, %v", sql, got.SQL, err)
		}
	}
}

// Nothing happens to a text but that bytes are blanked.
func FuzzRewrite(f *testing.F) {
	f.Add(`create table t (primary key ((a, b), c desc)) with clustering order by (c asc); create index on t ((a, b), c)`)
	f.Add(`create materialized view v as select 1 primary key ((U&"a"), b) with clustering order by (b) allow filtering with no data`)
	f.Fuzz(func(t *testing.T, sql string) {
		got, err := Rewrite(sql)
		if err != nil {
			return
		}
		for i := range len(sql) {
			if len(got.SQL) != len(sql) || got.SQL[i] != sql[i] && got.SQL[i] != ' ' {
				t.Fatalf("%q became %q", sql, got.SQL)
			}
		}
	})
}
