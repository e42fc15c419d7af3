package kv

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"cairn/sql/pgerr"
	"cairn/storage/kv/crashtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t *testing.T, disk FS, dir string) *Store {
	t.Helper()
	s, err := Open(disk, dir, slog.New(slog.DiscardHandler))
	must(t, err)
	return s
}

func put(s *Store, key string, size int) error {
	batch := s.NewBatch()
	batch.Set([]byte(key), bytes.Repeat([]byte{1}, size))
	return batch.Commit()
}

func expectValue(t *testing.T, s *Store, key string, size int) {
	t.Helper()
	if value, err := s.Get([]byte(key)); err != nil || len(value) != size {
		t.Fatalf("%s has %d bytes and %v, want %d", key, len(value), err, size)
	}
}

func expectError(t *testing.T, err error, code pgerr.Code, part string) {
	t.Helper()
	if err == nil || pgerr.From(err).Code != code || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v, want %s with %q", err, code, part)
	}
}

// failing fails the writes to files with a suffix, while on is set.
func failing(disk FS, suffix string, errno syscall.Errno) (_ FS, on *atomic.Bool) {
	on = new(atomic.Bool)
	return errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if on.Load() && op.Kind == errorfs.OpFileWrite && strings.HasSuffix(op.Path, suffix) {
			return &fs.PathError{Op: "write", Path: op.Path, Err: errno}
		}
		return nil
	})), on
}

func TestACommitUnderWayWaitsForRoom(t *testing.T) {
	disk, full := failing(vfs.NewMem(), ".log", syscall.ENOSPC)
	s := openStore(t, disk, "data")
	full.Store(true)
	committed := make(chan error)
	go func() { committed <- put(s, "a", 10) }()
	for s.RoomToCommit(0, false) == nil {
		time.Sleep(time.Millisecond)
	}
	expectError(t, s.RoomToGrow(0), pgerr.DiskFull, "the disk is full")
	full.Store(false)
	must(t, errors.Join(<-committed, s.RoomToGrow(0), s.Close()))
}

func TestCommitsDoNotWaitForEver(t *testing.T) {
	for _, suffix := range []string{".log", ".sst"} {
		sound := crashtest.New()
		disk, full := failing(sound, suffix, syscall.ENOSPC)
		s := openStore(t, disk, "data")
		s.guard.patience = 0
		must(t, put(s, "a", 10))
		full.Store(true)
		var err error
		for err == nil {
			err = put(s, "b", 1<<20)
		}
		expectError(t, err, pgerr.IOError, "no space left")
		expectValue(t, s, "a", 10)
		expectError(t, s.Close(), pgerr.IOError, suffix)
		s = openStore(t, sound.CrashClone(vfs.CrashCloneCfg{}), "data")
		expectValue(t, s, "a", 10)
		must(t, s.Close())
	}
}

func TestAFlushWithNoRoomEndsACompactionAndAStart(t *testing.T) {
	disk, full := failing(vfs.NewMem(), ".sst", syscall.ENOSPC)
	s := openStore(t, disk, "data")
	must(t, put(s, "a", 10))
	full.Store(true)
	expectError(t, s.Compact(t.Context(), []byte("a"), []byte("z")), pgerr.DiskFull, ".sst")
	must(t, errors.Join(put(s, "b", 10), s.Close()))

	broken, on := failing(disk.Unwrap(), ".sst", syscall.EIO)
	on.Store(true)
	_, err := Open(broken, "data", slog.New(slog.DiscardHandler))
	expectError(t, err, pgerr.IOError, ".sst")
	s = openStore(t, disk.Unwrap(), "data")
	expectValue(t, s, "b", 10)
	must(t, s.Close())
}

func overwrite(t *testing.T, disk FS, path string, offset int64) {
	file, err := disk.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
	must(t, err)
	_, err = file.WriteAt([]byte("damage"), offset)
	must(t, errors.Join(err, file.Close()))
}

func TestDamageToTheLogIsNotTakenForTheCrash(t *testing.T) {
	disk := crashtest.New()
	s := openStore(t, disk, "data")
	must(t, errors.Join(put(s, "a", 100), put(s, "b", 100)))
	s.guard.marks.save()
	killed := disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(1, 0))})
	log := "data/store/" + s.guard.marks.newest[logCategory].Name
	must(t, s.Close())
	overwrite(t, killed, log, 50)
	for range 2 {
		_, err := Open(killed, "data", slog.New(slog.DiscardHandler))
		expectError(t, err, pgerr.DataCorrupted, log)
	}
}

func TestATableThatIsHarmedInUseIsNamed(t *testing.T) {
	for _, harm := range []func(path string) error{syscall.Unlink, func(path string) error { return syscall.Truncate(path, 10) }} {
		dir := t.TempDir()
		s := openStore(t, nil, dir)
		// Otherwise Pebble may have read all of so small a file already.
		must(t, s.db.Close())
		s.options.DisableTableStats = true
		must(t, s.open(s.guard.dir))
		file, err := s.NewFileWriter()
		must(t, err)
		must(t, errors.Join(file.Set([]byte("p"), []byte("value")), file.Ingest()))
		tables, _ := filepath.Glob(dir + "/store/*.sst")
		must(t, harm(tables[0]))
		_, err = s.Get([]byte("p"))
		expectError(t, err, pgerr.DataCorrupted, tables[0])
		must(t, s.Close())
	}
}

func TestATemporaryFileGivesItsBytesOrAnError(t *testing.T) {
	disk, random := vfs.NewMem(), rand.NewChaCha8([32]byte{})
	s := openStore(t, disk, "data")
	file, err := s.NewTempFile()
	must(t, err)
	var written []byte
	for _, size := range []int{0, 1, frameDataBytes - 1, frameDataBytes, 100, 300_000, 5000, 7} {
		data := make([]byte, size)
		_, _ = random.Read(data)
		written = append(written, data...)
		_, err := file.Write(data)
		must(t, err)
		for range 50 {
			offset := rand.New(random).IntN(len(written) + 1)
			read := make([]byte, rand.New(random).IntN(len(written)+1))
			n, err := file.ReadAt(read, int64(offset))
			if want := written[offset:min(offset+len(read), len(written))]; !bytes.Equal(read[:n], want) || errors.Is(err, io.EOF) != (n < len(read)) {
				t.Fatalf("%d bytes at %d of %d: got %d and %v", len(read), offset, len(written), n, err)
			}
		}
	}
	overwrite(t, disk, file.file.path, 200_000)
	_, err = file.ReadAt(written, 0)
	expectError(t, err, pgerr.DataCorrupted, file.file.path)
	must(t, errors.Join(file.Remove(), s.Close()))
}
