//go:build clients && superset

package suite

import (
	"path/filepath"
	"testing"
)

// TestSuperset leaves a picture of the chart from each server in bin.
func TestSuperset(t *testing.T) {
	sameOnBothServers(t, func(t *testing.T, db *database) string {
		source := db.server.newDatabase(input(t, "superset/plays.sql"))
		if db.isCairn() {
			source.exec("ALTER ROLE bi SET cairn.rules = off")
		}
		picture, err := filepath.Abs("../../../bin/superset-" + db.server.name + ".png")
		check(t, err)
		return db.workspace("superset").run("node", "chart.js", "postgresql://bi:charts@"+db.server.address+"/"+source.name, picture)
	})
}
