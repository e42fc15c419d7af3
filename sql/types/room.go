package types

import "cairn/sql/pgerr"

// Room is the memory of a statement. Goroutines share it.
type Room interface {
	// Reach fails unless there is memory for a value of so many bytes.
	Reach(bytes int) error
}

// LongFormBytes is the size from which reading or writing a form asks for room.
const LongFormBytes = 1 << 20

// Reach must agree before a value or a form grows to so many bytes, where that may be
// far more than what it is made from.
func (env *Env) Reach(bytes int) error {
	if bytes < LongFormBytes || env == nil || env.Room == nil {
		return nil
	}
	return env.Room.Reach(bytes)
}

// MustReach is Reach for a Formatter, which has no other way to fail than a panic.
func (env *Env) MustReach(bytes int) {
	if err := env.Reach(bytes); err != nil {
		panic(pgerr.From(err))
	}
}
