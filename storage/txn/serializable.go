package txn

import (
	"context"
	"math"
	"slices"
	"strings"

	"cairn/sql/pgerr"
	"cairn/storage/keys"
)

// serialLog holds what the Serializable transactions that have committed read
// and wrote, for as long as one that overlapped them is open.
//
// Say that A precedes B if A read something that B overwrote unseen. Snapshots
// can disagree with every serial order only through a chain
//
//	in  precedes  pivot  precedes  out
//
// in which out commits first, and, if in only reads, before its snapshot (Cahill,
// Röhm and Fekete, 2008; Ports and Grittner, 2012). The last of the three to
// commit is then in or pivot, and finds the other two here. So the first to
// commit always wins, and a transaction that is run again gets further.
type serialLog struct{ committed []*footprint }

// footprint is what a transaction read and wrote.
type footprint struct {
	reads, writes tableSpans
	// first and last are its commit or, if it only read, its snapshot. They differ
	// for one that stands for several transactions.
	first, last uint64
	// precedes is the earliest commit that it preceded, or never.
	precedes uint64
}

const (
	never = math.MaxUint64
	// maxFootprints bounds the log. Past it the older half becomes one footprint,
	// which can only add failures.
	maxFootprints = 1 << 12
	// maxEarlyCheck is the longest log that is searched after each statement.
	maxEarlyCheck = 64
)

// tableSpans is keys by table.
type tableSpans map[uint32][]keys.Span

func (s tableSpans) add(id uint32, spans ...keys.Span) {
	if s[id] = append(s[id], spans...); len(s[id]) > 2*maxSpans {
		s[id] = coarsen(s[id])
	}
}

func (s tableSpans) normalize() tableSpans {
	for id, spans := range s {
		s[id] = coarsen(spans)
	}
	return s
}

func (s tableSpans) meets(other tableSpans) bool {
	for id, spans := range s {
		if overlap(spans, other[id]) {
			return true
		}
	}
	return false
}

func (t *Txn) noteRead(id uint32, spans []keys.Span) {
	t.readsMu.Lock()
	defer t.readsMu.Unlock()
	if t.reads == nil {
		t.reads = tableSpans{}
	}
	for _, span := range spans {
		t.reads.add(id, keys.Span{Start: strings.Clone(span.Start), End: strings.Clone(span.End)})
	}
}

// takeFootprint returns nil for a transaction that is not Serializable.
func (t *Txn) takeFootprint() *footprint {
	if t.isolation != Serializable || t.snapshot == nil {
		return nil
	}
	writes := tableSpans{}
	for _, e := range t.freeze() {
		if e.replaces {
			writes.add(e.id, keys.All)
			continue
		}
		deleted, paged := e.writes.Touched(func(key string, _ bool) { writes.add(e.id, keys.Prefix(key)) })
		writes.add(e.id, append(deleted, paged...)...)
	}
	return &footprint{reads: t.reads.normalize(), writes: writes.normalize()}
}

// CheckSerializable fails with 40001 if it is quick to see that the transaction
// will not be able to commit. With failedWrite, a row that it could not write
// because another has just written it counts as written.
func (t *Txn) CheckSerializable(failedWrite bool) error {
	if t.isolation != Serializable || t.snapshot == nil {
		return nil
	}
	h := &t.db.history
	h.mu.Lock()
	defer h.mu.Unlock()
	overlapped := func(other *footprint) bool { return other.last > t.snapshot.commits }
	if log := h.serial.committed; !failedWrite && (len(log) > maxEarlyCheck || !t.isSmall()) || !slices.ContainsFunc(log, overlapped) {
		return nil
	}
	f, order := t.takeFootprint(), t.snapshot.commits
	if failedWrite {
		for _, c := range t.locker.claims {
			if c.extent == oneRow && c.mode&rowWrites != 0 {
				f.writes.add(uint32(c.object.name.Key), keys.Prefix(c.key))
			}
		}
	}
	if len(f.writes.normalize()) > 0 {
		order = never - 1
	}
	return h.serial.check(f, t.snapshot.commits, order, "write")
}

func (t *Txn) isSmall() bool {
	size := len(t.locker.claims)
	for _, spans := range t.reads {
		size += len(spans)
	}
	for _, e := range t.freeze() {
		if e.writes != nil {
			size += int(e.writes.EstimatedRows())
		}
	}
	return size <= maxSpans/16
}

// check fails if f, committing as order, would complete a chain.
func (s *serialLog) check(f *footprint, snapshot, order uint64, during string) error {
	f.first, f.last, f.precedes = order, order, never
	for _, other := range s.committed {
		if other.last > snapshot && f.reads.meets(other.writes) {
			if other.precedes <= order {
				return unserializable("Canceled on conflict out to a pivot, during read")
			}
			f.precedes = min(f.precedes, other.first)
		}
	}
	for _, other := range s.committed {
		if other.last > snapshot && other.last >= f.precedes && f.writes.meets(other.reads) {
			return unserializable("Canceled on identification as a pivot, during " + during)
		}
	}
	return nil
}

func unserializable(reason string) error {
	return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to read/write dependencies among transactions").
		WithDetail("Reason code: %s.", reason).WithHint("The transaction might succeed if retried.")
}

func (s *serialLog) admit(f *footprint, snapshot, order uint64) error {
	if err := s.check(f, snapshot, order, "commit attempt"); err != nil {
		return err
	}
	if len(s.committed) == maxFootprints {
		s.committed = slices.Replace(s.committed, 0, maxFootprints/2, summarize(s.committed[:maxFootprints/2]))
	}
	s.committed = append(s.committed, f)
	return nil
}

func summarize(footprints []*footprint) *footprint {
	sum := &footprint{reads: tableSpans{}, writes: tableSpans{}, first: never, precedes: never}
	for _, f := range footprints {
		sum.first, sum.last, sum.precedes = min(sum.first, f.first), max(sum.last, f.last), min(sum.precedes, f.precedes)
		for id, spans := range f.reads {
			sum.reads.add(id, spans...)
		}
		for id, spans := range f.writes {
			sum.writes.add(id, spans...)
		}
	}
	sum.reads.normalize()
	sum.writes.normalize()
	return sum
}

func (s *serialLog) prune(horizon uint64) {
	s.committed = slices.DeleteFunc(s.committed, func(f *footprint) bool { return f.last <= horizon })
}

// admitReader is admit for a transaction that wrote nothing.
func (h *history) admitReader(t *Txn) error {
	if t.footprint == nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.serial.admit(t.footprint, t.snapshot.commits, t.snapshot.commits)
}

// AwaitSafeSnapshot gives a Serializable transaction that will only read a
// snapshot that can be part of no chain. It then cannot fail, and its reads need
// no record.
func (t *Txn) AwaitSafeSnapshot(ctx context.Context) error {
	t.SetIsolation(Serializable, true)
	for {
		t.takeSnapshot()
		spoiled, undecided := t.db.history.judge(t)
		switch {
		case spoiled:
			t.dropSnapshot()
		case undecided == nil:
			t.isolation = RepeatableRead
			return nil
		}
		if undecided != nil {
			select {
			case <-undecided:
			case <-ctx.Done():
			}
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}

// judge reports whether a snapshot sees the out of a pivot that it does not see.
// If an open transaction may yet become one, it returns a channel that is closed
// when it is worth asking again.
func (h *history) judge(t *Txn) (spoiled bool, undecided <-chan struct{}) {
	snapshot := t.snapshot.commits
	h.mu.Lock()
	defer h.mu.Unlock()
	spoiled = slices.ContainsFunc(h.serial.committed, func(f *footprint) bool {
		return f.last > snapshot && f.precedes <= snapshot && len(f.writes) > 0
	})
	for _, w := range h.watchers {
		if !spoiled && w.mayWrite && w.serializable && w.snapshot < snapshot {
			if h.ended == nil {
				h.ended = make(chan struct{})
			}
			return false, h.ended
		}
	}
	// Either way the log need no longer be kept for it.
	h.watchers[t] = watcher{snapshot: snapshot}
	return spoiled, nil
}
