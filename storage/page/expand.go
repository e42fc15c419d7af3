package page

import (
	"bytes"
	"sync"
)

// expansion is the scratch memory of Expand.
type expansion struct {
	block, plain []byte
	offsets      []int64
}

var spareExpansions = sync.Pool{New: func() any { return new(expansion) }}

// Expand returns a copy of a group block with all its texts in the plain form, which
// readers can point into.
func Expand(data []byte) (_ []byte, err error) {
	defer catchMalformed(&err)
	x, _ := spareExpansions.Get().(*expansion)
	defer spareExpansions.Put(x)
	r, copied := newReader(data), 0
	x.block = x.block[:0]
	for range r.columns {
		var c Column
		if r.column(&c); c.stored != nil && !r.failed {
			x.block, copied = append(x.block, data[copied:r.textsStart]...), r.textsEnd
			x.appendPlain(c.stored, r.textCount)
		}
	}
	if err := r.finish(); err != nil {
		return nil, err
	}
	x.block = append(x.block, data[copied:]...)
	return bytes.Clone(x.block), nil
}

func (x *expansion) appendPlain(texts *storedTexts, count int) {
	x.plain, x.offsets = x.plain[:0], append(x.offsets[:0], 0)
	for number := range count {
		x.plain = texts.spell(x.plain, number)
		x.offsets = append(x.offsets, int64(len(x.plain)))
	}
	x.block = appendListed(append(x.block, byte(formPlain)), x.offsets, x.plain)
}
