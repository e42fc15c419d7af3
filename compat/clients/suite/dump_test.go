//go:build clients

package suite

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// withScript returns the programs for a new database in which psql has run a script.
func (s *server) withScript(script string) *workspace {
	s.t.Helper()
	tools := s.newDatabase().postgresTools(17)
	tools.psql(script)
	return tools
}

func (w *workspace) dump(flags ...string) string {
	w.t.Helper()
	return incidental.ReplaceAllString(w.run("pg_dump", flags...), "")
}

func TestDumpsMoveBetweenCairnAndPostgres(t *testing.T) {
	t.Parallel()
	cairn, other := startCairn(t), startPostgres(t)
	ours, theirs := cairn.withScript(`\i application.sql`), other.withScript(`\i application.sql`)
	dump, want := ours.dump(), theirs.dump()
	expectSameText(t, "Cairn's dump", dump, want)
	expectSameText(t, "PostgreSQL's dump in Cairn", cairn.withScript(want).dump(), want)
	expectSameText(t, "Cairn's dump in PostgreSQL", other.withScript(dump).dump(), want)
	for from, to := range map[*workspace]*server{theirs: cairn, ours: other} {
		restored := to.withScript("")
		restored.feed(from.run("pg_dump", "--format=custom"), "pg_restore", "--exit-on-error", "--dbname=")
		expectSameText(t, "an archive in "+to.name, restored.dump(), want)
	}
	newest := cairn.newDatabase().postgresTools(18)
	newest.psql(want)
	expectSameText(t, "a dump by pg_dump 18", newest.dump(), want)
}

func TestDumpOfEveryKindOfObjectRoundTrips(t *testing.T) {
	t.Parallel()
	server := startCairn(t)
	original := server.withScript(`\i application.sql \i cairn.sql`)
	want, contents := original.dump(), original.psql(`\i contents.sql`)
	original.dump("--format=custom", "--file=archive")
	restored := server.withScript(want)
	expectRestored := func(how string) {
		t.Helper()
		expectSameText(t, how, restored.dump(), want)
		expectSameText(t, how, restored.psql(`\i contents.sql`), contents)
	}

	expectRestored("plain")
	restored.psql(original.dump("--clean", "--inserts"))
	expectRestored("plain with --clean and --inserts")
	for _, flags := range [][]string{{"--clean"}, {"--clean", "--if-exists", "--single-transaction"}, {"--clean", "--jobs=3"}} {
		database := "--dbname="
		if slices.Contains(flags, "--single-transaction") {
			database += "options=-ccairn.mixed_transactions=on"
		}
		restored.run("pg_restore", append(flags, "--exit-on-error", database, filepath.Join(original.dir, "archive"))...)
		expectRestored("custom with " + strings.Join(flags, " "))
	}
}
