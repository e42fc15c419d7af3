package row

import "cairn/sql/types"

// Packer is AppendAll for many rows of one batch, and is quicker where many values are NULL.
// The zero value is ready to use.
type Packer struct {
	columns []*types.Vector
	nulls   types.NullRuns
}

// Start takes the columns, which must not change while their rows are appended.
func (p *Packer) Start(columns []*types.Vector, rows int) {
	p.columns = columns
	p.nulls.Find(columns, 0, rows)
}

// Append appends one row of each column.
func (p *Packer) Append(buf []byte, row int) []byte {
	for i := 0; i < len(p.columns); {
		if nulls := p.nulls.At(row, i); nulls > 0 {
			buf, i = append(buf, make([]byte, nulls)...), i+nulls
		} else {
			buf, i = Append(buf, p.columns[i], row), i+1
		}
	}
	return buf
}

// Unpacker is DecodeAll for many rows, a column at a time. The zero value is ready to use.
type Unpacker struct {
	// skipped counts each row's bytes that have been read, less one for each value, so
	// that passing a NULL changes nothing.
	skipped []int
	present types.Selection
}

// Unpack sets each vector to a value of each of at most BatchRows rows. Text points into them.
func (u *Unpacker) Unpack(rows []string, columns []*types.Vector) {
	u.skipped, u.present = types.Resize(u.skipped, len(rows)), types.Resize(u.present, len(rows))
	clear(u.skipped)
	for column, v := range columns {
		v.Reset()
		v.SetLen(len(rows))
		u.readValues(rows, column, u.findPresent(rows, column, v), v)
	}
}

// findPresent marks the NULLs of a column in v, and lists the other rows.
func (u *Unpacker) findPresent(rows []string, column int, v *types.Vector) types.Selection {
	nulls, skipped, present, count := types.Resize(v.Nulls, len(rows)), u.skipped[:len(rows)], u.present, 0
	for i, data := range rows {
		null := data[skipped[i]+column] == 0
		nulls[i], present[count] = null, uint16(i)
		count += int(types.Truth(!null))
	}
	if v.Nulls = nulls; count == len(rows) {
		v.Nulls = nulls[:0]
	}
	return present[:count]
}

func (u *Unpacker) readValues(rows []string, column int, present types.Selection, v *types.Vector) {
	rep := v.Type.Rep
	for _, i := range present {
		data := rows[i][u.skipped[i]+column:]
		payload, rest := "", ""
		if size := int(data[0]); size < 0x80 {
			payload, rest = data[1:size], data[size:]
		} else {
			payload, _, rest = Cut(data)
		}
		u.skipped[i] += len(data) - len(rest) - 1
		switch rep {
		case types.RepText:
			v.Texts[i] = payload
		case types.RepInt:
			v.Ints[i] = decodeInt(payload)
		case types.RepFloat:
			v.Floats[i] = decodeFloat(payload)
		case types.RepNumeric:
			v.Decimals[i] = decodeDecimal(payload)
		case types.RepInterval:
			v.Spans[i] = decodeSpan(payload)
		}
	}
}
