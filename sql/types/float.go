package types

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"cairn/sql/pgerr"
)

// The floating-point types: real and double precision.
var (
	Float4 = floatType(700, "float4", "real", 4)
	Float8 = floatType(701, "float8", "double precision", 8)
)

func floatType(oid uint32, name, sqlName string, size int16) Type {
	return Type{&Def{
		OID: oid, Name: name, SQLName: sqlName, Rep: RepFloat, Size: size,
		Category: CategoryNumeric, Preferred: size == 8,
		ParseText: parseFloat, ParseBinary: parseFloatBinary,
		AppendText: appendFloat, AppendBinary: appendFloatBinary,
	}, NoMod}
}

// FloatDigits is how many decimal digits survive a trip through the float type d.
func (d *Def) FloatDigits() int {
	if d.Size == 4 {
		return 6
	}
	return 15
}

// ParseFloat reads a value of the float type t.
func ParseFloat(t Type, input string) (float64, error) {
	if plain, ok := parsePlainDecimal(input); ok && plain.Coef != 0 && t.Size == 8 {
		if value, exact := plain.quickFloat(); exact {
			return value, nil
		}
	}
	number := trimBlanks(input)
	_, unsigned := cutSign(number)
	if strings.EqualFold(unsigned, "nan") {
		return math.NaN(), nil
	}
	spelling, exponentMarks := number, "eE"
	if base, _ := cutBase(unsigned); base == 16 {
		if exponentMarks = "pP"; !strings.ContainsAny(number, exponentMarks) {
			spelling += "p0"
		}
	}
	value, err := strconv.ParseFloat(spelling, 8*int(t.Size))
	if errors.Is(err, strconv.ErrSyntax) || strings.Contains(number, "_") {
		return 0, invalidSyntax(t, input)
	}
	if err != nil || value == 0 && !spellsZero(unsigned, exponentMarks) {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, number, t.SQLName)
	}
	return value, nil
}

// spellsZero tells a written zero from a number too small to represent.
func spellsZero(unsigned, exponentMarks string) bool {
	rest := strings.TrimLeft(unsigned, "0.xX")
	return rest == "" || strings.Contains(exponentMarks, rest[:1])
}

func parseFloat(_ *Env, input string, out *Vector) error {
	value, err := ParseFloat(out.Type, input)
	if err == nil {
		out.Floats = append(out.Floats, value)
	}
	return err
}

func parseFloatBinary(_ *Env, input string, out *Vector) error {
	raw, err := readBinaryInt(input, int(out.Type.Size))
	switch {
	case err != nil:
		return err
	case out.Type.Size == 4:
		out.Floats = append(out.Floats, float64(math.Float32frombits(uint32(raw))))
	default:
		out.Floats = append(out.Floats, math.Float64frombits(uint64(raw)))
	}
	return nil
}

func appendFloatBinary(_ *Env, buf []byte, v *Vector, row int) []byte {
	value := v.Float(row)
	switch {
	case v.Type.Size == 4:
		return binary.BigEndian.AppendUint32(buf, math.Float32bits(float32(value)))
	case math.IsNaN(value):
		// Go's NaN has a payload bit that C's has not.
		return binary.BigEndian.AppendUint64(buf, math.Float64bits(value)&^1|1<<51)
	}
	return binary.BigEndian.AppendUint64(buf, math.Float64bits(value))
}

func appendFloat(env *Env, buf []byte, v *Vector, row int) []byte {
	value, bitSize, digits := v.Float(row), 8*int(v.Type.Size), v.Type.FloatDigits()
	switch magnitude := math.Abs(value); {
	case math.IsNaN(value):
		return append(buf, "NaN"...)
	case math.IsInf(value, 1):
		return append(buf, "Infinity"...)
	case math.IsInf(value, -1):
		return append(buf, "-Infinity"...)
	case env.ExtraFloatDigits <= 0:
		return strconv.AppendFloat(buf, value, 'g', max(digits+env.ExtraFloatDigits, 1), 64)
	case magnitude >= float64(powersOfTen[digits]):
		return appendLargeFloat(buf, value, bitSize)
	case magnitude == 0 || magnitude >= 1e-4 || bitSize == 32 && float32(magnitude) == 1e-4:
		return strconv.AppendFloat(buf, value, 'f', -1, bitSize)
	}
	return strconv.AppendFloat(buf, value, 'e', -1, bitSize)
}

// appendLargeFloat writes the fewest digits that are nearer to value than to any
// other float. strconv also accepts digits that lie just halfway, and counts on
// the reader to break the tie; that can happen only between whole numbers.
func appendLargeFloat(buf []byte, value float64, bitSize int) []byte {
	start := len(buf)
	buf = strconv.AppendFloat(buf, value, 'e', -1, bitSize)
	for !readsBackWithoutTie(Freeze(buf[start:]), value, bitSize) {
		mantissa, _, _ := bytes.Cut(bytes.TrimPrefix(buf[start:], []byte("-")), []byte("e"))
		buf = strconv.AppendFloat(buf[:start], value, 'e', max(len(mantissa)-1, 1), bitSize)
	}
	return buf
}

func readsBackWithoutTie(text string, value float64, bitSize int) bool {
	mantissaBits := uint(53)
	if bitSize == 32 {
		mantissaBits = 24
	}
	if math.Abs(value) < float64(uint64(1)<<mantissaBits) {
		return true
	}
	const bitsOfLargestFloat = 1024
	exact, _, err := big.ParseFloat(text, 10, bitsOfLargestFloat, big.ToNearestEven)
	if err != nil || exact.MinPrec() == mantissaBits+1 {
		return false
	}
	nearest, _ := exact.SetPrec(mantissaBits).Float64()
	return nearest == value
}
