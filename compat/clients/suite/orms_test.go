//go:build clients

package suite

import (
	"regexp"
	"slices"
	"testing"
)

func TestSQLAlchemy(t *testing.T) {
	ormScenario(t, "python_orms", "python", "with_sqlalchemy/scenario.py")
}
func TestDjango(t *testing.T)    { ormScenario(t, "python_orms", "python", "with_django/scenario.py") }
func TestGORM(t *testing.T)      { ormScenario(t, "gorm", "go", "run", "-trimpath", ".") }
func TestSequelize(t *testing.T) { ormScenario(t, "node_orms", "node", "with_sequelize.js") }
func TestKnex(t *testing.T)      { ormScenario(t, "node_orms", "node", "with_knex.js") }
func TestDrizzle(t *testing.T)   { ormScenario(t, "node_orms", "node", "with_drizzle.js") }
func TestTypeORM(t *testing.T)   { ormScenario(t, "node_orms", "node", "with_typeorm.js") }

// uuidExtension matches what a dump from PostgreSQL has because uuid_generate_v4 is not built in there.
var uuidExtension = regexp.MustCompile(`--\n.*uuid-ossp.*\n--\n\n.*\n\n\n|public\.(uuid_generate_v4)`)

// ormScenario runs a program with the argument "ordinary". What it prints of its schema,
// and a dump of that, must be the same on both servers. Then it runs "big" on Cairn.
func ormScenario(t *testing.T, folder, program string, args ...string) {
	run := func(db *database, part string) string {
		return db.workspace(folder).run(program, slices.Concat(args, []string{part})...)
	}
	sameOnBothServers(t, func(_ *testing.T, db *database) string {
		printed := run(db, "ordinary")
		if db.isCairn() {
			run(db.server.newDatabase(), "big")
		}
		return printed + uuidExtension.ReplaceAllString(db.postgresTools(17).dump("--schema-only"), "$1")
	})
}
