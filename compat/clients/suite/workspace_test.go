//go:build clients

package suite

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/compat/clients/cairntest"
)

// shownOutputBytes is how much of the end of its output a failed program's report has.
const shownOutputBytes = 4000

// workspace is a scratch copy of a folder of testdata, in which programs run. They find
// what the folder's manifests list on $PATH, in ./node_modules and under $INSTALLED, the
// database in $DATABASE_URL and the PG variables, and "cairn" or "postgres" in $SERVER.
type workspace struct {
	t   testing.TB
	dir string
	env []string
}

func (db *database) workspace(name string) *workspace { return db.workspaceWith(name, name) }

// workspaceWith takes the files of one folder, and what the manifests of another list.
func (db *database) workspaceWith(name, manifests string) *workspace {
	t := db.server.t
	t.Helper()
	tools, dir := cairntest.Installed(t, manifests), t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", name))))
	check(t, os.Symlink(filepath.Join(tools, "node_modules"), filepath.Join(dir, "node_modules")))
	host, port, err := net.SplitHostPort(db.server.address)
	check(t, err)
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "PG") })
	return &workspace{t: t, dir: dir, env: append(inherited,
		"PATH="+tools+"/conda/bin:"+tools+"/node_modules/.bin:"+os.Getenv("PATH"), "INSTALLED="+tools,
		"SERVER="+db.server.name, "DATABASE_URL="+db.url(), "TZ=UTC",
		"PGHOST="+host, "PGPORT="+port, "PGDATABASE="+db.name, "PGUSER=postgres", "PGPASSWORD="+cairntest.Password)}
}

// command prepares a program. It goes through env so that the workspace's $PATH finds it.
func (w *workspace) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(w.t.Context(), "env", append([]string{program}, args...)...)
	command.Dir, command.Env = w.dir, w.env
	return command
}

// run returns the standard output of a program, which must succeed.
func (w *workspace) run(program string, args ...string) string {
	w.t.Helper()
	return w.feed("", program, args...)
}

// feed is run with a standard input.
func (w *workspace) feed(input, program string, args ...string) string {
	w.t.Helper()
	command := w.command(program, args...)
	var problems bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &problems
	output, err := command.Output()
	if err != nil {
		w.t.Fatalf("%s %s: %v\n%s\n%s", program, strings.Join(args, " "), err, output[max(len(output)-shownOutputBytes, 0):], &problems)
	}
	return string(output)
}
