package wire

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzStartup(f *testing.F) {
	f.Add("user\x00u\x00options\x00-c a=b\\ c --d-e=f -cg=\x00_pq_.x\x00\x00\x00")
	f.Add("user\x00u\x00options\x00-c\x00")
	f.Fuzz(func(t *testing.T, pairs string) {
		start, err := parseStartup(pairs)
		if err != nil {
			return
		}
		if start.User == "" || start.Database == "" || !strings.HasSuffix(pairs, "\x00\x00") {
			t.Errorf("took %q as %+v", pairs, start)
		}
		if all, err := start.allSettings(); err == nil && !slices.Equal(all[len(all)-len(start.Settings):], start.Settings) {
			t.Errorf("the pairs of %q do not come last in %q", pairs, all)
		}
	})
}

// FuzzCopyReader checks that data ends well only at a CopyDone, and is then whole.
func FuzzCopyReader(f *testing.F) {
	f.Add([]byte("some rows\nand more\n"), uint8(3), uint16(0))
	f.Add([]byte("cut short"), uint8(200), uint16(5))
	f.Fuzz(func(t *testing.T, data []byte, chunk uint8, missing uint16) {
		var stream []byte
		for piece := range slices.Chunk(data, int(chunk)+1) {
			stream = append(binary.BigEndian.AppendUint32(append(stream, 'd'), uint32(4+len(piece))), piece...)
			stream = append(stream, "S\x00\x00\x00\x04d\x00\x00\x00\x04"...)
		}
		stream = append(stream, "c\x00\x00\x00\x04"...)
		in := newReader(iotest.HalfReader(bytes.NewReader(stream[:max(0, len(stream)-int(missing))])))
		got, err := io.ReadAll(&copyReader{in: &in})
		if (err == nil) != (missing == 0) || !bytes.HasPrefix(data, got) || err == nil && len(got) != len(data) {
			t.Errorf("read %q of %q: %v", got, data, err)
		}
	})
}
