package builtin

import (
	"slices"
	"strings"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func arrayAggregates() []*Func {
	collect := func() Accumulator { return &arrayCollector{} }
	elements, arrays := aggregate("array_agg", types.AnyArray, collect, types.AnyNonArray), aggregate("array_agg", types.AnyArray, collect, types.AnyArray)
	elements.OrderMatters, arrays.OrderMatters = true, true
	return []*Func{elements, arrays}
}

// Collection gathers values into an array, as array_agg and ARRAY(query) do.
// Values that are arrays make one of a dimension more. The zero value is empty.
type Collection struct {
	elements types.ArrayBuilder
	// dims is set once an array has been added. The first counts those arrays.
	dims []types.Dim
}

// Add adds one row of v.
func (c *Collection) Add(v *types.Vector, row int) error {
	switch {
	case v.Type.Elem == nil || v.Type.IsDomain():
		return c.AddElement(v, row)
	case v.IsNull(row):
		return pgerr.New(pgerr.NullValueNotAllowed, "cannot accumulate null arrays")
	case v.Text(row) == "" && c.dims == nil:
		return badSubscript("cannot accumulate empty arrays")
	}
	return c.stack(1, types.ArrayDims(v.Text(row)), v.Text(row))
}

// AddElement adds one row of v as one element, even if it is an int2vector.
func (c *Collection) AddElement(v *types.Vector, row int) error {
	c.elements.Append(v, row)
	return c.elements.CheckSize()
}

// stack adds count arrays of the same dimensions, whose elements are those of array.
func (c *Collection) stack(count int64, dims []types.Dim, array string) error {
	if c.dims == nil {
		c.dims = append([]types.Dim{{First: 1}}, dims...)
	}
	if !slices.Equal(c.dims[1:], dims) {
		return badSubscript("cannot accumulate arrays of different dimensionality")
	}
	c.dims[0].Len += count
	if err := types.CheckDims(c.dims); err != nil {
		return err
	}
	c.elements.AppendArray(array)
	return c.elements.CheckSize()
}

func (c *Collection) merge(other *Collection) error {
	if other.dims != nil {
		return c.stack(other.dims[0].Len, other.dims[1:], other.elements.Array(1))
	}
	c.elements.AppendArray(other.elements.Array(1))
	return c.elements.CheckSize()
}

// Bytes is the size of the array so far.
func (c *Collection) Bytes() int { return c.elements.Bytes() }

// Array returns what has been added, as types.ArrayBuilder does.
func (c *Collection) Array() string {
	if c.dims == nil {
		return c.elements.Array(1)
	}
	return c.elements.Shaped(c.dims)
}

// arrayCollector is array_agg.
type arrayCollector struct{ perGroup[Collection] }

func (c *arrayCollector) Add(ctx *Context, groups []uint32, args []*types.Vector) error {
	for row, group := range groups {
		collection := &c.states[group]
		c.heldBytes -= collection.Bytes()
		if err := collection.Add(args[0], row); err != nil {
			return err
		}
		c.heldBytes += collection.Bytes()
		if err := ctx.growText(collection.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

func (c *arrayCollector) Merge(other Accumulator, moves []Move) error {
	return c.mergeStates(other, moves, func(into, from *Collection) error {
		c.heldBytes += from.Bytes()
		return into.merge(from)
	})
}

// AppendResults gives copies, since a window goes on adding to a group.
func (c *arrayCollector) AppendResults(first, end int, out *types.Vector) error {
	return appendResults(c.states[first:end], out, func(collection *Collection) (string, error) {
		if collection.elements.Len() == 0 {
			return "", errNull
		}
		return strings.Clone(collection.Array()), nil
	})
}
