//go:build clients

package suite

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// incidental is what differs between any two dumps or servers.
var incidental = regexp.MustCompile(`(?m)^(\\(un)?restrict|-- Dumped).*$|\d+ (bytes|kB)`)

// postgresTools returns a workspace with psql, pg_dump and pg_restore of a major version.
func (db *database) postgresTools(version int) *workspace {
	return db.workspaceWith("psql", fmt.Sprint("postgres", version))
}

// psql runs a script, which must succeed, and returns its rows.
func (w *workspace) psql(script string) string {
	w.t.Helper()
	return w.feed(script, "psql", "-XAtq", "-v", "ON_ERROR_STOP=1")
}

func TestPsql(t *testing.T) {
	sameOnBothServers(t, func(t *testing.T, db *database) (transcript string) {
		db.postgresTools(17).psql(`\i application.sql`)
		for _, version := range []int{15, 17, 18} {
			tools := db.postgresTools(version)
			transcript += tools.run("psql", "-XAa", "-f", "psql.txt") + completions(t, tools, input(t, "psql/completions.txt"))
		}
		if db.isCairn() {
			db.exec(input(t, "big_object.sql"))
			expectBigObjectThroughPsql(t, db.postgresTools(15))
			expectBigObjectThroughPsql(t, db.postgresTools(18))
		}
		return incidental.ReplaceAllString(transcript, "")
	})
}

func expectBigObjectThroughPsql(t *testing.T, tools *workspace) {
	expectSameText(t, "a big object", tools.psql(`\i big_object.sql`), "26|buy|0\n25|click|25\n24|view|24\n23|view|23\n0A000\n")
	expectSameText(t, "completion", completions(t, tools, `SELECT * FROM event__b WHERE s`), "SELECT * FROM event__b WHERE score__c seq__c \n")
}

// completions types each line at psql's prompt, and returns it with every completion inserted.
func completions(t *testing.T, tools *workspace, lines string) string {
	const insertCompletions, lineStart, lineEnd = "\x1b*", "\x01", "\x05"
	command := tools.command("TERM=dumb", "INPUTRC="+os.DevNull, "PSQL_HISTORY="+os.DevNull, "psql", "-Xq", "--output", "completed")
	terminal, err := pty.Start(command)
	check(t, err)
	defer func() { _ = terminal.Close() }()
	go func() {
		for line := range strings.SplitSeq(strings.TrimSuffix(lines, "\n"), "\n") {
			_, _ = io.WriteString(terminal, line+insertCompletions+lineStart+`\qecho '`+lineEnd+"'\n")
		}
		_, _ = io.WriteString(terminal, "\\q\n") // Wait reports a psql that has gone
	}()
	screen, _ := io.ReadAll(terminal) // a terminal ends with an error
	if err := command.Wait(); err != nil {
		t.Fatalf("psql: %v\n%s", err, screen)
	}
	completed, err := os.ReadFile(filepath.Join(tools.dir, "completed"))
	check(t, err)
	return string(completed)
}
