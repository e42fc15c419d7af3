package exec

import (
	"cairn/exec/eval"
	"cairn/exec/rowstore"
	"cairn/sql/types"
)

// joinLoop is the state of a join that runs its right input for each left row, as
// an index look-up does. The few rows of each run are collected into full batches.
type joinLoop struct {
	outer *eval.OuterRow
	// open is set while the right input is running for the current left row.
	open bool
	// pairsWanted ends a batch. It starts low, for the sake of a LIMIT.
	pairsWanted int
	// waiting is a right batch, of which the rows passed have yet to be collected.
	waiting *types.Batch
	passed  types.Selection
	// bytes is the size of the rows collected.
	bytes int
}

// pairLooping is pairStored for a loop.
func (j *join) pairLooping() (types.Selection, error) {
	loop, first := j.loop, j.at
	right := j.rightOut.empty(j.node.Right)
	j.leftRows, loop.bytes = j.leftRows[:0], 0
	for j.at < j.batch.Rows && len(j.leftRows) < loop.pairsWanted && j.at-first < loop.pairsWanted && loop.bytes < eval.BatchBytes {
		if !loop.open || len(loop.passed) == 0 {
			if err := j.readRight(); err != nil {
				return nil, err
			}
		}
		switch {
		case loop.waiting == nil || j.filters && j.matched[j.at]:
			j.endLoop(right)
		case len(loop.passed) > 0:
			j.collect(right)
		}
	}
	loop.pairsWanted = min(4*loop.pairsWanted, types.BatchRows)
	if j.filters {
		return types.AllRows(j.at)[first:], nil
	}
	j.makePairs(right.Columns)
	return types.AllRows(len(j.leftRows)), nil
}

// readRight takes the next right batch for the current left row, and tests it.
func (j *join) readRight() (err error) {
	loop := j.loop
	if err := j.builder.frame.Interrupted(); err != nil {
		return err
	}
	if !loop.open {
		loop.open = true
		loop.outer.Set(j.batch, j.at)
		if err := j.right.Open(); err != nil {
			return err
		}
	}
	loop.passed = nil
	if loop.waiting, err = j.right.Next(); loop.waiting == nil || err != nil {
		return err
	}
	if j.cond != nil {
		left := j.leftOut.gather(j.batch.Columns, types.AllRows(j.at + 1)[j.at:]).Columns
		for _, v := range left {
			v.Shape = types.Constant
		}
		j.setPairs(left, loop.waiting.Columns, loop.waiting.Rows)
	}
	loop.passed, err = j.passing(types.AllRows(loop.waiting.Rows))
	j.matched[j.at] = j.matched[j.at] || len(loop.passed) > 0
	return err
}

// collect moves as many waiting rows to right as it has room for.
func (j *join) collect(right *types.Batch) {
	loop := j.loop
	rows := loop.passed[:min(len(loop.passed), types.BatchRows-right.Rows)]
	appendBatch(right, loop.waiting, rows)
	for range rows {
		j.leftRows = append(j.leftRows, uint16(j.at))
	}
	loop.passed, loop.bytes = loop.passed[len(rows):], loop.bytes+rowstore.Bytes(loop.waiting.Columns, rows)
}

// endLoop moves on from the current left row, and pads it if it has no partner.
func (j *join) endLoop(right *types.Batch) {
	j.right.Close()
	if j.pads && !j.matched[j.at] {
		for _, v := range right.Columns {
			v.AppendNull()
		}
		right.Rows++
		j.leftRows = append(j.leftRows, uint16(j.at))
	}
	j.at, j.loop.open = j.at+1, false
}
