package table

import "slices"

// NewHollowDraft returns a draft with no rows, whose oldest are yet to come. Folds keep
// its deletions, which may have something to hide by then.
func (s *Store) NewHollowDraft(schema *Schema) *Draft {
	d := s.NewDraft(schema)
	d.view.hollow = true
	return d
}

// IsHollow reports whether the table still lacks its oldest rows.
func (v *View) IsHollow() bool { return v.hollow }

// Underlay gives a hollow table its oldest rows, in segments as AddRun takes them.
func (d *Draft) Underlay(segments []*Segment) {
	d.unshare()
	if len(segments) > 0 {
		d.view.layers = slices.Insert(d.view.layers, 0, &layer{id: d.store.newID(), segments: segments})
	}
	d.view.hollow, d.view.version, d.reshaped = false, d.store.newID(), true
}
