package ddl

import (
	"cairn/catalog"
	"cairn/sql/pgerr"
)

// declareLookup makes a big object's foreign key one that only names the parent.
func (d *draft) declareLookup(key *catalog.ForeignKey, parent *catalog.Table) error {
	if parent.Kind != catalog.OrdinaryTable {
		return pgerr.New(pgerr.FeatureNotSupported, `cannot declare a lookup to %s "%s"`, parent.Kind.Rules().Noun, parent.Name).
			WithDetail("A lookup refers to an ordinary table.").
			WithHint("Leave out REFERENCES, and join the two by their fields.")
	}
	key.Lookup, key.NotValid = true, true
	d.Notice(neverValidated(key))
	return nil
}

func neverValidated(key *catalog.ForeignKey) *pgerr.Error {
	return pgerr.Notice(pgerr.SuccessfulCompletion, `foreign key "%s" is a lookup, which is never validated and has no referential action`, key.Name).
		WithDetail("The rows of a big object outlive their parents, and neither block nor follow a parent's DELETE or TRUNCATE.")
}
