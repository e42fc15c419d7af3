package table

import (
	"context"
	"slices"
	"strings"

	"cairn/sql/types"
	"cairn/storage/keys"
)

// Fold merges neighbouring layers into one run, a key range at a time. After
// each step the new run holds that range and the floors of its inputs have risen
// past it, so every step leaves a whole table, and frees what it replaced.
//
// A segment that no other input touches moves to the new run as it is. Rows that
// arrive in key order are therefore written once.
type Fold struct {
	store  *Store
	inputs []uint64 // layer ids, oldest first
	output uint64
	// bottom is set if no layer lies beneath, so deletions have nothing to hide.
	bottom bool
	steps  []foldStep
}

// foldStep covers the keys from the end of the step before up to its own.
type foldStep struct {
	end string
	// moved, if not nil, is all that the step has to do.
	moved []*Segment
}

// newFold plans the fold of the view's layers from first up to end.
func (s *Store) newFold(v *View, first, end int, options FoldOptions) *Fold {
	f := &Fold{store: s, output: s.newID(), bottom: first == 0 && !options.Partial && !v.hollow}
	inputs := &View{schema: v.schema, layers: v.layers[first:end]}
	for _, l := range inputs.layers {
		f.inputs = append(f.inputs, l.id)
	}
	// Recent rows have no floor in their log, so they go in one step.
	if inputs.layers[0].recent != nil {
		f.steps = []foldStep{{end: keys.Max}}
		return f
	}
	start := ""
	for _, segment := range f.movable(inputs) {
		f.planRewrite(inputs, keys.Span{Start: start, End: segment.first()})
		if last := len(f.steps) - 1; last < 0 || f.steps[last].moved == nil {
			f.steps = append(f.steps, foldStep{})
		}
		start = segment.span().End
		step := &f.steps[len(f.steps)-1]
		step.end, step.moved = start, append(step.moved, segment)
	}
	f.planRewrite(inputs, keys.Span{Start: start, End: keys.Max})
	if len(f.steps) == 0 {
		f.steps = append(f.steps, foldStep{})
	}
	f.steps[len(f.steps)-1].end = keys.Max
	return f
}

func (f *Fold) planRewrite(inputs *View, span keys.Span) {
	if !inputs.MayHold(span) {
		return
	}
	for _, part := range inputs.Split([]keys.Span{span}, f.store.options.FoldStepRows) {
		f.steps = append(f.steps, foldStep{end: part[0].End})
	}
}

// movable returns, in key order, the segments that a rewrite would not improve.
func (f *Fold) movable(inputs *View) (segments []*Segment) {
	for i, l := range inputs.layers {
		for _, segment := range l.segments {
			span := segment.span()
			small := segment.diskBytes < f.store.options.SegmentBytes/4 && segment.rows < int64(f.store.options.FoldStepRows/4)
			keep := !small && span.Start >= l.floor && !segment.layout.hasDropped(inputs.schema) &&
				(!f.bottom || !segment.hasDeletes())
			for j, other := range inputs.layers {
				keep = keep && (j == i || len(other.overlapping(span)) == 0) &&
					(j <= i || len(keys.Overlapping(other.masks, span)) == 0)
			}
			if keep {
				segments = append(segments, segment)
			}
		}
	}
	slices.SortFunc(segments, func(a, b *Segment) int { return strings.Compare(a.first(), b.first()) })
	return segments
}

func (s *Segment) hasDeletes() bool {
	return slices.ContainsFunc(s.pages, func(p pageEntry) bool { return p.hasDeletes })
}

// Layers returns the ids of the layers that the fold changes, which no other
// fold may touch until it ends.
func (f *Fold) Layers() []uint64 { return append(slices.Clone(f.inputs), f.output) }

// Done reports whether no step is left.
func (f *Fold) Done() bool { return len(f.steps) == 0 }

// Write does the work of the next step on a view of the table, and returns the
// new segments for Apply.
func (f *Fold) Write(ctx context.Context, v *View) ([]*Segment, error) {
	first := v.find(f.inputs[0])
	if first < 0 || f.steps[0].moved != nil {
		return nil, nil
	}
	var scanner Scanner
	inputs := &View{schema: v.schema, layers: v.layers[first:][:len(f.inputs)]}
	scanner.Open(inputs, []keys.Span{{End: f.steps[0].end}}, ScanOptions{Cancel: ctx, forFold: true})
	writer := f.store.NewRunWriter(v.schema)
	defer writer.Discard()
	batch, ops := v.schema.NewBatch(), types.NewVector(types.Int2)
	var kept types.Selection
	for {
		rows, err := scanner.Next()
		if err != nil {
			return nil, err
		}
		if rows == 0 {
			return writer.Finish()
		}
		ops.Ints, kept = scanner.ops, append(kept[:0], types.AllRows(rows)...)
		if f.bottom {
			kept = slices.DeleteFunc(kept, func(row uint16) bool { return Op(ops.Ints[row]) == Delete })
			clear(ops.Ints) // with nothing beneath, a Merge is a Put
		}
		if err := scanner.Columns(batch); err != nil {
			return nil, err
		}
		if err := writer.AddMixed(ops, batch, kept); err != nil {
			return nil, err
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
}

// Apply completes the next step with the segments from Write. It reports false,
// and ends the fold, if the table has lost the fold's inputs since it began.
func (f *Fold) Apply(d *Draft, written []*Segment) bool {
	if d == nil || d.view.find(f.inputs[0]) < 0 {
		f.steps = nil
		return false
	}
	step := f.steps[0]
	f.steps = f.steps[1:]
	d.unshare()
	first := d.view.find(f.inputs[0])
	end := first + len(f.inputs)
	output := layer{id: f.output}
	var replacement []*layer
	inputs := d.view.layers[first:end]
	if first > 0 && d.view.layers[first-1].id == f.output {
		first--
		output = *d.view.layers[first]
	}
	output.segments = slices.Concat(output.segments, step.moved, written)
	for _, input := range inputs {
		if !f.bottom {
			output.masks = keys.Normalize(slices.Concat(output.masks, keys.Clip(input.masks, keys.Span{End: step.end})))
		}
		if !f.Done() {
			replacement = append(replacement, input.above(step.end))
		} else if !f.bottom {
			output.maskedRows += input.maskedRows
		}
	}
	if len(output.segments) > 0 || len(output.masks) > 0 {
		replacement = slices.Insert(replacement, 0, &output)
	}
	d.view.layers, d.reshaped = slices.Replace(d.view.layers, first, end, replacement...), true
	// The layer now on top may be one that open views read.
	d.shared = true
	return true
}

// above returns the run without its keys below floor.
func (l *layer) above(floor string) *layer {
	rest := keys.Span{Start: max(floor, l.floor), End: keys.Max}
	return &layer{
		id: l.id, floor: rest.Start, segments: slices.Clone(l.overlapping(rest)),
		masks: keys.Clip(l.masks, rest), maskedRows: l.maskedRows,
	}
}
