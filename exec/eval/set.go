package eval

import (
	"cmp"
	"slices"

	"cairn/exec/hashtable"
	"cairn/sql/types"
)

// valueSet is the right side of an IN, hashed.
type valueSet struct {
	frame *Frame
	// whole has the members without a NULL field, and partial the others.
	whole, partial *hashtable.Set
	// members is a batch of members, on their way in.
	members          *types.Batch
	full, incomplete types.Selection
}

func (c *compilation) valueSet(fields []types.Type) *valueSet {
	s := &valueSet{
		frame: c.frame, members: c.frame.NewBatch(fields),
		whole: hashtable.NewSet(fields), partial: hashtable.NewSet(fields),
	}
	c.frame.own(&s.full, &s.incomplete)
	c.frame.OnEnd(s.reset)
	return s
}

func (s *valueSet) reset() {
	s.whole.Reset(s.frame.Disk, s.frame.Memory, s.frame.MemoryBytes)
	s.partial.Reset(s.frame.Disk, s.frame.Memory, s.frame.MemoryBytes)
	s.members.Reset()
}

// AnyNull reports whether any of the fields is NULL in a row.
func AnyNull(fields []*types.Vector, row int) bool {
	return slices.ContainsFunc(fields, func(v *types.Vector) bool { return v.IsNull(row) })
}

func (s *valueSet) add(members *types.Batch) error {
	s.full, s.incomplete = s.full[:0], s.incomplete[:0]
	for _, row := range types.AllRows(members.Rows) {
		if AnyNull(members.Columns, int(row)) {
			s.incomplete = append(s.incomplete, row)
		} else {
			s.full = append(s.full, row)
		}
	}
	err := s.whole.Add(members.Columns, s.full)
	if err == nil && len(s.incomplete) > 0 {
		err = s.partial.Add(members.Columns, s.incomplete)
	}
	return cmp.Or(err, s.frame.Interrupted())
}

// addRow adds one member. flush must follow the last.
func (s *valueSet) addRow(fields []*types.Vector, row int) error {
	for i, v := range s.members.Columns {
		v.AppendRow(fields[i], row)
	}
	if s.members.Rows++; s.members.Rows < types.BatchRows {
		return nil
	}
	return s.flush()
}

func (s *valueSet) flush() error {
	defer s.members.Reset()
	return s.add(s.members)
}

// test makes out the result of IN for each row of fields.
func (s *valueSet) test(fields []*types.Vector, rows int, out *types.Vector) error {
	contained, err := s.whole.Contains(fields, rows)
	if err != nil {
		return err
	}
	out.Reset()
	out.Ints = types.Resize(out.Ints, rows)
	truths := out.Ints
	for row, found := range contained {
		truths[row] = types.Truth(found)
	}
	if s.partial.Empty() && !slices.ContainsFunc(fields, (*types.Vector).HasNulls) {
		return nil
	}
	for row, found := range out.Ints {
		if found != 0 {
			continue
		}
		unknown, err := s.mightHold(s.partial, fields, row)
		if !unknown && err == nil && AnyNull(fields, row) {
			unknown, err = s.mightHold(s.whole, fields, row)
		}
		if err != nil {
			return err
		}
		if unknown {
			out.SetNull(row)
		}
	}
	return nil
}

// mightHold reports whether a member differs from a row in nothing but NULLs.
// One of the two is known to have a NULL.
func (s *valueSet) mightHold(set *hashtable.Set, fields []*types.Vector, row int) (might bool, err error) {
	if len(fields) == 1 || set.Empty() {
		return !set.Empty(), nil
	}
	err = set.Each(func(members *types.Batch) (bool, error) {
		for member := 0; member < members.Rows && !might; member++ {
			might = equalRows(fields, row, members.Columns, member) != isFalse
		}
		return !might, s.frame.Interrupted()
	})
	return might, err
}

func equalRows(a []*types.Vector, i int, b []*types.Vector, j int) truth {
	equal := isTrue
	for field := range a {
		if a[field].IsNull(i) || b[field].IsNull(j) {
			equal = isUnknown
		} else if types.Compare(a[field], i, b[field], j) != 0 {
			return isFalse
		}
	}
	return equal
}

// memberSource fills a set.
type memberSource interface {
	addTo(set *valueSet) error
}

// inSet is an IN whose right side does not depend on the row.
type inSet struct {
	left   []Expr
	fields []*types.Vector
	source memberSource
	set    *valueSet
	cache  cache
	out    *types.Vector
}

func (c *compilation) inSet(left []Expr, fields []types.Type, source memberSource, sourcePace pace) *inSet {
	return &inSet{
		left: left, fields: make([]*types.Vector, len(left)), source: source,
		set: c.valueSet(fields), cache: c.cacheFor(sourcePace), out: c.frame.NewVector(types.Bool),
	}
}

func (e *inSet) fill() error {
	if !e.cache.valid() {
		e.set.reset()
		if err := e.source.addTo(e.set); err != nil {
			return err
		}
		e.cache.fill()
	}
	return nil
}

func (e *inSet) Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error) {
	if err := e.fill(); err != nil {
		return nil, err
	}
	if err := List(e.left, batch, rows, e.fields); err != nil {
		return nil, err
	}
	return e.out, e.set.test(e.fields, len(selected(batch, rows)), e.out)
}
