package exec

import (
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/catalog"
	"cairn/exec/eval"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// maxKeyBytes bounds an encoded key, since directories and locks hold keys in memory.
const maxKeyBytes = 8 << 10

// target is the table that a statement writes, as one goroutine sees it.
type target struct {
	builder *builder
	node    *plan.Target
	table   *catalog.Table
	// schema says how rows are keyed. It has nothing else of the stored schema.
	schema  table.Schema
	checks  []eval.Expr
	checked *types.Batch
	finder  table.Finder
}

// rowError is an error that one row of a batch caused.
type rowError struct {
	row   int
	cause *pgerr.Error
}

func (e *rowError) Error() string { return e.cause.Error() }
func (e *rowError) Unwrap() error { return e.cause }

func (b *builder) target(node *plan.Target) (*target, error) {
	t := &target{builder: b, node: node, table: node.Table}
	t.checked = t.newRows()
	for _, field := range t.table.Key {
		t.schema.Key = append(t.schema.Key, table.KeyField(field))
	}
	for _, check := range node.Checks {
		cond, err := b.compiler.Compile(check.Cond, node.Row)
		if err != nil {
			return nil, err
		}
		t.checks = append(t.checks, cond)
	}
	return t, nil
}

// newRows returns an empty batch for whole rows.
func (t *target) newRows() *types.Batch {
	rows := &types.Batch{}
	for _, column := range t.table.Columns {
		rows.Columns = append(rows.Columns, t.builder.frame.NewVector(column.Type))
	}
	return rows
}

func (t *target) txn() *txn.Txn { return t.builder.run().Txn }

func (t *target) lock(rowKeys []string, mode txn.RowMode) error {
	return t.txn().LockRows(t.builder.frame.Cancel, t.table.OID, rowKeys, mode)
}

func (t *target) write(op table.Op, rowKeys []string, rows *types.Batch) error {
	return t.txn().Write(t.table.OID, op, rowKeys, rows)
}

// setsKey reports whether a SET list assigns to a key field.
func (t *target) setsKey(set []plan.Expr) bool {
	return slices.ContainsFunc(t.table.Key, func(field catalog.KeyField) bool { return set[field.Column] != nil })
}

// move gives the row stored under oldKey the values of one of rows, key included.
func (t *target) move(oldKey string, rows *types.Batch, row int) error {
	moved := narrow(rows, types.Selection{uint16(row)}, t.checked)
	newKey := t.schema.Keys(moved)
	if err := t.checkKeySize(len(newKey[0])); err != nil {
		return err
	}
	if err := t.lock(newKey, txn.ReadsRow); err != nil {
		return err
	}
	newest := t.txn().View()
	defer newest.Release()
	taken, err := t.finder.Find(newest.Table(t.table.OID), newKey[0], nil)
	if err != nil {
		return err
	}
	if taken {
		return t.duplicateKey(moved, 0)
	}
	if err := t.write(table.Delete, []string{oldKey}, nil); err != nil {
		return err
	}
	return t.write(table.Put, newKey, moved)
}

// check applies the table's constraints to the selected whole rows. Its errors
// name a row by its place in the selection.
func (t *target) check(rows *types.Batch, selected types.Selection) error {
	failure := t.checkNotNull(rows, selected, false)
	if failure != nil {
		// An earlier row may fail a CHECK, and the first row's error is the one to give.
		selected = selected[:failure.row]
	}
	if len(t.checks) > 0 && len(selected) > 0 {
		t.checked.Reset()
		appendBatch(t.checked, rows, selected)
	}
	for i := 0; i < len(t.checks) && len(selected) > 0; i++ {
		passed, err := t.checks[i].Eval(t.checked, types.AllRows(len(selected)))
		if err != nil {
			return err
		}
		for row := range selected {
			if !passed.IsNull(row) && !passed.IsTrue(row) {
				failure, selected = &rowError{row, t.checkViolation(t.node.Checks[i].Name, row)}, selected[:row]
				break
			}
		}
	}
	if failure == nil {
		return nil
	}
	return failure
}

func (t *target) checkNotNull(rows *types.Batch, selected types.Selection, keyOnly bool) (first *rowError) {
	for position, column := range t.table.Columns {
		v := rows.Columns[position]
		if !v.HasNulls() || !t.table.InKey(position) && (keyOnly || !column.NotNull) {
			continue
		}
		if at := slices.IndexFunc(selected, func(row uint16) bool { return v.IsNull(int(row)) }); at >= 0 {
			err := t.violation(pgerr.NotNullViolation, "null value in column \"%s\" of relation \"%s\" violates not-null constraint", column.Name, t.table.Name)
			err.Column, err.Detail = column.Name, t.failingRow(rows, int(selected[at]))
			first, selected = &rowError{at, err}, selected[:at]
		}
	}
	return first
}

func (t *target) checkKeySize(bytes int) *pgerr.Error {
	if bytes <= maxKeyBytes {
		return nil
	}
	return t.violation(pgerr.ProgramLimitExceeded, "index row size %d exceeds maximum %d for index \"%s\"", bytes, maxKeyBytes, t.table.IndexName()).
		WithHint("Use shorter values in the key, such as a hash of the long one.")
}

func (t *target) violation(code pgerr.Code, format string, args ...any) *pgerr.Error {
	err := pgerr.New(code, format, args...)
	err.Schema, err.Table = t.table.Schema, t.table.Name
	return err
}

func (t *target) checkViolation(name string, row int) *pgerr.Error {
	err := t.violation(pgerr.CheckViolation, "new row for relation \"%s\" violates check constraint \"%s\"", t.table.Name, name)
	err.Constraint, err.Detail = name, t.failingRow(t.checked, row)
	return err
}

func (t *target) duplicateKey(rows *types.Batch, row int) *pgerr.Error {
	var names, values []string
	for _, field := range t.table.Key {
		names = append(names, catalog.QuoteName(t.table.Columns[field.Column].Name))
		values = append(values, types.ValueText(t.builder.frame.Env, rows.Columns[field.Column], row))
	}
	err := t.violation(pgerr.UniqueViolation, "duplicate key value violates unique constraint \"%s\"", t.table.IndexName())
	err.Constraint = t.table.IndexName()
	return err.WithDetail("Key (%s)=(%s) already exists.", strings.Join(names, ", "), strings.Join(values, ", "))
}

func (t *target) failingRow(rows *types.Batch, row int) string {
	const maxValueBytes = 64
	var values []string
	for position, column := range t.table.Columns {
		if column.Hidden {
			continue
		}
		text := "null"
		if v := rows.Columns[position]; !v.IsNull(row) {
			text = types.ValueText(t.builder.frame.Env, v, row)
		}
		if end := maxValueBytes; len(text) > end {
			for !utf8.RuneStart(text[end]) {
				end--
			}
			text = text[:end] + "..."
		}
		values = append(values, text)
	}
	return "Failing row contains (" + strings.Join(values, ", ") + ")."
}
