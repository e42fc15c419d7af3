package builtin

import (
	"math/bits"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func byteaFunctions() []*Func {
	bytea, integer, bigint := types.Bytea, types.Int4, types.Int8
	return []*Func{
		func2("get_byte", bytea, integer, integer, wholeByte.get),
		func3("set_byte", bytea, integer, integer, bytea, wholeByte.set),
		func2("get_bit", bytea, bigint, integer, singleBit.get),
		func3("set_bit", bytea, bigint, integer, bytea, singleBit.set),
		func1("bit_count", bytea, bigint, pure1(func(data string) (count int64) {
			for i := range len(data) {
				count += int64(bits.OnesCount8(data[i]))
			}
			return count
		})),
	}
}

// bitField is the width of the parts in which a bytea is indexed, from the low bit of each byte.
type bitField int64

const (
	singleBit bitField = 1
	wholeByte bitField = 8
)

func (f bitField) locate(data string, index int64) (at, shift int64, err error) {
	if count := int64(len(data)) * 8 / int64(f); index < 0 || index >= count {
		return 0, 0, pgerr.New(pgerr.ArraySubscriptError, "index %d out of valid range, 0..%d", index, count-1)
	}
	return index * int64(f) / 8, index * int64(f) % 8, nil
}

func (f bitField) get(_ *Context, data string, index int64) (int64, error) {
	at, shift, err := f.locate(data, index)
	if err != nil {
		return 0, err
	}
	return int64(data[at]) >> shift & (1<<f - 1), nil
}

func (f bitField) set(ctx *Context, data string, index, value int64) (string, error) {
	at, shift, err := f.locate(data, index)
	switch {
	case err != nil:
		return "", err
	case f == singleBit && value&^1 != 0:
		return "", pgerr.New(pgerr.InvalidParameterValue, "new bit must be 0 or 1")
	}
	changed := [...]byte{byte(int64(data[at])&^((1<<f-1)<<shift) | value<<shift)}
	return ctx.joinText(data[:at], string(changed[:]), data[at+1:])
}
