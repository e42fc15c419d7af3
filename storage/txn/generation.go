package txn

import (
	"context"
	"slices"
	"sync"
	"time"
)

// generations numbers the writes to tables that serve as logs, so that a reader of a
// log can say how far it has read without ever holding up a writer.
//
// A writer files its rows under the log's current generation, and is a member of that
// until its transaction ends. A reader starts a new generation. One that is not current
// and has no members will never gain a row, so every later snapshot has all of it.
type generations struct {
	mu sync.Mutex
	// byLog has, oldest first, the generations that have members, and last the current one.
	byLog map[uint32][]*generation
}

type generation struct {
	number  int64
	members map[*Txn]struct{}
}

func (db *DB) newGeneration() *generation {
	return &generation{number: db.NewRowIDs(1), members: map[*Txn]struct{}{}}
}

// JoinGeneration returns the number to file the transaction's next rows of a log under.
// Numbers only grow, also over a restart.
func (t *Txn) JoinGeneration(log uint32) int64 {
	g := &t.db.generations
	g.mu.Lock()
	defer g.mu.Unlock()
	open := g.byLog[log]
	if open == nil {
		open = g.put(log, []*generation{t.db.newGeneration()})
	}
	current := open[len(open)-1]
	if _, joined := current.members[t]; !joined {
		current.members[t] = struct{}{}
		t.AtEnd(func() {
			g.mu.Lock()
			defer g.mu.Unlock()
			delete(current.members, t)
		})
	}
	return current.number
}

func (g *generations) put(log uint32, open []*generation) []*generation {
	if g.byLog == nil {
		g.byLog = map[uint32][]*generation{}
	}
	g.byLog[log] = open
	return open
}

// SealGeneration waits a little for a log's other writers to end, which most are about
// to. It returns a number such that a view taken from now on has every row that will ever
// be filed under a lesser one.
func (t *Txn) SealGeneration(ctx context.Context, log uint32) int64 {
	const pause, pauses = time.Millisecond, 50
	g := &t.db.generations
	g.mu.Lock()
	next := t.db.newGeneration()
	open := slices.Clone(g.put(log, append(slices.DeleteFunc(g.byLog[log], func(old *generation) bool { return len(old.members) == 0 }), next)))
	g.mu.Unlock()
	oldest := g.oldestInUse(open, t)
	for i := 0; i < pauses && oldest != next && ctx.Err() == nil; i++ {
		time.Sleep(pause)
		oldest = g.oldestInUse(open, t)
	}
	return oldest.number
}

// oldestInUse returns the first generation that has a member other than self, or else the last.
func (g *generations) oldestInUse(open []*generation, self *Txn) *generation {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, candidate := range open {
		for member := range candidate.members {
			if member != self {
				return candidate
			}
		}
	}
	return open[len(open)-1]
}

// HoldsBack reports whether a generation of a log has been sealed, and yet has members.
func (db *DB) HoldsBack(log uint32, number int64) bool {
	g := &db.generations
	g.mu.Lock()
	defer g.mu.Unlock()
	open := g.byLog[log]
	i := slices.IndexFunc(open, func(candidate *generation) bool { return candidate.number == number })
	return i >= 0 && i < len(open)-1 && len(open[i].members) > 0
}
