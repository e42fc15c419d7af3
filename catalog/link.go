package catalog

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/btree"
)

// link is a way to a table other than by its name. A catalog keeps its links in a
// copy-on-write tree, so that a change costs only those of the tables it changes.
type link struct {
	linkKey
	// order tells apart, and sorts, the links that have one key.
	order uint32
	table *Table
}

// linkKey is what a table is sought by: an OID, or else a name.
type linkKey struct {
	by           linkKind
	oid          uint32
	schema, name string
}

type linkKind uint8

const (
	byOwnOID linkKind = iota
	byIndexName
	byIndexOID
	byParent // of a foreign key
	byOwner  // of a sequence
	byBase   // of a keyed view
	byMention
)

func (t *Table) links() []link {
	links := []link{{linkKey{by: byOwnOID, oid: t.OID}, t.OID, t}}
	for _, name := range t.IndexNames() {
		links = append(links, link{linkKey{by: byIndexName, schema: t.Schema, name: FoldName(name)}, t.OID, t})
	}
	for i := range t.Indexes {
		links = append(links, link{linkKey{by: byIndexOID, oid: t.Indexes[i].OID}, t.OID, t})
	}
	for _, key := range t.ForeignKeys {
		links = append(links, link{linkKey{by: byParent, oid: key.Parent}, key.OID, t})
	}
	for _, oid := range t.mentions() {
		links = append(links, link{linkKey{by: byMention, oid: oid}, t.OID, t})
	}
	if t.Keyed != nil {
		links = append(links, link{linkKey{by: byBase, oid: t.Keyed.Base}, t.OID, t})
	}
	if t.Sequence != nil && t.Sequence.OwnerTable != 0 {
		links = append(links, link{linkKey{by: byOwner, oid: t.Sequence.OwnerTable}, t.OID, t})
	}
	return links
}

func (a link) less(b link) bool {
	if a.by != b.by || a.oid != b.oid {
		return a.by < b.by || a.by == b.by && a.oid < b.oid
	}
	return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.schema, b.schema), cmp.Compare(a.order, b.order)) < 0
}

func newLinks(tables []*Table) *btree.BTreeG[link] {
	links := btree.NewBTreeGOptions(link.less, btree.Options{Degree: 8, NoLocks: true})
	for _, table := range tables {
		for _, l := range table.links() {
			links.Set(l)
		}
	}
	return links
}

func (c *Catalog) linked(key linkKey) iter.Seq[link] {
	return func(yield func(link) bool) {
		c.links().Ascend(link{linkKey: key}, func(l link) bool { return l.linkKey == key && yield(l) })
	}
}

func (c *Catalog) linkedTable(key linkKey) (*Table, bool) {
	for l := range c.linked(key) {
		return l.table, true
	}
	return nil, false
}

func (c *Catalog) linkedTables(key linkKey) (tables []*Table) {
	for l := range c.linked(key) {
		tables = append(tables, l.table)
	}
	return tables
}

// WithTables returns a catalog that has the added tables in place of the removed
// ones, which are c's. Only one goroutine at a time may call it on c.
func (c *Catalog) WithTables(removed, added []*Table) *Catalog {
	objects, links := c.objects, c.links().Copy()
	objects.Tables = append(make([]*Table, 0, len(objects.Tables)+len(added)), objects.Tables...)
	for _, table := range removed {
		position, _ := searchTables(objects.Tables, table.Schema, table.Name)
		objects.Tables = slices.Delete(objects.Tables, position, position+1)
		for _, l := range table.links() {
			links.Delete(l)
		}
	}
	for _, table := range added {
		position, _ := searchTables(objects.Tables, table.Schema, table.Name)
		objects.Tables = slices.Insert(objects.Tables, position, table)
		for _, l := range table.links() {
			links.Set(l)
		}
	}
	changed := Of(objects)
	changed.links, changed.typesByOID = func() *btree.BTreeG[link] { return links }, c.typesByOID
	return changed
}
