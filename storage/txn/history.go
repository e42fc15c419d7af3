package txn

import (
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/btree"

	"cairn/storage/keys"
)

// history knows what has been committed since the snapshots that transactions
// keep. While none of them may write, it holds only the commits on their way to the disk,
// which a snapshot taken now would miss.
type history struct {
	mu       sync.Mutex
	watchers map[*Txn]watcher
	// writers counts the watchers that may yet write.
	writers  int
	inFlight []commitRecord
	tables   map[uint32]*tableChanges
	// size is about how many entries tables has, and pruneAt when to shed some.
	size, pruneAt int
	serial        serialLog
	// ended, if anyone waits for that, is closed when a watcher goes.
	ended chan struct{}
}

// watcher is a transaction that keeps its snapshot.
type watcher struct {
	snapshot               uint64
	mayWrite, serializable bool
}

type commitRecord struct {
	commit uint64
	writes writeSet
}

// tableChanges is the last commit to each key of a table. Pages that were
// written whole are known only by their bounds, as are keys past the budget, so
// a row among them can be taken for changed when it is not.
type tableChanges struct {
	rows  btree.Map[string, change]
	spans []spanChange
}

type change struct {
	commit  uint64
	deleted bool
}

type spanChange struct {
	change
	spans []keys.Span
}

const (
	minPruneAt = 1 << 12
	// maxChanges is how many entries may remain after pruning.
	maxChanges = 1 << 18
	// maxSpanChanges bounds the list that every check of a row walks.
	maxSpanChanges = 256
)

// watch pins the newest state as a transaction's snapshot.
func (h *history) watch(t *Txn) *state {
	h.mu.Lock()
	defer h.mu.Unlock()
	snapshot := t.db.pin()
	if h.watchers == nil {
		h.watchers = map[*Txn]watcher{}
	}
	if h.watchers[t] = (watcher{snapshot.commits, !t.readOnly, t.isolation == Serializable}); t.readOnly {
		return snapshot
	}
	if h.writers++; h.writers == 1 {
		for _, record := range h.inFlight {
			if record.commit > snapshot.commits {
				h.index(record)
			}
		}
	}
	return snapshot
}

func (h *history) unwatch(t *Txn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.endWrites(t)
	delete(h.watchers, t)
	h.serial.prune(h.horizon(t.db, func(w watcher) bool { return w.serializable }))
	if h.ended != nil {
		close(h.ended)
		h.ended = nil
	}
}

// endWrites notes that a transaction will check no more rows.
func (h *history) endWrites(t *Txn) {
	w := h.watchers[t]
	if !w.mayWrite {
		return
	}
	w.mayWrite = false
	h.watchers[t] = w
	if h.writers--; h.writers == 0 {
		h.tables, h.size, h.pruneAt = nil, 0, 0
	}
}

// horizon is the last commit that every snapshot has, open or yet to be taken,
// among the watchers that count.
func (h *history) horizon(db *DB, counts func(watcher) bool) uint64 {
	oldest := db.published.Load().commits
	for _, w := range h.watchers {
		if counts(w) {
			oldest = min(oldest, w.snapshot)
		}
	}
	return oldest
}

// admit records a transaction's writes as the given commit, unless that would
// break serializability. The sequencer calls it, so commits come in order.
func (h *history) admit(t *Txn, commit uint64) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t.footprint != nil {
		if err := h.serial.admit(t.footprint, t.snapshot.commits, commit); err != nil {
			return err
		}
	}
	record, published := commitRecord{commit, t.frozen}, t.db.published.Load().commits
	if len(h.inFlight) > 0 && h.inFlight[0].commit <= published {
		h.inFlight = slices.DeleteFunc(h.inFlight, func(r commitRecord) bool { return r.commit <= published })
	}
	h.inFlight = append(h.inFlight, record)
	if h.endWrites(t); h.writers > 0 {
		if h.index(record); h.size > max(h.pruneAt, minPruneAt) {
			h.prune(h.horizon(t.db, func(w watcher) bool { return w.mayWrite }))
		}
	}
	return nil
}

func (h *history) index(record commitRecord) {
	if h.tables == nil {
		h.tables = map[uint32]*tableChanges{}
	}
	for _, e := range record.writes {
		if e.replaces {
			// No snapshot from before sees a row of it.
			delete(h.tables, e.id)
			continue
		}
		c := h.tables[e.id]
		if c == nil {
			c = &tableChanges{}
			h.tables[e.id] = c
		}
		deleted, paged := e.writes.Touched(func(key string, deleted bool) {
			if _, known := c.rows.Set(strings.Clone(key), change{record.commit, deleted}); !known {
				h.size++
			}
		})
		c.addSpans(change{record.commit, true}, deleted)
		c.addSpans(change{record.commit, false}, paged)
	}
}

func (c *tableChanges) addSpans(last change, spans []keys.Span) {
	if len(spans) == 0 {
		return
	}
	if len(c.spans) == maxSpanChanges {
		older, next := c.spans[0], &c.spans[1]
		next.commit, next.spans = max(older.commit, next.commit), coarsen(slices.Concat(older.spans, next.spans))
		c.spans = slices.Delete(c.spans, 0, 1)
	}
	c.spans = append(c.spans, spanChange{last, coarsen(spans)})
}

// prune forgets the changes that every snapshot has. If too many remain, it
// keeps only their ranges.
func (h *history) prune(horizon uint64) {
	h.size = 0
	for id, c := range h.tables {
		var kept btree.Map[string, change]
		c.rows.Scan(func(key string, last change) bool {
			if last.commit > horizon {
				kept.Load(key, last)
			}
			return true
		})
		c.rows, c.spans = kept, slices.DeleteFunc(c.spans, func(s spanChange) bool { return s.commit <= horizon })
		if h.size += kept.Len(); kept.Len()+len(c.spans) == 0 {
			delete(h.tables, id)
		}
	}
	if h.size > maxChanges {
		average := h.size / len(h.tables)
		for _, c := range h.tables {
			if c.rows.Len() >= average {
				h.size -= c.rows.Len()
				c.blur()
			}
		}
	}
	h.pruneAt = 2 * h.size
}

// blur replaces the keys by a bounded number of ranges.
func (c *tableChanges) blur() {
	var newest change
	spans := make([]keys.Span, 0, c.rows.Len())
	c.rows.Scan(func(key string, last change) bool {
		spans, newest.commit = append(spans, keys.Prefix(key)), max(newest.commit, last.commit)
		return true
	})
	c.rows = btree.Map[string, change]{}
	c.addSpans(newest, spans)
}

// ofRow returns a change to a key after the given commit, if there is one.
func (c *tableChanges) ofRow(key string, since uint64) change {
	if last, _ := c.rows.Get(key); last.commit > since || len(c.spans) == 0 {
		return last
	}
	return c.ofRanges([]keys.Span{keys.Prefix(key)}, since)
}

func (c *tableChanges) ofRanges(spans []keys.Span, since uint64) change {
	for _, s := range c.spans {
		if s.commit > since && overlap(s.spans, spans) {
			return s.change
		}
	}
	return change{}
}

func (c *tableChanges) inSpans(spans []keys.Span, since uint64) change {
	found := c.ofRanges(spans, since)
	for _, span := range spans {
		c.rows.Ascend(span.Start, func(key string, last change) bool {
			if key < span.End && last.commit > since {
				found = last
			}
			return key < span.End && found.commit <= since
		})
	}
	return found
}

// maxSpans is how many spans describe what one transaction did to one table.
const maxSpans = 1 << 12

// coarsen normalizes spans, and joins neighbours until there are few enough.
func coarsen(spans []keys.Span) []keys.Span {
	if spans = keys.Normalize(spans); len(spans) <= maxSpans {
		return spans
	}
	joined := make([]keys.Span, 0, maxSpans)
	for group := range slices.Chunk(spans, len(spans)/maxSpans+1) {
		joined = append(joined, group[0].Hull(group[len(group)-1]))
	}
	return joined
}

// overlap reports whether two lists of normalized spans share a key.
func overlap(a, b []keys.Span) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return slices.ContainsFunc(a, func(span keys.Span) bool { return len(keys.Overlapping(b, span)) > 0 })
}
