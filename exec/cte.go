package exec

import (
	"slices"

	"cairn/exec/eval"
	"cairn/exec/rowstore"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// with owns the CTEs that the scans below it read.
type with struct {
	builder *builder
	input   operator
	ctes    []*cte
	// result is set if a CTE writes. It holds the input's rows, since all writing
	// must be over before the first of them is yielded.
	result   *rowBuffer
	finished bool
}

// cte stores the rows of a query as its readers come to need them.
type cte struct {
	builder *builder
	node    *plan.CTE
	query   operator
	rows    *rowstore.Store
	running bool
	// whole holds once rows has all of them, which may be so from an earlier opening.
	whole eval.Dependency
}

func (b *builder) with(node *plan.With, wanted *int64) (_ operator, err error) {
	w := &with{builder: b}
	if b.executor.ctes == nil {
		b.executor.ctes = map[*plan.CTE]*cte{}
	}
	for _, planned := range node.CTEs {
		c := &cte{builder: b, node: planned, rows: rowstore.New(eval.TypesOf(planned.Query.Output()))}
		if c.whole = b.compiler.Track(func() { c.query, err = b.build(planned.Query) }); err != nil {
			return nil, err
		}
		b.frame.OnEnd(c.rows.Close)
		b.executor.ctes[planned], w.ctes = c, append(w.ctes, c)
		if planned.Modifies && w.result == nil {
			w.result = b.newRowBuffer(node.Output())
		}
	}
	w.input, err = b.buildFirst(node.Input, wanted)
	return w, err
}

func (w *with) Open() error {
	w.finished = false
	return w.input.Open()
}

func (w *with) Next() (*types.Batch, error) {
	if w.result == nil {
		return w.input.Next()
	}
	if !w.finished {
		w.finished = true
		if err := w.finishWriting(); err != nil {
			return nil, err
		}
	}
	return w.result.next()
}

// finishWriting keeps to PostgreSQL's order, which constraints can tell: the main
// query, and then the CTEs that it did not read to their end, last first.
func (w *with) finishWriting() error {
	err := drain(w.input, func(batch *types.Batch) error { return w.result.add(batch, nil) })
	for _, c := range slices.Backward(w.ctes) {
		for err == nil && c.node.Modifies && !c.whole.Holds() {
			err = c.advance()
		}
	}
	return err
}

func (w *with) Close() {
	w.input.Close()
	for _, c := range w.ctes {
		c.query.Close()
		c.running = false
	}
	if w.result != nil {
		w.result.reset()
	}
}

// start begins the rows, unless they are there or on their way.
func (c *cte) start() error {
	if c.running || c.whole.Holds() {
		return nil
	}
	run := c.builder.run()
	c.rows.Reset(run.Txn.DB(), run.Memory, run.MemoryBytes)
	c.running = true
	return c.query.Open()
}

// advance stores the query's next batch, or finds that there is none.
func (c *cte) advance() error {
	if err := c.start(); err != nil {
		return err
	}
	// The statement's count of rows is that of its main query.
	executor := c.builder.executor
	defer func(rows int64) { executor.rowsWritten = rows }(executor.rowsWritten)
	batch, err := c.query.Next()
	switch {
	case err != nil:
		return err
	case batch != nil:
		return c.rows.Append(batch.Columns, types.AllRows(batch.Rows))
	}
	c.query.Close()
	c.running = false
	c.whole.Computed()
	return nil
}

// storeScan reads some of the columns of a store, from its start.
type storeScan struct {
	frame  *eval.Frame
	store  *rowstore.Store
	reader rowstore.Reader
	fields []int
	at     int64
	out    types.Batch
}

func (b *builder) storeScan(store *rowstore.Store, fields []int) storeScan {
	return storeScan{frame: b.frame, store: store, fields: fields, out: types.Batch{Columns: make([]*types.Vector, len(fields))}}
}

func (s *storeScan) Open() error {
	s.at = 0
	s.reader.Reset(s.store)
	return nil
}

func (s *storeScan) Next() (*types.Batch, error) {
	if s.at == s.store.Rows() {
		return nil, nil
	}
	batch := s.reader.Read(s.at, s.store.Rows())
	if err := s.store.Err(); err != nil {
		return nil, err
	}
	for i, field := range s.fields {
		s.out.Columns[i] = batch.Columns[field]
	}
	s.out.Rows, s.at = batch.Rows, s.at+int64(batch.Rows)
	return &s.out, s.frame.Interrupted()
}

func (s *storeScan) Close() { s.reader.Reset(nil) }

// cteScan reads a CTE, and runs it further whenever it catches up.
type cteScan struct {
	storeScan
	cte *cte
}

func (b *builder) cteScan(node *plan.CTEScan) operator {
	c := b.executor.ctes[node.CTE]
	c.whole.Inherit()
	return &cteScan{b.storeScan(c.rows, node.Fields), c}
}

func (s *cteScan) Next() (*types.Batch, error) {
	err := s.cte.start()
	for err == nil && s.cte.running && s.at == s.store.Rows() {
		err = s.cte.advance()
	}
	if err != nil {
		return nil, err
	}
	return s.storeScan.Next()
}
