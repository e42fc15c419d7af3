package session

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"cairn/catalog"
	"cairn/sql/types"
)

// setting declares a setting. Its values are kept as the text that SHOW gives.
type setting struct {
	name, initial, about string
	// read checks a value and returns it as SHOW gives it. Without one the setting
	// takes any of its choices, or if it has none cannot be changed.
	read    valueReader
	choices []string
	// apply, if set, stores a value that read returned where statements look for it.
	apply func(into *settings, value string)
	// unit, if set, is "ms" or "kB". valueType is for pg_settings, where the initial value
	// would mislead.
	unit, valueType string
	// built, if set, lists the only values whose behaviour exists.
	built []string
	// reported sends each change to the client. shapesPlans keeps plans that were
	// made under different values apart.
	reported, shapesPlans bool
	// list lets SET give several values. names quotes each as an identifier.
	list, names bool
	// identifies is set if it says who the session is.
	identifies bool
	// live, if set, gives a value that is kept outside the settings.
	live func(*Session) string
	// setMode makes it a mode of the current transaction, which this sets.
	setMode func(*transaction, string) error
}

const (
	on  = "on"
	off = "off"
)

var (
	isolationLevels = []string{"serializable", "repeatable read", "read committed", "read uncommitted"}
	messageLevels   = []string{"debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error"}
	milliseconds    = quantity{units: timeUnits, max: math.MaxInt32}
	kilobytes       = quantity{units: memoryUnits, min: 64, max: math.MaxInt32}
	plainLocales    = []string{"C", "POSIX", "C.UTF-8", "C.utf8"}
)

// settingList is every setting, in the order of SHOW ALL.
var settingList = slices.SortedFunc(slices.Values(slices.Concat(ownSettings, usageSettings, loginSettings, logSettings, fixedSettings(), adviceSettings())), func(a, b *setting) int {
	return strings.Compare(strings.ToLower(a.name), strings.ToLower(b.name))
})

// ownSettings are those that need more than a line. Those with neither apply nor
// built are advice that no result depends on.
var ownSettings = []*setting{
	{name: "application_name", about: "Names the client program.", read: readApplicationName, reported: true},
	{
		name: "bytea_output", initial: "hex", about: "How bytea is written as text.", choices: []string{"escape", "hex"},
		apply: func(s *settings, v string) { s.env.ByteaEscape = v == "escape" },
	},
	{
		name: "cairn.mixed_transactions", initial: off, read: readBool,
		about: "Lets one transaction write both big objects and other tables.",
		apply: func(s *settings, v string) { s.mixedTransactions = v == on },
	},
	{
		name: "cairn.rules", initial: "indexed", about: "Which statements on big objects are refused.",
		choices: []string{"salesforce", "indexed", off}, shapesPlans: true,
		apply: func(s *settings, v string) { s.level = catalog.Level(v) },
	},
	{name: "check_function_bodies", initial: on, about: "Checks a function's body when it is created.", read: readBool},
	{
		name: "client_encoding", initial: "UTF8", about: "The encoding of the client's text.",
		read: readEncoding, built: []string{"UTF8", "SQL_ASCII"}, reported: true,
	},
	{
		name: "client_min_messages", initial: "notice", about: "The least severe message that the client is sent.",
		choices: messageLevels, read: readMessageLevel, apply: func(s *settings, v string) { s.minMessages = v },
	},
	{
		name: "DateStyle", initial: "ISO, MDY", about: "How dates are written, and the order in which their fields are read.",
		read: readDateStyle, list: true, reported: true, shapesPlans: true,
		apply: func(s *settings, v string) { _, _ = s.env.SetDateStyle(v) },
	},
	{name: "deadlock_timeout", initial: "1s", about: "Has no effect: a deadlock is found at once.", unit: "ms", read: milliseconds.read},
	{
		name: "default_table_access_method", initial: "heap", about: "The kind of a table created without USING.",
		read: readText, built: []string{"heap", string(catalog.BigObject), string(catalog.DataLakeObject)},
	},
	{name: "default_tablespace", about: "Where new tables are stored.", read: readText, built: []string{""}},
	{
		name: "default_transaction_deferrable", initial: off, about: "Whether new transactions are deferrable.",
		read: readBool, apply: func(s *settings, v string) { s.defaultModes.deferrable = v == on },
	},
	{
		name: "default_transaction_isolation", initial: "read committed", about: "The isolation level of new transactions.",
		choices: isolationLevels, apply: func(s *settings, v string) { s.defaultModes.isolation = v },
	},
	{
		name: "default_transaction_read_only", initial: off, about: "Whether new transactions are read-only.",
		read: readBool, reported: true, apply: func(s *settings, v string) { s.defaultModes.readOnly = v == on || s.defaultModes.standby },
	},
	{
		name: "enable_indexscan", initial: on, about: "Whether queries read secondary indexes.", read: readBool,
		shapesPlans: true, apply: func(s *settings, v string) { s.ignoresIndexes = v == off },
	},
	{name: "escape_string_warning", initial: on, about: "Has no effect while strings conform to the standard.", read: readBool},
	{
		name: "extra_float_digits", initial: "1", about: "Above 0, floats are written exactly; otherwise rounded.",
		read:  quantity{min: -15, max: 3}.read,
		apply: func(s *settings, v string) { s.env.ExtraFloatDigits, _ = strconv.Atoi(v) },
	},
	timeout("idle_in_transaction_session_timeout", "How long a transaction may wait for its client.",
		func(s *settings) *time.Duration { return &s.idleInTransactionTimeout }),
	timeout("idle_session_timeout", "How long a session may wait for its client.",
		func(s *settings) *time.Duration { return &s.idleTimeout }),
	{
		name: "in_hot_standby", initial: off, about: "Whether the server is a replica.", reported: true,
		live: func(s *Session) string { return boolText(s.engine.db.IsReplica()) },
	},
	{name: "integer_datetimes", initial: on, about: "Whether times are held as integers.", reported: true},
	{
		name: "IntervalStyle", initial: "postgres", about: "How intervals are written.", reported: true,
		choices: types.IntervalStyleNames, shapesPlans: true,
		apply: func(s *settings, v string) {
			s.env.IntervalStyle = types.IntervalStyle(slices.Index(types.IntervalStyleNames, v))
		},
	},
	{name: "is_superuser", initial: on, about: "Whether the role is a superuser.", reported: true},
	{name: "lc_messages", initial: "C", about: "The language of messages.", read: readText, built: plainLocales},
	{name: "lc_monetary", initial: "C", about: "The locale of amounts of money.", read: readText, built: plainLocales},
	{name: "lc_numeric", initial: "C", about: "The locale of numbers.", read: readText, built: plainLocales},
	{name: "lc_time", initial: "C", about: "The locale of dates and times.", read: readText, built: plainLocales},
	timeout("lock_timeout", "How long a statement may wait for a lock.",
		func(s *settings) *time.Duration { return &s.lockTimeout }),
	{
		name: "maintenance_work_mem", initial: "64MB", about: "The memory that a schema change may use before it spills.",
		unit: "kB", read: kilobytes.read, apply: func(s *settings, v string) { s.maintenanceBytes = int(kilobytes.of(v)) << 10 },
	},
	{name: "max_identifier_length", initial: "63", about: "The most bytes in a name."},
	{name: "max_index_keys", initial: "32", about: "The most fields in a key."},
	{
		name: "max_parallel_workers_per_gather", initial: "1024", read: quantity{max: 1024}.read,
		about: "The most cores that a statement may use beyond its own.",
		apply: func(s *settings, v string) { s.extraWorkers, _ = strconv.Atoi(v) },
	},
	{
		name: "password_encryption", initial: "scram-sha-256", about: "How passwords are stored.",
		choices: []string{"md5", "scram-sha-256"}, built: []string{"scram-sha-256"},
	},
	{name: roleSetting, initial: noRole, about: "The role taken with SET ROLE.", read: readText, identifies: true},
	{name: "row_security", initial: on, about: "Whether row-level policies apply.", read: readBool},
	{name: "scram_iterations", initial: strconv.Itoa(scramIterations), about: "The cost of a new password.", reported: true},
	{
		name: "search_path", initial: `"$user", public`, about: "The schemas in which names are looked up.",
		read: readSearchPath, list: true, names: true, shapesPlans: true,
		apply: func(s *settings, v string) { s.searchPath = searchPathOf(v, s.user().Name) },
	},
	{name: "server_encoding", initial: "UTF8", about: "The encoding of stored text.", reported: true},
	{name: "server_version", initial: "17.0", about: "The version of PostgreSQL whose behaviour is followed.", reported: true},
	{name: "server_version_num", initial: "170000", about: "The same version as a number."},
	{
		name: sessionUserSetting, about: "The role that logged in.", reported: true,
		read: readText, identifies: true,
	},
	{
		name: "session_replication_role", initial: "origin", about: "Whether foreign keys are enforced: under replica they are not.",
		choices: []string{"origin", "replica", "local"}, shapesPlans: true, apply: func(s *settings, v string) { s.isReplica = v == "replica" },
	},
	{
		name: "standard_conforming_strings", initial: on, about: "Whether a backslash in a plain string is itself.",
		read: readBool, built: []string{on}, reported: true,
	},
	timeout("statement_timeout", "How long a statement may run.",
		func(s *settings) *time.Duration { return &s.statementTimeout }),
	{
		name: "synchronous_commit", initial: on, about: "The least durability asked for. Every commit is durable.",
		choices: []string{"local", "remote_write", "remote_apply", on, off},
	},
	{
		name: "TimeZone", initial: "UTC", about: "The zone in which times are read and written.",
		read: readTimeZone, reported: true, shapesPlans: true,
		apply: func(s *settings, v string) { s.env.Zone, _, _ = types.LoadZone(v) },
	},
	{
		name: "transaction_deferrable", about: "Whether this transaction is deferrable.", read: readBool,
		live: func(s *Session) string { return boolText(s.tx.modes.deferrable) }, setMode: (*transaction).setDeferrable,
	},
	{
		name: "transaction_isolation", about: "The isolation level of this transaction.", choices: isolationLevels,
		live: func(s *Session) string { return s.tx.modes.isolation }, setMode: (*transaction).setIsolation,
	},
	{
		name: "transaction_read_only", about: "Whether this transaction is read-only.", read: readBool,
		live: func(s *Session) string { return boolText(s.tx.modes.readOnly) }, setMode: (*transaction).setReadOnly,
	},
	timeout("transaction_timeout", "How long a transaction may last.",
		func(s *settings) *time.Duration { return &s.transactionTimeout }),
	{
		name: "work_mem", initial: "256MB", about: "The memory that a statement may use before it spills.",
		unit: "kB", read: kilobytes.read, apply: func(s *settings, v string) { s.memoryBytes = int(kilobytes.of(v)) << 10 },
	},
	{name: "xmloption", initial: "content", about: "How XML is read.", choices: []string{"content", "document"}},
}

// timeout declares a limit on time, for which 0 is none.
func timeout(name, about string, field func(*settings) *time.Duration) *setting {
	return &setting{
		name: name, initial: "0", about: about, unit: "ms", read: milliseconds.read,
		apply: func(s *settings, v string) { *field(s) = time.Duration(milliseconds.of(v)) * time.Millisecond },
	}
}

// settingsByName has the settings under their names in lower case.
var settingsByName = func() map[string]*setting {
	byName := make(map[string]*setting, len(settingList))
	for _, def := range settingList {
		byName[strings.ToLower(def.name)] = def
	}
	return byName
}()

// reader returns what checks a new value, or nil if the setting cannot be changed.
func (def *setting) reader() valueReader {
	if def.read == nil && def.choices != nil {
		return oneOf(def.choices...)
	}
	return def.read
}
