package table

import (
	"slices"

	"cairn/sql/types"
	"cairn/storage/keys"
)

// merger makes a batch from a window: the picked rows of several cursors, which are
// consecutive in each and cover the same range of keys. The window's rows are numbered
// cursor after cursor.
//
// It builds no keys. It decodes the key's columns as a scan would any others, and places
// each newer row among the older ones a field at a time. The older rows between two
// newer ones then cost next to nothing, and a field that settles no order is not read.
type merger struct {
	schema  *Schema
	cursors []*cursor // newest first
	// owners has the place in cursors of each row's.
	owners []uint16
	// ops has what each row amounts to, together with those that it has covered so far.
	ops []Op
	// order lists the rows that make up the batch.
	order []uint16
	// partial has the rows that show through the NULLs of others, newest first.
	partial []overlap

	fields []mergeField
	// merged is the next order, complete up to the older row unmerged.
	merged   []uint16
	unmerged int
	err      error

	slots  []uint16
	stored types.Vector
}

type overlap struct{ top, beneath uint16 }

// mergeField is a field of the window's keys, as integers or else as texts that ascend.
type mergeField struct {
	decoded bool
	values  types.Vector
	ints    []int64
	texts   []string
	// slots has each row's place in ints or texts.
	slots []uint16
	// encoded and buf hold values that do not ascend by themselves, as fields of a key.
	encoded []string
	buf     []byte
}

func (f *mergeField) same(a uint16, b int) bool {
	if f.ints != nil {
		return f.ints[f.slots[a]] == f.ints[f.slots[b]]
	}
	return f.texts[f.slots[a]] == f.texts[f.slots[b]]
}

// merge orders the picked rows of m.cursors, with one row for each key. If tied, each
// cursor has picked one row, and their keys are known to be the same.
func (m *merger) merge(schema *Schema, tied bool, options *ScanOptions) error {
	m.schema, m.err, m.order, m.partial, m.owners = schema, nil, m.order[:0], m.partial[:0], m.owners[:0]
	m.fields = types.Resize(m.fields, len(schema.Key))
	for i := range m.fields {
		m.fields[i].decoded = false
	}
	for i, c := range m.cursors {
		c.first = len(m.owners)
		m.owners = types.Resize(m.owners, c.first+len(c.picked))
		for row := c.first; row < len(m.owners); row++ {
			m.owners[row] = uint16(i)
		}
	}
	m.ops = types.Resize(m.ops, len(m.owners))
	clear(m.ops)
	for i, c := range m.cursors {
		if i < len(m.cursors)-1 || options.forFold || c.mayHaveDeletes() {
			m.readOps(c)
		}
		m.merged, m.unmerged = m.merged[:0], c.first
		end := c.first + len(c.picked)
		if len(m.order) > 0 {
			m.interleave(len(m.fields)*int(types.Truth(tied)), m.order, c.first, end)
		}
		m.merged = append(m.merged, types.AllRows(end)[m.unmerged:]...)
		m.order, m.merged = m.merged, m.order
	}
	if !options.forFold {
		m.dropUnwanted(options.Unbroken)
	}
	return m.err
}

func (m *merger) readOps(c *cursor) {
	ops := m.ops[c.first:]
	if c.layer.recent != nil {
		for i, row := range c.picked {
			ops[i] = c.records[row].op
		}
		return
	}
	m.stored.Type = types.Int2
	m.stored.Reset()
	if _, err := c.page.decode(0, c.picked, &m.stored); err != nil {
		m.err = err
		return
	}
	for i, op := range m.stored.Ints {
		ops[i] = Op(op)
	}
}

// dropUnwanted takes out deletions, and rows that lie wholly in pages outside the bounds.
// Until now they had to stay, to hide older rows. An unbroken batch loses the latter only if it has no others.
func (m *merger) dropUnwanted(unbroken bool) {
	unwanted := len(m.partial) == 0 && slices.ContainsFunc(m.cursors, func(c *cursor) bool { return c.unwanted }) &&
		(!unbroken || !slices.ContainsFunc(m.cursors, func(c *cursor) bool { return !c.unwanted }))
	if unwanted || slices.Contains(m.ops, Delete) {
		m.order = slices.DeleteFunc(m.order, func(row uint16) bool {
			return m.ops[row] == Delete || unwanted && m.cursors[m.owners[row]].unwanted
		})
	}
}

// interleave places newer rows among the older ones from low up to high. All of them
// agree in the fields before this one.
func (m *merger) interleave(field int, newer []uint16, low, high int) {
	if field == len(m.fields) {
		m.cover(newer[0], low)
		return
	}
	f := &m.fields[field]
	if !f.decoded {
		m.decodeField(f, m.schema.Key[field])
	}
	switch {
	case m.err != nil:
	case high-low == 1 && len(newer) == 1 && f.same(newer[0], low):
		m.interleave(field+1, newer, low, high) // as for nearly every row that is overwritten
	case f.ints != nil:
		interleaveBy(m, field, f.ints, f.slots[:high], newer, low)
	default:
		interleaveBy(m, field, f.texts, f.slots[:high], newer, low)
	}
}

// mergeStride is how many older rows one comparison may pass over.
const mergeStride = 8

// interleaveBy is interleave for the older rows from low to the end of slots.
func interleaveBy[T int64 | string](m *merger, field int, values []T, slots, newer []uint16, low int) {
	for len(newer) > 0 {
		slot := slots[newer[0]]
		value := values[slot]
		for low+mergeStride <= len(slots) && values[slots[low+mergeStride-1]] < value {
			low += mergeStride
		}
		for low < len(slots) && values[slots[low]] < value {
			low++
		}
		if low == len(slots) || values[slots[low]] != value {
			m.place(newer[0], low)
			newer = newer[1:]
			continue
		}
		same, end := 1, low+1
		for same < len(newer) && (slots[newer[same]] == slot || values[slots[newer[same]]] == value) {
			same++
		}
		for end < len(slots) && (slots[end] == slots[low] || values[slots[end]] == value) {
			end++
		}
		m.interleave(field+1, newer[:same], low, end)
		newer, low = newer[same:], end
	}
}

// place puts a newer row just before an older one.
func (m *merger) place(newer uint16, older int) {
	m.merged, m.unmerged = append(append(m.merged, types.AllRows(older)[m.unmerged:]...), newer), older
}

// cover puts a newer row in place of an older one with its key.
func (m *merger) cover(newer uint16, older int) {
	m.place(newer, older)
	if m.unmerged++; m.ops[newer] != Merge {
		return
	}
	if m.ops[newer] = Merge.over(m.ops[older]); m.ops[older] != Delete {
		m.partial = append(m.partial, overlap{newer, uint16(older)})
	}
}

func (m *merger) decodeField(f *mergeField, definition KeyField) {
	v := &f.values
	v.Type = m.schema.Columns[definition.Column].Type
	v.Reset()
	f.decoded, f.ints, f.slots = true, nil, types.Resize(f.slots, len(m.owners))
	switch err := m.decodeAll(definition.Column, f.slots, v); {
	case err != nil:
		m.err = err
	case len(v.Nulls) == 0 && v.Type.Rep == types.RepInt:
		if f.ints = v.Ints; definition.Desc {
			for i, value := range f.ints {
				f.ints[i] = ^value
			}
		}
	case len(v.Nulls) == 0 && v.Type.Rep == types.RepText && v.Type.SortForm == nil && !definition.Desc:
		f.texts = v.Texts
	default:
		f.encoded, f.buf = f.encoded[:0], f.buf[:0]
		for slot := range v.Len() {
			start := len(f.buf)
			f.buf = keys.Append(f.buf, v, slot, definition.Order())
			f.encoded = append(f.encoded, types.Freeze(f.buf[start:]))
		}
		f.texts = f.encoded
	}
}

// decodeAll appends a column of the window to out's slots, and sets slots to each row's.
func (m *merger) decodeAll(position int, slots []uint16, out *types.Vector) error {
	for _, c := range m.cursors {
		first := uint16(out.Len())
		codes, err := c.decode(position, c.picked, out)
		if err != nil {
			return err
		}
		if codes == nil {
			copy(slots[c.first:], types.AllRows(out.Len())[first:])
			continue
		}
		own := slots[c.first:][:len(codes)]
		for i, code := range codes {
			own[i] = first + code
		}
	}
	return nil
}

// column decodes a column for some of the window's rows. Each cursor adds slots to out, and
// its codes put them in order, so that no value is copied twice.
func (m *merger) column(position int, rows []uint16, out *types.Vector) error {
	out.Shape, out.Codes = types.Dictionary, types.Resize(out.Codes, len(rows))
	if 2*len(rows) <= len(m.owners) && len(m.partial) == 0 {
		return m.decodeFew(position, rows, out)
	}
	m.slots = types.Resize(m.slots, len(m.owners))
	slots := m.slots
	if err := m.decodeAll(position, slots, out); err != nil {
		return err
	}
	for _, each := range m.partial {
		if out.SlotIsNull(int(slots[each.top])) {
			slots[each.top] = slots[each.beneath]
		}
	}
	codes := out.Codes[:len(rows)]
	for i, row := range rows {
		codes[i] = slots[row]
	}
	return nil
}

// decodeFew is column for rows that are too few to repay decoding the others.
func (m *merger) decodeFew(position int, rows []uint16, out *types.Vector) error {
	for _, c := range m.cursors {
		c.wanted, c.places = c.wanted[:0], c.places[:0]
	}
	for place, row := range rows {
		c := m.cursors[m.owners[row]]
		c.wanted, c.places = append(c.wanted, c.picked[int(row)-c.first]), append(c.places, uint16(place))
	}
	for _, c := range m.cursors {
		if len(c.wanted) == 0 {
			continue
		}
		if err := c.decodeTo(position, c.wanted, out); err != nil {
			return err
		}
	}
	return nil
}

// close lets go of the blocks and recent rows that decoded keys point into.
func (m *merger) close() {
	for i := range m.fields {
		if f := &m.fields[i]; f.decoded {
			clear(f.values.Texts)
			f.decoded = false
		}
	}
}
