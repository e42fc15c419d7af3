package txn

import "context"

// Publisher keeps a copy of the store elsewhere.
type Publisher interface {
	// Flush brings the copy up to date, and removes from it all that the store has lost.
	// It reports whether a reader of the copy has kept an older state there.
	Flush(ctx context.Context) (leased bool, err error)
	// Refusal, unless it is nil, is the error of a commit that writes.
	Refusal() error
}

// SetPublisher has commits and Erase heed a publisher.
func (db *DB) SetPublisher(p Publisher) { db.publisher.Store(&p) }

func (db *DB) refused() error {
	if p := db.publisher.Load(); p != nil {
		return (*p).Refusal()
	}
	return nil
}

func (db *DB) flushPublisher(ctx context.Context) (leased bool, err error) {
	if p := db.publisher.Load(); p != nil {
		return (*p).Flush(ctx)
	}
	return false, nil
}
