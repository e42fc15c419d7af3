// Package backup copies a running store to a bucket, and back.
//
//	cairn-backups   the identity of the store whose backups these are
//	backups/ID      a checkpoint; ID is its time
//	objects/NAME    the segments and recent rows that the checkpoints share
//	locks/…         one for each process that is adding or pruning
//
// A checkpoint is written last, once every object that it names has been read
// back. So an interrupted backup leaves only objects, which the next one uses.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"cairn/storage/bucket"
	"cairn/storage/object"
	"cairn/storage/txn"
)

const (
	identityKey  = "cairn-backups"
	backupPrefix = "backups/"
	idLayout     = "20060102T150405.000000Z"
)

// Archive is the backups of one store in a bucket.
type Archive struct {
	Bucket bucket.Bucket
	// OnWait, if set, is told that another process is holding up this one.
	OnWait func()
}

// Backup is one backup in an archive.
type Backup struct {
	ID   string
	Time time.Time
}

func backupAt(moment time.Time) Backup {
	return Backup{moment.Format(idLayout), moment.Truncate(time.Microsecond)}
}

func (b Backup) key() string { return backupPrefix + b.ID }

// List returns the backups, oldest first. It fails if there is none.
func (a Archive) List(ctx context.Context) (backups []Backup, err error) {
	for entry, err := range a.Bucket.List(ctx, backupPrefix) {
		if err != nil {
			return nil, err
		}
		if moment, err := time.Parse(idLayout, strings.TrimPrefix(entry.Name, backupPrefix)); err == nil {
			backups = append(backups, backupAt(moment))
		}
	}
	if len(backups) == 0 {
		return nil, fmt.Errorf("%s %w", a.Bucket, ErrNoBackup)
	}
	return backups, nil
}

// ErrNoBackup is the error for a bucket without one.
var ErrNoBackup = errors.New("holds no backup")

// Checkpoint reads a backup's checkpoint.
func (a Archive) Checkpoint(ctx context.Context, b Backup) (*txn.Checkpoint, error) {
	data, err := a.Bucket.Get(ctx, b.key(), 0, bucket.ToEnd)
	if err != nil {
		return nil, err
	}
	checkpoint, err := txn.ParseCheckpoint(data)
	if err != nil {
		return nil, fmt.Errorf("could not read %s/%s: %w", a.Bucket, b.key(), err)
	}
	return checkpoint, nil
}

// claim makes sure that the bucket is for the backups of one store, and of nothing else.
func (a Archive) claim(ctx context.Context, store object.Name) error {
	// The identity is the first thing written, so whoever sees anything else then finds it.
	var first bucket.Entry
	for entry, err := range a.Bucket.List(ctx, "") {
		if err != nil {
			return err
		}
		first = entry
		break
	}
	identity := store.String() + "\n"
	if first.Name == "" {
		if err := a.Bucket.Create(ctx, identityKey, []byte(identity)); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	switch found, err := a.Bucket.Get(ctx, identityKey, 0, bucket.ToEnd); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s holds files that are not backups, such as %q: name a new or empty destination", a.Bucket, first.Name)
	case err == nil && string(found) != identity:
		return fmt.Errorf("%s holds the backups of another data folder: name a new or empty destination", a.Bucket)
	default:
		return err
	}
}
