package object_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"cairn/sql/pgerr"
	"cairn/storage/object"
)

func write(t testing.TB, name object.Name, blocks [][]byte, directory []byte) []byte {
	var out bytes.Buffer
	writer := object.NewWriter(&out, name)
	for _, block := range blocks {
		if err := writer.Add(block); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := writer.Finish(directory); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func readIndex(name object.Name, data []byte) (*object.Index, error) {
	return object.ReadIndex(name, int64(len(data)), func(offset, length int64) ([]byte, error) { return data[offset:][:length], nil })
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestBlocksAreReadInOrderOrByRange(t *testing.T) {
	name, blocks := object.NewName(), [][]byte{[]byte("one"), nil, noise(300 << 10), make([]byte, 3<<20), []byte("last")}
	for _, directory := range [][]byte{nil, noise(100 << 10)} {
		data := write(t, name, blocks, directory)
		var got [][]byte
		_, err := object.Read(bytes.NewReader(data), name, func(block []byte) error {
			got = append(got, block)
			return nil
		})
		if err != nil || !slices.EqualFunc(got, blocks, bytes.Equal) {
			t.Fatalf("read %d blocks: %v", len(got), err)
		}
		index, err := readIndex(name, data)
		if err != nil || index.Blocks() != len(blocks) || !bytes.Equal(index.Directory, directory) {
			t.Fatalf("the index differs: %v", err)
		}
		for number, want := range blocks {
			offset, length := index.Range(number, 1)
			if block, err := name.DecodeBlock(number, data[offset:][:length]); err != nil || !bytes.Equal(block, want) {
				t.Errorf("block %d differs: %v", number, err)
			}
			if _, err := name.DecodeBlock(number+1, data[offset:][:length]); err == nil {
				t.Errorf("block %d passed for the next", number)
			}
		}
	}
}

func TestEveryDamageIsFound(t *testing.T) {
	name := object.NewName()
	data := write(t, name, [][]byte{[]byte("one"), []byte("two")}, []byte("directory"))
	damaged := [][]byte{append(slices.Clone(data), 0), write(t, object.NewName(), nil, nil)}
	for at := range data {
		damaged = append(damaged, data[:at])
		for bit := range 8 {
			flipped := slices.Clone(data)
			flipped[at] ^= 1 << bit
			damaged = append(damaged, flipped)
		}
	}
	for _, each := range damaged {
		if _, err := object.Read(bytes.NewReader(each), name, nil); err == nil || pgerr.From(err).Code != pgerr.DataCorrupted {
			t.Errorf("%x gave %v", each, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(write(f, object.Name{}, [][]byte{[]byte("one"), []byte("two")}, []byte("directory")))
	f.Add([]byte("\x02\x10\x20directory"))
	f.Fuzz(func(t *testing.T, data []byte) {
		whole, wholeErr := object.Read(bytes.NewReader(data), object.Name{}, func([]byte) error { return nil })
		if index, err := readIndex(object.Name{}, data); wholeErr == nil && (err != nil || !bytes.Equal(index.Append(nil), whole.Append(nil))) {
			t.Errorf("the index of a sound object differs: %v", err)
		}
		if index, err := object.ParseIndex(object.Name{}, data); err == nil && len(index.Append(nil)) > len(data) {
			t.Error("the index grew")
		}
	})
}
