package txn_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cairn/storage/txn"
)

func TestKeySetSpills(t *testing.T) {
	db, err := txn.Open("", txn.Options{FS: vfs.NewMem(), PageRows: 16})
	must(t, err)
	tx := db.Begin()
	set, model := tx.NewKeySet(16<<10), map[string]bool{}
	random := rand.New(rand.NewPCG(1, 0))
	for range 4000 {
		key := "\x00" + strconv.Itoa(random.IntN(3000))
		added, err := set.Add(key)
		if must(t, err); added == model[key] {
			t.Fatalf("adding %q gave %t", key, added)
		}
		model[key] = true
	}
	if set.Close(); tx.Wrote() {
		t.Error("the set counts as a write")
	}
	must(t, tx.Commit())
	must(t, db.Close())
}
