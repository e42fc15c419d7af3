package store

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/types"
	"cairn/storage/table"
)

// decoder turns the records of one database into descriptors, and gives the same
// descriptor again for as long as its record and the types in it are the same.
type decoder struct {
	sync.Mutex
	// entries is keyed by the text of the record.
	entries map[string]*entry
	// reads counts the calls of read. current has the entries of the latest, and
	// byOID, made on demand, finds them.
	reads   uint64
	current []*entry
	byOID   map[uint32]*entry
}

type entry struct {
	record objectRecord
	// lastRead is the latest read that met the record, and checkedRead the latest
	// that brought built up to date.
	lastRead, checkedRead uint64
	built                 *built
	building              bool
}

// built is a descriptor, with the declared types that went into it.
type built struct {
	oid   uint32
	table *catalog.Table
	typ   *catalog.Type
	uses  []*built
}

// read returns the objects of a database's space, the shared one, and a temporary one after them.
// The caller holds the lock.
func (d *decoder) read(rows *table.View, spaces []space) (objects catalog.Objects, err error) {
	d.reads, d.current, d.byOID = d.reads+1, d.current[:0], nil
	var ends []int
	for _, s := range spaces {
		if err := scanRecords(rows, s.span(), d.meet); err != nil {
			return objects, err
		}
		ends = append(ends, len(d.current))
	}
	for i, e := range d.current {
		if e.record.addPlain(&objects) {
			continue
		}
		switch b, err := d.build(e); {
		case err != nil && i >= ends[0]:
			// Another session has dropped a type of this temporary object, which it
			// could not see. The object goes with it.
		case err != nil:
			return objects, err
		case b.table != nil:
			objects.Tables = append(objects.Tables, b.table)
		default:
			objects.Types = append(objects.Types, b.typ)
		}
	}
	if spaces[len(spaces)-1] < sharedSpace {
		slices.SortStableFunc(objects.Schemas, func(a, b *catalog.Schema) int { return strings.Compare(a.Name, b.Name) })
		slices.SortStableFunc(objects.Types, func(a, b *catalog.Type) int { return strings.Compare(a.Schema, b.Schema) })
		slices.SortStableFunc(objects.Tables, func(a, b *catalog.Table) int { return strings.Compare(a.Schema, b.Schema) })
	}
	d.forgetUnused()
	return objects, nil
}

// addPlain adds a record that names no types, and so is its own descriptor.
func (r *objectRecord) addPlain(objects *catalog.Objects) (added bool) {
	switch {
	case r.Schema != nil:
		objects.Schemas = append(objects.Schemas, r.Schema)
	case r.Role != nil:
		objects.Roles = append(objects.Roles, r.Role)
	case r.Extension != nil:
		objects.Extension = r.Extension
	case r.Properties != nil:
		objects.Properties = r.Properties
	default:
		return false
	}
	return true
}

func (d *decoder) meet(_ recordKey, encoded string) error {
	if strings.HasPrefix(encoded, indexRecordPrefix) {
		return nil
	}
	e, err := d.entryOf(encoded)
	d.current = append(d.current, e)
	return err
}

func (d *decoder) entryOf(encoded string) (*entry, error) {
	e := d.entries[encoded]
	if e == nil {
		e = &entry{}
		if err := decodeRecord(encoded, &e.record); err != nil {
			return nil, err
		}
		d.entries[strings.Clone(encoded)] = e
	}
	e.lastRead = d.reads
	return e, nil
}

func (d *decoder) build(e *entry) (_ *built, err error) {
	if e.building {
		return nil, pgerr.New(pgerr.DataCorrupted, "type %d is a member of itself", e.record.oid())
	}
	e.building = true
	defer func() { e.building = false }()
	if e.checkedRead == d.reads || e.built != nil && !slices.ContainsFunc(e.built.uses, d.isStale) {
		e.checkedRead = d.reads
		return e.built, nil
	}
	b := &built{oid: e.record.oid()}
	resolve := func(reference typeReference) (types.Type, error) {
		t, err := d.resolve(reference.TypeOID, b)
		return t.WithMod(reference.Mod), err
	}
	if e.record.Table != nil {
		b.table, err = e.record.Table.descriptor(resolve)
	} else {
		b.typ, err = e.record.Type.descriptor(resolve)
	}
	if err != nil {
		return nil, err
	}
	e.built, e.checkedRead = b, d.reads
	return b, nil
}

func (d *decoder) isStale(used *built) bool {
	e := d.find(used.oid)
	if e == nil {
		return true
	}
	now, _ := d.build(e)
	return now != used
}

func (d *decoder) find(oid uint32) *entry {
	if d.byOID == nil {
		d.byOID = make(map[uint32]*entry, len(d.current))
		for _, e := range d.current {
			d.byOID[e.record.oid()] = e
		}
	}
	return d.byOID[oid]
}

// resolve finds a type for user. Its OID is a declared type's or comes just after
// that of the type or table that it is made from.
func (d *decoder) resolve(oid uint32, user *built) (types.Type, error) {
	if builtin, ok := types.ByOID(oid); ok {
		return builtin, nil
	}
	for distance := range uint32(3) {
		e := d.find(oid - distance)
		if e == nil {
			continue
		}
		b, err := d.build(e)
		if err != nil {
			return types.Type{}, err
		}
		user.uses = append(user.uses, b)
		element := b.elementType()
		if element.OID == oid {
			return element, nil
		}
		if array, ok := types.ArrayOf(element); ok && array.OID == oid {
			return array, nil
		}
	}
	return types.Type{}, pgerr.New(pgerr.DataCorrupted, "object %d has unknown type %d", user.oid, oid)
}

func (b *built) elementType() types.Type {
	if b.table != nil {
		return b.table.RowType()
	}
	return b.typ.Type
}

// forgetUnused drops the entries that no recent read has met, once they are
// enough to pay for the search.
func (d *decoder) forgetUnused() {
	if d.holdsTooMany(len(d.current)) {
		maps.DeleteFunc(d.entries, func(_ string, e *entry) bool { return e.lastRead+cachedVersions <= d.reads })
	}
}

func (d *decoder) holdsTooMany(inUse int) bool { return len(d.entries) > 2*(inUse+cachedVersions) }
