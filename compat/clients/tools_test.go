//go:build clients

package clients

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"cairn/compat/clients/cairntest"
	"cairn/compat/clients/postgres"
)

const toolInputs = "../../testdata/clients/"

// toolServer is Cairn or a real PostgreSQL, as PostgreSQL's own programs reach it.
type toolServer struct {
	t         *testing.T
	address   string
	databases int
}

func cairnServer(t *testing.T) *toolServer {
	return &toolServer{t: t, address: cairntest.Start(t).Addr}
}

func postgresServer(t *testing.T) *toolServer {
	return &toolServer{t: t, address: cairntest.StartPostgres(t, "timezone=UTC")}
}

// tool returns the path of one of the programs in $POSTGRES.
func tool(t *testing.T, name string) string {
	home, err := postgres.Home(os.Getenv("POSTGRES"))
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(home, "bin", name)
}

// runTool returns what a program prints. It must succeed.
func runTool(t *testing.T, program, input string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	var problems bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &problems
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, &problems)
	}
	return string(output)
}

func (s *toolServer) script(url, script string) {
	s.t.Helper()
	runTool(s.t, tool(s.t, "psql"), script, "-X", "-v", "ON_ERROR_STOP=1", url)
}

// newDatabase returns the URL of a database in which a script has run.
func (s *toolServer) newDatabase(script string) string {
	s.t.Helper()
	s.databases++
	name := "app" + strconv.Itoa(s.databases)
	s.script(cairntest.URL(s.address, "postgres"), "CREATE DATABASE "+name)
	url := cairntest.URL(s.address, name)
	s.script(url, script)
	return url
}

func toolInput(t *testing.T, name string) string {
	text, err := os.ReadFile(toolInputs + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// incidental is what differs between any two dumps or servers.
var incidental = regexp.MustCompile(`(?m)^(\\(un)?restrict|-- Dumped).*$|\d+ (bytes|kB)`)

func plainDump(t *testing.T, url string, flags ...string) string {
	t.Helper()
	return runTool(t, tool(t, "pg_dump"), "", append(flags, url)...)
}

func expectSameText(t *testing.T, what, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(incidental.ReplaceAllString(got, "")+"\n(end)", "\n"), strings.Split(incidental.ReplaceAllString(want, "")+"\n(end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Errorf("%s differs after\n%s\n got: %s\nwant: %s", what, strings.Join(wantLines[max(i-8, 0):i], "\n"), gotLines[i], wantLines[i])
			return
		}
	}
}

// TestPsqlPrintsAsOnPostgres tries the psql in $POSTGRES, and any that $PSQL lists.
func TestPsqlPrintsAsOnPostgres(t *testing.T) {
	schema, commands := toolInput(t, "application.sql"), toolInput(t, "psql.txt")
	ours, theirs := cairnServer(t).newDatabase(schema), postgresServer(t).newDatabase(schema)
	for _, psql := range append(strings.Fields(os.Getenv("PSQL")), tool(t, "psql")) {
		expectSameText(t, psql, runTool(t, psql, commands, "-XAa", ours), runTool(t, psql, commands, "-XAa", theirs))
	}
}

func TestDumpsMoveBetweenCairnAndPostgres(t *testing.T) {
	schema, cairn, other := toolInput(t, "application.sql"), cairnServer(t), postgresServer(t)
	want := plainDump(t, other.newDatabase(schema))
	dump := plainDump(t, cairn.newDatabase(schema))
	expectSameText(t, "Cairn's dump", dump, want)
	expectSameText(t, "PostgreSQL's dump in Cairn", plainDump(t, cairn.newDatabase(want)), want)
	expectSameText(t, "Cairn's dump in PostgreSQL", plainDump(t, other.newDatabase(dump)), want)
}

func TestEveryKindOfObjectRoundTrips(t *testing.T) {
	server := cairnServer(t)
	original := server.newDatabase(toolInput(t, "application.sql") + toolInput(t, "cairn.sql"))
	want := plainDump(t, original)
	archive := filepath.Join(t.TempDir(), "archive")
	plainDump(t, original, "--format=custom", "--file", archive)
	expectRestored := func(how, url string) {
		t.Helper()
		expectSameText(t, how, plainDump(t, url), want)
		contents := toolInput(t, "contents.sql")
		expectSameText(t, how, runTool(t, tool(t, "psql"), contents, "-X", "-v", "ON_ERROR_STOP=1", url), runTool(t, tool(t, "psql"), contents, "-X", original))
	}

	restored := server.newDatabase(want)
	expectRestored("plain", restored)
	server.script(restored, plainDump(t, original, "--clean", "--inserts"))
	expectRestored("plain with --clean and --inserts", restored)
	for _, flags := range [][]string{{"--clean"}, {"--clean", "--if-exists", "--single-transaction"}, {"--clean", "--jobs=3"}} {
		url := restored
		if slices.Contains(flags, "--single-transaction") {
			url += "&options=-ccairn.mixed_transactions%3Don"
		}
		runTool(t, tool(t, "pg_restore"), "", append(flags, "--exit-on-error", "--dbname", url, archive)...)
		expectRestored("custom with "+strings.Join(flags, " "), restored)
	}
}
