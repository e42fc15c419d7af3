package hashtable

import (
	"math/big"
	"math/bits"

	"github.com/zeebo/xxh3"

	"cairn/sql/types"
)

// The integer that stands for a numeric is its coefficient without the zeros at its end,
// above what is then its scale.
const (
	scaleBits = 6
	noScale   = 1<<scaleBits - 1
)

// decimalWord returns the same integer for equal numerics, unless they have too many digits.
func decimalWord(d types.Decimal) (word int64, fits bool) {
	if d.Form != types.DecimalSmall {
		if d = withoutZeros(d); d.Form != types.DecimalSmall {
			return 0, false
		}
	}
	coef, scale := d.Coef, d.Scale
	for scale > 0 && coef%10 == 0 {
		coef, scale = coef/10, scale-1
	}
	return coef<<scaleBits | int64(scale), scale < noScale && coef<<scaleBits>>scaleBits == coef
}

// withoutZeros returns a wide numeric as a small one, if that can be done by lowering its scale.
func withoutZeros(d types.Decimal) types.Decimal {
	const smallDigits = 18
	if d.Form != types.DecimalBig {
		return d
	}
	excess := int32(d.Exponent()) + 1 + d.Scale - smallDigits
	if excess > d.Scale {
		return d
	}
	coef, rest := new(big.Int).QuoRem(d.Big, types.BigPowerOfTen(int(excess)), new(big.Int))
	if rest.Sign() != 0 {
		return d
	}
	return types.DecimalOfBig(coef, d.Scale-excess)
}

// Hasher hashes keys so that they can be shared out. Keys that are equal in a Table hash alike,
// in every run. The zero value is ready to use.
type Hasher struct {
	hashes, slots []uint64
	key           []byte
}

// Hash returns a hash for each of so many rows, which is valid until the next call.
// Those made with different seeds are unrelated.
func (h *Hasher) Hash(columns []*types.Vector, rows int, seed uint64) []uint64 {
	h.hashes = types.Resize(h.hashes, rows)
	hashes := h.hashes
	for i := range hashes {
		hashes[i] = seed
	}
	for _, v := range columns {
		slots := h.hashSlots(v)
		switch v.Shape {
		case types.Flat:
			for i, slot := range slots[:rows] {
				hashes[i] = mix(hashes[i], slot)
			}
		case types.Constant:
			for i := range hashes {
				hashes[i] = mix(hashes[i], slots[0])
			}
		case types.Dictionary:
			for i, code := range v.Codes[:rows] {
				hashes[i] = mix(hashes[i], slots[code])
			}
		}
	}
	return hashes
}

func mix(hash, word uint64) uint64 {
	high, low := bits.Mul64(hash^word, multiplier)
	return (high ^ low) * multiplier
}

func (h *Hasher) hashSlots(v *types.Vector) []uint64 {
	h.slots = types.Resize(h.slots, v.Len())
	slots := h.slots
	switch {
	case v.Type.Rep == types.RepInt:
		for i, value := range v.Ints {
			slots[i] = uint64(value)
		}
	case v.Type.Rep == types.RepText && v.Type.ByRep():
		for i, text := range v.Texts {
			slots[i] = xxh3.HashString(text)
		}
	default:
		flat := *v
		flat.Shape = types.Flat
		for i := range slots {
			slots[i] = h.hashSlot(&flat, i)
		}
	}
	for i, null := range v.Nulls {
		slots[i] &= uint64(types.Truth(null) - 1)
	}
	return slots
}

func (h *Hasher) hashSlot(v *types.Vector, slot int) uint64 {
	switch v.Type.Rep {
	case types.RepFloat:
		return uint64(types.FloatRank(v.Floats[slot]))
	case types.RepNumeric:
		if word, fits := decimalWord(v.Decimals[slot]); fits {
			return uint64(word)
		}
	}
	h.key = types.AppendKey(h.key[:0], v, slot, types.Order{})
	return xxh3.Hash(h.key)
}
