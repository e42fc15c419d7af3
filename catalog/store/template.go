package store

import (
	"cmp"

	"cairn/catalog"
	"cairn/storage/txn"
)

// DefaultTemplate is the database that a new one starts as. Some tools connect to it to
// create or drop others.
const DefaultTemplate = "template1"

// putTemplates makes PostgreSQL's two, with its OIDs.
func putTemplates(tx *txn.Txn) error {
	const owner = catalog.SuperuserOID
	open := catalog.NewProperties(owner)
	open.Template, open.ACL = true, catalog.ACL{
		{Grantee: catalog.Public, Grantor: owner, Privileges: catalog.MayConnect},
		{Grantee: owner, Grantor: owner, Privileges: catalog.MayCreate | catalog.MayCreateTemp | catalog.MayConnect},
	}
	closed := *open
	closed.Closed = true
	return cmp.Or(putDatabase(tx, DefaultTemplate, 1, open), putDatabase(tx, "template0", 4, &closed))
}
