package pgcatalog

import (
	"cmp"
	"slices"

	"cairn/catalog"
	"cairn/sql/builtin"
	"cairn/sql/types"
)

// constraint is a constraint with what its columns are found in.
type constraint struct {
	*catalog.Constraint
	catalog *catalog.Catalog
}

func constraints(c *catalog.Catalog) []constraint {
	listed := c.Constraints()
	all := make([]constraint, len(listed))
	for i := range listed {
		all[i] = constraint{&listed[i], c}
	}
	slices.SortFunc(all, func(a, b constraint) int { return cmp.Compare(a.OID, b.OID) })
	return all
}

func (c constraint) schema() string {
	if c.Domain != nil {
		return c.Domain.Schema
	}
	return c.Table.Schema
}

func (c constraint) deferral() catalog.Deferral {
	switch {
	case c.Index != nil:
		return c.Index.Deferral
	case c.ForeignKey != nil:
		return c.ForeignKey.Deferral
	}
	return catalog.Deferral{}
}

func (c constraint) parent() *catalog.Table {
	parent, _ := c.catalog.ByOID(c.ForeignKey.Parent)
	return parent
}

// index returns the index that upholds a key, or that a foreign key refers to. It is nil
// for a check.
func (c constraint) index() *catalog.Index {
	switch {
	case c.ForeignKey != nil:
		parent := c.parent()
		if i := slices.IndexFunc(parent.Indexes, func(x catalog.Index) bool { return x.OID == c.ForeignKey.ParentIndex }); i >= 0 {
			return &parent.Indexes[i]
		}
		return parent.KeyIndex()
	case c.Kind == catalog.PrimaryKeyConstraint && c.Index == nil:
		return c.Table.KeyIndex()
	}
	return c.Index
}

// columns lists the numbers of the table's columns that it is on.
func (c constraint) columns() []int64 {
	switch {
	case c.Domain != nil:
		return nil
	case c.Check != nil:
		return columnsRead(c.catalog, c.Table, c.Check.Expr)
	case c.ForeignKey != nil:
		return columnIDs(c.Table, c.ForeignKey.Columns)
	}
	return columnIDs(c.Table, fieldPositions(c.index()))
}

func (c constraint) parentColumns() []int64 {
	return each(c.ForeignKey.ParentColumns, func(id uint16) int64 { return int64(id) })
}

// condition returns a tree without an expression unless the constraint is a check.
func (c constraint) condition() catalog.Tree {
	switch {
	case c.Check == nil:
		return catalog.TreeOfCondition("")
	case c.Domain != nil:
		return catalog.TreeOfDomainCheck(c.Check.Expr, c.Domain)
	}
	return catalog.TreeOfCondition(c.Check.Expr)
}

// equalities lists, for each pair of a foreign key, the operator that compares a column
// of one side with that of the same or the other.
func (c constraint) equalities(leftIsParent, rightIsParent bool) (operators []int64) {
	parent := c.parent()
	for i, position := range c.ForeignKey.Columns {
		own, referenced := indexedAs(c.Table.Columns[position].Type), indexedAs(parent.Columns[parent.Position(c.ForeignKey.ParentColumns[i])].Type)
		operator := cmp.Or(operatorOID("=", choose(leftIsParent, referenced, own), choose(rightIsParent, referenced, own)),
			operatorOID("=", referenced, referenced))
		operators = append(operators, int64(operator))
	}
	return operators
}

// operatorOID returns 0 unless there is an operator for just these types.
func operatorOID(name string, args ...types.Type) uint32 {
	for _, f := range builtin.Operators(name) {
		if slices.EqualFunc(f.Args, args, types.Type.Is) {
			return f.OID()
		}
	}
	return 0
}

// ofForeignKey makes a column that has a value of its own only for a foreign key.
func ofForeignKey[V any](name string, otherwise V, value func(constraint) V) column[constraint] {
	return of(name, func(c constraint) V {
		if c.ForeignKey == nil {
			return otherwise
		}
		return value(c)
	})
}

func actionLetter(action catalog.Action) byte { return cmp.Or(action, catalog.NoAction)[0] }

func constraintRelations() relations {
	return relations{"pg_constraint": view[constraint]{rows: constraints, fixed: fixed{"conislocal": "t"}, columns: []column[constraint]{
		of("oid", func(c constraint) uint32 { return c.OID }),
		of("conname", func(c constraint) string { return c.Name }),
		of("connamespace", func(c constraint) uint32 { return schemaOID(c.catalog, c.schema()) }),
		of("contype", func(c constraint) byte { return byte(c.Kind) }),
		of("condeferrable", func(c constraint) bool { return c.deferral().Deferrable }),
		of("condeferred", func(c constraint) bool { return c.deferral().InitiallyDeferred }),
		of("convalidated", func(c constraint) bool {
			return (c.Check == nil || !c.Check.NotValid) && (c.ForeignKey == nil || !c.ForeignKey.NotValid)
		}),
		of("conrelid", func(c constraint) uint32 { return cmp.Or(c.Table, &catalog.Table{}).OID }),
		of("contypid", func(c constraint) uint32 { return cmp.Or(c.Domain, &catalog.Type{}).OID }),
		of("conindid", func(c constraint) uint32 { return cmp.Or(c.index(), &catalog.Index{}).OID }),
		of("connoinherit", func(c constraint) bool { return c.Check == nil && c.Domain == nil }),
		of("conkey", constraint.columns),
		of("conbin", func(c constraint) string { return treeText(c.condition()) }),
		ofForeignKey("confrelid", 0, func(c constraint) uint32 { return c.ForeignKey.Parent }),
		ofForeignKey("confupdtype", ' ', func(c constraint) byte { return actionLetter(c.ForeignKey.OnUpdate) }),
		ofForeignKey("confdeltype", ' ', func(c constraint) byte { return actionLetter(c.ForeignKey.OnDelete) }),
		ofForeignKey("confmatchtype", ' ', func(c constraint) byte { return choose[byte](c.ForeignKey.MatchFull, 'f', 's') }),
		ofForeignKey("confkey", nil, constraint.parentColumns),
		ofForeignKey("conpfeqop", nil, func(c constraint) []int64 { return c.equalities(true, false) }),
		ofForeignKey("conppeqop", nil, func(c constraint) []int64 { return c.equalities(true, true) }),
		ofForeignKey("conffeqop", nil, func(c constraint) []int64 { return c.equalities(false, false) }),
		ofForeignKey("confdelsetcols", nil, func(c constraint) []int64 { return columnIDs(c.Table, c.ForeignKey.SetColumns) }),
	}}}
}
