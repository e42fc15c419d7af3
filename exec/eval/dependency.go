package eval

import "slices"

// Dependency is the innermost enclosing row that something reads, if it reads
// any. What it has computed holds until that row changes, or the run ends.
type Dependency struct {
	row   *OuterRow
	depth pace
	cache cache
}

// Track runs compile, which uses c or compilers nested in it, and returns what
// the compiled expressions depend on.
func (c *Compiler) Track(compile func()) Dependency {
	var few [8]int
	before := few[:0]
	for _, outer := range c.outer {
		before = append(before, outer.row.references)
	}
	compile()
	for depth, outer := range slices.Backward(c.outer) {
		if outer.row.references > before[depth] {
			return Dependency{row: outer.row, depth: pace(depth + 1), cache: cache{current: &outer.row.version}}
		}
	}
	return Dependency{cache: cache{current: &c.frame.run}}
}

// Inherit makes whatever is being compiled depend on the same row.
func (d *Dependency) Inherit() {
	if d.row != nil {
		d.row.Refer()
	}
}

// Computed notes that the result for the current row has been computed.
func (d *Dependency) Computed() { d.cache.fill() }

// Forget undoes Computed.
func (d *Dependency) Forget() { d.cache.filled = 0 }

// Holds reports whether the result that was last computed is still right.
func (d *Dependency) Holds() bool { return d.cache.valid() }

// IsNested reports whether c compiles for a part of a plan that may be opened many
// times in one run.
func (c *Compiler) IsNested() bool { return len(c.outer) > 0 }
