package backup

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cairn/sql/types"
	"cairn/storage/bucket"
	"cairn/storage/object"
	"cairn/storage/table"
	"cairn/storage/txn"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newServer serves a store with two tables in pages and one in recent rows.
func newServer(t *testing.T) Server {
	db, err := txn.Open("data", txn.Options{FS: vfs.NewMem(), IdleAfter: time.Hour})
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	schema := &table.Schema{Columns: []table.Column{{ID: 1, Type: types.Text}}, Key: []table.KeyField{{}}}
	rows := &types.Batch{Rows: 1, Columns: []*types.Vector{types.ConstantOf(types.Text, strings.Repeat("x", 5000))}}
	for id := range uint32(3) {
		tx := db.Begin()
		tx.CreateTable(id, schema)
		if must(t, errors.Join(tx.Write(id, table.Put, schema.Keys(rows), rows), tx.Commit())); id > 0 {
			must(t, db.Vacuum(t.Context(), id))
		}
	}
	return func(ctx context.Context, held []byte, receive Receiver) error { return Send(ctx, db, held, 2, receive) }
}

func newArchive(t *testing.T) Archive {
	folder, err := bucket.OpenFolder(t.TempDir())
	must(t, err)
	return Archive{Bucket: folder}
}

// expectSound verifies every backup, and counts them.
func expectSound(t *testing.T, a Archive, count int) {
	t.Helper()
	backups, _ := a.List(t.Context())
	must(t, a.Verify(t.Context(), backups, func(_ Backup, faults []error) { must(t, errors.Join(faults...)) }))
	if len(backups) != count {
		t.Fatalf("there are %d backups, want %d", len(backups), count)
	}
}

var errInjected = errors.New("injected")

// failing is a bucket that fails one write, after it has taken a little.
type failing struct {
	bucket.Bucket
	writesLeft *atomic.Int32
}

func (f failing) Put(ctx context.Context, name string, content io.Reader) error {
	if f.writesLeft.Add(-1) == -1 {
		content = io.MultiReader(io.LimitReader(content, 5), iotest.ErrReader(errInjected))
	}
	return f.Bucket.Put(ctx, name, content)
}

func (f failing) Create(ctx context.Context, name string, content []byte) error {
	if f.writesLeft.Add(-1) == -1 {
		return errInjected
	}
	return f.Bucket.Create(ctx, name, content)
}

func TestAnInterruptedBackupLeavesNoneAndIsResumed(t *testing.T) {
	server := newServer(t)
	faults := map[string]func(a Archive, left *atomic.Int32) (Archive, Server){
		"bucket": func(a Archive, left *atomic.Int32) (Archive, Server) {
			return Archive{Bucket: failing{a.Bucket, left}}, server
		},
		"connection": func(a Archive, left *atomic.Int32) (Archive, Server) {
			return a, func(ctx context.Context, held []byte, receive Receiver) error {
				return server(ctx, held, func(name object.Name, piece []byte) error {
					if left.Add(-1) < 0 {
						return errInjected
					}
					return receive(name, piece)
				})
			}
		},
	}
	for name, inject := range faults {
		for steps := int32(0); ; steps++ {
			sound, left := newArchive(t), &atomic.Int32{}
			left.Store(steps)
			archive, server := inject(sound, left)
			if _, err := archive.Take(t.Context(), server, false); err == nil && steps > 4 {
				break
			} else if !errors.Is(err, errInjected) {
				t.Fatalf("a fault of the %s after %d steps gave %v", name, steps, err)
			}
			expectSound(t, sound, 0)
			left.Store(100)
			taken, err := archive.Take(t.Context(), server, true)
			must(t, errors.Join(append(taken.Repaired, err)...))
			expectSound(t, sound, 1)
		}
	}
}

// lossy is a bucket that keeps only the start of each object.
type lossy struct{ bucket.Bucket }

func (l lossy) Put(ctx context.Context, name string, content io.Reader) error {
	all, err := io.ReadAll(content)
	return errors.Join(err, l.Bucket.Put(ctx, name, bytes.NewReader(all[:len(all)/2])))
}

func TestABackupIsReadBack(t *testing.T) {
	sound := newArchive(t)
	if _, err := (Archive{Bucket: lossy{sound.Bucket}}).Take(t.Context(), newServer(t), true); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("got %v", err)
	}
	expectSound(t, sound, 0)
}

func TestPruningAndAddingWaitForEachOther(t *testing.T) {
	archive, server := newArchive(t), newServer(t)
	take := func(ctx context.Context) error {
		_, err := archive.Take(ctx, server, false)
		return err
	}
	prune := func(ctx context.Context) error {
		_, err := archive.Prune(ctx, func([]Backup) int { return 1 })
		return err
	}
	must(t, take(t.Context()))
	for _, test := range []struct {
		held  string
		run   func(context.Context) error
		waits bool
	}{{adding, take, false}, {adding, prune, true}, {pruning, take, true}, {pruning, prune, true}} {
		held, err := archive.acquire(t.Context(), test.held)
		must(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		archive.OnWait = cancel
		if err := test.run(ctx); errors.Is(err, context.Canceled) != test.waits {
			t.Errorf("beside %s got %v", test.held, err)
		}
		held.release(ctx)
		cancel()
	}
	must(t, prune(t.Context()))
	expectSound(t, archive, 1)
}

func TestTheLastBackupIsTheNewestThoughTheClockWentBack(t *testing.T) {
	archive, server := newArchive(t), newServer(t)
	first, err := archive.Take(t.Context(), server, false)
	root, ahead := archive.Bucket.String(), backupAt(first.Time.AddDate(1, 0, 0))
	must(t, errors.Join(err, os.Rename(filepath.Join(root, first.key()), filepath.Join(root, ahead.key()))))
	_, err = archive.Take(t.Context(), server, false)
	must(t, err)
	pruned, err := archive.Prune(t.Context(), func([]Backup) int { return 1 })
	if must(t, err); pruned.Dropped[0].ID != ahead.ID {
		t.Errorf("dropped %s, and kept the earlier %s", pruned.Dropped[0].ID, ahead.ID)
	}
	expectSound(t, archive, 1)
}

func TestAFailedRestoreLeavesAnEmptyFolderEmpty(t *testing.T) {
	dir := t.TempDir()
	err := FillFolder(dir, func(stage string) error {
		if CheckFinished(dir) == nil {
			t.Error("the folder counts as finished")
		}
		return errors.Join(os.Mkdir(filepath.Join(stage, "store"), 0o700), errInjected)
	})
	if entries, readErr := os.ReadDir(dir); !errors.Is(err, errInjected) || readErr != nil || len(entries) > 0 {
		t.Errorf("got %v, and left %v, %v", err, entries, readErr)
	}
}

func TestChoose(t *testing.T) {
	first := time.Date(2031, 5, 17, 14, 30, 5, 250e6, time.UTC)
	backups := []Backup{backupAt(first), backupAt(first.Add(time.Second)), backupAt(first.Add(time.Hour)), backupAt(first.Add(24 * time.Hour))}
	for at, want := range map[string]int{
		"": 3, "20310517T143006.250000Z": 1, "2031-05-17": 2, "2031-05-17 14:30": 1, "2031-05-17T14:30:05Z": 0,
		"2031-05-17 16:30:06+02": 1, "2031-05-17T14:30:06.2Z": 0, "2031-05-17T14:30:06.25Z": 1, "2031-05-17T11:30-04:00": 2,
		"2031-05-16": -1, "20310517T143006.250001Z": -1, "soon": -1,
	} {
		if got, err := Choose(backups, at); (err != nil) != (want < 0) || err == nil && got != backups[want] {
			t.Errorf("%q gave %v, %v", at, got, err)
		}
	}
}
