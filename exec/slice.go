package exec

import (
	"slices"

	"cairn/exec/eval"
	"cairn/exec/rowstore"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// maxSliceBytes is about the most text that a consumer is given to copy at once.
const maxSliceBytes = 4 * eval.BatchBytes

// sliced cuts up the batches of an operator that can give one long value to thousands
// of rows. That costs it nothing, but its consumers make a copy for each.
type sliced struct {
	operator
	// batch is the input's latest, of which the rows before at have been handed on.
	batch    *types.Batch
	at, step int
	view     rowstore.View
}

// slice returns the operator of a node, as a sliced one if need be.
func slice(node plan.Node, op operator) operator {
	repeats := false
	switch node := node.(type) {
	case *plan.Join, *plan.Generate:
		repeats = slices.ContainsFunc(node.Output(), func(c *plan.Column) bool { return c.Typ.Rep == types.RepText })
	case *plan.Project:
		repeats = slices.ContainsFunc(node.Exprs, func(e plan.Expr) bool {
			_, passed := e.(*plan.Column)
			return !passed && e.Type().Rep == types.RepText
		})
	}
	if !repeats {
		return op
	}
	return &sliced{operator: op}
}

func (s *sliced) Open() error {
	s.batch = nil
	return s.operator.Open()
}

func (s *sliced) Next() (*types.Batch, error) {
	if s.batch == nil || s.at == s.batch.Rows {
		batch, err := s.operator.Next()
		if s.batch = nil; batch == nil || err != nil || batch.Rows == 1 {
			return batch, err
		}
		if s.step = max(maxSliceBytes/(1+textPerRow(batch)), 1); s.step >= batch.Rows {
			return batch, nil
		}
		s.batch, s.at = batch, 0
	}
	first := s.at
	s.at = min(first+s.step, s.batch.Rows)
	return s.view.Of(s.batch.Columns, first, s.at), nil
}

func (s *sliced) Close() {
	s.operator.Close()
	s.batch = nil
	s.view.Clear()
}

// textPerRow adds up the longest value in a sample of each column.
func textPerRow(batch *types.Batch) (bytes int) {
	const samples = 16
	for _, v := range batch.Columns {
		longest := 0
		for i, step := 0, 1+len(v.Texts)/samples; i < len(v.Texts); i += step {
			longest = max(longest, len(v.Texts[i]))
		}
		bytes += longest
	}
	return bytes
}
