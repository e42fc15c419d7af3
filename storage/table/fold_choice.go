package table

import "slices"

// FoldOptions tell the planning of a fold what lies outside its view.
type FoldOptions struct {
	// Leased holds the ids of the layers that other folds are changing.
	Leased map[uint64]bool
	// Partial is set if the view is a transaction's writes, with more layers
	// beneath them.
	Partial bool
}

// PlanPacking returns a fold that turns the oldest free generation of recent rows
// into a run, or nil. The generation that still takes writes is left alone.
func (s *Store) PlanPacking(v *View, options FoldOptions) *Fold {
	for i, l := range v.layers {
		if l.recent != nil && (l.recent.sealed || i < len(v.layers)-1) && !options.Leased[l.id] {
			return s.newFold(v, i, i+1, options)
		}
	}
	return nil
}

// PlanMerge returns a fold of free neighbouring runs, or nil. A run is merged
// with those above it once it is at most ratio times their size. With none to
// merge, sizes fall geometrically up the stack: a look-up meets few runs, and a
// row is rewritten few times.
func (s *Store) PlanMerge(v *View, ratio int64, options FoldOptions) *Fold {
	free := func(i int) bool {
		return v.layers[i].recent == nil && !options.Leased[v.layers[i].id] && !s.isOutOfReach(v.layers[i])
	}
	for end := len(v.layers); end > 1; end-- {
		first := end - 1
		var above int64
		for i := end - 1; i >= 0 && free(i); i-- {
			weight := v.layers[i].weight()
			if i < end-1 && weight > ratio*above {
				break
			}
			first, above = i, above+weight
		}
		if end-first > 1 {
			return s.newFold(v, first, end, options)
		}
	}
	return nil
}

// weight is a run's size in rows. The rows that it masks count, since merging
// it is what frees them.
func (l *layer) weight() int64 { return l.rows() + l.maskedRows }

// PlanFullMerge returns a fold of all the runs at the bottom of the table into
// one, or nil if that would gain nothing. It is not ready while one is leased.
func (s *Store) PlanFullMerge(v *View, options FoldOptions) (fold *Fold, ready bool) {
	end := 0
	for ; end < len(v.layers) && v.layers[end].recent == nil; end++ {
		if options.Leased[v.layers[end].id] {
			return nil, false
		}
	}
	if end == 0 || end == 1 && v.layers[0].isClean(v.schema) {
		return nil, true
	}
	return s.newFold(v, 0, end, options), true
}

// isClean reports whether a run holds nothing but live rows and columns.
func (l *layer) isClean(schema *Schema) bool {
	return l.floor == "" && len(l.masks) == 0 && !slices.ContainsFunc(l.segments, func(s *Segment) bool {
		return s.hasDeletes() || s.layout.hasDropped(schema)
	})
}

// NextLayerID is greater than the id of every layer so far.
func (s *Store) NextLayerID() uint64 { return s.newID() }

// HasRecentBefore reports whether the view has a generation of recent rows that
// began before the given id.
func (v *View) HasRecentBefore(id uint64) bool {
	return slices.ContainsFunc(v.layers, func(l *layer) bool { return l.recent != nil && l.id < id })
}

// OpenBytes is the size of the generation that still takes writes, if any.
func (v *View) OpenBytes() int64 {
	if top := v.open(); top != nil {
		return top.recent.bytes
	}
	return 0
}

// OpenMasks reports whether that generation deletes ranges, whose space packing
// would help to free.
func (v *View) OpenMasks() bool { return v.open() != nil && len(v.open().masks) > 0 }
