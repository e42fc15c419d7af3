package exec

import (
	"cairn/exec/eval"
	"cairn/sql/types"
)

// minPatience is the rejected rows that are never worth a detour.
const minPatience = types.BatchRows

// detour finishes a scan that has walked an index in vain. No estimate can tell how far
// along it the first rows are that pass a filter. So the walk goes on until it has cost
// as much as a scan of the table would, and the two together cost at most twice the better.
type detour struct {
	sorted operator
	// columns has the place of each of the scan's columns in the rows of sorted.
	columns []int
	// skip is the rows still to come that the walk has yielded.
	skip   int64
	isOpen bool
	own    types.Batch
	out    scratchBatch
}

// patience returns how many rows the filter may reject before the scan takes its detour,
// or 0 if it never does.
func (s *scan) patience() int64 {
	if s.node.Detour == nil || rowsWanted(s.wanted) > maxDetourRows {
		return 0
	}
	return max(minPatience, s.builder.run().View.Table(s.node.Table.OID).EstimatedRows()/int64(scannedPerFetch))
}

func (s *scan) takeDetour() (*types.Batch, error) {
	if s.detour == nil {
		sorted, err := s.builder.buildFirst(s.node.Detour, s.wanted)
		if err != nil {
			return nil, err
		}
		s.detour = &detour{sorted: sorted, out: s.builder.scratchBatch()}
		for _, column := range s.planned.node.Columns {
			s.detour.columns = append(s.detour.columns, eval.Position(s.node.Detour.Output(), column))
		}
	}
	s.detour.skip, s.detour.isOpen = s.reader.passed, true
	if err := s.detour.sorted.Open(); err != nil {
		return nil, err
	}
	return s.detour.next()
}

func (d *detour) isTaken() bool { return d != nil && d.isOpen }

func (d *detour) next() (*types.Batch, error) {
	for {
		batch, err := d.sorted.Next()
		if batch == nil || err != nil {
			return nil, err
		}
		skipped := min(d.skip, int64(batch.Rows))
		d.skip -= skipped
		d.own.Rows, d.own.Columns = batch.Rows, d.own.Columns[:0]
		for _, position := range d.columns {
			d.own.Columns = append(d.own.Columns, batch.Columns[position])
		}
		if rest := d.out.narrow(&d.own, types.AllRows(batch.Rows)[skipped:]); rest != nil {
			return rest, nil
		}
	}
}

func (d *detour) close() {
	if d.isTaken() {
		d.sorted.Close()
		d.isOpen = false
	}
}

// isExhausted reports whether the reader has stopped for want of patience.
func (r *scanReader) isExhausted() bool { return r.patience > 0 && r.rejected >= r.patience }

// maxDetourRows is the largest LIMIT for which a detour is taken.
const maxDetourRows = 1 << 16
