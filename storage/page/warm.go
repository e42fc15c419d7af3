package page

// warmStep is where a column's value lies, as far as Warm has followed it.
type warmStep struct {
	column *Column
	at     int
}

// Warm brings one row of several columns into the processor's cache. Decoding it
// column by column would wait for memory several times in each: for its presence,
// a code, an offset and the bytes. Here each of those steps is taken for all
// columns together, so the waits overlap.
func (d *Decoder) Warm(columns []*Column, row uint16) {
	steps, sum := d.steps[:0], d.warmed
	for _, c := range columns {
		sum += int(c.encoding)
	}
	for _, c := range columns {
		value, has := row, uint16(min(c.encoding, 1))
		if c.presence != nil {
			value, has = c.presence.locate(row)
		}
		steps = append(steps, warmStep{c, int(value)})
		steps = steps[:len(steps)-1+int(has)]
	}
	for _, step := range steps {
		sum += int(step.column.values.width+step.column.offsets.width) + len(step.column.bytes)
	}
	for i, step := range steps {
		if step.column.encoding != encodingText {
			steps[i].at = int(step.column.values.at(step.at))
		}
	}
	for i, step := range steps {
		if step.column.encoding == encodingText || step.column.encoding == encodingDictionary {
			steps[i].at = int(step.column.offsets.at(step.at))
		}
	}
	for _, step := range steps {
		if uint(step.at) < uint(len(step.column.bytes)) {
			sum += int(step.column.bytes[step.at])
		}
	}
	clear(steps[:cap(steps)])
	d.steps, d.warmed = steps, sum
}
