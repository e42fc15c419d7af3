package builtin

import (
	"slices"
	"sync"
)

var functionsByName = sync.OnceValue(func() map[string][]*Func {
	return indexByName(
		integerFunctions(), floatFunctions(), numericFunctions(), textFunctions(), encodingFunctions(),
		regexpFunctions(), formatFunctions(), splitFunctions(), unicodeFunctions(), byteaFunctions(), trigonometricFunctions(),
		arithmeticFunctions(), bucketFunctions(), nullCounters(), randomFunctions(),
		uuidFunctions(), networkFunctions(), jsonFunctions(),
		patternFunctions(), extremeFunctions(), systemFunctions(), hashFunctions(), aggregates(), orderedSetAggregates(), windowFunctions(), seriesFunctions(),
		introspectionFunctions(), sizeFunctions(), privilegeFunctions(), aclFunctions(), encodingNameFunctions(),
		lockFunctions(), transactionFunctions(), sequenceFunctions(), commentFunctions(), definitionFunctions(),
		informationSchemaFunctions(), indexPropertyFunctions(), connectionFunctions(),
		timeFunctions(), arrayFunctions(), enumFunctions(), oidFunctions(), paddedFunctions(),
	)
})

var operatorsByName = sync.OnceValue(func() map[string][]*Func {
	return indexByName(
		comparisonOperators(), integerOperators(), floatOperators(), numericOperators(),
		networkOperators(), jsonOperators(), xidOperators(),
		textOperators(), patternOperators(), timeOperators(), arrayOperators(), paddedOperators(),
	)
})

func indexByName(topics ...[]*Func) map[string][]*Func {
	index := map[string][]*Func{}
	for _, f := range slices.Concat(topics...) {
		index[f.Name] = append(index[f.Name], f)
	}
	return index
}

// Functions returns the overloads of a function or aggregate. The result is
// shared and must not be changed.
func Functions(name string) []*Func { return functionsByName()[name] }

// Operators returns the overloads of an operator. A prefix operator has one
// argument. The result is shared and must not be changed.
func Operators(name string) []*Func { return operatorsByName()[name] }

// alias returns f under another name.
func alias(name string, f *Func) *Func {
	other := *f
	other.Name = name
	return &other
}
