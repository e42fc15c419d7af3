package rowstore

import (
	"encoding/binary"
	"math"

	"cairn/exec/hashtable"
	"cairn/sql/types"
)

// textCodes numbers the texts of a column that comes as small dictionaries. Its fragments then hold
// two bytes a row, and it comes back as dictionaries too, which are quick to hash and to compare.
type textCodes struct {
	table *hashtable.Table
	// texts has the value of each code.
	texts types.Vector
	arena types.Arena
}

func (t *textCodes) bytes() int {
	if t.table == nil {
		return 0
	}
	return 2 * t.table.Bytes()
}

// encode returns the code of each of rows, or nil if v does not suit or there is no room for more.
func (t *textCodes) encode(codes []uint16, v *types.Vector, rows types.Selection, roomBytes int) []uint16 {
	if v.Type.Rep != types.RepText || !v.Type.ByRep() || v.Shape == types.Flat || 2*len(v.Texts) > len(rows) ||
		len(t.texts.Texts)+len(v.Texts) > math.MaxUint16 || t.bytes() > roomBytes {
		return nil
	}
	if t.table == nil {
		t.table, t.texts.Type = hashtable.New([]types.Type{v.Type}, true), v.Type
	}
	slots := *v
	slots.Shape, codes = types.Flat, types.Resize(codes, len(rows))
	ids := t.table.Insert([]*types.Vector{&slots}, types.AllRows(len(v.Texts)))
	for i, row := range rows {
		codes[i] = uint16(ids[v.Slot(int(row))])
	}
	t.table.AppendKeys(len(t.texts.Texts), t.table.Len(), []*types.Vector{&t.texts}, &t.arena)
	return codes
}

// slotFinder gives each code of one textCodes a slot in the batch that is being read.
type slotFinder struct {
	texts *types.Vector
	// slots has one more than the slot of each code, or 0. used lists the codes that have one.
	slots, used []uint16
}

func (f *slotFinder) nextBatch(texts *types.Vector) {
	for _, code := range f.used {
		f.slots[code] = 0
	}
	f.texts, f.used = texts, f.used[:0]
	f.slots = append(f.slots, make([]uint16, max(len(texts.Texts)-len(f.slots), 0))...)
}

// decode appends so many rows to v, which it makes a dictionary.
func (f *slotFinder) decode(data string, rows int, v *types.Vector) (rest string) {
	if v.Shape == types.Flat {
		v.Shape, v.Codes = types.Dictionary, append(v.Codes, types.AllRows(len(v.Texts))...)
	}
	first, raw, slots := len(v.Codes), types.Bytes(data), f.slots
	v.Codes = types.Resize(v.Codes, first+rows)
	added := v.Codes[first:]
	for i := range added {
		code := binary.NativeEndian.Uint16(raw[2*i:])
		if slots[code] == 0 {
			v.AppendRow(f.texts, int(code))
			slots[code], f.used = uint16(len(v.Texts)), append(f.used, code)
		}
		added[i] = slots[code] - 1
	}
	return data[2*rows:]
}
