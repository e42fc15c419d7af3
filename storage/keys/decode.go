package keys

import (
	"math"
	"math/big"
	"strings"

	"cairn/sql/types"
)

// Decode appends the first field of key to out, and returns the rest of the
// key. The value equals the one encoded, and is identical to it if Exact. Text
// may point into key.
func Decode(key string, order Order, out *types.Vector) (rest string) {
	if key[0] == tagNullFirst || key[0] == tagNullLast {
		out.AppendNull()
		return key[1:]
	}
	in := reader{key: key}
	if order.Desc {
		in.flip = 0xFF
	}
	switch out.Type.Rep {
	case types.RepInt:
		out.Ints = append(out.Ints, in.int())
	case types.RepFloat:
		out.Floats = append(out.Floats, in.float())
	case types.RepText:
		out.Texts = append(out.Texts, in.text())
	case types.RepNumeric:
		out.Decimals = append(out.Decimals, in.decimal())
	case types.RepInterval:
		out.Spans = append(out.Spans, in.span())
	}
	return in.key
}

// Exact reports whether equal values of a representation are identical.
func Exact(rep types.Rep) bool { return rep == types.RepInt || rep == types.RepText }

// reader consumes a key, undoing the inversion of its bytes.
type reader struct {
	key  string
	flip byte
}

func (r *reader) byte() byte {
	next := r.key[0] ^ r.flip
	r.key = r.key[1:]
	return next
}

func (r *reader) int() int64 {
	var value int64
	tag := r.byte()
	if tag < tagIntZero {
		tag, value = ^tag, -1
	}
	size := int(tag - tagIntZero)
	for i := range size {
		value = value<<8 | int64(r.key[i]^r.flip)
	}
	r.key = r.key[size:]
	return value
}

func (r *reader) float() float64 {
	rank := r.int()
	if rank < 0 {
		return -math.Float64frombits(uint64(-rank))
	}
	return math.Float64frombits(uint64(rank))
}

func (r *reader) text() string {
	r.byte()
	if end := strings.IndexByte(r.key, 0); r.flip == 0 && r.key[end+1] == 0x01 {
		text := r.key[:end]
		r.key = r.key[end+2:]
		return text
	}
	text := make([]byte, 0, strings.IndexByte(r.key, r.flip))
	for {
		next := r.byte()
		if next == 0x00 && r.byte() == 0x01 {
			return types.Freeze(text)
		}
		text = append(text, next)
	}
}

func (r *reader) decimal() types.Decimal {
	digits := []byte{'+'}
	switch r.byte() {
	case tagDecimalNaN:
		return types.Decimal{Form: types.DecimalNaN}
	case tagDecimalInf:
		return types.Decimal{Form: types.DecimalInf}
	case tagDecimalNegInf:
		return types.Decimal{Form: types.DecimalNegInf}
	case tagDecimalZero:
		return types.Decimal{}
	case tagDecimalNegative:
		digits[0], r.flip = '-', ^r.flip
	}
	exponent := int(r.int())
	for pair := r.byte(); pair != 0; pair = r.byte() {
		digits = append(digits, '0'+(pair-1)/10, '0'+(pair-1)%10)
	}
	for len(digits)-1 < exponent {
		digits = append(digits, '0')
	}
	scale := int32(len(digits) - 1 - exponent)
	coefficient, _ := new(big.Int).SetString(string(digits), 10)
	if coefficient.IsInt64() {
		return types.Decimal{Coef: coefficient.Int64(), Scale: scale}
	}
	return types.Decimal{Form: types.DecimalBig, Big: coefficient, Scale: scale}
}

// span fills months, then days, then microseconds, since each alone may be too
// narrow for the total.
func (r *reader) span() types.Span {
	days := r.int()
	micros := r.int()
	clamp := func(n int64) int64 { return min(max(n, math.MinInt32), math.MaxInt32) }
	months := clamp(days / daysPerMonth)
	days -= months * daysPerMonth
	return types.Span{Months: int32(months), Days: int32(clamp(days)), Micros: micros + (days-clamp(days))*microsPerDay}
}
