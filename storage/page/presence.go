package page

import (
	"encoding/binary"
	"math/bits"

	"cairn/sql/types"
)

// presence marks the rows of a column that are not NULL. Only those have values,
// so a mostly empty column costs little to store or to read. Each 8-byte word has
// a bit for each of rowsPerWord rows, and above them the number of values before
// the first, so one load tells whether a row has a value, and which.
type presence []byte

const rowsPerWord = 48

func presenceBytes(rows int) int { return (rows + rowsPerWord - 1) / rowsPerWord * 8 }

// appendPresence encodes the ascending rows that have values, out of all rows.
func appendPresence(buf []byte, present types.Selection, rows int) []byte {
	next := 0
	for first := 0; first < rows; first += rowsPerWord {
		word := uint64(next) << rowsPerWord
		for ; next < len(present) && int(present[next]) < first+rowsPerWord; next++ {
			word |= 1 << (int(present[next]) - first)
		}
		buf = binary.LittleEndian.AppendUint64(buf, word)
	}
	return buf
}

// locate returns the number of values before a row, and 1 if it has one or else 0.
func (p presence) locate(row uint16) (value, has uint16) {
	word, bit := binary.LittleEndian.Uint64(p[uint(row)/rowsPerWord*8:]), uint(row)%rowsPerWord
	return uint16(word>>rowsPerWord) + uint16(bits.OnesCount64(word&(1<<bit-1))), uint16(word >> bit & 1)
}

// presentRows lists the slots of a flat vector that are not NULL.
func presentRows(v *types.Vector, rows int, present types.Selection) types.Selection {
	present, count := types.Resize(present, rows), 0
	for row, null := range v.Nulls {
		// Writing each row and counting some is quicker than a branch on random NULLs.
		present[count] = uint16(row)
		count += int(types.Truth(!null))
	}
	return append(present[:count], types.AllRows(rows)[len(v.Nulls):]...)
}

// number is locate for the rows from first on, one for each of slots. It sets each slot to
// the number of its value among theirs, from 1, or to 0 if it has none.
func (p presence) number(first int, slots []uint16) (count uint16) {
	for skipped := first % rowsPerWord; len(slots) > 0; first, skipped = first+rowsPerWord, 0 {
		word := binary.LittleEndian.Uint64(p[first/rowsPerWord*8:]) >> skipped
		some := slots[:min(len(slots), rowsPerWord-skipped)]
		for i := range some {
			has := uint16(word & 1)
			some[i], count, word = (count+1)&-has, count+has, word>>1
		}
		slots = slots[len(some):]
	}
	return count
}
