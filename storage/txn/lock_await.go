package txn

import (
	"context"
	"slices"
)

// AwaitHolders returns once each other transaction whose lock on a table now conflicts
// with mode has given it up. It takes no lock and keeps nobody waiting. It calls waiting
// before each wait, with the number of those that are over and of all.
func (t *Txn) AwaitHolders(ctx context.Context, id uint32, mode TableMode, waiting func(done, total int)) error {
	l, who := &t.db.locks, &t.locker
	o := l.enter(tableName(id))
	defer l.leave(o)
	wanted := claim{owner: who, object: o, strength: mode.strength()}
	// While it counts as wanted, whoever frees a private lock hands it on.
	l.countStrong(&wanted, 1)
	defer l.countStrong(&wanted, -1)
	var holders []*locker
	l.holdersInWay(&wanted, func(holder *locker) bool {
		if !slices.Contains(holders, holder) {
			holders = append(holders, holder)
		}
		return true
	})
	defer func() { who.awaited = nil }()
	for done, holder := range holders {
		waiting(done, len(holders))
		who.wanted, who.awaited, who.jumps = wanted, holder, true
		if who.blocker = l.firstBlocker(who); who.blocker == nil {
			continue
		}
		if err := l.wait(ctx, who); err != nil {
			return err
		}
	}
	return nil
}

// IsSoleWriter reports whether no other transaction has locked a table to write it.
func (t *Txn) IsSoleWriter(id uint32) bool {
	l := &t.db.locks
	o := l.enter(tableName(id))
	defer l.leave(o)
	return l.holdersInWay(&claim{owner: &t.locker, object: o, strength: Share.strength()}, func(*locker) bool { return false })
}
