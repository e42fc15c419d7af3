//go:build clients

package suite

import (
	"fmt"
	"path/filepath"
	"testing"

	"cairn/compat/clients/cairntest"
)

// postgresHome returns the folder that holds bin/postgres and bin/psql of a major version.
func postgresHome(t testing.TB, version int) string {
	return filepath.Join(cairntest.Installed(t, fmt.Sprint("postgres", version)), "conda")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
