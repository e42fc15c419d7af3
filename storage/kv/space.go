package kv

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cairn/sql/pgerr"
)

// space shares out the end of the disk, so that writes are refused before any can fail.
//
//	free space above the reserve   anything
//	the reserve, down to a quarter temporary files and pages, for reads, deletes and packing
//	the last quarter               Pebble's own files
//	the ballast                    the same, once another program has taken all of the rest
//
// The ballast is empty files with blocks set aside for them. It is in pieces so that a
// program which is still filling the disk cannot take it all at once.
type space struct {
	fs     FS
	dir    string
	logger *slog.Logger
	// totalBytes is zero, and so is the reserve, if the filesystem does not tell.
	totalBytes, reserveBytes, pieceBytes int64

	// free is what was last measured, less what has been promised since.
	free     atomic.Int64
	opened   time.Time
	measured atomic.Int64 // a time.Duration since opened
	// logRoom is what is set aside ahead of the end of the log.
	logRoom atomic.Int64
	// waiters counts the writes that have found no room.
	waiters atomic.Int32
	// flushFailed is set if the last flush of the log found none.
	flushFailed atomic.Bool

	mu sync.Mutex
	// released is how many pieces of the ballast are gone, from the first.
	released int
}

const (
	maxReserveBytes, reserveShare = 128 << 20, 8
	maxBallastBytes, ballastShare = 16 << 20, 16
	ballastPieces                 = 4
	measureEvery                  = 10 * time.Millisecond
	// commitMarginBytes covers the manifests and framing that a commit adds to its rows.
	commitMarginBytes = 64 << 10
)

func newSpace(fs FS, dir string, logger *slog.Logger) *space {
	s := &space{fs: fs, dir: dir, logger: logger, opened: time.Now()}
	if usage, err := fs.GetDiskUsage(dir); err == nil {
		s.totalBytes = int64(min(usage.TotalBytes, math.MaxInt64))
	}
	s.reserveBytes = min(s.totalBytes/reserveShare, maxReserveBytes)
	s.pieceBytes = min(s.totalBytes/ballastShare, maxBallastBytes) / ballastPieces
	return s
}

// promise reports whether keptBytes stay free once size more are written. It seldom
// asks the filesystem, until space is short.
func (s *space) promise(size, keptBytes int64) bool {
	now := int64(time.Since(s.opened))
	if s.free.Add(-size) > max(keptBytes, 2*s.reserveBytes) && now-s.measured.Load() < int64(measureEvery) {
		return true
	}
	s.measured.Store(now)
	free := s.measure() - size
	s.free.Store(free)
	return free >= keptBytes
}

// measure returns the free space, after making the ballast whole if there is room.
func (s *space) measure() int64 {
	usage, err := s.fs.GetDiskUsage(s.dir)
	if err != nil || s.totalBytes == 0 {
		return math.MaxInt64
	}
	free := int64(min(usage.AvailBytes, math.MaxInt64))
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.released > 0 && free > s.reserveBytes+s.pieceBytes && s.makePiece(s.released-1) == nil {
		s.released, free = s.released-1, free-s.pieceBytes
	}
	return free
}

func (s *space) piece(number int) string {
	return s.fs.PathJoin(s.dir, "BALLAST-"+strconv.Itoa(number))
}

func (s *space) makePiece(number int) error {
	file, err := s.fs.OpenReadWrite(s.piece(number), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	if err = file.Preallocate(0, s.pieceBytes); !isFull(err) {
		err = nil // the filesystem cannot set blocks aside, and never will
	}
	return errors.Join(err, file.Close())
}

// findBallast notes the pieces that the last run left.
func (s *space) findBallast() {
	for s.released = ballastPieces; s.released > 0; s.released-- {
		if _, err := s.fs.Stat(s.piece(s.released - 1)); err != nil {
			return
		}
	}
}

// release frees a piece of the ballast, unless limit pieces are gone.
func (s *space) release(limit int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.released >= limit {
		return false
	}
	err := s.fs.Remove(s.piece(s.released))
	s.released++
	s.logger.Warn("the disk is full, so a part of the ballast was released", "left", ballastPieces-s.released)
	return err == nil || s.released < limit
}

func (s *space) refusal(action string) *pgerr.Error {
	return pgerr.New(pgerr.DiskFull, "could not %s: the disk is full", action).
		WithDetail("The disk of the data folder has %d kB free, and %d kB are kept for reading and deleting.", s.measure()>>10, s.reserveBytes>>10).
		WithHint("Free some of the disk, or use DROP, TRUNCATE, or DELETE and then VACUUM. Writing resumes without a restart.")
}

// roomForFile is asked before size bytes of pages or of a temporary file are written.
func (s *space) roomForFile(action string, size int) error {
	if s.promise(int64(size), s.reserveBytes/4) {
		return nil
	}
	return s.refusal(action)
}

// RoomToGrow fails with 53100 if storing size bytes more would cut into the reserve.
// Room that has come back goes first to a flush that is behind, or commits would pile up behind that.
func (s *Store) RoomToGrow(size int64) error {
	for range defaultPatience / retryPause {
		if err := s.Err(); err != nil {
			return err
		}
		if s.space.waiters.Load() > 0 || !s.space.promise(size, s.space.reserveBytes) {
			break
		}
		if !s.space.flushFailed.Load() && !s.flushLags() {
			return nil
		}
		time.Sleep(retryPause)
	}
	return s.space.refusal("write")
}

// flushLags reports whether, on a short disk, the logs that wait for a flush could outgrow the reserve.
func (s *Store) flushLags() bool {
	const maxMemTables = 3
	return s.IsShort() && s.db.Metrics().MemTable.Size > maxMemTables*s.options.MemTableSize
}

// RoomToCommit fails with 53100 only if the log cannot take size bytes more. Unless the commit
// frees whole files, it leaves half of the ballast for such, for those under way, and for a start.
func (s *Store) RoomToCommit(size int64, frees bool) error {
	spendable := ballastPieces / 2
	if frees {
		spendable = ballastPieces
	}
	if err := s.Err(); err != nil {
		return err
	}
	for space := s.space; space.waiters.Load() == 0; {
		if size+commitMarginBytes <= space.logRoom.Load() || space.promise(size, commitMarginBytes) {
			return nil
		}
		if !space.release(spendable) {
			break
		}
	}
	return s.space.refusal("commit")
}

// IsShort reports whether the disk is near enough to its reserve for one load to reach it.
func (s *Store) IsShort() bool { return !s.space.promise(0, 4*s.space.reserveBytes) }

// ReturnSpace is for a disk that is nearly full. It drops the keys from start to end that
// have been deleted, if there is room to, and waits a little for files to be removed.
func (s *Store) ReturnSpace(ctx context.Context, start, end []byte) error {
	var err error
	if s.space.promise(0, s.space.reserveBytes/8) && s.deletedRange.Swap(false) {
		err = s.Compact(ctx, start, end)
	}
	for range time.Second / retryPause {
		if tables := s.db.Metrics().Table; tables.ObsoleteCount+tables.ZombieCount == 0 || ctx.Err() != nil {
			break
		}
		time.Sleep(retryPause)
	}
	return cmp.Or(err, s.Err())
}
