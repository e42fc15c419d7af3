package table

import "testing"

func TestAFullCacheAdmitsOnlyBlocksThatSoonComeAgain(t *testing.T) {
	const blockBytes = 32 << 10
	c, notes := cache{capacity: 100 * blockBytes}, make([]missNote, 1000)
	if !c.admits(&notes[0], blockBytes) {
		t.Error("an empty cache refused a block")
	}
	c.bytes.Store(c.capacity)
	for pass := range 10 {
		for i := range notes {
			if c.admits(&notes[i], blockBytes) {
				t.Fatalf("scan %d of a table larger than the cache brought in block %d", pass, i)
			}
		}
	}
	for miss := 1; miss <= missesToEnter; miss++ {
		for i := range 20 {
			if got := c.admits(&notes[i], blockBytes); got != (miss == missesToEnter) {
				t.Fatalf("at miss %d of a table that fits, admits is %v", miss, got)
			}
		}
	}
}
