package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
)

// TestImport runs the scripts in testdata/import, each with a server and a project folder of its own.
//
//	copy FOLDER      copies a folder of the repository into the project
//	write FILE       writes the input to a file
//	edit FILE        replaces the input's first line with its second
//	remove PATH      removes a file or a folder
//	import ARGUMENT… runs the command, and checks that a second run has nothing to do
//	sql              runs the input, and prints its rows
func TestImport(t *testing.T) {
	datadriven.Walk(t, "testdata/import", func(t *testing.T, script string) {
		project := importSite{newSite(t), t.TempDir()}
		datadriven.RunTest(t, script, func(_ *testing.T, d *datadriven.TestData) string {
			var args []string
			for _, arg := range d.CmdArgs {
				args = append(args, arg.String())
			}
			out, err := project.do(d.Cmd, args, d.Input)
			if err != nil {
				out += "error: " + err.Error() + "\n"
			}
			return strings.ReplaceAll(out, project.folder+string(filepath.Separator), "")
		})
	})
}

type importSite struct {
	site
	folder string
}

func (s importSite) do(verb string, args []string, input string) (string, error) {
	if verb == "sql" {
		return s.query(input)
	}
	path := filepath.Join(s.folder, args[0])
	switch verb {
	case "copy":
		return "", os.CopyFS(s.folder, os.DirFS(filepath.Join("../..", args[0])))
	case "write":
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return "", err
		}
		return "", os.WriteFile(path, []byte(input), 0o666)
	case "edit":
		from, to, _ := strings.Cut(input, "\n")
		content, err := os.ReadFile(path)
		if !strings.Contains(string(content), from) {
			s.t.Fatalf("%s lacks %q: %v", path, from, err)
		}
		return "", os.WriteFile(path, []byte(strings.Replace(string(content), from, to, 1)), 0o666)
	case "remove":
		return "", os.RemoveAll(path)
	case "import":
		return s.importTwice(append([]string{"import", "--url", s.url, path}, args[1:]...))
	default:
		return "", fmt.Errorf("unknown command %s", verb)
	}
}

func (s importSite) importTwice(args []string) (string, error) {
	out, err := s.cairn("", args...)
	if err == nil && !strings.Contains(out, "dry run") {
		if again, err := s.cairn("", args...); err != nil || !strings.Contains(again, "Nothing to do") {
			s.t.Errorf("the second run gave %v, and did:\n%s", err, again)
		}
	}
	return out, err
}

func (s importSite) query(sql string) (string, error) {
	results, err := s.conn.PgConn().Exec(s.t.Context(), sql).ReadAll()
	var out strings.Builder
	for _, result := range results {
		for _, row := range result.Rows {
			fmt.Fprintf(&out, "%q\n", row)
		}
	}
	return out.String(), err
}
