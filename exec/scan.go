package exec

import (
	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/table"
)

// scan reads a table's rows in the order of its key, or of an index.
type scan struct {
	builder *builder
	// way is the one that this run takes: planned, or one of others.
	*way
	planned *way
	wanted  *int64
	// others is built when a run first has to compare. rivals and counter are for that.
	others, rivals []*way
	counter        table.Scanner

	// Reading starts in Next, since the consumer may take the spans instead.
	started bool
	ahead   *readAhead
	// detour is built when it is first taken.
	detour *detour
}

func (b *builder) scan(node *plan.Scan, wanted *int64) (_ *scan, err error) {
	s := &scan{builder: b, wanted: wanted}
	if s.planned, err = b.way(node); err != nil {
		return nil, err
	}
	s.way = s.planned
	return s, s.buildReader()
}

// newReader returns a reader of the current way, for a builder's goroutine.
func (s *scan) newReader(b *builder) (*scanReader, error) {
	return b.scanReader(s.node, s.planned.node, s.wanted != nil)
}

func (s *scan) buildReader() error {
	reader, err := s.newReader(s.builder)
	if err != nil {
		return err
	}
	if gathered, ok := reader.scanner.(*gatheredRows); ok {
		gathered.sources = make([]operator, len(s.node.Sources))
		for i, source := range s.node.Sources {
			if gathered.sources[i], err = s.builder.build(source); err != nil {
				return err
			}
		}
	}
	s.reader = reader
	return nil
}

func (s *scan) Open() error {
	s.way = s.planned
	err := s.locate(s.builder)
	if err == nil && s.node.Alternatives != nil {
		err = s.takeCheapest()
	}
	if err == nil {
		err = s.catchUp(s.builder, s.builder.statsOf(s.planned.node))
	}
	if err != nil {
		return err
	}
	s.reader.bounds = s.ranges.Bounds(s.view)
	s.reader.passed, s.reader.rejected, s.reader.patience = 0, 0, 0
	return s.take(s.spans, nil)
}

func (s *scan) takeCheapest() error {
	chosen, err := s.choose()
	if err != nil {
		return err
	}
	if stats := s.builder.statsOf(s.planned.node); stats != nil {
		stats.Way = chosen.node
	}
	if s.way = chosen; s.reader == nil {
		if err = s.buildReader(); err != nil {
			s.way = s.planned
		}
	}
	return err
}

// take makes spans the next to be read.
func (s *scan) take(spans []keys.Span, err error) error {
	if s.node.Holes != nil && s.node.Index == nil && s.node.Sources == nil {
		spans = keys.Subtract(spans, s.node.Holes)
	}
	if s.spans, s.started = spans, false; err == nil && s.node.Sources == nil {
		s.builder.run().Txn.NoteRead(s.node.StoredOID(), spans)
	}
	return err
}

// scannedPerFetch is how many rows can be scanned in the time that one is fetched.
const scannedPerFetch = int(plan.FetchCost / plan.RowCost)

// split cuts the spans into parts for workers, in key order. It returns nil if
// they are not worth sharing.
func (s *scan) split(rowsPerPart int) [][]keys.Span {
	if s.builder.run().Workers < 2 || s.ranges.Partial() || s.node.Sources != nil {
		return nil
	}
	if s.node.Fetches() {
		rowsPerPart /= scannedPerFetch
	}
	if parts := s.view.Split(s.spans, rowsPerPart); len(parts) > 1 {
		return parts
	}
	return nil
}

func (s *scan) Next() (batch *types.Batch, err error) {
	if s.detour.isTaken() {
		return s.detour.next()
	}
	for {
		if !s.started {
			s.start()
		}
		if s.ahead != nil {
			return s.ahead.next()
		}
		if batch, err = s.reader.next(); batch != nil && err == nil && s.node.LeapFields > 0 {
			s.leap(batch)
		}
		if batch == nil && err == nil && s.reader.isExhausted() {
			return s.takeDetour()
		}
		if batch != nil || err != nil || !s.ranges.Partial() {
			return batch, err
		}
		if err := s.take(s.ranges.NextSpans()); err != nil {
			return nil, err
		}
	}
}

func (s *scan) start() {
	s.started = true
	s.reader.patience = s.patience()
	if s.sharesWork && s.reader.patience == 0 {
		if parts := s.split(readAheadPartRows); parts != nil {
			s.ahead = newReadAhead(s, parts)
			return
		}
	}
	wanted := rowsWanted(s.wanted)
	if s.node.LeapFields > 0 {
		wanted = leapRows
	}
	s.reader.start(s.view, s.spans, wanted)
}

func (s *scan) Close() {
	s.reader.close()
	s.detour.close()
	s.ranges.Close()
	s.planned.release()
	for _, other := range s.others {
		other.release()
	}
	s.ahead = nil
}

// scanReader reads spans on one goroutine. It decodes the columns that the filter
// tests, and then the others for only the rows that pass.
type scanReader struct {
	builder *builder
	// node is the way that it reads, and planned the scan, whose columns it yields.
	node, planned *plan.Scan
	scanner       rowSource
	bounds        []table.Bound
	stats         *plan.NodeStats
	// largestBatch tells how far the scanner's buffers have grown.
	largestBatch int
	// passed and rejected count the rows of a run. If patience is set, reading stops once
	// so many have been rejected.
	passed, rejected, patience int64

	cond condition
	// tested has every row of the columns that the filter reads, and nil for the
	// others. decoded has the rows that pass.
	tested, decoded *types.Batch
	out             types.Batch

	// cutoff, if set, is that of a top-N sort on Columns[cutoffColumn].
	cutoff       *cutoff
	cutoffColumn int
}

func (b *builder) scanReader(node, planned *plan.Scan, limited bool) (*scanReader, error) {
	predicate, err := b.compiler.CompilePredicate(node.Filter, node.Columns)
	r := &scanReader{
		builder: b, node: node, planned: planned, cond: condition{predicate: predicate, limited: limited},
		tested:  &types.Batch{Columns: make([]*types.Vector, len(node.Columns))},
		decoded: b.frame.NewBatch(eval.TypesOf(planned.Columns)),
		out:     types.Batch{Columns: make([]*types.Vector, len(planned.Columns))},
	}
	r.scanner = b.rowSource(node)
	for i, read := range columnsRead(node.Columns, node.Filter) {
		if read {
			r.tested.Columns[i] = b.frame.NewVector(node.Columns[i].Typ)
		}
	}
	return r, err
}

// columnsRead marks the columns of input that exprs or their subqueries read.
func columnsRead(input []*plan.Column, exprs ...plan.Expr) []bool {
	read := make([]bool, len(input))
	for _, e := range exprs {
		plan.VisitColumns(e, func(column *plan.Column) {
			if i := eval.Position(input, column); i >= 0 {
				read[i] = true
			}
		})
	}
	return read
}

func (r *scanReader) start(view *table.View, spans []keys.Span, wanted int64) {
	options := table.ScanOptions{Reverse: r.node.Reverse, Bounds: r.bounds, Cancel: r.builder.run().Cancel}
	if wanted < types.BatchRows {
		options.FirstRows = int(wanted)
	}
	r.scanner.Open(view, spans, options)
	r.stats, r.cond.failure = r.builder.statsOf(r.planned), nil
}

func (r *scanReader) close() {
	r.scanner.Close()
	if r.largestBatch > eval.KeptRows {
		r.scanner.Trim()
		r.largestBatch = 0
	}
}

func (r *scanReader) next() (*types.Batch, error) {
	for r.cond.failure == nil && !r.isExhausted() {
		if err := r.builder.frame.Interrupted(); err != nil {
			return nil, err
		}
		count, err := r.scanner.Next()
		if count == 0 || err != nil {
			return nil, err
		}
		if err := r.builder.frame.Work(count, len(r.node.Columns)); err != nil {
			return nil, err
		}
		r.largestBatch = max(r.largestBatch, count)
		r.builder.run().Usage.Count(r.planned.Table, int64(count))
		if r.stats != nil {
			r.stats.RowsRead += int64(count)
		}
		rows, err := r.selectRows(count)
		if err != nil {
			return nil, err
		}
		r.passed, r.rejected = r.passed+int64(len(rows)), r.rejected+int64(count-len(rows))
		if len(rows) > 0 {
			return &r.out, r.decode(rows, count)
		}
	}
	return nil, r.cond.failure
}

func (r *scanReader) selectRows(count int) (rows types.Selection, err error) {
	rows = types.AllRows(count)
	if r.cond.predicate != nil {
		r.tested.Rows = count
		for i, v := range r.tested.Columns {
			if v == nil {
				continue
			}
			if err := r.scanner.Column(r.node.Fields[i], nil, v); err != nil {
				return nil, err
			}
		}
		rows, err = r.cond.selectRows(r.tested)
	}
	if err != nil || len(rows) == 0 || r.cutoff == nil || !r.cutoff.known {
		return rows, err
	}
	v := r.decoded.Columns[r.cutoffColumn]
	if err := r.scanner.Column(r.node.Fields[r.cutoffColumn], unlessAll(rows, count), v); err != nil {
		return nil, err
	}
	return r.cutoff.admit(v, rows), nil
}

func unlessAll(rows types.Selection, count int) types.Selection {
	if len(rows) == count {
		return nil
	}
	return rows
}

func (r *scanReader) decode(rows types.Selection, count int) error {
	r.out.Rows, rows = len(rows), unlessAll(rows, count)
	r.scanner.Expect(r.node.Fields)
	for i, v := range r.decoded.Columns {
		switch tested := r.tested.Columns[i]; {
		case tested == nil:
			if err := r.scanner.Column(r.node.Fields[i], rows, v); err != nil {
				return err
			}
		case rows == nil:
			v = tested
		default:
			v.Gather(tested, rows)
		}
		r.out.Columns[i] = v
	}
	return r.builder.frame.Read(r.out.Columns)
}
