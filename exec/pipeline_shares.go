package exec

import (
	"slices"

	"cairn/exec/rowstore"
	"cairn/sql/types"
)

// shares is all the rows of a pipeline, in partitions from each of its lanes.
type shares []*rowstore.Partitions

// fill reads an open pipeline. It keeps so many of the first columns, by those at keyPositions.
func (s *shares) fill(input *pipeline, keyPositions []int, columns, memoryBytes int) error {
	lanes, err := input.divide()
	if err != nil {
		return err
	}
	for range lanes {
		*s = append(*s, input.serial.builder.run().newPartitions(memoryBytes/len(lanes), 0))
	}
	return input.run(func(l *lane) error {
		keys := make([]*types.Vector, len(keyPositions))
		return drain(l.input, func(batch *types.Batch) error {
			for i, position := range keyPositions {
				keys[i] = batch.Columns[position]
			}
			return (*s)[l.index].Add(keys, batch.Columns[:columns], types.AllRows(batch.Rows), l.part)
		})
	})
}

func (s *shares) close() {
	for _, partitions := range *s {
		partitions.Close()
	}
	*s = slices.Delete(*s, 0, len(*s))
}
