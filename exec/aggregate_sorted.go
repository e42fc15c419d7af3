package exec

import (
	"bytes"
	"encoding/binary"

	"cairn/exec/eval"
	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/spill"
)

// sortedCall is an aggregate with ORDER BY or WITHIN GROUP. It holds the arguments
// back in a sorter, by group and then in the call's order, and computes a group's
// result only when that is to be yielded.
type sortedCall struct {
	frame *eval.Frame
	call  *plan.AggregateCall
	order []builtin.Ordering
	// A record's key begins with its group, in four bytes. Its value is the arguments.
	sorter      *spill.Sorter
	key, record []byte
	// counts has the number of rows of each group.
	counts []int64
	// earlier is set for a call with no order. It has the rows that came before the sorter's.
	earlier builtin.Accumulator

	records *spill.Iterator
	// more is set while records is at one that has not been read.
	more    bool
	decoder rowDecoder
	// ids has the group of each decoded row, counting from the first being yielded.
	ids []uint32
}

func newSortedCall(b *builder, call *plan.AggregateCall, memoryBytes int) *sortedCall {
	s := &sortedCall{frame: b.frame, call: call, sorter: b.run().newSorter(memoryBytes)}
	for _, key := range call.OrderBy {
		s.order = append(s.order, builtin.Ordering{Desc: key.Desc, NullsFirst: key.NullsFirst})
	}
	s.decoder.batch = types.NewBatch(eval.TypesOf(call.Args))
	return s
}

// sortedExprs lists what add takes: the arguments, and then the order's keys unless
// they are the same.
func sortedExprs(call *plan.AggregateCall) []plan.Expr {
	exprs := call.Args[:len(call.Args):len(call.Args)]
	if call.Func.OrderedSet == nil {
		for _, key := range call.OrderBy {
			exprs = append(exprs, key.Expr)
		}
	}
	return exprs
}

// add takes row i of values for group ids[i].
func (s *sortedCall) add(ids []uint32, values []*types.Vector) error {
	args, by := values[:len(s.call.Args)], values[len(values)-len(s.order):]
	set := s.call.Func.OrderedSet
	for row, id := range ids {
		if set != nil {
			if !set.Hypothetical && args[0].IsNull(row) {
				continue
			}
			for int(id) >= len(s.counts) {
				s.counts = append(s.counts, 0)
			}
			s.counts[id]++
		}
		s.key = binary.BigEndian.AppendUint32(s.key[:0], id)
		for i, v := range by {
			s.key = keys.Append(s.key, v, row, keys.Order(s.order[i]))
		}
		s.record = appendValues(s.record[:0], args, row)
		if err := s.sorter.Add(s.key, s.record); err != nil {
			return err
		}
	}
	return nil
}

// read decodes the next rows of the groups from first up to end, if there are any.
// Groups must be asked for in order.
func (s *sortedCall) read(first, end int) (*types.Batch, error) {
	if s.records == nil {
		s.sorter.Sort()
		s.records, s.key = spill.Merge([]*spill.Sorter{s.sorter}, nil, nil), s.key[:0]
		s.more = s.records.Next()
	}
	s.ids = s.ids[:0]
	for s.decoder.reset(); s.more && !s.decoder.full(); s.more = s.records.Next() {
		key := s.records.Key()
		id := binary.BigEndian.Uint32(key)
		if int(id) >= end {
			break
		}
		if s.call.Distinct {
			if bytes.Equal(key, s.key) {
				continue
			}
			s.key = append(s.key[:0], key...)
		}
		s.ids = append(s.ids, id-uint32(first))
		s.decoder.add(s.records.Value())
	}
	if err := s.records.Err(); err != nil || len(s.ids) == 0 {
		return nil, err
	}
	return s.decoder.batch, s.frame.Interrupted()
}

// appendResults appends the results of the groups from first up to end. direct has
// a row for each of them.
func (s *sortedCall) appendResults(first, end int, direct []*types.Vector, out *types.Vector) error {
	if s.call.Func.OrderedSet != nil {
		return s.appendSetResults(first, end, direct, out)
	}
	accumulator := s.call.Func.NewAccumulator()
	accumulator.Grow(end - first)
	for group := first; group < end && s.earlier != nil; group++ {
		if err := accumulator.Merge(s.earlier, []builtin.Move{{From: uint32(group), Into: uint32(group - first)}}); err != nil {
			return err
		}
	}
	for {
		batch, err := s.read(first, end)
		switch {
		case err != nil:
			return err
		case batch == nil:
			return accumulator.AppendResults(0, end-first, out)
		}
		if err := accumulator.Add(&s.frame.Context, s.ids, batch.Columns); err != nil {
			return err
		}
	}
}

func (s *sortedCall) appendSetResults(first, end int, direct []*types.Vector, out *types.Vector) error {
	reader := s.call.Func.OrderedSet.NewReader()
	// The rows of batch from at on have yet to be read.
	batch, at := new(types.Batch), 0
	for group := first; group < end; group++ {
		var rows int64
		if group < len(s.counts) {
			rows = s.counts[group]
		}
		err := reader.Start(direct, group-first, rows, s.order)
		for rows > 0 && err == nil {
			if at == batch.Rows {
				if batch, err = s.read(first, end); err != nil {
					return err
				}
				at = 0
			}
			count := int(min(rows, int64(batch.Rows-at)))
			reader.Add(batch.Columns, at, at+count)
			at, rows = at+count, rows-int64(count)
		}
		if err == nil {
			err = reader.AppendResult(out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
