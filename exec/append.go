package exec

import (
	"cairn/sql/plan"
	"cairn/sql/types"
)

// appending yields the rows of one input after another. Each is open only while
// it is being read.
type appending struct {
	inputs []operator
	at     int
}

func (b *builder) append(node *plan.Append, wanted *int64) (_ operator, err error) {
	a := &appending{inputs: make([]operator, len(node.Inputs))}
	for i, input := range node.Inputs {
		if a.inputs[i], err = b.buildFirst(input, wanted); err != nil {
			return nil, err
		}
	}
	return a, nil
}

func (a *appending) Open() error {
	if a.at = 0; len(a.inputs) == 0 {
		return nil
	}
	return a.inputs[0].Open()
}

func (a *appending) Next() (*types.Batch, error) {
	for a.at < len(a.inputs) {
		if batch, err := a.inputs[a.at].Next(); batch != nil || err != nil {
			return batch, err
		}
		a.inputs[a.at].Close()
		if a.at++; a.at == len(a.inputs) {
			break
		}
		if err := a.inputs[a.at].Open(); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (a *appending) Close() {
	if a.at < len(a.inputs) {
		a.inputs[a.at].Close()
	}
}
