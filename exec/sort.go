package exec

import (
	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/spill"
)

// sorting orders its input. Rows that tie stay in the order of the input, however
// many lanes sort them and whether or not only the first are wanted.
type sorting struct {
	builder *builder
	input   *pipeline
	fields  []sortField
	wanted  *int64
	// cutoffColumn is the scan's column that is the first field, or -1.
	cutoffColumn int

	sorters []*spill.Sorter
	sorted  *spill.Iterator
	decoder rowDecoder
}

type sortField struct {
	position int
	order    keys.Order
}

func (b *builder) sort(node *plan.Sort, wanted *int64) (_ operator, err error) {
	columns := node.Input.Output()
	s := &sorting{builder: b, wanted: wanted, decoder: rowDecoder{batch: b.frame.NewBatch(eval.TypesOf(columns))}}
	for _, key := range node.Keys {
		order := keys.Order{Desc: key.Desc, NullsFirst: key.NullsFirst}
		s.fields = append(s.fields, sortField{eval.Position(columns, key.Column), order})
	}
	if s.input, err = b.pipeline(node.Input, true); err != nil {
		return nil, err
	}
	s.cutoffColumn = s.input.scanColumn(node.Keys[0].Column)
	return s, nil
}

func (s *sorting) Open() error { return s.input.open() }

func (s *sorting) Next() (*types.Batch, error) {
	if s.sorted == nil {
		if err := s.sortInput(); err != nil {
			return nil, err
		}
	}
	return s.decoder.read(s.builder.frame, s.sorted)
}

func (s *sorting) sortInput() error {
	lanes, err := s.input.divide()
	if err != nil {
		return err
	}
	run := s.builder.run()
	// The rest is for the buffers of the merge, and the batches on their way.
	memoryBytes := run.MemoryBytes * 3 / 4 / len(lanes)
	for range lanes {
		s.sorters = append(s.sorters, run.newSorter(memoryBytes))
	}
	err = s.input.run(func(l *lane) error {
		feeder := sortFeeder{fields: s.fields, lane: l, sorter: s.sorters[l.index], memoryBytes: memoryBytes}
		if wanted := rowsWanted(s.wanted); wanted <= maxTopRows {
			feeder.top = newTopRows(int(wanted), s.fields)
		}
		if feeder.top != nil && s.cutoffColumn >= 0 {
			l.reader.cutoff, l.reader.cutoffColumn = &feeder.top.cutoff, s.cutoffColumn
			defer func() { l.reader.cutoff = nil }()
		}
		return feeder.feed()
	})
	if err == nil {
		s.sorted = spill.Merge(s.sorters, nil, nil)
	}
	return err
}

func (s *sorting) Close() {
	s.input.close()
	for _, sorter := range s.sorters {
		sorter.Close()
	}
	s.sorters, s.sorted, s.decoder.arena = s.sorters[:0], nil, types.Arena{}
}

// sortFeeder takes one lane's rows to its sorter.
type sortFeeder struct {
	fields      []sortField
	lane        *lane
	sorter      *spill.Sorter
	memoryBytes int
	// top, if set, holds back the rows until it is known which can be wanted.
	top         *topRows
	key, record []byte
}

func (f *sortFeeder) feed() error {
	err := drain(f.lane.input, f.add)
	if err == nil && f.top != nil {
		err = f.top.moveTo(f.sorter)
	}
	if err == nil {
		f.sorter.Sort()
	}
	return err
}

func (f *sortFeeder) add(batch *types.Batch) error {
	if top := f.top; top != nil {
		for _, row := range top.cutoff.admit(batch.Columns[f.fields[0].position], types.AllRows(batch.Rows)) {
			top.offer(f.keyOf(batch, int(row)), int(row))
		}
		if top.finishBatch(batch); top.bytes <= f.memoryBytes {
			return nil
		}
		f.top = nil
		return top.moveTo(f.sorter)
	}
	for row := range batch.Rows {
		f.record = appendValues(f.record[:0], batch.Columns, row)
		if err := f.sorter.Add(f.keyOf(batch, row), f.record); err != nil {
			return err
		}
	}
	return nil
}

// keyOf ends with the row's part, which orders ties between lanes.
func (f *sortFeeder) keyOf(batch *types.Batch, row int) []byte {
	key := f.key[:0]
	for _, field := range f.fields {
		key = keys.Append(key, batch.Columns[field.position], row, field.order)
	}
	f.key = keys.AppendInt(key, f.lane.part)
	return f.key
}
