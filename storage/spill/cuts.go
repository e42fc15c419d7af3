package spill

import (
	"bytes"
	"slices"
)

// Bounds returns the least and greatest keys of sorted sorters, or nil if they have none.
func Bounds(sorters []*Sorter) (first, last []byte) {
	var ends [][]byte
	for _, s := range sorters {
		if b := &s.buffer; len(b.entries) > 0 {
			ends = append(ends, b.key(b.entries[0]), b.key(b.entries[len(b.entries)-1]))
		}
		for _, l := range s.levels {
			for _, r := range l.runs {
				ends = append(ends, r.marks[0].key, r.last)
			}
		}
	}
	if ends == nil {
		return nil, nil
	}
	return slices.MinFunc(ends, bytes.Compare), slices.MaxFunc(ends, bytes.Compare)
}

// Cuts returns ascending keys that divide the records of sorted sorters into at
// most the given number of parts, of about equal size.
func Cuts(sorters []*Sorter, parts int) [][]byte {
	type sample struct {
		key   []byte
		bytes int64
	}
	var samples []sample
	var total int64
	add := func(key []byte, size int64) { samples, total = append(samples, sample{key, size}), total+size }
	for _, s := range sorters {
		b := &s.buffer
		count := min(len(b.entries), marksPerRun)
		for i := range count {
			add(b.key(b.entries[i*len(b.entries)/count]), int64(b.dataBytes/count))
		}
		for _, l := range s.levels {
			for _, r := range l.runs {
				for _, m := range r.marks {
					add(m.key, (r.end-r.marks[0].offset)/int64(len(r.marks)))
				}
			}
		}
	}
	slices.SortFunc(samples, func(a, b sample) int { return bytes.Compare(a.key, b.key) })
	var cuts [][]byte
	var before int64
	for _, s := range samples {
		if before*int64(parts) >= total*int64(len(cuts)+1) {
			cuts = append(cuts, s.key)
		}
		before += s.bytes
	}
	return cuts
}
