package rowstore

import "cairn/sql/types"

// slotBytes is the size of a slot of each representation, with room to grow.
var slotBytes = [...]int{types.RepInt: 12, types.RepFloat: 12, types.RepText: 24, types.RepNumeric: 36, types.RepInterval: 24}

// Bytes is about how much memory a copy of the selected rows takes.
func Bytes(columns []*types.Vector, rows types.Selection) (bytes int) {
	for _, v := range columns {
		if bytes += slotBytes[v.Type.Rep] * len(rows); v.Type.Rep != types.RepText {
			continue
		}
		for _, row := range rows {
			bytes += len(v.Text(int(row)))
		}
	}
	return bytes
}

// Keep appends the selected rows of src to dst, copying their strings to arena
// so that they pin nothing larger, unless that is nil. It returns about how many bytes they take.
func Keep(dst, src *types.Vector, rows types.Selection, arena *types.Arena) int {
	first, bytes := len(dst.Texts), slotBytes[dst.Type.Rep]*len(rows)
	if src.Type.Rep == types.RepText && src.Shape == types.Dictionary && len(src.Texts) < len(rows) {
		// The rows of a slot share one copy.
		slots := types.Vector{Type: src.Type}
		flat := *src
		flat.Shape = types.Flat
		bytes += Keep(&slots, &flat, types.AllRows(len(src.Texts)), arena)
		slots.Shape, slots.Codes = types.Dictionary, src.Codes
		dst.AppendRows(&slots, rows)
		return bytes
	}
	dst.AppendRows(src, rows)
	for slot := first; slot < len(dst.Texts); slot++ {
		if dst.SlotIsNull(slot) {
			dst.Texts[slot] = ""
		}
		if arena != nil {
			dst.Texts[slot] = arena.Clone(dst.Texts[slot])
		}
		bytes += len(dst.Texts[slot])
	}
	return bytes
}

// View shows consecutive rows of other vectors without copying them. The zero
// value is ready to use.
type View struct {
	batch   types.Batch
	vectors []types.Vector
}

// Of returns the rows of columns from first up to end. The result is valid until
// the view's next use, and for as long as those rows do not change.
func (w *View) Of(columns []*types.Vector, first, end int) *types.Batch {
	if len(w.vectors) != len(columns) {
		w.vectors, w.batch.Columns = make([]types.Vector, len(columns)), make([]*types.Vector, len(columns))
		for i := range w.vectors {
			w.batch.Columns[i] = &w.vectors[i]
		}
	}
	for i, src := range columns {
		slice(&w.vectors[i], src, first, end)
	}
	w.batch.Rows = end - first
	return &w.batch
}

// Clear lets go of what the view shows.
func (w *View) Clear() { clear(w.vectors) }

func slice(v, src *types.Vector, first, end int) {
	if src.Shape != types.Flat {
		if *v = *src; src.Shape == types.Dictionary {
			v.Codes = src.Codes[first:end]
		}
		return
	}
	v.Type, v.Shape = src.Type, types.Flat
	v.Nulls = src.Nulls[min(first, len(src.Nulls)):min(end, len(src.Nulls))]
	switch src.Type.Rep {
	case types.RepInt:
		v.Ints = src.Ints[first:end]
	case types.RepFloat:
		v.Floats = src.Floats[first:end]
	case types.RepText:
		v.Texts = src.Texts[first:end]
	case types.RepNumeric:
		v.Decimals = src.Decimals[first:end]
	case types.RepInterval:
		v.Spans = src.Spans[first:end]
	}
}
