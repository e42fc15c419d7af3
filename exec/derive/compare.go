package derive

import (
	"bytes"
	"slices"

	"cairn/catalog"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/row"
	"cairn/storage/table"
)

// Fault is a way in which a stored index differs from a rebuild.
type Fault uint8

// The faults.
const (
	// Missing is an entry that a row should have.
	Missing Fault = iota
	// Extra is an entry that no row accounts for.
	Extra
	// Wrong is an entry with the right key and other values.
	Wrong
)

// Compare takes the part for a rebuild of an index. It reports each entry of the stored
// index that differs, as a row of a batch.
func (p *Part) Compare(index *table.View, report func(fault Fault, entries *types.Batch, at int)) error {
	stored := openStored(index, p.span())
	var rebuiltRow, storedRow []byte
	err := p.read(nil, func(r *entryReader) error {
		for at, key := range r.keys {
			for ; stored.more() && string(stored.key) < key; stored.advance() {
				report(Extra, stored.entries, stored.at)
			}
			if !stored.more() || string(stored.key) != key {
				report(Missing, r.entries, at)
				continue
			}
			rebuiltRow = row.AppendAll(rebuiltRow[:0], r.entries.Columns, at)
			if storedRow = row.AppendAll(storedRow[:0], stored.entries.Columns, stored.at); !bytes.Equal(rebuiltRow, storedRow) {
				report(Wrong, stored.entries, stored.at)
			}
			stored.advance()
		}
		return stored.err
	})
	for ; err == nil && stored.more(); stored.advance() {
		report(Extra, stored.entries, stored.at)
		err = p.changes.frame.Interrupted()
	}
	if err != nil {
		return err
	}
	return stored.err
}

// storedEntries steps through an index an entry at a time.
type storedEntries struct {
	scanner table.Scanner
	schema  *table.Schema
	// The current entry is the row at of entries.
	entries *types.Batch
	at      int
	key     []byte
	err     error
}

func openStored(index *table.View, span keys.Span) *storedEntries {
	s := &storedEntries{schema: index.Schema(), entries: index.Schema().NewBatch()}
	s.scanner.Open(index, []keys.Span{span}, table.ScanOptions{})
	s.advance()
	return s
}

func (s *storedEntries) more() bool { return s.err == nil && s.at < s.entries.Rows }

func (s *storedEntries) advance() {
	if s.at++; s.at >= s.entries.Rows {
		s.at = 0
		if s.entries.Rows, s.err = s.scanner.Next(); s.more() {
			s.err = s.scanner.Columns(s.entries)
		}
	}
	if s.more() {
		s.key = s.schema.AppendKey(s.key[:0], s.entries, s.at)
	}
}

// FindRepeat returns a row of the fields of a unique index that two of its stored
// entries in span have, or no fields if there is none.
func FindRepeat(index *table.View, described *catalog.Index, span keys.Span, interrupted func() error) (fields []*types.Vector, at int, err error) {
	stored := openStored(index, span)
	unique := table.Schema{Key: stored.schema.Key[:len(described.Fields)]}
	var last, next []byte
	for fields = stored.entries.Columns[:len(described.Fields)]; stored.more(); stored.advance() {
		if stored.at == 0 {
			if err := interrupted(); err != nil {
				return nil, 0, err
			}
		}
		last, next = next, unique.AppendKey(last[:0], stored.entries, stored.at)
		isNull := func(v *types.Vector) bool { return v.IsNull(stored.at) }
		if bytes.Equal(last, next) && (described.NullsNotDistinct || !slices.ContainsFunc(fields, isNull)) {
			return fields, stored.at, nil
		}
	}
	return nil, 0, stored.err
}
