package kv

import (
	"bytes"
	"io"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestTheLogGrowsInStepsAndKeepsItsBytes(t *testing.T) {
	fs := logFS{vfs.NewMem(), new(atomic.Int64)}
	file, err := fs.Create("log", logCategory)
	if err != nil {
		t.Fatal(err)
	}
	var written []byte
	sizes := map[int64]bool{}
	for i := range 300 {
		entry := bytes.Repeat([]byte{byte(i) | 1}, 1000)
		written = append(written, entry...)
		if _, err := file.Write(entry); err != nil {
			t.Fatal(err)
		}
		info, _ := fs.Stat("log")
		sizes[info.Size()] = true
	}
	if len(sizes) != 3 {
		t.Errorf("the file had the sizes %v, want three", sizes)
	}
	reader, _ := fs.Open("log")
	stored, _ := io.ReadAll(reader)
	if !bytes.Equal(bytes.TrimRight(stored, "\x00"), written) {
		t.Error("the file holds more or less than what was written and zeros")
	}
}
