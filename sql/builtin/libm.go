package builtin

// #cgo LDFLAGS: -lm
// #include <math.h>
import "C"

// Package math is often off in the last digit (its Log10(1000) is not 3), and
// shortest output shows that digit. The C library gives PostgreSQL's answers.

func libmExp(x float64) float64    { return float64(C.exp(C.double(x))) }
func libmLog(x float64) float64    { return float64(C.log(C.double(x))) }
func libmLog10(x float64) float64  { return float64(C.log10(C.double(x))) }
func libmCbrt(x float64) float64   { return float64(C.cbrt(C.double(x))) }
func libmPow(x, y float64) float64 { return float64(C.pow(C.double(x), C.double(y))) }
