package clients

import (
	"testing"

	"cairn/compat/clients/cairntest"
)

func TestDatabases(t *testing.T) {
	server := cairntest.Start(t, inMemory)
	connect := func(database string) schemaClient { return schemaClient{t, dialScript(t, server.URL, database)} }
	admin := connect("postgres")
	admin.expect("", "CREATE DATABASE shop TEMPLATE template0 ENCODING 'UTF-8' OWNER postgres")
	admin.expect("42P04", "CREATE DATABASE shop")
	admin.expect("25001", "SELECT 1; CREATE DATABASE other")
	admin.expect("3D000", "DROP DATABASE other")
	admin.expect("", "DROP DATABASE IF EXISTS other")
	admin.expect("55006", "DROP DATABASE postgres")

	connect("shop").expect("", "CREATE TABLE t (id serial UNIQUE); INSERT INTO t DEFAULT VALUES")
	admin.expect("42P01", "TABLE t")

	server.Restart()
	admin = connect("postgres")
	admin.expect("", "ALTER DATABASE shop RENAME TO store")
	user := connect("store")
	if got := valueOf(t, user.conn, "INSERT INTO t DEFAULT VALUES RETURNING current_database() || id"); got != "store2" {
		t.Errorf("got %s after a restart and a rename", got)
	}

	user.expect("", "BEGIN; CREATE TEMP TABLE scratch (); INSERT INTO t DEFAULT VALUES")
	admin.expect("", "DROP DATABASE store WITH (FORCE)")
	if user.outcome("COMMIT") == "" {
		t.Error("a session outlived its database")
	}
	admin.expect("", "CREATE DATABASE store")
	connect("store").expect("42P01", "TABLE t")
}

func TestTemplateThatHasChangedIsNotCopied(t *testing.T) {
	server := cairntest.Start(t, inMemory)
	template := schemaClient{t, dialScript(t, server.URL, "template1")}
	for change, undo := range map[string]string{
		"CREATE TABLE t ()":                       "DROP TABLE t",
		"CREATE SCHEMA s":                         "DROP SCHEMA s",
		"GRANT CREATE ON SCHEMA public TO PUBLIC": "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
	} {
		template.expect("", change)
		template.expect("0A000", "CREATE DATABASE copy")
		template.expect("", undo)
	}
	template.expect("", "CREATE DATABASE copy IS_TEMPLATE true")
	template.expect("42809", "DROP DATABASE copy")
	template.expect("", "ALTER DATABASE copy IS_TEMPLATE false")
	template.expect("", "DROP DATABASE copy")
}
