// Package bucket keeps named objects in a folder, or under a prefix of an
// S3-compatible store.
package bucket

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strings"
	"time"
)

// Bucket holds objects. A name is a relative path with forward slashes, no
// part of which begins with a dot. An object appears whole or not at all, and is
// durable once the call that wrote it returns. Errors are of type *Error.
type Bucket interface {
	// Get returns length bytes of an object from offset, or all from offset if
	// length is ToEnd. It fails with fs.ErrNotExist if there is no such object,
	// and with io.ErrUnexpectedEOF if the object is too short.
	Get(ctx context.Context, name string, offset, length int64) ([]byte, error)
	// Put writes an object, in place of any other of that name.
	Put(ctx context.Context, name string, content io.Reader) error
	// Create writes a small object, or fails with fs.ErrExist if the name is taken.
	// Of several that try at once, one succeeds.
	Create(ctx context.Context, name string, content []byte) error
	// List yields the objects whose names begin with prefix, in order of name.
	// It ends after an error.
	List(ctx context.Context, prefix string) iter.Seq2[Entry, error]
	// Delete removes an object, if it exists.
	Delete(ctx context.Context, name string) error
	// DiscardUnfinished frees what is left of writes that began before a given time
	// and never ended.
	DiscardUnfinished(ctx context.Context, before time.Time) error
	// String is the bucket's path or URL, which holds no secret.
	String() string
}

// ToEnd is the length that asks Get for the rest of an object.
const ToEnd = -1

// Entry describes an object. Modified is by the store's clock.
type Entry struct {
	Name     string
	Size     int64
	Modified time.Time
}

// Error is a failure of a bucket.
type Error struct {
	Action string // a verb
	Bucket string
	Name   string
	Err    error
}

func (e *Error) Error() string {
	return fmt.Sprintf("could not %s %s/%s: %v", e.Action, e.Bucket, e.Name, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Open returns the bucket at a folder's path or at s3://bucket/prefix. It
// neither creates nor contacts anything.
func Open(ctx context.Context, location string) (Bucket, error) {
	scheme, _, isURL := strings.Cut(location, "://")
	switch {
	case !isURL:
		return OpenFolder(location)
	case scheme == "s3":
		return openS3(ctx, location)
	}
	return nil, fmt.Errorf("cannot use a location that begins with %s://: give a folder or s3://bucket/prefix", scheme)
}

// Entries returns all that List yields.
func Entries(ctx context.Context, b Bucket, prefix string) (entries []Entry, err error) {
	for entry, err := range b.List(ctx, prefix) {
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// attempt runs an action on one object, and gives its failure a name.
func attempt(ctx context.Context, b Bucket, action, name string, do func() error) error {
	err := ctx.Err()
	if !fs.ValidPath(name) || strings.Contains("/"+name, "/.") {
		err = fs.ErrInvalid
	}
	if err == nil {
		err = do()
	}
	if err != nil {
		return &Error{action, b.String(), name, err}
	}
	return nil
}
