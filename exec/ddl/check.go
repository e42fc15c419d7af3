package ddl

import (
	"cmp"

	"cairn/catalog"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/storage/txn"
)

// Finding is the outcome of checking one table, index or keyed view.
type Finding struct {
	// Noun names the kind of the object, and Name is qualified by its schema.
	Noun, Name string
	// Fault is nil if the object is sound.
	Fault *pgerr.Error
}

// Check verifies the stored rows of a table and its indexes, and compares each index, and
// the table itself if it is a keyed view, with a rebuild. Writers may go on meanwhile.
func Check(ctx Context, oid uint32, report func(Finding)) error {
	c := newChange(ctx, parse.Statement{})
	table, err := c.lockByOID(oid, txn.ShareUpdateExclusive)
	if table == nil || !table.Kind.Rules().Stored {
		return err
	}
	note := func(noun, name string, fault *pgerr.Error) {
		if c.canceled() == nil {
			report(Finding{noun, catalog.QuoteName(table.Schema) + "." + catalog.QuoteName(name), fault})
		}
	}
	own := table.Clone()
	own.Indexes, own.Retired = nil, nil
	fault := c.verifyStorage(own.StorageIDs()...)
	if fault == nil && table.Keyed != nil {
		fault = withRemedy(c.deriveKeyedView(own, plan.CompareStored), "REFRESH MATERIALIZED VIEW")
	}
	note(table.Kind.Rules().Noun, table.Name, fault)
	for i, index := range table.Indexes {
		if !index.IsWhole() {
			continue
		}
		damage := c.verifyStorage(index.OID, index.Image)
		if damage != nil {
			damage = withRemedy(damage, "REINDEX")
		} else if fault == nil { // else there is nothing sound to compare it with
			damage = withRemedy(c.checkIndex(table, &table.Indexes[i]), "REINDEX")
		}
		note("index", index.Name, damage)
	}
	return cmp.Or(c.readErr, c.canceled())
}

func withRemedy(fault error, command string) *pgerr.Error {
	if fault == nil {
		return nil
	}
	return pgerr.From(fault).WithHint("%s makes it anew.", command)
}

// verifyStorage passes over an id of 0.
func (c *change) verifyStorage(ids ...uint32) *pgerr.Error {
	view := c.Run.Txn.Newest()
	defer view.Release()
	for _, id := range ids {
		if id == 0 {
			continue
		}
		if stored := view.Table(id); stored == nil {
			return pgerr.New(pgerr.DataCorrupted, "table %d of storage is missing", id)
		} else if err := stored.Verify(c.Run.Cancel); err != nil {
			return pgerr.From(err)
		}
	}
	return nil
}
