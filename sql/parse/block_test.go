package parse

import (
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
)

func FuzzDo(f *testing.F) {
	f.Add(`BEGIN CREATE TYPE e AS ENUM (';'); /* ; */ DROP TABLE "a;"; EXCEPTION WHEN duplicate_object OR undefined_table THEN null; END;`)
	f.Add(`begin create $a$`)
	f.Fuzz(func(t *testing.T, body string) {
		block, err := Do(&pg.DoStmt{Args: []*pg.Node{pg.MakeSimpleDefElemNode("as", pg.MakeStrNode(body), 0)}})
		if err != nil {
			return
		}
		for _, stmt := range block.Statements {
			if !strings.Contains(body, stmt.Text+";") {
				t.Errorf("%q does not end at a semicolon of %q", stmt.Text, body)
			}
		}
	})
}
