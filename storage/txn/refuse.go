package txn

// RefuseWrites makes every commit that writes fail from now on, with a new error from reason.
func (db *DB) RefuseWrites(reason func() error) { db.refusal.Store(&reason) }

// refused is nil unless RefuseWrites has been called.
func (db *DB) refused() error {
	if reason := db.refusal.Load(); reason != nil {
		return (*reason)()
	}
	return nil
}
