package page

// Place is a row of a column.
type Place struct {
	Column *Column
	Row    int
}

// Warm brings some values into the processor's cache, and uses up places. Decoding
// them one by one would wait for memory several times for each: for its presence,
// a code, an offset and the bytes. Here each of those steps is taken for all the
// values together, so the waits overlap.
func (d *Decoder) Warm(places []Place) {
	var unread error // decoding the value will meet it again
	defer catchMalformed(&unread)
	steps, sum := places[:0], d.warmed
	for _, p := range places {
		sum += int(p.Column.encoding) + int(p.Column.values.width+p.Column.offsets.width) + len(p.Column.bytes)
	}
	for _, p := range places {
		value, has := uint16(p.Row), uint16(min(p.Column.encoding, 1))
		if p.Column.presence != nil {
			value, has = p.Column.presence.locate(value)
		}
		steps = append(steps, Place{p.Column, int(value)})
		steps = steps[:len(steps)-1+int(has)]
	}
	for i, step := range steps {
		if step.Column.encoding != encodingText {
			steps[i].Row = int(step.Column.values.at(step.Row))
		}
	}
	for i, step := range steps {
		if step.Column.encoding == encodingText || step.Column.encoding == encodingDictionary {
			steps[i].Row = int(step.Column.offsets.at(step.Row))
		}
	}
	for _, step := range steps {
		if uint(step.Row) < uint(len(step.Column.bytes)) {
			sum += int(step.Column.bytes[step.Row])
		}
	}
	clear(places)
	d.warmed = sum
}
