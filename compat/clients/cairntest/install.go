package cairntest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// installers say how to install, into an empty folder, what each kind of manifest lists.
// They run in that folder. None needs root or starts a service.
var installers = []struct{ manifest, script string }{
	{"conda.txt", `micromamba create --yes --prefix "$PWD/conda" --override-channels --channel conda-forge --file conda.txt`},
	{"debian.txt", `xargs apt-get download --quiet <debian.txt && for file in *.deb; do dpkg --extract "$file" debian || exit; done`},
	{"package.json", `npm install --no-audit --no-fund --no-package-lock --loglevel error`},
}

// Installed returns the folder that holds what the manifests of testdata/name list, in
// conda, debian and node_modules. It installs them unless an earlier run has.
func Installed(t testing.TB, name string) string {
	t.Helper()
	manifests, digest := map[string][]byte{}, sha256.New()
	for _, installer := range installers {
		if text, err := os.ReadFile(filepath.Join("testdata", name, installer.manifest)); err == nil {
			manifests[installer.manifest] = text
			digest.Write(text)
		}
	}
	dir := filepath.Join(cacheDir(t), fmt.Sprintf("%s-%.4x", strings.ReplaceAll(name, "/", "-"), digest.Sum(nil)))
	defer lock(t, dir+".lock")()
	finished := filepath.Join(dir, "finished")
	if _, err := os.Stat(finished); err == nil {
		return dir
	}
	must(t, os.RemoveAll(dir))
	must(t, os.Mkdir(dir, 0o755))
	for _, installer := range installers {
		if text, listed := manifests[installer.manifest]; listed {
			must(t, os.WriteFile(filepath.Join(dir, installer.manifest), text, 0o644))
			command := exec.CommandContext(t.Context(), "sh", "-c", installer.script)
			command.Dir = dir
			if output, err := command.CombinedOutput(); err != nil {
				t.Fatalf("install %s of %s: %v\n%s", installer.manifest, name, err, output)
			}
		}
	}
	must(t, os.WriteFile(finished, nil, 0o644))
	return dir
}

// cacheDir is $CLIENTS_CACHE or a folder in /var/tmp. A home folder will not do,
// since root runs PostgreSQL as another user.
func cacheDir(t testing.TB) string {
	dir := os.Getenv("CLIENTS_CACHE")
	if dir == "" {
		dir = fmt.Sprint("/var/tmp/cairn-clients-", os.Geteuid())
	}
	must(t, os.MkdirAll(dir, 0o755))
	info, err := os.Stat(dir)
	must(t, err)
	if int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		t.Fatalf("%s belongs to another user: set CLIENTS_CACHE", dir)
	}
	return dir
}

// lock waits for other tests, of this process or another, that lock the same path.
func lock(t testing.TB, path string) (unlock func()) {
	file, err := os.Create(path)
	must(t, err)
	must(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	return func() { _ = file.Close() }
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
