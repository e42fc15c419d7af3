package ddl

import (
	"cmp"
	"math"
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/catalog/store"
	"cairn/exec/jobs"
	"cairn/sql/pgerr"
	"cairn/storage/keys"
)

// readUpkeep applies the option "refresh" to an index, and returns the other options.
func (d *draft) readUpkeep(index *catalog.Index, options []*pg.Node) ([]*pg.Node, error) {
	option, rest, err := takeOption(options, "refresh")
	if option == nil {
		return rest, err
	}
	if index.Refresh, err = jobs.ReadSchedule(optionText(option), d.Now()); err != nil {
		return nil, err
	}
	if rules := d.Kind.Rules(); !rules.SchedulesIndexes && index.Refresh != catalog.Immediate {
		return nil, pgerr.New(pgerr.InvalidParameterValue, `cannot refresh an index of %s "%s" on a schedule`, rules.Noun, d.Name).
			WithDetail("Its indexes are kept in the commit of each write.").
			WithHint(`Leave out the parameter "refresh". Only data lake objects and materialized data model objects have scheduled indexes.`)
	}
	return rest, nil
}

// setIndexOptions runs ALTER INDEX ... SET.
func (d *draft) setIndexOptions(name string, options []*pg.Node) error {
	index := &catalog.Index{} // for the key, which is the table itself
	if position := d.IndexNamed(name); position >= 0 {
		index = &d.Indexes[position]
	}
	options, err := d.readUpkeep(index, options)
	if err == nil && index.OID == 0 && index.Refresh != "" && index.Refresh != catalog.Immediate {
		return pgerr.New(pgerr.InvalidParameterValue, `cannot refresh index "%s" on a schedule`, name).
			WithDetail(`It is the key of "%s", which holds the rows themselves.`, d.Name).
			WithHint("Set the schedule of a secondary index instead.")
	}
	return cmp.Or(err, checkNotAutomatic(d.Table, name, "alter"), tuneIndex(index, options, ""))
}

// resetIndexOptions runs ALTER INDEX ... RESET.
func (d *draft) resetIndexOptions(name string, options []*pg.Node) error {
	option, _, err := takeOption(options, "refresh")
	if position := d.IndexNamed(name); position >= 0 {
		index := &d.Indexes[position]
		for _, node := range options {
			index.Tuning = index.Tuning.Without(node.GetDefElem().Defname)
		}
		if option != nil {
			index.Refresh = ""
		}
	}
	return cmp.Or(err, checkNotAutomatic(d.Table, name, "alter"))
}

// settleUpkeep gives each index its schedule, and those that lag their storage.
//
// Only an object that can be written has indexes that lag: those of a materialized one
// are made anew with its rows. Those of a temporary one are out of a job's reach.
func (d *draft) settleUpkeep() (err error) {
	rules, lags := d.Kind.Rules(), false
	for i := range d.Indexes {
		index := &d.Indexes[i]
		if !rules.SchedulesIndexes {
			index.Upkeep = catalog.Upkeep{}
			continue
		}
		index.Refresh = cmp.Or(index.Refresh, catalog.Daily)
		if index.Refresh == catalog.Immediate || !rules.Writable || !index.HasEntries() || d.IsTemporary() {
			index.Image = 0
		} else if lags = true; index.Image == 0 && err == nil {
			index.Image, err = d.editor.NewOIDs(1)
		}
	}
	if d.DropIdleLog(); lags && d.ChangeLog == 0 && err == nil {
		d.ChangeLog, err = d.editor.NewOIDs(1)
		d.Run.Txn.CreateTable(d.ChangeLog, store.ChangeLogSchema())
	}
	return err
}

// changesUpkeep reports whether an index that was stored begins or ceases to lag.
func (d *draft) changesUpkeep(index catalog.Index) bool {
	position := indexByOID(d.old, index.OID)
	return position >= 0 && d.old.Indexes[position].Image != index.Image
}

// saveSchedules sets the next refresh of whatever has a new schedule.
func (d *draft) saveSchedules() (err error) {
	old := cmp.Or(d.old, &catalog.Table{})
	if d.OwnSchedule() != old.OwnSchedule() {
		err = d.reschedule(d.Table, nil, func(*store.Refresh) {})
	}
	for i := range d.Indexes {
		index := &d.Indexes[i]
		if position := indexByOID(old, index.OID); index.Refresh != "" && (position < 0 || old.Indexes[position].Refresh != index.Refresh) {
			err = cmp.Or(err, d.reschedule(d.Table, index, func(*store.Refresh) {}))
		}
	}
	if slices.ContainsFunc(old.Indexes, func(index catalog.Index) bool { return index.Lags() && indexByOID(d.Table, index.OID) < 0 }) {
		return cmp.Or(err, d.trimLog(d.Table))
	}
	return err
}

// reschedule edits the record of an index or, for nil, of the table, and sets when the
// next refresh is due.
func (c *change) reschedule(table *catalog.Table, index *catalog.Index, edit func(*store.Refresh)) error {
	oid, schedule := table.OID, table.OwnSchedule()
	if index != nil {
		oid, schedule = index.OID, index.Refresh
	}
	if schedule == "" {
		return nil
	}
	record, err := c.refreshOf(oid)
	if err != nil {
		return err
	}
	record.Failures, record.Error = 0, ""
	record.Database, record.Table, record.Watched = c.Store.DatabaseOID(), table.OID, 0
	if edit(&record); index != nil && index.Lags() && schedule != catalog.Manual {
		record.Watched = table.ChangeLog
	}
	if record.Next = jobs.Next(schedule, record.Last); !record.Next.After(c.Now()) {
		record.Next = jobs.Next(schedule, c.Now())
	}
	if table.IsTemporary() {
		record.Next = time.Time{}
	}
	return store.PutRefresh(c.Run.Txn, oid, record)
}

// refreshOf returns a record that the caller is going to act on. A transaction that keeps its
// snapshot cannot, if that has the index as of an earlier refresh: it would lose changes.
func (c *change) refreshOf(oid uint32) (store.Refresh, error) {
	seen, newest := c.Run.Txn.View(), c.Run.Txn.Newest()
	defer seen.Release()
	defer newest.Release()
	then, errThen := store.RefreshOf(seen, oid)
	now, err := store.RefreshOf(newest, oid)
	if err = cmp.Or(err, errThen); err == nil && then.Generation != now.Generation {
		err = pgerr.New(pgerr.SerializationFailure, "could not serialize access due to a concurrent refresh of an index")
	}
	return now, err
}

// trimLog removes from a table's change log the generations that every index has.
func (c *change) trimLog(table *catalog.Table) error {
	if table.ChangeLog == 0 {
		return nil
	}
	oldest := store.Refresh{Generation: math.MaxInt64}
	for _, index := range table.Indexes {
		if !index.Lags() {
			continue
		}
		record, err := c.refreshOf(index.OID)
		if err != nil {
			return err
		}
		oldest.Generation = min(oldest.Generation, record.Generation)
	}
	view := c.Run.Txn.Newest()
	defer view.Release()
	done := keys.Span{End: oldest.PendingSpan().Start}
	rows, err := view.Table(table.ChangeLog).Count(done, math.MaxInt64)
	if rows > 0 && err == nil {
		c.Run.Txn.DeleteSpans(table.ChangeLog, []keys.Span{done}, rows)
	}
	return err
}
