package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/pgerr"
)

// disableTriggers turns off the table's part in each foreign key that there is now. Those
// are its only triggers.
func (d *draft) disableTriggers(*pg.AlterTableCmd) error {
	d.Unenforced = nil
	for _, key := range d.ForeignKeys {
		d.Unenforced = append(d.Unenforced, key.OID)
	}
	for _, reference := range d.current().Referencing(d.OID) {
		d.Unenforced = append(d.Unenforced, reference.Key.OID)
	}
	if len(d.Unenforced) > 0 && !d.actor().Superuser {
		return permissionDenied("disable the triggers of foreign keys").WithDetail("Only roles with the SUPERUSER attribute may let rows break a foreign key.").
			WithHint("Drop the constraint, or declare it DEFERRABLE.")
	}
	return nil
}

func (d *draft) enableTriggers(*pg.AlterTableCmd) error {
	d.Unenforced = nil
	return nil
}

func (d *draft) setReplicaIdentity(cmd *pg.AlterTableCmd) (err error) {
	identity := cmd.Def.GetReplicaIdentityStmt()
	d.Replica = catalog.ReplicaIdentity{Kind: identity.GetIdentityType()}
	if identity.GetName() != "" {
		d.Replica.Index, err = d.replicaIndex(identity.GetName())
	}
	return err
}

// replicaIndex returns the OID of an index that tells all rows apart.
func (d *draft) replicaIndex(name string) (uint32, error) {
	if catalog.SameName(name, d.KeyConstraint) {
		return d.KeyOID(), nil
	}
	position := d.IndexNamed(name)
	if position < 0 {
		_, isIndex := d.current().LookupIndex(nil, d.Schema, name)
		if _, isRelation := d.current().Lookup(nil, d.Schema, name); isIndex || isRelation {
			return 0, pgerr.New(pgerr.WrongObjectType, `"%s" is not an index for table "%s"`, name, d.Name)
		}
		return 0, pgerr.New(pgerr.UndefinedObject, `index "%s" for table "%s" does not exist`, name, d.Name)
	}
	const unfit = `cannot use %s index "%s" as replica identity`
	index := &d.Indexes[position]
	switch {
	case !index.Unique:
		return 0, pgerr.New(pgerr.WrongObjectType, unfit, "non-unique", name)
	case index.Deferrable:
		return 0, pgerr.New(pgerr.FeatureNotSupported, unfit, "non-immediate", name)
	case slices.ContainsFunc(index.Fields, func(field catalog.IndexField) bool { return field.Expr != "" }):
		return 0, pgerr.New(pgerr.FeatureNotSupported, unfit, "expression", name)
	case index.Predicate != "":
		return 0, pgerr.New(pgerr.FeatureNotSupported, unfit, "partial", name)
	}
	for _, field := range index.Fields {
		if column := d.Columns[field.Column]; !column.NotNull {
			return 0, pgerr.New(pgerr.WrongObjectType,
				`index "%s" cannot be used as replica identity because column "%s" is nullable`, name, column.Name)
		}
	}
	return index.OID, nil
}

func (d *draft) inReplicaIndex(position int) bool {
	at := indexByOID(d.Table, d.Replica.Index)
	return at >= 0 && slices.ContainsFunc(d.Indexes[at].Fields, func(field catalog.IndexField) bool { return field.Column == position })
}
