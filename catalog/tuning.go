package catalog

import (
	"slices"
	"strings"
)

// Tuning has the parameters that only tune PostgreSQL's own storage, such as fillfactor,
// each as name=value. They do nothing, but are shown and dumped as they were given. It
// is never edited in place.
type Tuning []string

// Without returns the parameters but for one.
func (t Tuning) Without(name string) Tuning {
	return slices.DeleteFunc(slices.Clone(t), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

// With returns the parameters with one set, and last.
func (t Tuning) With(name, value string) Tuning { return append(t.Without(name), name+"="+value) }
