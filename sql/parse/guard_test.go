package parse

import (
	"testing"

	"cairn/compat/clients/fuzztest"
	"cairn/sql/pgerr"
)

// FuzzGuard takes a text down the whole of a statement's way in, at any length. A chain
// that the guard wrongly lets pass overflows the C stack.
func FuzzGuard(f *testing.F) {
	for i, c := range chains[:len(chains)-1] {
		f.Add(c.head, c.before, c.middle, c.after, uint8(i))
	}
	for _, sql := range samples {
		f.Add(sql, "", "", "", uint8(0))
	}
	f.Add("create table t (a int, primary key ((a), b", ", c desc", ")) with clustering order by (b desc)", "", uint8(1))
	f.Add("update t set (a", ", a", ") = (select 1) allow filtering", "", uint8(3))
	f.Fuzz(func(t *testing.T, head, before, middle, after string, size uint8) {
		const maxBytes = 256 << 10
		repeats := []int{0, 1, 2, 3, 5, 9, 20, 60}[size%8]
		if size >= 250 {
			repeats = maxBytes / (1 + len(before) + len(after)) >> (255 - size)
		}
		sql := chain{head, before, middle, after}.text(repeats)
		defer fuzztest.Budget{BaseBytes: 16 << 20, BytesPerByte: 8 << 10}.Start(t, len(sql))()
		new(Shape).Scan(sql)
		if _, err := Parse(sql); err != nil && pgerr.From(err).Code == pgerr.InternalError {
			t.Error(err)
		}
		checkDepthBound(t, chain{head, before, middle, after}.text(60))
	})
}
