package keyrange

import (
	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/storage/keys"
	"cairn/storage/table"
)

// minBoundedRows is the size below which a table has too few pages to skip any.
const minBoundedRows = 2048

// Bounds evaluates the scan's bounds on columns, for a view of its table or index. They are
// valid until the next call.
//
// A value that raises an error gives no bound. The filter holds the same value,
// and raises the error if a row gets that far.
func (b *Builder) Bounds(view *table.View) []table.Bound {
	if len(b.scan.Bounds) == 0 || view.EstimatedRows() < minBoundedRows {
		return nil
	}
	b.bounds = b.bounds[:0]
	for i, bound := range b.scan.Bounds {
		if i == len(b.boundValues) {
			list := &valueList{fields: []field{{typ: b.scan.Table.Columns[bound.Field].Type.Underlying()}}}
			var err error
			if list.exprs, err = b.compiler.CompileList(bound.Values, nil); err != nil {
				break
			}
			b.boundValues = append(b.boundValues, list)
		}
		values := b.boundValues[i]
		if column := b.scan.StoredPosition(bound.Field); column >= 0 && values.load(b.frame) == nil {
			b.bounds = append(b.bounds, table.Bound{Column: column, Span: b.passing(bound, values)})
		}
		values.reset()
	}
	return b.bounds
}

// passing returns a span that holds each value of a column which passes a bound.
func (b *Builder) passing(bound plan.ColumnBound, values *valueList) (hull keys.Span) {
	for row := range values.rows {
		first, last, _ := values.value(row, 0)
		span := keys.Span{Start: b.join(nil, first, ""), End: b.join(nil, last, keys.Max)}
		switch bound.Op {
		case builtin.Less:
			span = keys.Span{End: span.Start}
		case builtin.LessOrEqual:
			span.Start = ""
		case builtin.Greater:
			span = keys.Span{Start: span.End, End: keys.Max}
		case builtin.GreaterOrEqual:
			span.End = keys.Max
		default:
		}
		if hull.Empty() {
			hull = span
		} else if !span.Empty() {
			hull = hull.Hull(span)
		}
	}
	return hull
}
