package expiry

import (
	"cmp"
	"context"

	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/table"
)

// run is expired rows with no other row between them. It starts at the key of the first.
type run struct {
	keys.Span
	rows int64
}

// finder finds the runs in a view of a table.
type finder struct {
	rule    Rule
	rows    *table.View
	scanner table.Scanner
	ages    types.Vector
	// edges has the first and the last row of each run of a batch, and sizes their lengths.
	edges types.Selection
	sizes []int64
}

// each visits the runs within a span, cut to about longest rows, until visit reports false.
func (f *finder) each(ctx context.Context, within keys.Span, longest int64, visit func(run) bool) error {
	old := table.Bound{Column: f.rule.Column, Span: keys.Span{End: string(keys.AppendInt(nil, f.rule.Cutoff))}}
	f.scanner.Open(f.rows, []keys.Span{within}, table.ScanOptions{Bounds: []table.Bound{old}, Unbroken: true, Cancel: ctx})
	defer f.scanner.Close()
	var open run
	for {
		count, err := f.scanner.Next()
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		if count == 0 {
			break
		}
		runs, err := f.batchRuns(count, longest)
		if err != nil {
			return err
		}
		for i, next := range runs {
			if i == 0 && open.rows > 0 && open.rows < longest && f.edges[0] == 0 {
				// The scan may have passed over pages between the batches.
				between, err := f.rows.Count(keys.Span{Start: open.End, End: next.Start}, 1)
				if err != nil {
					return err
				}
				if between == 0 {
					open.End, open.rows = next.End, open.rows+next.rows
					continue
				}
			}
			if open.rows > 0 && !visit(open) {
				return nil
			}
			open = next
		}
	}
	if open.rows > 0 {
		visit(open)
	}
	return nil
}

// batchRuns returns the runs of the scanner's batch. It decodes keys only at their ends.
func (f *finder) batchRuns(count int, longest int64) ([]run, error) {
	schema := f.rows.Schema()
	f.ages.Type = schema.Columns[f.rule.Column].Type
	if err := f.scanner.Column(f.rule.Column, nil, &f.ages); err != nil {
		return nil, err
	}
	if f.findEdges(count, longest); len(f.edges) == 0 {
		return nil, nil
	}
	ends := schema.NewBatch()
	for _, field := range schema.Key {
		if err := f.scanner.Column(field.Column, f.edges, ends.Columns[field.Column]); err != nil {
			return nil, err
		}
	}
	ends.Rows = len(f.edges)
	rowKeys, runs := schema.Keys(ends), make([]run, len(f.sizes))
	for i, size := range f.sizes {
		last := int(min(size-1, 1))
		runs[i], rowKeys = run{keys.Span{Start: rowKeys[0], End: keys.After(rowKeys[last])}, size}, rowKeys[last+1:]
	}
	return runs, nil
}

// minRangeRows is the fewest neighbours that are locked as a range. Fewer are each a run of their own.
const minRangeRows = 16

func (f *finder) findEdges(count int, longest int64) {
	f.edges, f.sizes = f.edges[:0], f.sizes[:0]
	for at := 0; at < count; {
		first := at
		for at < count && int64(at-first) < longest && !f.ages.IsNull(at) && f.ages.Int(at) < f.rule.Cutoff {
			at++
		}
		switch {
		case at == first:
			at++
		case at-first >= minRangeRows:
			f.edges, f.sizes = append(f.edges, uint16(first), uint16(at-1)), append(f.sizes, int64(at-first))
		default:
			for row := first; row < at; row++ {
				f.edges, f.sizes = append(f.edges, uint16(row)), append(f.sizes, 1)
			}
		}
	}
}
