package txn

// TableMode is how a whole table is locked. The modes and their conflicts are
// PostgreSQL's, weakest first.
type TableMode uint8

// The modes.
const (
	AccessShare TableMode = iota
	RowShare
	RowExclusive
	ShareUpdateExclusive
	Share
	ShareRowExclusive
	Exclusive
	AccessExclusive

	// LockUse is what a write to the table's rows needs.
	LockUse = RowExclusive
	// LockAlter is what a change to the table itself needs. It shuts out readers too.
	LockAlter = AccessExclusive
)

// RowMode is how rows are locked.
type RowMode uint8

// The modes.
const (
	// ForUpdate is for a write that adds or removes a row, or changes a key that
	// others may refer to.
	ForUpdate RowMode = iota
	// ForNoKeyUpdate is for any other write that depends on the stored row.
	ForNoKeyUpdate
	// Blind is for a merge that does not. Such merges are right in either order,
	// so a range locked for them does not keep out others, and loads run side by
	// side.
	Blind
	// ForShare keeps a row as it is.
	ForShare
	// ForKeyShare keeps a row in being, with its keys.
	ForKeyShare
)

// modeSet has a bit for each TableMode, or for each RowMode.
type modeSet uint8

// from is a table mode and all that are stronger.
func from(mode TableMode) modeSet { return ^modeSet(0) << mode }

var tableConflicts = [...]modeSet{
	AccessShare:          from(AccessExclusive),
	RowShare:             from(Exclusive),
	RowExclusive:         from(Share),
	ShareUpdateExclusive: from(ShareUpdateExclusive),
	Share:                from(RowExclusive) &^ (1 << Share),
	ShareRowExclusive:    from(RowExclusive),
	Exclusive:            from(RowShare),
	AccessExclusive:      from(AccessShare),
}

const rowWrites modeSet = 1<<ForUpdate | 1<<ForNoKeyUpdate | 1<<Blind

var rowConflicts = [...]modeSet{
	ForUpdate:      rowWrites | 1<<ForShare | 1<<ForKeyShare,
	ForNoKeyUpdate: rowWrites | 1<<ForShare,
	Blind:          rowWrites&^(1<<Blind) | 1<<ForShare,
	ForShare:       rowWrites,
	ForKeyShare:    1 << ForUpdate,
}

// strength is a mode, with the modes that it keeps out.
type strength struct{ mode, excludes modeSet }

func (m TableMode) strength() strength { return strength{1 << m, tableConflicts[m]} }
func (m RowMode) strength() strength   { return strength{1 << m, rowConflicts[m]} }

func (s strength) conflicts(other strength) bool { return s.excludes&other.mode != 0 }

// covers reports whether a holder of s gains nothing from other.
func (s strength) covers(other strength) bool { return other.excludes&^s.excludes == 0 }
