package catalog

// Kind is a kind of object.
type Kind string

// The kinds.
const (
	OrdinaryTable    Kind = "table"
	BigObject        Kind = "big_object"
	View             Kind = "view"
	MaterializedView Kind = "materialized_view"
	KeyedView        Kind = "keyed_view"
	Sequence         Kind = "sequence"
	ForeignTable     Kind = "zero_copy_object"
)

// Rules is all that sets one kind apart from another. The binder, the optimizer
// and schema changes read it; the executor sees only its effect on a plan.
type Rules struct {
	// Noun names the kind in messages.
	Noun string
	// Stored gives the object rows in storage, under its OID.
	Stored bool
	// Writable lets INSERT, UPDATE, DELETE and TRUNCATE change those rows.
	Writable bool
	// MergesRepeatedKey makes a write to an existing key merge into that row
	// instead of failing.
	MergesRepeatedKey bool
	// IndexedAccess subjects queries and deletes to the level of cairn.rules.
	IndexedAccess bool
	// FixedKeyValues forbids UPDATE of key fields.
	FixedKeyValues bool
	// HasLifeCycle gives the object a Status, and a key apart from its constraint.
	HasLifeCycle bool
	// WritesAlone keeps its writes out of transactions that write other kinds,
	// unless cairn.mixed_transactions is on.
	WritesAlone bool
}

var kindRules = map[Kind]Rules{
	OrdinaryTable:    {Noun: "table", Stored: true, Writable: true},
	View:             {Noun: "view"},
	MaterializedView: {Noun: "materialized view", Stored: true},
	KeyedView:        {Noun: "materialized view", Stored: true},
	Sequence:         {Noun: "sequence"},
	ForeignTable:     {Noun: "foreign table"},
	BigObject: {
		Noun: "big object", Stored: true, Writable: true, MergesRepeatedKey: true, IndexedAccess: true,
		FixedKeyValues: true, HasLifeCycle: true, WritesAlone: true,
	},
}

// Rules returns the rules of the kind.
func (k Kind) Rules() Rules { return kindRules[k] }

// Level is a value of the setting cairn.rules.
type Level string

// The levels.
const (
	LevelIndexed Level = "indexed"
	LevelOff     Level = "off"
)

// The limits that hold unless the level is off.
const (
	MaxDeleteRows = 50_000
	MaxBigObjects = 100
)
