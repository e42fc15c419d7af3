package ddl

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/catalog/store"
	"cairn/sql/bind"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/table"
)

// hiddenColumnID is beyond the ids of declared columns, so that the hidden column
// leaves no gap in the numbers that clients see.
const hiddenColumnID = maxColumns + 1

// draft is a descriptor being made or changed, with what its rows then need. It
// has no hidden column until it is saved.
type draft struct {
	*change
	*catalog.Table
	// old is the stored descriptor, or nil for a new table.
	old *catalog.Table

	// newValues has, by column id, the expression that gives a column its values
	// if the rows are rewritten. valuesChange is set if that forces a rewrite.
	newValues    map[uint16]*pg.Node
	valuesChange bool
	// unproven names the CHECK constraints that stored rows have yet to pass.
	unproven []string
	// unprovenKeys has the OIDs of such foreign keys, and retyped the ids of the
	// columns whose type or values have changed.
	unprovenKeys []uint32
	retyped      []uint16
	// removal is set if the draft loses parts to a DROP of something else.
	removal *removal
}

// edit starts a draft of a table that is locked.
func (c *change) edit(old *catalog.Table) *draft {
	d := &draft{change: c, Table: old.Clone(), old: old, newValues: map[uint16]*pg.Node{}}
	if last := len(d.Columns) - 1; last >= 0 && d.Columns[last].Hidden {
		d.Columns, d.Key = d.Columns[:last], nil
	}
	return d
}

// save stores the draft, and makes the table's rows agree with it.
func (d *draft) save() error {
	if err := cmp.Or(d.guardArchive(), d.checkForSalesforce(), d.settleLake(), d.settleRetention(), d.settleModel(), d.settleUpkeep(), d.holdDependencies()); err != nil {
		return err
	}
	var err error
	switch {
	case d.Kind.Rules().Stored:
		err = d.saveRows()
	case d.CheckOption != "":
		err = d.checkUpdatable()
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(d.claimHistory(), d.numberParts(d.Checks, d.Columns)); err != nil {
		return err
	}
	if err := d.editor.Replace(d.old, d.Table); err != nil {
		return err
	}
	return cmp.Or(d.saveSchedules(), d.rebuildKeyedViews(), d.verifyForeignKeys())
}

// numberParts gives OIDs to the checks and the defaults that are new.
func (c *change) numberParts(checks []catalog.Check, columns []catalog.Column) (err error) {
	for i := range checks {
		if checks[i].OID == 0 && err == nil {
			checks[i].OID, err = c.editor.NewOIDs(1)
		}
	}
	for i := range columns {
		if column := &columns[i]; column.DefaultOID == 0 && column.Default+column.Generated != "" && err == nil {
			column.DefaultOID, err = c.editor.NewOIDs(1)
		}
	}
	return err
}

func (d *draft) saveRows() error {
	d.settlePartition()
	if len(d.Key) == 0 && !d.Kind.Rules().KeepsKey {
		d.Key = []catalog.KeyField{{Column: len(d.Columns)}}
		d.Columns = append(d.Columns, catalog.Column{ID: hiddenColumnID, Type: types.Int8, NotNull: true, Hidden: true})
	}
	var err error
	rewritten := d.old != nil && (d.valuesChange || !sameKey(d.old, d.Table))
	switch {
	case d.old == nil:
		d.Run.Txn.CreateTable(d.OID, store.SchemaOf(d.Table))
	case rewritten:
		err = d.rewriteRows()
	default:
		if !slices.EqualFunc(d.old.Columns, d.Columns, storedAlike) {
			d.Run.Txn.AlterTable(d.OID, store.SchemaOf(d.Table))
		}
		err = d.verifyRows()
	}
	if err != nil {
		return err
	}
	return d.buildIndexes(d.Table, func(index catalog.Index) bool {
		return d.old == nil || rewritten || len(d.retyped) > 0 || indexByOID(d.old, index.OID) < 0 || d.changesUpkeep(index)
	})
}

func storedAlike(a, b catalog.Column) bool { return a.ID == b.ID && a.Type.Identical(b.Type) }

func sameKey(a, b *catalog.Table) bool {
	return slices.EqualFunc(a.Key, b.Key, func(x, y catalog.KeyField) bool {
		return a.Columns[x.Column].ID == b.Columns[y.Column].ID && x.Desc == y.Desc
	})
}

// rewriteRows writes every row anew, through the pipeline that INSERT uses.
func (d *draft) rewriteRows() error {
	for i := range d.Columns {
		d.Columns[i].Missing = nil
	}
	oldRows := d.Run.Txn.Newest()
	defer oldRows.Release()
	d.Run.Txn.ReplaceTable(d.OID, store.SchemaOf(d.Table))
	if len(d.Key) == 0 || len(d.old.Key) == 0 {
		return d.requireEmpty(oldRows.Table(d.OID))
	}
	target := d.Clone()
	target.Checks = d.unprovenChecks()
	rewrite, err := bind.Rewrite(d.bindEnv(), d.old, target, d.newValues)
	if err != nil {
		return err
	}
	if _, err := d.execute(rewrite, oldRows, nil); err != nil {
		return d.explainViolation(pgerr.From(err))
	}
	return nil
}

// requireEmpty stands in for the rewrite of a big object that has or had no key.
func (d *draft) requireEmpty(rows *table.View) error {
	var scanner table.Scanner
	scanner.Open(rows, []keys.Span{keys.All}, table.ScanOptions{FirstRows: 1})
	if count, err := scanner.Next(); count == 0 {
		return err
	}
	return keyNeededByRows(d.old)
}

// explainViolation rewords the error of a write as that of a schema change.
func (d *draft) explainViolation(err *pgerr.Error) *pgerr.Error {
	if err.Table == "" {
		return err // a domain's
	}
	switch err.Code {
	case pgerr.NotNullViolation:
		return d.containsNulls(err.Column)
	case pgerr.CheckViolation:
		return d.violatedBySomeRow(err.Constraint)
	case pgerr.UniqueViolation:
		err.Message = `could not create unique index "` + d.IndexName() + `"`
		err.Detail = strings.TrimSuffix(err.Detail, "already exists.") + "is duplicated."
		if d.Kind.Rules().KeepsKey {
			err.Hint = "Add a field that tells these rows apart to the key, or delete all but one of them."
		}
	}
	return err
}

func (d *draft) containsNulls(column string) *pgerr.Error {
	err := pgerr.New(pgerr.NotNullViolation, `column "%s" of relation "%s" contains null values`, column, d.Name)
	err.Schema, err.Table, err.Column = d.Schema, d.Name, column
	return err
}

func (d *draft) violatedBySomeRow(check string) *pgerr.Error {
	err := pgerr.New(pgerr.CheckViolation, `check constraint "%s" of relation "%s" is violated by some row`, check, d.Name)
	err.Schema, err.Table, err.Constraint = d.Schema, d.Name, check
	return err
}

func (d *draft) unprovenChecks() []catalog.Check {
	return slices.DeleteFunc(slices.Clone(d.Checks), func(check catalog.Check) bool {
		return !slices.Contains(d.unproven, check.Name)
	})
}

// verifyRows checks rows that stay as they are against the new constraints.
func (d *draft) verifyRows() error {
	for _, column := range d.Columns {
		if !column.NotNull || d.knownNotNull(column) {
			continue
		}
		if err := d.verify(d.Table, catalog.QuoteName(column.Name)+" IS NOT NULL", d.containsNulls(column.Name)); err != nil {
			return err
		}
	}
	for _, check := range d.unprovenChecks() {
		if err := d.verify(d.Table, check.Expr, d.violatedBySomeRow(check.Name)); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) knownNotNull(column catalog.Column) bool {
	if old := d.oldColumn(column.ID); old != nil {
		return old.NotNull
	}
	return column.Missing != nil
}

// oldColumn returns a column as it was before the statement, or nil.
func (d *draft) oldColumn(id uint16) *catalog.Column {
	position := d.old.Position(id)
	if position < 0 {
		return nil
	}
	return &d.old.Columns[position]
}

// verify returns violation if a condition is false for some row.
func (c *change) verify(table *catalog.Table, condition string, violation error) error {
	if len(table.Key) == 0 {
		return nil
	}
	expr, err := parse.Expr(condition)
	if err != nil {
		return err
	}
	search, err := bind.Violations(c.bindEnv(), table, expr)
	if err != nil {
		return err
	}
	found := false
	if err := c.query(search, func(*types.Batch) { found = true }); err != nil || !found {
		return err
	}
	return violation
}
