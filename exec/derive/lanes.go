package derive

import (
	"encoding/binary"
	"hash/crc32"

	"cairn/catalog"
	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/row"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// lanes writes changes to the groups of a roll-up, and never waits.
//
// A group is stored as a row for each lane that has a share of it, and is their sum. A
// writer adds its change to the first lane that it can lock at once. Alone it always
// finds lane 0 free, so a group has more rows only if transactions have met in it, and
// no more than have met. The rows are ordinary ones, so snapshots, savepoints and
// recovery need know nothing of them.
//
// A writer that keeps its snapshot also passes over a lane that has changed since,
// because it would otherwise see the share of a later commit in its own row.
//
// A writer that takes rows out of a group gathers all the lanes that it can lock into
// one, so that a group that ends leaves nothing. VACUUM gathers the rest.
type lanes struct {
	view *catalog.Table
	// out takes the rows that are put and deleted, a batch at a time.
	out           *Index
	puts, deletes laneRows
	places        []int64

	tx *txn.Txn
	// newest has the last commit to the lanes that are locked, and snapshot is nil unless
	// the transaction reads an older one.
	newest, snapshot *txn.View

	change groupChange
	// taken lists the lanes of the group that are locked and added to change, and found
	// is set if those are stored.
	taken, numbers []int64
	found          bool

	scanner  table.Scanner
	span     [1]keys.Span
	column   types.Vector
	key, buf []byte
}

// laneRows is a batch of the rows that catalog.Table.Lanes describes.
type laneRows struct {
	*types.Batch
	// fields has the columns of the view's key, and others the rest of the view's.
	fields, others []*types.Vector
	lane, share    *types.Vector
}

func newLaneRows(frame *eval.Frame, view *catalog.Table) (rows laneRows) {
	var columns []types.Type
	for _, column := range view.Lanes().Columns {
		columns = append(columns, column.Type)
	}
	rows.Batch = frame.NewBatch(columns)
	for _, field := range view.Key {
		rows.fields = append(rows.fields, rows.Columns[field.Column])
	}
	for position := range view.Columns {
		if !view.InKey(position) {
			rows.others = append(rows.others, rows.Columns[position])
		}
	}
	rows.lane, rows.share = rows.Columns[len(view.Columns)], rows.Columns[len(view.Columns)+1]
	return rows
}

// compile makes out an index whose entries are the rows that it is given.
func (l *lanes) compile(compiler *eval.Compiler, target *plan.Target, view *catalog.Table) (err error) {
	stored := view.Lanes()
	rows := &plan.Derived{OID: view.OID, Name: view.Name, Key: stored.Key, View: stored}
	var columns []*plan.Column
	for i, column := range stored.Columns {
		columns = append(columns, &plan.Column{ID: plan.ColumnID(i + 1), Typ: column.Type})
		rows.Values = append(rows.Values, columns[i])
	}
	l.view, l.puts, l.deletes = view, newLaneRows(compiler.Frame(), view), newLaneRows(compiler.Frame(), view)
	l.out, err = NewIndex(compiler, target, rows, columns)
	return err
}

// lockStripes is how many locks a lane has. Groups share them, so that a transaction
// holds few however many groups it writes.
const lockStripes = 4096

func (l *lanes) open(tx *txn.Txn) {
	l.puts.Reset()
	l.deletes.Reset()
	if l.tx, l.newest = tx, tx.Newest(); tx.Isolation() != txn.ReadCommitted {
		l.snapshot = tx.View()
	}
}

func (l *lanes) close() {
	if l.newest.Release(); l.snapshot != nil {
		l.snapshot.Release()
	}
	l.scanner.Close()
	l.tx, l.newest, l.snapshot = nil, nil, nil
}

// PutInLanes turns what goroutines have gathered for a roll-up into changes to its rows,
// which Collect then finds. isNew is set if the roll-up is being built. For any other
// index it does nothing.
func PutInLanes(tx *txn.Txn, isNew bool, parts []*Index) error {
	if !parts[0].IsRollUp() {
		return nil
	}
	l := &parts[0].gatherer.lanes
	l.open(tx)
	defer l.close()
	err := eachGroup(tx.DB(), parts, func() error {
		if isNew {
			return l.write(&l.puts, 0)
		}
		return l.apply(l.change.share.of(0).count() < 0)
	})
	if err != nil {
		return err
	}
	return l.flush()
}

// apply writes l.change.
func (l *lanes) apply(gather bool) error {
	l.taken, l.found = l.taken[:0], false
	if gather {
		if err := l.takeStored(); err != nil {
			return err
		}
	}
	for lane := int64(0); len(l.taken) == 0; lane++ {
		if err := l.take(lane); err != nil {
			return err
		}
	}
	l.change.share.tidy()
	for i, lane := range l.taken {
		var err error
		if i == 0 && len(l.change.share) > 0 {
			err = l.write(&l.puts, lane)
		} else if l.found {
			err = l.write(&l.deletes, lane)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// takeStored tries each lane that has a share of the group.
func (l *lanes) takeStored() error {
	l.numbers, l.column.Type = l.numbers[:0], types.Int4
	for l.seek(l.newest, l.change.key); ; {
		count, err := l.scanner.Next()
		if err != nil {
			return err
		}
		if count == 0 {
			break
		}
		if err := l.scanner.Column(len(l.view.Columns), nil, &l.column); err != nil {
			return err
		}
		for at := range count {
			l.numbers = append(l.numbers, l.column.Int(at))
		}
	}
	for _, lane := range l.numbers {
		if err := l.take(lane); err != nil {
			return err
		}
	}
	return nil
}

// take locks a lane of the group and adds its share to the change, if it may.
func (l *lanes) take(lane int64) error {
	var slot [8]byte
	binary.BigEndian.PutUint64(slot[:], uint64(lane)*lockStripes+uint64(crc32.ChecksumIEEE(l.change.key)%lockStripes))
	if !l.tx.TryLockSlot(l.out.OID, l.out.frame.Arena.String(slot[:])) {
		return nil
	}
	if l.tx.ChangedSince(l.newest, l.out.OID) {
		l.newest.Release()
		l.newest = l.tx.Newest()
	}
	stored, err := l.shareIn(l.newest, lane)
	if err == nil && l.snapshot != nil {
		var seen string
		if seen, err = l.shareIn(l.snapshot, lane); seen != stored {
			return err
		}
	}
	l.taken, l.found = append(l.taken, lane), l.found || stored != ""
	l.change.share.addStored(stored, 1)
	return err
}

// shareIn returns the stored share of a lane of the group, or "".
func (l *lanes) shareIn(view *txn.View, lane int64) (string, error) {
	l.key = keys.AppendInt(append(l.key[:0], l.change.key...), lane)
	l.seek(view, l.key)
	if count, err := l.scanner.Next(); count == 0 {
		return "", err
	}
	l.column.Type = types.Bytea
	if err := l.scanner.Column(len(l.view.Columns)+1, nil, &l.column); err != nil {
		return "", err
	}
	return l.column.Text(0), nil
}

func (l *lanes) seek(view *txn.View, prefix []byte) {
	l.buf = append(append(l.buf[:0], prefix...), keys.Max...)
	l.span[0] = keys.Span{Start: types.Freeze(prefix), End: types.Freeze(l.buf)}
	l.scanner.Open(view.Table(l.out.OID), l.span[:], table.ScanOptions{})
}

// write adds a lane of the group to the rows that are put, or to those that are deleted.
func (l *lanes) write(rows *laneRows, lane int64) error {
	arena := &l.out.frame.Arena
	row.DecodeAll(arena.String(l.change.fields), rows.fields)
	for _, v := range rows.others {
		v.AppendNull()
	}
	l.buf = l.change.share.appendTo(l.buf[:0])
	rows.lane.Ints, rows.share.Texts = append(rows.lane.Ints, lane), append(rows.share.Texts, arena.String(l.buf))
	if rows.Rows++; rows.Rows < types.BatchRows {
		return nil
	}
	return l.flush()
}

func (l *lanes) flush() error {
	defer l.puts.Reset()
	defer l.deletes.Reset()
	l.places = types.Resize(l.places, max(l.puts.Rows, l.deletes.Rows))
	if err := l.out.addRows(l.tx.DB(), l.deletes.Batch, nil, l.places[:l.deletes.Rows]); err != nil {
		return err
	}
	return l.out.addRows(l.tx.DB(), nil, l.puts.Batch, l.places[:l.puts.Rows])
}
