package table

import (
	"bytes"
	"testing"

	"cairn/storage/object"
)

func FuzzParseCheckpoint(f *testing.F) {
	generation := &savedGeneration{id: 3, masks: "\x00\x00", objects: []object.Name{{2}}, tail: "tail"}
	saved := &savedTable{id: 1, manifest: "manifest", segments: []SavedSegment{{2, object.Name{1}}}, generations: []*savedGeneration{generation}}
	f.Add((&Checkpoint{tables: []*savedTable{saved}}).Append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := ParseCheckpoint(data)
		if err != nil {
			return
		}
		if second, err := ParseCheckpoint(first.Append(nil)); err != nil || !bytes.Equal(first.Append(nil), second.Append(nil)) {
			t.Errorf("it changed on the way back: %v", err)
		}
	})
}
