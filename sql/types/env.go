package types

import "time"

// Env holds the session settings that text forms depend on. It does not change
// while a statement runs, and goroutines share it.
type Env struct {
	Zone *time.Location
}
