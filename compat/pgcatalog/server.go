package pgcatalog

import (
	"net/netip"
	"time"

	"cairn/catalog"
	"cairn/catalog/store"
	"cairn/exec/derive"
	"cairn/sql/builtin"
	"cairn/sql/types"
	"cairn/storage/txn"
)

// Server tells what is not in the catalog: the state of the server, and of the session
// that asks. A statement's workers may call it at once.
type Server interface {
	// Read calls read with the newest state of storage that the session can see.
	Read(read func(*txn.View) error) error
	// Definitions writes the objects of a catalog under the session's search path.
	Definitions(c *catalog.Catalog) builtin.Definitions
	// Sessions lists the open sessions by process id.
	Sessions() []Activity
	Locks() []txn.Lock
	// Usage returns the rows of cairn.usage.
	Usage() ([]store.Usage, error)

	// These are the session's own, by name.
	Settings() []Setting
	Statements() []Statement
	Cursors() []Cursor
}

// Activity is what a session is doing. A time is zero if there is none.
type Activity struct {
	PID         int32
	Database    catalog.Database
	Role        *catalog.Role
	Application string
	Client      netip.AddrPort
	Encryption  Encryption
	// State is in the words of pg_stat_activity. Query is the start of the latest statement.
	State, Query                                            string
	Started, TransactionStarted, QueryStarted, StateChanged time.Time
	// Build is how far it has come with an index.
	Build derive.Report
}

// Encryption describes a connection's TLS. It is zero if there is none.
type Encryption struct {
	Version, Cipher string
	Bits            int
}

// Setting describes a setting. Its values count its Unit, if it has one.
type Setting struct {
	Name, About, Unit string
	// Value is in force, Reset is what RESET gives, and Initial is that of a new server.
	Value, Reset, Initial string
	// Type is "bool", "integer", "real", "string", or "enum" for one of Choices.
	Type       string
	Choices    []string
	Changeable bool
}

// Statement is a prepared statement.
type Statement struct {
	Name, Text string
	Prepared   time.Time
	// Results is nil if it returns no rows.
	Params, Results []types.Type
	FromSQL         bool
}

// Cursor is a portal that has a name.
type Cursor struct {
	Name, Text             string
	Holds, Binary, Scrolls bool
	Created                time.Time
}
