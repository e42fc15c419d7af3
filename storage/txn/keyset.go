package txn

import (
	"strings"

	"cairn/sql/types"
	"cairn/storage/table"
)

// KeySet is a set of strings of any size. Those past its memory go to private
// pages, which belong to no table.
type KeySet struct {
	txn         *Txn
	memoryBytes int
	recent      map[string]struct{}
	recentBytes int

	// paged is nil until the set has spilled.
	paged  *edit
	view   *table.View
	finder table.Finder
}

// NewKeySet returns an empty set, which must be closed before the transaction ends.
func (t *Txn) NewKeySet(memoryBytes int) *KeySet {
	return &KeySet{txn: t, memoryBytes: memoryBytes, recent: map[string]struct{}{}}
}

// Has reports whether key is in the set.
func (s *KeySet) Has(key string) (bool, error) {
	if _, has := s.recent[key]; has || s.paged == nil {
		return has, nil
	}
	return s.finder.Find(s.view, s.view.Schema().Keys(oneText(key))[0], nil)
}

// Add puts key in the set, and reports whether it is new there.
func (s *KeySet) Add(key string) (bool, error) {
	const overheadBytes = 40
	if has, err := s.Has(key); has || err != nil {
		return false, err
	}
	s.recent[strings.Clone(key)] = struct{}{}
	// Spilling copies the keys, so it starts while there is room for that.
	if s.recentBytes += len(key) + overheadBytes; s.recentBytes < s.memoryBytes/3 {
		return true, nil
	}
	return true, s.spill()
}

func (s *KeySet) spill() error {
	if s.paged == nil {
		schema := &table.Schema{Columns: []table.Column{{ID: 1, Type: types.Bytea}}, Key: []table.KeyField{{}}}
		// Marked as changed for good, it never joins the edits that views see.
		s.paged = &edit{writes: s.txn.db.tables.NewDraft(schema), replaces: true, changed: true}
	}
	for key := range s.recent {
		row := oneText(key)
		s.paged.writes.Write(table.Put, s.paged.writes.Schema().Keys(row), row)
	}
	clear(s.recent)
	err := s.txn.pack(s.paged)
	s.view, s.recentBytes = s.paged.writes.View(), 0
	return err
}

func oneText(text string) *types.Batch {
	return &types.Batch{Rows: 1, Columns: []*types.Vector{types.ConstantOf(types.Bytea, text)}}
}

// Close gives up the set's pages.
func (s *KeySet) Close() {
	if s.paged != nil {
		s.txn.Discard(s.paged.writes.Segments())
	}
	*s = KeySet{}
}
