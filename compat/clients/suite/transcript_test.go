//go:build clients

package suite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// sameOnBothServers is onBothServers for a scenario whose transcript must be PostgreSQL's.
func sameOnBothServers(t *testing.T, scenario func(*testing.T, *database) string) {
	var onPostgres string
	onBothServers(t, func(t *testing.T, db *database) {
		if transcript := scenario(t, db); !db.isCairn() {
			onPostgres = transcript
		} else if onPostgres != "" {
			expectSameText(t, "the transcript", transcript, onPostgres)
		}
	})
}

// input returns a file of testdata.
func input(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	check(t, err)
	return string(text)
}

// expectSameText reports the first few lines that differ.
func expectSameText(t *testing.T, what, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got+"\n(end)", "\n"), strings.Split(want+"\n(end)", "\n")
	reports := 1
	if len(gotLines) == len(wantLines) {
		reports = 10
	}
	for i := 0; i < min(len(gotLines), len(wantLines)) && reports > 0; i++ {
		if gotLines[i] != wantLines[i] {
			t.Errorf("%s differs after\n%s\n got: %s\nwant: %s", what, strings.Join(wantLines[max(i-3, 0):i], "\n"), gotLines[i], wantLines[i])
			reports--
		}
	}
}
