package catalog

import "cairn/sql/types"

// Keyed says what a keyed view is kept in step with. The view's Key may have NULLs,
// which sort as by default: last, or first in a DESC field. It has no KeyConstraint.
// A view that is not Populated is not kept up.
type Keyed struct {
	// Base is the OID of the one table that the query reads, and BaseKind its kind.
	Base     uint32 `json:"base,omitzero"`
	BaseKind Kind   `json:"base_kind,omitzero"`
	// RollUp is set if the query groups. Storage then holds the view as Lanes describes.
	RollUp bool `json:"roll_up,omitzero"`
	// Extremes has a table of storage for each distinct argument of min and max in a
	// roll-up, in order of appearance. Each is an index of the base by group and value.
	Extremes []uint32 `json:"extremes,omitzero"`
}

// IsRollUp reports whether the table is a keyed view whose query groups.
func (t *Table) IsRollUp() bool { return t.Keyed != nil && t.Keyed.RollUp }

// IndexedAccess reports whether queries on the table are subject to the level of
// cairn.rules. A keyed view is judged as its base is.
func (t *Table) IndexedAccess() bool {
	return t.Kind.Rules().IndexedAccess || t.Keyed != nil && t.Keyed.BaseKind.Rules().IndexedAccess
}

// Lanes describes the stored rows of a roll-up. A group has one for each lane that
// has a share of it. They have the view's columns, NULL outside its key, then the
// lane, which ends their key, and then that share.
func (t *Table) Lanes() *Table {
	lanes := t.Clone()
	lanes.Keyed = nil
	lanes.Key = append(lanes.Key, KeyField{Column: len(t.Columns)})
	lanes.Columns = append(lanes.Columns,
		Column{ID: t.LastColumnID + 1, Name: "lane", Type: types.Int4, NotNull: true},
		Column{ID: t.LastColumnID + 2, Name: "share", Type: types.Bytea})
	return lanes
}

// KeyedViews lists the keyed views of a table, populated or not, by schema and name.
// The caller must not change it.
func (c *Catalog) KeyedViews(base uint32) []*Table {
	return c.linkedTables(linkKey{by: byBase, oid: base})
}
