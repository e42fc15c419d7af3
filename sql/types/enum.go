package types

import (
	"cmp"
	"slices"

	"cairn/sql/pgerr"
)

// EnumLabel is a value of an enum. Vectors and storage hold its Order, which must
// never change, so they need no catalog to compare and a label is free to rename.
type EnumLabel struct {
	Label string
	Order float64
}

// NewEnum returns an enum type. Its labels may come in any order.
func NewEnum(oid, arrayOID uint32, name string, labels []EnumLabel) Type {
	labels = slices.SortedFunc(slices.Values(labels), func(a, b EnumLabel) int { return cmp.Compare(a.Order, b.Order) })
	orders := make(map[string]float64, len(labels))
	for _, label := range labels {
		orders[label.Label] = label.Order
	}
	parse := func(_ *Env, input string, out *Vector) error {
		order, ok := orders[input]
		if !ok {
			return pgerr.New(pgerr.InvalidTextRepresentation, `invalid input value for enum %s: "%s"`, out.Type.SQLName, input)
		}
		out.Floats = append(out.Floats, order)
		return nil
	}
	return withArray(&Def{
		OID: oid, Name: name, SQLName: name, Rep: RepFloat, Size: 4, Category: CategoryEnum, Labels: labels,
		ParseText: parse, ParseBinary: checkedText(parse), AppendText: appendLabel, AppendBinary: appendLabel,
	}, arrayOID)
}

// IsEnum reports whether t is an enum or a domain over one.
func (t Type) IsEnum() bool { return t.Category == CategoryEnum }

func appendLabel(_ *Env, buf []byte, v *Vector, row int) []byte {
	labels := v.Type.Labels
	i, found := slices.BinarySearchFunc(labels, v.Float(row), func(l EnumLabel, order float64) int { return cmp.Compare(l.Order, order) })
	if found {
		buf = append(buf, labels[i].Label...)
	}
	return buf
}
