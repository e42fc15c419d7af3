package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"

	"golang.org/x/sync/errgroup"

	"cairn/sql/pgerr"
	"cairn/storage/bucket"
	"cairn/storage/object"
)

// Objects is the objects that a bucket held when it was listed.
type Objects struct {
	bucket bucket.Bucket
	sizes  map[object.Name]int64
}

// ListObjects lists a bucket's objects.
func ListObjects(ctx context.Context, b bucket.Bucket) (Objects, error) {
	objects := Objects{b, map[object.Name]int64{}}
	for entry, err := range b.List(ctx, object.Prefix) {
		if err != nil {
			return Objects{}, err
		}
		if name, ok := object.ParseKey(entry.Name); ok {
			objects.sizes[name] = entry.Size
		}
	}
	return objects, nil
}

// Bytes is the size of some of the objects.
func (o Objects) Bytes(names []object.Name) (bytes int64) {
	for _, name := range names {
		bytes += o.sizes[name]
	}
	return bytes
}

func (o Objects) require(name object.Name) error {
	if _, listed := o.sizes[name]; !listed {
		return pgerr.New(pgerr.DataCorrupted, "%s is missing", name.Key())
	}
	return nil
}

// Open returns a reader of an object, which holds little of it at a time.
func (o Objects) Open(ctx context.Context, name object.Name) (io.ReadCloser, error) {
	return io.NopCloser(&rangeReader{ctx: ctx, bucket: o.bucket, key: name.Key(), size: o.sizes[name]}), o.require(name)
}

type rangeReader struct {
	ctx          context.Context
	bucket       bucket.Bucket
	key          string
	offset, size int64
	unread       []byte
}

func (r *rangeReader) Read(p []byte) (n int, err error) {
	const rangeBytes = 8 << 20
	if len(r.unread) == 0 {
		if r.offset == r.size {
			return 0, io.EOF
		}
		if r.unread, err = r.bucket.Get(r.ctx, r.key, r.offset, min(rangeBytes, r.size-r.offset)); err != nil {
			return 0, err
		}
		r.offset += int64(len(r.unread))
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// findings has the fault of each object that has been verified, or nil if it is sound.
type findings map[object.Name]error

// verify reads those of the objects that have no finding yet. Its own error is one that
// kept it from looking.
func (o Objects) verify(ctx context.Context, names []object.Name, found findings) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(min(runtime.GOMAXPROCS(0)+1, maxStreams))
	faults := map[object.Name]*error{}
	for _, name := range names {
		if _, known := found[name]; known {
			continue
		}
		fault := new(error)
		faults[name] = fault
		workers.Go(func() (err error) {
			*fault, err = o.faultOf(ctx, name)
			return err
		})
	}
	err := workers.Wait()
	for name, fault := range faults {
		found[name] = *fault
	}
	return err
}

func (o Objects) faultOf(ctx context.Context, name object.Name) (fault, err error) {
	in, err := o.Open(ctx, name)
	if err == nil {
		_, err = object.Read(in, name, nil)
	}
	if _, unread := errors.AsType[*bucket.Error](err); unread && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	return err, nil
}

// of returns the faults among some objects.
func (f findings) of(names []object.Name) (faults []error) {
	for _, name := range names {
		if f[name] != nil {
			faults = append(faults, f[name])
		}
	}
	return faults
}

// Verify reads all that some backups need, and reports the faults of each. Its own error is
// one that kept it from looking.
func (a Archive) Verify(ctx context.Context, backups []Backup, report func(b Backup, faults []error)) error {
	objects, err := ListObjects(ctx, a.Bucket)
	if err != nil {
		return err
	}
	found := findings{}
	for _, b := range backups {
		checkpoint, err := a.Checkpoint(ctx, b)
		if _, unread := errors.AsType[*bucket.Error](err); unread {
			return err
		}
		if err != nil {
			report(b, []error{err})
			continue
		}
		if err := objects.verify(ctx, checkpoint.Names(), found); err != nil {
			return fmt.Errorf("could not verify backup %s: %w", b.ID, err)
		}
		report(b, found.of(checkpoint.Names()))
	}
	return nil
}
