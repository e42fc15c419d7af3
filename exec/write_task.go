package exec

import (
	"encoding/binary"
	"errors"
	"slices"

	"cairn/catalog"
	"cairn/exec/derive"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/spill"
	"cairn/storage/txn"
)

// task is what a constraint has to do about some keys once a statement has made
// all its writes, or later still if it is deferred. It knows the keys by value and
// looks at the tables as they then are, so it need not follow rows that change in
// the meantime, and may run more than once.
type task struct {
	constraint uint32
	deferral   catalog.Deferral
	// table is the one whose write called for the task.
	table uint32
	// first is the first task of the same write. Only such tasks' places can be compared.
	first *task
	keys  []*spill.Sorter
	run   func(*builder, []*spill.Sorter) error
}

func (t *task) close() {
	for _, sorter := range t.keys {
		sorter.Close()
	}
}

// statementWrites is what the writing operators of a statement share.
type statementWrites struct {
	tasks []*task
	// reactions has the compiled actions of foreign keys, which outlast a run.
	reactions map[*plan.Reaction]*reaction
	// unsettled is set if rows may have changed again since their keys were logged.
	unsettled bool
	// touched has, by table, the keys of the rows that must not be changed again.
	touched map[uint32]*txn.KeySet
}

func (w *statementWrites) add(t *task) { w.tasks = append(w.tasks, t) }

// watched queues the tasks of the foreign keys that a write has touched.
func (w *statementWrites) watched(t *target, others []*target) {
	start := len(w.tasks)
	for i, watch := range t.foreignKeys {
		for kind := range watch.logs {
			logged := appendLogged(nil, &watch.logs[kind])
			for _, other := range others {
				logged = appendLogged(logged, &other.foreignKeys[i].logs[kind])
			}
			if logged != nil {
				next := watch.task(keyEvent(kind))
				w.add(next)
				next.table, next.first, next.keys = t.table.OID, w.tasks[start], logged
			}
		}
	}
}

func appendLogged(logged []*spill.Sorter, log *keyLog) []*spill.Sorter {
	if log.sorter == nil {
		return logged
	}
	return append(logged, log.take())
}

// runTasks runs or defers the queued tasks, and those that they add in turn.
func (b *builder) runTasks() error {
	w, tx := &b.executor.writes, b.run().Txn
	for len(w.tasks) > 0 {
		if t := w.tasks[0]; constraintsOf(tx).defers(t) {
			putOff(tx, t)
		} else if err := t.run(b, t.keys); err != nil {
			return b.firstFailure(err, w.tasks)
		} else {
			t.close()
		}
		w.tasks[0], w.tasks = nil, w.tasks[1:]
	}
	return nil
}

// firstFailure takes the error of the first of tasks. Another task of the same
// write may fail at an earlier row, and that is the error to give.
func (b *builder) firstFailure(err error, tasks []*task) error {
	failed, hasPlace := errors.AsType[*placeError](err)
	if !hasPlace {
		return err
	}
	for _, t := range tasks[1:] {
		if t.first == nil || t.first != tasks[0].first || constraintsOf(b.run().Txn).defers(t) != constraintsOf(b.run().Txn).defers(tasks[0]) {
			break
		}
		if other, ok := errors.AsType[*placeError](t.run(b, t.keys)); ok && failed.follows(other.place) {
			failed = other
		}
	}
	return failed.cause
}

// touchedRows returns the keys of the rows of a table that the statement has changed,
// as far as its operators need to know and so have added them.
func (b *builder) touchedRows(table uint32) *txn.KeySet {
	w := &b.executor.writes
	if w.touched[table] == nil {
		if w.touched == nil {
			w.touched = map[uint32]*txn.KeySet{}
		}
		w.touched[table] = b.run().Txn.NewKeySet(b.run().MemoryBytes)
	}
	return w.touched[table]
}

func (w *statementWrites) release() {
	if w.tasks == nil && w.touched == nil {
		return
	}
	for _, t := range w.tasks {
		t.close()
	}
	for _, set := range w.touched {
		set.Close()
	}
	for _, r := range w.reactions {
		r.release()
	}
	w.tasks, w.touched, w.unsettled = nil, nil, false
}

// maxLogBytes is the most memory that a keyLog takes, perhaps until its
// transaction ends.
const maxLogBytes = derive.MaxSortBytes / 4

// keyLog gathers the keys for a task, as a sorter's records.
//
//	key    the key
//	value  the place of its row, then any values
type keyLog struct {
	builder *builder
	sorter  *spill.Sorter
	value   []byte
}

func (l *keyLog) add(key []byte, place int64, values ...[]byte) error {
	if l.sorter == nil {
		l.sorter = l.builder.run().newSorter(min(l.builder.run().MemoryBytes, maxLogBytes))
	}
	l.value = binary.BigEndian.AppendUint64(l.value[:0], uint64(place))
	for _, packed := range values {
		l.value = append(l.value, packed...)
	}
	return l.sorter.Add(key, l.value)
}

// take hands over the records, sorted, and leaves the log empty.
func (l *keyLog) take() (sorter *spill.Sorter) {
	sorter, l.sorter = l.sorter, nil
	sorter.Sort()
	return sorter
}

// keyChunk is distinct keys of a task, in order, each from its first place.
type keyChunk struct {
	keys, values []string
	places       []int64
}

func (c *keyChunk) find(key []byte) (int, bool) {
	if sought := types.Freeze(key); sought >= c.keys[0] && sought <= c.keys[len(c.keys)-1] {
		return slices.BinarySearch(c.keys, sought)
	}
	return 0, false
}

// keep drops the keys that fail a test.
func (c *keyChunk) keep(test func(i int) bool) {
	kept := 0
	for i := range c.keys {
		if test(i) {
			c.keys[kept], c.values[kept], c.places[kept] = c.keys[i], c.values[i], c.places[i]
			kept++
		}
	}
	c.keys, c.values, c.places = c.keys[:kept], c.values[:kept], c.places[:kept]
}

// inChunks visits the logged keys, as many at a time as fit in memory.
func inChunks(b *builder, logged []*spill.Sorter, visit func(*keyChunk) error) error {
	const overheadBytes = 64
	var chunk keyChunk
	sorted := spill.Merge(logged, nil, nil)
	for more, bytes := sorted.Next(), 0; more; {
		place := int64(binary.BigEndian.Uint64(sorted.Value()))
		key := b.frame.Arena.String(sorted.Key())
		value := b.frame.Arena.String(sorted.Value()[placeBytes:])
		for more = sorted.Next(); more && string(sorted.Key()) == key; more = sorted.Next() {
			place = min(place, int64(binary.BigEndian.Uint64(sorted.Value())))
		}
		chunk.keys, chunk.values, chunk.places = append(chunk.keys, key), append(chunk.values, value), append(chunk.places, place)
		if bytes += len(key) + len(value) + overheadBytes; more && bytes < b.run().MemoryBytes {
			continue
		}
		if err := visit(&chunk); err != nil {
			return err
		}
		chunk, bytes = keyChunk{}, 0
	}
	return sorted.Err()
}
