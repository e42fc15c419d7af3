package pgcatalog

import (
	"net/netip"
	"time"

	"cairn/exec/derive"
	"cairn/sql/types"
	"cairn/storage/txn"
)

// backend is a session with the lock that it waits for, if any.
type backend struct {
	Activity
	waitsFor *txn.Lock
}

func (r *Reader) backends() ([]backend, error) {
	waits := map[int32]*txn.Lock{}
	for _, lock := range r.Server.Locks() {
		if !lock.Granted {
			waits[lock.Session] = &lock
		}
	}
	return each(r.Server.Sessions(), func(a Activity) backend { return backend{a, waits[a.PID]} }), nil
}

func (b backend) pid() int32 { return b.PID }

func (b backend) waitEvent() (kind, event string) {
	switch {
	case b.waitsFor != nil:
		return "Lock", lockType(*b.waitsFor)
	case b.State != "active":
		return "Client", "ClientRead"
	}
	return "", ""
}

func backendDatabase() []column[backend] {
	return []column[backend]{
		of("pid", backend.pid),
		of("datid", func(b backend) uint32 { return b.Database.OID }),
		of("datname", func(b backend) string { return b.Database.Name }),
	}
}

func pgStatActivity() source {
	return view[backend]{live: (*Reader).backends, columns: append(append(backendDatabase(),
		of("usesysid", func(b backend) uint32 { return b.Role.OID }),
		of("usename", func(b backend) string { return b.Role.Name }),
		of("application_name", func(b backend) verbatim { return verbatim(b.Application) }),
		live("query", func(r *Reader, b backend) (verbatim, error) {
			return verbatim(choose(watches(r.Actor, b.Role.OID), b.Query, "<insufficient privilege>")), nil
		}),
	), ifWatched(
		of("backend_type", func(backend) string { return "client backend" }),
		of("client_addr", func(b backend) netip.Addr { return b.Client.Addr() }),
		of("client_port", func(b backend) int { return choose(b.Client.IsValid(), int(b.Client.Port()), -1) }),
		of("backend_start", func(b backend) time.Time { return b.Started }),
		of("xact_start", func(b backend) time.Time { return b.TransactionStarted }),
		of("query_start", func(b backend) time.Time { return b.QueryStarted }),
		of("state_change", func(b backend) time.Time { return b.StateChanged }),
		of("wait_event_type", func(b backend) string {
			kind, _ := b.waitEvent()
			return kind
		}),
		of("wait_event", func(b backend) string {
			_, event := b.waitEvent()
			return event
		}),
		of("state", func(b backend) string { return b.State }),
	)...)}
}

func pgStatSSL() source {
	return view[backend]{
		live: func(r *Reader) ([]backend, error) {
			all, err := r.backends()
			return keep(all, func(b backend) bool { return watches(r.Actor, b.Role.OID) }), err
		},
		columns: []column[backend]{
			of("pid", backend.pid),
			of("ssl", func(b backend) bool { return b.Encryption != Encryption{} }),
			of("version", func(b backend) string { return b.Encryption.Version }),
			of("cipher", func(b backend) string { return b.Encryption.Cipher }),
			of("bits", func(b backend) optional { return nonZero(b.Encryption.Bits) }),
		},
	}
}

// lock is a lock with the database of its session.
type lock struct {
	txn.Lock
	database uint32
}

// locks leaves out the tables that hold the catalog, which clients do not know.
func (r *Reader) locks() ([]lock, error) {
	databases := map[int32]uint32{}
	for _, a := range r.Server.Sessions() {
		databases[a.PID] = a.Database.OID
	}
	known := keep(r.Server.Locks(), func(l txn.Lock) bool {
		_, isRelation := r.Catalog.ByOID(l.Table)
		return isRelation || l.Table == 0 || l.Table >= types.FirstUserOID
	})
	return each(known, func(l txn.Lock) lock { return lock{l, databases[l.Session]} }), nil
}

func lockType(l txn.Lock) string {
	return choose(l.Table == 0, "advisory", choose(l.OnRows, "tuple", "relation"))
}

var lockModes = [...]string{
	txn.AccessShare: "AccessShareLock", txn.RowShare: "RowShareLock", txn.RowExclusive: "RowExclusiveLock",
	txn.ShareUpdateExclusive: "ShareUpdateExclusiveLock", txn.Share: "ShareLock", txn.ShareRowExclusive: "ShareRowExclusiveLock",
	txn.Exclusive: "ExclusiveLock", txn.AccessExclusive: "AccessExclusiveLock",
}

func pgLocks() source {
	return view[lock]{live: (*Reader).locks, fixed: fixed{"fastpath": "f"}, columns: []column[lock]{
		of("locktype", func(l lock) string { return lockType(l.Lock) }),
		of("database", func(l lock) uint32 { return l.database }),
		of("relation", func(l lock) optional { return nonZero(l.Table) }),
		of("classid", func(l lock) optional { return when(l.Table == 0, some(uint32(l.Key.Key>>32))) }),
		of("objid", func(l lock) optional { return when(l.Table == 0, some(uint32(l.Key.Key))) }),
		of("objsubid", func(l lock) optional { return when(l.Table == 0, some(choose(l.Key.Pair, 2, 1))) }),
		of("virtualtransaction", func(l lock) string { return numberText(int64(l.Session)) + "/0" }),
		of("pid", func(l lock) int32 { return l.Session }),
		of("mode", func(l lock) string { return lockModes[l.Mode] }),
		of("granted", func(l lock) bool { return l.Granted }),
	}}
}

func indexProgress() source {
	count := func(name string, ofWaits bool, value func(derive.Report) int64) column[backend] {
		return of(name, func(b backend) int64 { return when(b.Build.IsWaiting() == ofWaits, value(b.Build)) })
	}
	total, done := func(r derive.Report) int64 { return r.Total }, func(r derive.Report) int64 { return r.Done }
	return view[backend]{
		live: func(r *Reader) ([]backend, error) {
			all, err := r.backends()
			return keep(all, func(b backend) bool { return b.Build.Command != "" }), err
		},
		fixed: fixed{"current_locker_pid": "0", "blocks_total": "0", "blocks_done": "0", "partitions_total": "0", "partitions_done": "0"},
		columns: append(backendDatabase(), ifWatched(
			of("relid", func(b backend) uint32 { return b.Build.Table }),
			of("index_relid", func(b backend) uint32 { return b.Build.Index }),
			of("command", func(b backend) string { return b.Build.Command }),
			of("phase", func(b backend) string { return string(b.Build.Phase) }),
			count("lockers_total", true, total), count("lockers_done", true, done),
			count("tuples_total", false, total), count("tuples_done", false, done),
		)...),
	}
}

func activityRelations() relations {
	return relations{
		"pg_stat_activity": pgStatActivity(), "pg_locks": pgLocks(), "pg_stat_ssl": pgStatSSL(),
		"pg_stat_progress_create_index": indexProgress(),
	}
}
