package ddl

import (
	"cmp"
	"slices"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/types"
	"cairn/storage/txn"
)

// Dependencies are not stored. Each descriptor says what it refers to, and a graph
// reads that backwards when something is to be dropped.

// class is a kind of object. Those after tableClass, which is any relation,
// are parts of another.
type class uint8

const (
	schemaClass class = iota
	typeClass
	tableClass
	columnClass
	defaultClass
	checkClass
	keyClass
	indexClass
	foreignKeyClass
	// fieldClass is a field of a composite type, and domainCheckClass a domain's check.
	fieldClass
	domainCheckClass
)

// object is anything that can be dropped.
type object struct {
	class class
	// owner is the OID of the schema, type or relation, or of the one it is part of.
	owner uint32
	// One of these tells it from the other parts.
	column uint16
	oid    uint32
	name   string
}

func relationObject(oid uint32) object { return object{class: tableClass, owner: oid} }
func typeObject(oid uint32) object     { return object{class: typeClass, owner: oid} }

func columnObject(table uint32, id uint16) object {
	return object{class: columnClass, owner: table, column: id}
}

func keyObject(table *catalog.Table) object {
	return object{class: keyClass, owner: table.OID, oid: table.KeyOID()}
}

// whole returns the object that o is part of, or o.
func (o object) whole() object {
	switch {
	case o.class >= fieldClass:
		return typeObject(o.owner)
	case o.class > tableClass:
		return relationObject(o.owner)
	default:
		return o
	}
}

// reference is a part of an object with the OID of a relation or type that it needs.
type reference struct {
	from object
	to   uint32
	// through is the type, if it is not the declared one but its array or row type.
	through types.Type
}

// declarer returns the OID of the type or relation that an OID comes from. Both take
// the next OIDs for their array and row types. It is 0 for any other.
func declarer(current *catalog.Catalog, oid uint32) uint32 {
	for distance := range uint32(3) {
		_, isType := current.DeclaredType(oid - distance)
		if _, isRelation := current.ByOID(oid - distance); isRelation || isType && distance < 2 {
			return oid - distance
		}
	}
	return 0
}

// referenceList gathers the references of descriptors.
type referenceList struct {
	catalog *catalog.Catalog
	found   []reference
}

func (l *referenceList) addType(from object, t types.Type) {
	if !isBuiltin(t) {
		l.found = append(l.found, reference{from, declarer(l.catalog, t.OID), t})
	}
}

func (l *referenceList) addText(from object, text string) {
	for _, oid := range pinnedOIDs(text) {
		if to := declarer(l.catalog, oid); to != 0 {
			l.found = append(l.found, reference{from: from, to: to})
		}
	}
}

func (l *referenceList) addTable(table *catalog.Table) {
	whole := relationObject(table.OID)
	if table.View != nil {
		for _, pin := range table.View.Pins {
			l.found = append(l.found, reference{from: whole, to: declarer(l.catalog, pin.OID)})
		}
		l.addText(whole, table.View.Text)
	}
	for _, column := range table.Columns {
		if table.View != nil {
			l.addType(whole, column.Type)
		} else {
			l.addType(columnObject(table.OID, column.ID), column.Type)
		}
	}
	for part, text := range storedTexts(table) {
		l.addText(part, *text)
	}
}

func (l *referenceList) addDeclared(declared *catalog.Type) {
	if declared.Kind == catalog.Domain {
		l.addType(typeObject(declared.OID), declared.Type.Base)
		l.addText(typeObject(declared.OID), declared.Default)
		for _, check := range declared.Checks {
			l.addText(object{class: domainCheckClass, owner: declared.OID, name: check.Name}, check.Expr)
		}
		return
	}
	for i, field := range declared.Type.Fields {
		l.addType(object{class: fieldClass, owner: declared.OID, column: uint16(i + 1), name: field.Name}, field.Type)
	}
}

// holdDependencies keeps what the draft refers to from being dropped by a
// transaction that cannot see it yet.
func (d *draft) holdDependencies() error {
	if err := checkNotMemberOfItself(d.RowType()); err != nil {
		return err
	}
	list := referenceList{catalog: d.current()}
	list.addTable(d.Table)
	return d.hold(list.found, d.Schema)
}

func (c *change) hold(references []reference, schema string) error {
	for _, needed := range references {
		if err := c.lock(needed.to, txn.AccessShare); err != nil {
			return err
		}
		current := c.current()
		if needed.to == 0 || declarer(current, needed.to) != needed.to {
			return pgerr.New(pgerr.UndefinedObject, "a type or relation that the statement names was concurrently dropped")
		}
		if schema != catalog.TempSchema && isTemporary(current, needed.to) {
			return pgerr.Unsupported("a permanent object that depends on a temporary one")
		}
	}
	return nil
}

func isTemporary(current *catalog.Catalog, oid uint32) bool {
	if table, ok := current.ByOID(oid); ok {
		return table.IsTemporary()
	}
	declared, ok := current.DeclaredType(oid)
	return ok && declared.Schema == catalog.TempSchema
}

// holds reports whether values of t have values of the type oid in them. seen has
// the types that have been looked at.
func holds(t types.Type, oid uint32, seen map[uint32]bool) bool {
	if t.OID == oid || seen[t.OID] || isBuiltin(t) {
		return t.OID == oid
	}
	seen[t.OID] = true
	switch {
	case t.IsDomain():
		return holds(t.Base, oid, seen)
	case t.Elem != nil:
		return holds(t.ElemType(), oid, seen)
	default:
		return slices.ContainsFunc(t.Fields, func(field types.Field) bool { return holds(field.Type, oid, seen) })
	}
}

func checkNotMemberOfItself(composite types.Type) error {
	seen := map[uint32]bool{}
	if slices.ContainsFunc(composite.Fields, func(field types.Field) bool { return holds(field.Type, composite.OID, seen) }) {
		return pgerr.New(pgerr.InvalidTableDefinition, "composite type %s cannot be made a member of itself", composite)
	}
	return nil
}

// storedUse is a column whose stored values hold some type.
type storedUse struct {
	table  *catalog.Table
	column int
}

func (u storedUse) String() string { return u.table.Name + "." + u.table.Columns[u.column].Name }

func storedUses(current *catalog.Catalog, oid uint32) (uses []storedUse) {
	for _, table := range current.Tables() {
		for position, column := range table.Columns {
			if table.Kind.Rules().Stored && !isBuiltin(column.Type) && holds(column.Type, oid, map[uint32]bool{}) {
				uses = append(uses, storedUse{table, position})
			}
		}
	}
	return uses
}

// graph answers what depends on an object.
type graph struct {
	catalog *catalog.Catalog
	names   types.Names
	// edited, if set, is a draft that stands for its table.
	edited *catalog.Table
	users  map[uint32][]reference
}

// edge is a dependency on an object.
type edge struct {
	reference
	// silent is set if the dependent is dropped with it, without CASCADE or a word.
	silent bool
}

func (c *change) graph(current *catalog.Catalog, edited *draft) *graph {
	g := &graph{catalog: current, names: c.names(), users: map[uint32][]reference{}}
	if edited != nil {
		g.edited = edited.Table
	}
	list := referenceList{catalog: current}
	for _, table := range current.Tables() {
		list.addTable(g.latest(table))
	}
	for _, declared := range current.Types() {
		list.addDeclared(declared)
	}
	for _, found := range list.found {
		g.users[found.to] = append(g.users[found.to], found)
	}
	return g
}

func (g *graph) latest(stored *catalog.Table) *catalog.Table {
	if g.edited != nil && g.edited.OID == stored.OID {
		return g.edited
	}
	return stored
}

func (g *graph) table(oid uint32) *catalog.Table {
	stored, _ := g.catalog.ByOID(oid)
	return g.latest(stored)
}

// dependents lists what depends on o, newest first.
func (g *graph) dependents(o object) (edges []edge, err error) {
	switch o.class {
	case schemaClass:
		edges = g.inSchema(o.name)
	case typeClass:
		edges = g.usersOf(o.owner)
	case tableClass:
		edges = slices.Concat(g.usersOf(o.owner), g.ownedBy(o), g.foreignKeysTo(o.owner, func(*catalog.ForeignKey) bool { return true }))
	case columnClass:
		edges, err = g.onColumn(o)
	case keyClass:
		edges = g.foreignKeysTo(o.owner, func(key *catalog.ForeignKey) bool { return key.ParentIndex == 0 })
	case indexClass:
		edges = g.foreignKeysTo(o.owner, func(key *catalog.ForeignKey) bool { return key.ParentIndex == o.oid })
	}
	slices.SortStableFunc(edges, func(a, b edge) int {
		return cmp.Or(cmp.Compare(cmp.Or(b.from.oid, b.from.owner), cmp.Or(a.from.oid, a.from.owner)), cmp.Compare(a.from.column, b.from.column))
	})
	return edges, err
}

func needs(dependent object) edge   { return edge{reference: reference{from: dependent}} }
func follows(dependent object) edge { return edge{reference{from: dependent}, true} }

func (g *graph) inSchema(name string) (edges []edge) {
	for _, table := range g.catalog.TablesIn(name) {
		edges = append(edges, needs(relationObject(table.OID)))
	}
	for _, declared := range g.catalog.Types() {
		if declared.Schema == name {
			edges = append(edges, needs(typeObject(declared.OID)))
		}
	}
	return edges
}

func (g *graph) usersOf(oid uint32) (edges []edge) {
	for _, user := range g.users[oid] {
		edges = append(edges, edge{reference: user})
	}
	return edges
}

// ownedBy lists the sequences of a table or of one column.
func (g *graph) ownedBy(o object) (edges []edge) {
	for _, sequence := range g.catalog.OwnedSequences(o.owner) {
		if o.class == tableClass || sequence.Sequence.OwnerColumn == o.column {
			edges = append(edges, follows(relationObject(sequence.OID)))
		}
	}
	return edges
}

func (g *graph) foreignKeysTo(parent uint32, matches func(*catalog.ForeignKey) bool) (edges []edge) {
	for _, stored := range g.catalog.Referencing(parent) {
		if key := foreignKeyByOID(g.latest(stored.Child), stored.Key.OID); key != nil && matches(key) {
			edges = append(edges, needs(object{class: foreignKeyClass, owner: stored.Child.OID, oid: key.OID}))
		}
	}
	return edges
}

// viewsOn lists the views that use a column.
func (g *graph) viewsOn(column object) (edges []edge) {
	for _, user := range g.users[column.owner] {
		if user.from.class == tableClass && slices.ContainsFunc(g.table(user.from.owner).View.Pins, func(pin catalog.Pin) bool {
			return pin.OID == column.owner && slices.ContainsFunc(pin.Columns, func(c catalog.PinnedColumn) bool { return c.ID == column.column && c.Used })
		}) {
			edges = append(edges, needs(user.from))
		}
	}
	return edges
}

func (g *graph) onColumn(o object) ([]edge, error) {
	table := g.table(o.owner)
	position := table.Position(o.column)
	edges := slices.Concat(g.viewsOn(o), g.ownedBy(o),
		g.foreignKeysTo(o.owner, func(key *catalog.ForeignKey) bool { return slices.Contains(key.ParentColumns, o.column) }),
		[]edge{follows(object{class: defaultClass, owner: o.owner, column: o.column})})
	parts, err := partsUsing(table, table.Columns[position].Name)
	for _, part := range parts {
		edges = append(edges, edge{reference{from: part}, part.class != columnClass})
	}
	for _, index := range table.Indexes {
		if indexHasColumn(index, position) {
			edges = append(edges, follows(object{class: indexClass, owner: o.owner, oid: index.OID}))
		}
	}
	for _, key := range table.ForeignKeys {
		if slices.Contains(key.Columns, position) {
			edges = append(edges, follows(object{class: foreignKeyClass, owner: o.owner, oid: key.OID}))
		}
	}
	return edges, err
}
