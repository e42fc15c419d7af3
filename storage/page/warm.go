package page

// Warm brings one row of several columns into the processor's cache. Decoding it
// column by column would wait for memory up to three times in each: for a code,
// its offset and its bytes. Here each of those steps is taken for all columns
// together, so the waits overlap.
func (d *Decoder) Warm(columns []*Column, row int) {
	d.ints = d.ints[:0]
	sum := d.warmed
	for _, c := range columns {
		sum += int64(c.nulls.width+c.values.width+c.extra.width+c.offsets.width) + int64(c.slots)
	}
	for _, c := range columns {
		first := &c.values
		if c.encoding == encodingText {
			first = &c.offsets
		}
		var found int64
		if first.packed != nil {
			found = first.at(row)
		}
		d.ints = append(d.ints, found)
	}
	for i, c := range columns {
		if c.encoding == encodingDictionary {
			d.ints[i] = c.offsets.at(int(d.ints[i]))
		} else if c.nulls.packed != nil {
			sum += c.nulls.at(row)
		}
	}
	for i, c := range columns {
		if offset := uint64(d.ints[i]); offset < uint64(len(c.bytes)) {
			sum += int64(c.bytes[offset])
		}
	}
	d.warmed = sum
}
