package clients

import (
	"os"
	"testing"

	"cairn/catalog"
	"cairn/compat/clients/cairntest"
)

// TestEverySystemRelationCanBeRead reads each column of each, over every kind of object.
func TestEverySystemRelationCanBeRead(t *testing.T) {
	client := schemaClient{t, dialScript(t, cairntest.Start(t, inMemory).URL, "postgres")}
	client.expect("", "SET cairn.mixed_transactions = on")
	for _, name := range []string{"application.sql", "cairn.sql"} {
		schema, err := os.ReadFile("suite/testdata/psql/" + name)
		if err != nil {
			t.Fatal(err)
		}
		client.expect("", string(schema))
	}
	for _, table := range catalog.SystemRelations() {
		client.expect("", "TABLE "+table.Schema+"."+table.Name)
	}
}
