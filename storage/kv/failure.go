package kv

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"cairn/sql/pgerr"
)

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// isShortage reports an error that passes when others let go of something.
func isShortage(err error) bool {
	return isFull(err) || errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// Failure gives an error of the filesystem or of Pebble its SQLSTATE, unless it has
// one. It returns nil for nil.
func Failure(action string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if known, ok := errors.AsType[*pgerr.Error](err); ok {
		return known
	}
	if info := pebble.ExtractDataCorruptionInfo(err); info != nil {
		if errors.Is(info.Details, os.ErrNotExist) {
			return missing(info.Path)
		}
		return damagedBy(info.Path, info.Details)
	}
	code := pgerr.IOError
	switch {
	case isFull(err):
		code = pgerr.DiskFull
	case pebble.IsCorruptionError(err):
		code = pgerr.DataCorrupted
	}
	return pgerr.New(code, "could not %s: %s", action, firstLine(err))
}

// firstLine leaves out what Pebble adds to an error for its own use.
func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

const damageHint = "Check the disk, and restore the data folder from a backup."

func damaged(path, detail string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.DataCorrupted, "file %q is damaged", path).WithDetail(detail, args...).WithHint(damageHint)
}

func damagedBy(path string, err error) *pgerr.Error {
	return damaged(path, "Reading it gave: %s.", firstLine(err))
}

func missing(path string) *pgerr.Error {
	return pgerr.New(pgerr.DataCorrupted, "file %q is missing", path).WithHint(damageHint)
}

// Err is nil unless a write has failed for good. The store then serves only reads. It
// is never 53100, which promises that nothing was stored and that the trouble can pass.
func (s *Store) Err() error {
	err := s.guard.err()
	if err == nil {
		return nil
	}
	return pgerr.New(pgerr.IOError, "could not write to the data folder: %s", firstLine(err)).
		WithDetail("A commit that was under way at the time may or may not be stored. Later writes are refused.").
		WithHint("Put the disk right, and restart the server.")
}

// write runs one of Pebble's writes, which the guard lets succeed even if it did not reach the disk.
func (s *Store) write(action string, write func() error) error {
	if err := s.Err(); err != nil {
		return err
	}
	err := write()
	if lasting := s.Err(); lasting != nil {
		return lasting
	}
	return Failure(action, err)
}

// pebbleLogger passes on what Pebble logs and reports.
type pebbleLogger struct {
	logger *slog.Logger
	// lastError is when one was last logged, in Unix seconds.
	lastError atomic.Int64
}

func (l *pebbleLogger) Infof(format string, args ...any) {
	l.logger.Debug(fmt.Sprintf(format, args...))
}

// Errorf drops most of a series, since Pebble tries again at once whatever fails.
func (l *pebbleLogger) Errorf(format string, args ...any) {
	const quietSeconds = 10
	if now := time.Now().Unix(); now-l.lastError.Load() >= quietSeconds {
		l.lastError.Store(now)
		l.logger.Error(fmt.Sprintf(format, args...))
	}
}

// Fatalf must not return. The guard hides every failed write, so Pebble calls it only
// when one of its own invariants is broken.
func (l *pebbleLogger) Fatalf(format string, args ...any) {
	l.logger.Error(fmt.Sprintf(format, args...))
	os.Exit(1)
}
