package bucket

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, location string) Bucket {
	t.Helper()
	b, err := Open(t.Context(), location)
	must(t, err)
	return b
}

func names(t *testing.T, b Bucket, prefix string) (names []string) {
	t.Helper()
	entries, err := Entries(t.Context(), b, prefix)
	must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names
}

// checkContract tests an empty bucket against all that the interface promises.
func checkContract(t *testing.T, b Bucket) {
	t.Run("ranges", func(t *testing.T) { checkRanges(t, b) })
	t.Run("lists", func(t *testing.T) { checkLists(t, b) })
	t.Run("one creator", func(t *testing.T) { checkOneCreator(t, b) })
	t.Run("large objects", func(t *testing.T) { checkLargeObjects(t, b) })
}

func checkRanges(t *testing.T, b Bucket) {
	must(t, b.Put(t.Context(), "digits", strings.NewReader("replaced")))
	must(t, b.Put(t.Context(), "digits", strings.NewReader("0123456789")))
	for _, c := range []struct {
		name           string
		offset, length int64
		want           string
		err            error
	}{
		{"digits", 0, ToEnd, "0123456789", nil},
		{"digits", 7, ToEnd, "789", nil},
		{"digits", 2, 3, "234", nil},
		{"digits", 2, 0, "", nil},
		{"digits", 8, 3, "", io.ErrUnexpectedEOF},
		{"digits", 20, 1, "", io.ErrUnexpectedEOF},
		{"absent", 0, ToEnd, "", fs.ErrNotExist},
		{"../digits", 0, ToEnd, "", fs.ErrInvalid},
	} {
		got, err := b.Get(t.Context(), c.name, c.offset, c.length)
		if string(got) != c.want || !errors.Is(err, c.err) || err != nil && !strings.Contains(err.Error(), b.String()) {
			t.Errorf("%+v gave %q, %v", c, got, err)
		}
	}
}

func checkLists(t *testing.T, b Bucket) {
	all := []string{"list/a-1", "list/a/1", "list/a/2", "list/b"}
	for _, name := range append(all, "listless") {
		must(t, b.Create(t.Context(), name, nil))
	}
	must(t, b.Delete(t.Context(), "listless"))
	must(t, b.Delete(t.Context(), "listless"))
	for prefix, want := range map[string][]string{"list": all, "list/": all, "list/a": all[:3], "list/a/": all[1:3], "none/": nil} {
		// Some stores that are built on folders order a folder before a name that it begins.
		if got := slices.Sorted(slices.Values(names(t, b, prefix))); !slices.Equal(got, want) {
			t.Errorf("%q lists %q", prefix, got)
		}
	}
}

func checkOneCreator(t *testing.T, b Bucket) {
	for round := range 10 {
		var winners atomic.Int32
		var racers sync.WaitGroup
		name := fmt.Sprint("race/", round)
		for racer := range byte(8) {
			racers.Go(func() {
				err := b.Create(t.Context(), name, []byte{racer})
				if errors.Is(err, fs.ErrExist) {
					return
				}
				winners.Add(1)
				if got, _ := b.Get(t.Context(), name, 0, ToEnd); err != nil || !bytes.Equal(got, []byte{racer}) {
					t.Errorf("racer %d got %v, and the object holds %v", racer, err, got)
				}
			})
		}
		if racers.Wait(); winners.Load() != 1 {
			t.Fatalf("%d racers created one object", winners.Load())
		}
	}
}

func checkLargeObjects(t *testing.T, b Bucket) {
	content := make([]byte, firstPartBytes+1000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	must(t, b.Put(t.Context(), "large/whole", bytes.NewReader(content)))
	if got, err := b.Get(t.Context(), "large/whole", 0, ToEnd); !bytes.Equal(got, content) {
		t.Errorf("read back %d other bytes: %v", len(got), err)
	}
	broken := errors.New("broken")
	if err := b.Put(t.Context(), "large/half", io.MultiReader(bytes.NewReader(content), iotest.ErrReader(broken))); !errors.Is(err, broken) {
		t.Errorf("a write from a broken reader gave %v", err)
	}
	must(t, b.DiscardUnfinished(t.Context(), time.Now().Add(time.Hour)))
	if got := names(t, b, "large/"); !slices.Equal(got, []string{"large/whole"}) {
		t.Errorf("the bucket has %q", got)
	}
}

func TestFolder(t *testing.T) {
	root := filepath.Join(t.TempDir(), "new", "bucket")
	b := open(t, root)
	if got := names(t, b, ""); got != nil {
		t.Errorf("a missing folder lists %q", got)
	}
	checkContract(t, b)
	must(t, filepath.Walk(root, func(name string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", name, info.Mode())
		}
		return err
	}))
}

func TestFolderAtTheTopOfADisk(t *testing.T) {
	root := t.TempDir()
	b, err := OpenFolder(root)
	if err := errors.Join(err, os.Mkdir(filepath.Join(root, salvage), 0o700), os.WriteFile(filepath.Join(root, salvage, "#12"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	if entries, err := Entries(t.Context(), b, ""); entries != nil || err != nil {
		t.Errorf("it lists %v and %v", entries, err)
	}
}

func TestFolderDiscardsOnlyOldUnfinishedWrites(t *testing.T) {
	root := t.TempDir()
	b, left := open(t, root), filepath.Join(root, unfinished, "left")
	must(t, b.Create(t.Context(), "whole", nil))
	must(t, os.WriteFile(left, nil, 0o600))
	if got := names(t, b, ""); !slices.Equal(got, []string{"whole"}) {
		t.Errorf("the bucket has %q", got)
	}
	for _, age := range []time.Duration{time.Hour, -time.Hour} {
		must(t, b.DiscardUnfinished(t.Context(), time.Now().Add(-age)))
		if _, err := os.Stat(left); (err == nil) != (age > 0) {
			t.Errorf("after discarding what is %s old: %v", age, err)
		}
	}
}

func TestBadLocationsAreRefusedWithoutBeingQuoted(t *testing.T) {
	for _, location := range []string{
		"", "gs://secret", "s3://", "s3://key:secret@bucket/p", "s3://host:9000/secret", "s3://b/p?key=secret", "s3://b/p?timeout=secret",
	} {
		if _, err := Open(t.Context(), location); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %v", location, err)
		}
	}
}
