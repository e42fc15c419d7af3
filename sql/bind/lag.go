package bind

import (
	"slices"

	"cairn/catalog"
	"cairn/sql/plan"
)

// Lag binds an index that lags, for a refresh.
func Lag(env Env, table *catalog.Table, index *catalog.Index) (lag *plan.Lag, err error) {
	_, err = runForSchema(env, func(b *binder) { lag = b.lag(table, index) })
	return lag, err
}

func (b *binder) lag(table *catalog.Table, index *catalog.Index) *plan.Lag {
	row := make([]*plan.Column, len(table.Columns))
	for position, column := range table.Columns {
		row[position] = b.stmt.NewColumn(column.Name, column.Type)
	}
	lag := &plan.Lag{Table: table, Index: b.entries(table, row, index)}
	lag.Image = b.image(table, row, lag.Index)
	lag.Positions = lag.Image.Index.Layout(table).Columns
	for _, position := range lag.Positions {
		lag.Columns = append(lag.Columns, row[position])
	}
	return lag
}

// image binds the image of an index that lags. It is itself an index, on the table's
// key, that covers every column which the entries depend on.
func (b *binder) image(table *catalog.Table, row []*plan.Column, of *plan.Derived) *plan.Derived {
	image := &catalog.Index{OID: of.Index.Image, Name: of.Name, Predicate: of.Index.Predicate}
	for _, field := range table.Key {
		image.Fields = append(image.Fields, catalog.IndexField{Column: field.Column, Desc: field.Desc, NullsFirst: field.Desc})
	}
	for _, e := range of.Exprs() {
		plan.VisitColumns(e, func(column *plan.Column) {
			if position := slices.Index(row, column); position >= 0 {
				image.Include = append(image.Include, position)
			}
		})
	}
	return b.entries(table, row, image)
}

// leaveToRefresh moves the indexes that lag out of what a write keeps in step.
func leaveToRefresh(t *plan.Target) {
	t.Derived = slices.DeleteFunc(t.Derived, func(d *plan.Derived) bool {
		if d.Lag != nil {
			t.Lagging = append(t.Lagging, d)
		}
		return d.Lag != nil
	})
}
