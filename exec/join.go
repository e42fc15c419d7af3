package exec

import (
	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// join pairs rows, in the order of its left input.
//
// If the right input does not depend on the left, it is read once and stored:
// hashed if the join has keys, and otherwise as one list that every row meets.
// If it does depend on it, or has no keys and does not fit in memory, it is run
// again for each left row.
type join struct {
	frame       *eval.Frame
	left, right operator
	cond        eval.Predicate
	// keepsLeft is set if left rows without a partner are kept, beside NULLs.
	keepsLeft bool
	outer     *eval.OuterRow
	stored    *storedRows

	mode joinMode
	// batch is the left input's latest, and at the row of it being paired.
	batch *types.Batch
	at    int
	// matchedAt is the last row of batch that has found a partner, or -1.
	matchedAt int
	// rightOpen is set while the right input is running for row at.
	rightOpen bool
	// partner is the next stored row for row at to meet.
	partner uint32

	// pairs has the left columns and then the right, before cond is applied.
	pairs, out *types.Batch
	looped     types.Batch
	scratch    pairScratch
}

type joinMode uint8

const (
	joinUndecided joinMode = iota
	joinStored
	joinLooping
)

type pairScratch struct {
	leftRows, real, kept types.Selection
	rightRows            []uint32
}

func (b *builder) join(node *plan.Join) (_ operator, err error) {
	columns := node.Output()
	j := &join{
		frame: b.frame, keepsLeft: node.Kind == plan.LeftJoin,
		pairs: b.frame.NewBatch(eval.TypesOf(columns)), out: b.frame.NewBatch(eval.TypesOf(columns)),
	}
	if j.left, err = b.build(node.Left); err != nil {
		return nil, err
	}
	var nested *eval.Compiler
	nested, j.outer = b.compiler.Nested(node.Left.Output())
	if j.right, err = b.BuildQuery(nested, node.Right, 0); err != nil {
		return nil, err
	}
	if j.stored, err = b.storedRows(node); err != nil {
		return nil, err
	}
	j.cond, err = b.compiler.CompilePredicate(node.Cond, columns)
	return j, err
}

func (j *join) Open() error {
	j.mode, j.batch = joinUndecided, nil
	return j.left.Open()
}

func (j *join) Next() (out *types.Batch, err error) {
	for out == nil && err == nil {
		if j.batch == nil || j.at == j.batch.Rows {
			if err := j.fetch(); j.batch == nil || err != nil {
				return nil, err
			}
		}
		if err := j.frame.Interrupted(); err != nil {
			return nil, err
		}
		if j.mode == joinStored {
			out, err = j.pairStored()
		} else {
			out, err = j.pairLooping()
		}
	}
	return out, err
}

// fetch takes the next left batch. The right input is not read unless there is one.
func (j *join) fetch() (err error) {
	j.at, j.matchedAt = 0, -1
	if j.batch, err = j.left.Next(); j.batch == nil || err != nil {
		return err
	}
	if j.mode == joinUndecided {
		if j.mode, err = j.chooseMode(); err != nil {
			return err
		}
	}
	if j.mode == joinLooping {
		return nil
	}
	if err := j.stored.lookUp(j.batch); err != nil {
		return err
	}
	j.partner = j.stored.firstPartner(0)
	return nil
}

func (j *join) chooseMode() (joinMode, error) {
	if j.outer.Referenced() {
		return joinLooping, nil
	}
	fits, err := j.stored.load(j.right)
	switch {
	case fits || err != nil:
		return joinStored, err
	case j.stored.table != nil:
		return joinStored, j.frame.OverBudget("hash table of a join")
	default:
		j.stored.release()
		return joinLooping, nil
	}
}

// pairLooping pairs the current left row with the right input's next batch.
func (j *join) pairLooping() (*types.Batch, error) {
	leftColumns := len(j.batch.Columns)
	if !j.rightOpen {
		j.rightOpen = true
		for i, v := range j.batch.Columns {
			constant := j.pairs.Columns[i]
			constant.Gather(v, types.AllRows(j.at + 1)[j.at:])
			constant.Shape = types.Constant
		}
		j.outer.Set(j.batch, j.at)
		if err := j.right.Open(); err != nil {
			return nil, err
		}
	}
	right, err := j.right.Next()
	if err != nil {
		return nil, err
	}
	if right == nil {
		return j.endLoop(), nil
	}
	j.looped.Columns = append(append(j.looped.Columns[:0], j.pairs.Columns[:leftColumns]...), right.Columns...)
	j.looped.Rows = right.Rows
	passed, err := j.passing(&j.looped, types.AllRows(right.Rows))
	if len(passed) > 0 {
		j.matchedAt = j.at
	}
	return narrow(&j.looped, passed, j.out), err
}

// endLoop moves on from the current left row, and returns it if it is to be kept
// without a partner.
func (j *join) endLoop() *types.Batch {
	j.right.Close()
	alone := j.matchedAt != j.at
	j.at, j.rightOpen = j.at+1, false
	if !j.keepsLeft || !alone {
		return nil
	}
	for _, v := range j.pairs.Columns[len(j.batch.Columns):] {
		v.Reset()
		v.AppendNull()
	}
	j.pairs.Rows = 1
	return j.pairs
}

func (j *join) passing(pairs *types.Batch, rows types.Selection) (types.Selection, error) {
	if j.cond == nil || len(rows) == 0 {
		return rows, nil
	}
	passed, err := j.cond.Select(pairs, rows)
	if err != nil {
		return nil, err
	}
	return passed, nil
}

// pairStored pairs left rows with their stored partners, for up to a batch.
func (j *join) pairStored() (*types.Batch, error) {
	s := &j.scratch
	if j.listPairs(); len(s.leftRows) == 0 {
		return nil, nil
	}
	for i, v := range j.batch.Columns {
		j.pairs.Columns[i].Gather(v, s.leftRows)
	}
	j.stored.gather(s.rightRows, j.pairs.Columns[len(j.batch.Columns):])
	j.pairs.Rows = len(s.leftRows)
	passed, err := j.passing(j.pairs, s.real)
	if err != nil || !j.keepsLeft {
		return narrow(j.pairs, passed, j.out), err
	}
	s.kept = s.kept[:0]
	for pair, left := range s.leftRows {
		switch {
		case len(passed) > 0 && int(passed[0]) == pair:
			passed, j.matchedAt = passed[1:], int(left)
		case s.rightRows[pair] != noRow || j.matchedAt == int(left):
			continue
		}
		s.kept = append(s.kept, uint16(pair))
	}
	return narrow(j.pairs, s.kept, j.out), nil
}

// listPairs lists the next pairs. A left row that may end up alone is last paired
// with noRow, to be dropped if one of its real pairs passes.
func (j *join) listPairs() {
	s := &j.scratch
	s.leftRows, s.rightRows, s.real = s.leftRows[:0], s.rightRows[:0], s.real[:0]
	for j.at < j.batch.Rows && len(s.leftRows) < types.BatchRows {
		if j.partner != noRow {
			s.real = append(s.real, uint16(len(s.leftRows)))
			s.leftRows, s.rightRows = append(s.leftRows, uint16(j.at)), append(s.rightRows, j.partner)
			j.partner = j.stored.next[j.partner]
			continue
		}
		if j.keepsLeft && (j.cond != nil || j.stored.firstPartner(j.at) == noRow) {
			s.leftRows, s.rightRows = append(s.leftRows, uint16(j.at)), append(s.rightRows, noRow)
		}
		if j.at++; j.at < j.batch.Rows {
			j.partner = j.stored.firstPartner(j.at)
		}
	}
}

func (j *join) Close() {
	j.left.Close()
	j.right.Close()
	j.stored.release()
	j.rightOpen, j.scratch = false, pairScratch{}
}
