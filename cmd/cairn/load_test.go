package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// transfer runs load or export, and adds any error to what it printed.
func (s site) transfer(input string, args ...string) string {
	var out strings.Builder
	command := newRootCommand()
	command.SetArgs(append(args, "--url", s.url))
	command.SetIn(strings.NewReader(input))
	command.SetOut(&out)
	if err := command.ExecuteContext(s.t.Context()); err != nil {
		out.WriteString("failed: " + err.Error())
	}
	return out.String()
}

func TestLoadCorrectAndExport(t *testing.T) {
	s := newSite(t)
	s.exec(`CREATE TABLE "Play Log" (id int PRIMARY KEY, at timestamptz)`)
	t.Chdir(t.TempDir())
	write := func(name, text string) {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(got string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(got, part) {
				t.Errorf("%q is not in\n%s", part, got)
			}
		}
	}
	write("plays.csv", "Plays\nNo;At;CreatedDate\n1;31.01.2024 12:00;\ntwo;01.02.2024;\n")
	write("plays.sdl", "No=id")
	flags := []string{"--mapping", "plays.sdl", "--timezone", "Europe/Berlin"}
	expect(s.transfer("", append(flags, "load", "Play Log", "plays.csv")...), "header is on line 2", "Skipped columns: CreatedDate",
		`Line 4: id: "two" is not a number`, "2 rows read, 1 written, 1 rejected, 0 repeated", "failed: 1 row rejected; correct plays.errors.csv")
	rejected, err := os.ReadFile("plays.errors.csv")
	if err != nil {
		t.Fatal(err)
	}
	expect(s.transfer(strings.Replace(string(rejected), ";two;", ";2;", 1), append(flags, "load", `public."Play Log"`, "-")...), "1 row read, 1 written")
	expect(s.transfer("", "export", "Play Log"), "id,at\n1,2024-01-31T11:00:00.000Z\n2,2024-01-31T23:00:00.000Z\n")
	expect(s.transfer("", "export", "-q", `SELECT id FROM "Play Log"`, "-o", "ids.csv"), "2 rows written to ids.csv")

	// Work that fails commits nothing, and leaves files as they were.
	expect(s.transfer("", "export", "-q", "SELECT 1 / (n - 90000) FROM generate_series(1, 90000) n", "-o", "ids.csv"), "22012")
	expect(s.transfer("", "export", "-q", `DELETE FROM "Play Log" RETURNING id`), "25006")
	expect(s.transfer("", "export"), "either an object or --query")
	expect(s.transfer("", "export", "absent"), "42P01")
	expect(s.transfer("id\n", "load", "absent", "-"), "42P01")
	expect(s.transfer("", "load", "Play Log", "ids.csv", "--errors", "./ids.csv"), "would overwrite")
	expect(s.transfer("id\n3\nx\n", "load", "Play Log", "-", "--errors", "absent/errors.csv"), "choose another place with --errors")
	expect(s.transfer("", "load", "Play Log", "ids.csv", "--replace"), "2 rows read, 2 written")
	expect(s.transfer("id,Remarks\n1,x\n", "load", "Play Log", "-", "--replace", "--skip", "remarks"), "1 row read, 1 written")
	expect(s.transfer("", "export", "-q", `SELECT count(*) FROM "Play Log"`), "count\n2\n")
	if files, _ := filepath.Glob("*"); !slices.Equal(files, []string{"ids.csv", "plays.csv", "plays.errors.csv", "plays.sdl"}) {
		t.Errorf("the folder holds %q", files)
	}
}
