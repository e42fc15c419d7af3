package exec

import (
	"cairn/exec/eval"
	"cairn/exec/hashtable"
	"cairn/exec/rowstore"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// recursion is a recursive CTE's union. It yields each batch as soon as it has it,
// so a consumer that stops also ends a recursion that would not.
type recursion struct {
	builder       *builder
	initial, step operator
	// current is the one of those that is open.
	current operator
	// work has the rows of the last round, and fresh those of this one.
	work, fresh *rowstore.Store
	// round stands for work as an outer row does for its values: what depends on it
	// is computed again in each round, and the rest is kept.
	round *eval.OuterRow

	// seen is nil unless repeated rows are dropped.
	seen *hashtable.Set
	rows types.Selection
	out  scratchBatch
}

func (b *builder) recursion(node *plan.RecursiveUnion) (_ operator, err error) {
	columns := eval.TypesOf(node.Columns)
	r := &recursion{builder: b, work: rowstore.New(columns), fresh: rowstore.New(columns), out: b.scratchBatch()}
	if node.Distinct {
		r.seen = hashtable.NewSet(columns)
	}
	if r.initial, err = b.build(node.Initial); err != nil {
		return nil, err
	}
	if b.executor.recursions == nil {
		b.executor.recursions = map[*plan.RecursiveUnion]*recursion{}
	}
	b.executor.recursions[node] = r
	var nested *eval.Compiler
	nested, r.round = b.compiler.Nested(nil)
	r.step, err = b.BuildQuery(nested, node.Step, 0)
	return r, err
}

func (r *recursion) Open() error {
	if run := r.builder.run(); r.seen != nil {
		r.seen.Reset(run.Txn.DB(), run.Memory, run.MemoryBytes/2)
	}
	return r.startRound(r.initial)
}

func (r *recursion) startRound(input operator) error {
	run := r.builder.run()
	r.fresh.Reset(run.Txn.DB(), run.Memory, run.MemoryBytes/4)
	r.current = input
	return input.Open()
}

func (r *recursion) Next() (out *types.Batch, err error) {
	for out == nil && err == nil {
		if out, err = r.current.Next(); err != nil {
			return nil, err
		}
		if out != nil {
			out, err = r.admit(out)
			continue
		}
		if r.current.Close(); r.fresh.Rows() == 0 {
			return nil, nil
		}
		r.work, r.fresh = r.fresh, r.work
		r.round.Set(nil, 0)
		err = r.startRound(r.step)
	}
	return out, err
}

// admit stores the new rows of a batch for the next round, and returns them.
func (r *recursion) admit(batch *types.Batch) (_ *types.Batch, err error) {
	rows := types.AllRows(batch.Rows)
	if r.seen != nil {
		r.rows = append(r.rows[:0], rows...)
		if rows, err = r.seen.AddNew(batch.Columns, r.rows); err != nil {
			return nil, err
		}
	}
	return r.out.narrow(batch, rows), r.fresh.Append(batch.Columns, rows)
}

func (r *recursion) Close() {
	r.initial.Close()
	r.step.Close()
	r.work.Close()
	r.fresh.Close()
	if r.seen != nil {
		r.seen.Reset(nil, nil, 0)
	}
}

// workTableScan reads the rows of a recursion's last round.
type workTableScan struct {
	storeScan
	recursion *recursion
}

func (b *builder) workTableScan(node *plan.WorkTableScan) operator {
	r := b.executor.recursions[node.Union]
	r.round.Refer()
	return &workTableScan{b.storeScan(nil, node.Fields), r}
}

func (s *workTableScan) Open() error {
	s.store = s.recursion.work
	return s.storeScan.Open()
}
