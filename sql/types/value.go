package types

import "math/big"

// Value is the set of Go types behind the representations.
type Value interface {
	int64 | float64 | string | Decimal | Span
}

// Decimal is a value of type numeric: a coefficient times 10^-Scale. Scale is
// the display scale and never negative, so 1.0 and 1.00 differ in form only.
type Decimal struct {
	Coef  int64
	Scale int32
	Form  DecimalForm
	// Big is the coefficient if, and only if, it does not fit Coef. It is never
	// changed once set.
	Big *big.Int
}

// DecimalForm says which of a Decimal's fields count.
type DecimalForm uint8

// The forms. Their numbers are part of the storage format.
const (
	DecimalSmall DecimalForm = iota
	DecimalBig
	DecimalNaN
	DecimalInf
	DecimalNegInf
)

// Span is a value of type interval.
type Span struct {
	Micros int64
	Days   int32
	Months int32
}

// Truth is the representation of a bool.
func Truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
