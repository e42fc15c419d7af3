package workload

import "math/rand/v2"

// Skewed is History in which a few accounts have most of the rows, and draw most
// of the requests.
var Skewed = skewedHistory()

func skewedHistory() *Shape {
	s := History.As("skewed__b")
	s.Name = "skewed"
	s.Prefix += " LIMIT 100"
	s.Variables = func(rows int) []Variable {
		variables := accountAndAddress(rows)
		variables[0].Skewed = true
		return variables
	}
	s.generator = func(rows int, random *rand.Rand) func([]byte) []byte {
		ranks := rand.NewZipf(random, zipfExponent, 1, uint64(accountsIn(rows)-1))
		return generateHistory(rows, random, func(r *row) *row { return r.text("001").digits(1+int(ranks.Uint64()), 15) })
	}
	return s
}
