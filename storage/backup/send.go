package backup

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"cairn/sql/pgerr"
	"cairn/storage/object"
	"cairn/storage/txn"
)

// Receiver takes a backup's stream, piece by piece. The checkpoint comes first, under
// the zero name. The pieces of several objects are then mixed, and an empty piece ends each.
// A piece is valid only during the call.
type Receiver func(name object.Name, piece []byte) error

const (
	// maxStreams is the most objects that are under way at once.
	maxStreams = 8
	pieceBytes = 64 << 10
)

// Send streams a checkpoint of the newest commit, and those of its objects whose
// names are not in held, which has one after another. No two calls of receive overlap.
func Send(ctx context.Context, db *txn.DB, held []byte, cores int, receive Receiver) error {
	isHeld, err := parseNames(held)
	if err != nil {
		return err
	}
	checkpoint := db.Checkpoint(nil)
	defer checkpoint.Release()
	var mu sync.Mutex
	head := pieceWriter{mu: &mu, receive: receive}
	if _, err := head.Write(checkpoint.Encode()); err != nil {
		return err
	}
	if err := head.send(nil); err != nil {
		return err
	}
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(min(cores, maxStreams))
	for _, each := range checkpoint.Objects() {
		if isHeld[each.Name] {
			continue
		}
		isHeld[each.Name] = true
		workers.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = pgerr.New(pgerr.InternalError, "could not send %s: %v", each.Name.Key(), cause)
				}
			}()
			out := pieceWriter{&mu, receive, each.Name}
			if _, err := each.Write(ctx, out); err != nil {
				return err
			}
			return out.send(nil)
		})
	}
	return workers.Wait()
}

func parseNames(names []byte) (map[object.Name]bool, error) {
	const size = len(object.Name{})
	if len(names)%size != 0 {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "the list of objects to leave out is malformed").
			WithDetail("It must have %d bytes for each.", size).WithHint("Take a backup with the command cairn backup.")
	}
	set := map[object.Name]bool{}
	for name := range slices.Chunk(names, size) {
		set[object.Name(name)] = true
	}
	return set, nil
}

// pieceWriter cuts one object into pieces.
type pieceWriter struct {
	mu      *sync.Mutex
	receive Receiver
	name    object.Name
}

func (w pieceWriter) Write(data []byte) (int, error) {
	for piece := range slices.Chunk(data, pieceBytes) {
		if err := w.send(piece); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func (w pieceWriter) send(piece []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.receive(w.name, piece)
}
