package txn

import "math/bits"

// Lock describes a lock that a session holds or waits for.
type Lock struct {
	Session int32
	// Table is 0 for an advisory lock, which has a Key.
	Table uint32
	Key   AdvisoryKey
	// OnRows is set if the session waits for some rows of the table. Mode is then Exclusive.
	OnRows  bool
	Mode    TableMode
	Granted bool
}

// Locks lists the locks of sessions, but for those that they hold on rows.
func (db *DB) Locks() (all []Lock) {
	l := &db.locks
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, o := range l.objects {
		for held := o.whole; held != nil; held = held.next {
			if held.owner.session != 0 {
				all = append(all, held.describe(true))
			}
		}
	}
	for who := range l.sessions {
		who.privateMu.Lock()
		for _, held := range who.private {
			all = append(all, Lock{Session: who.session, Table: held.id, Mode: held.tableMode(), Granted: true})
		}
		who.privateMu.Unlock()
		if who.blocker != nil {
			all = append(all, who.wanted.describe(false))
		}
	}
	return all
}

func (s strength) tableMode() TableMode { return TableMode(bits.Len8(uint8(s.mode)) - 1) }

func (c *claim) describe(granted bool) Lock {
	lock := Lock{Session: c.owner.session, Mode: c.tableMode(), Granted: granted}
	if name := c.object.name; name.advisory {
		lock.Key = name.AdvisoryKey
	} else {
		lock.Table = uint32(name.Key)
	}
	if c.extent != wholeObject {
		lock.OnRows, lock.Mode = true, Exclusive
	}
	return lock
}
