package builtin

import (
	"slices"
	"strings"

	"cairn/catalog"
	"cairn/sql/types"
)

// SchemaOfFunction returns the schema that the functions of a name are in.
func SchemaOfFunction(name string) string {
	if strings.HasPrefix(name, "_pg_") {
		return catalog.InformationSchema
	}
	return catalog.SystemSchema
}

func informationSchemaFunctions() []*Func {
	numbered := types.RecordOf([]types.Field{{Name: "x", Type: types.AnyElement}, {Name: "n", Type: types.Int4}})
	return []*Func{
		setFunc("_pg_expandarray", numbered, expandArray, types.AnyArray),
		measure("_pg_char_max_length", types.MaxCharacters), measure("_pg_char_octet_length", types.MaxOctets),
		measure("_pg_numeric_precision", types.Precision), measure("_pg_numeric_precision_radix", types.Radix),
		measure("_pg_numeric_scale", types.Scale), measure("_pg_datetime_precision", types.SecondDigits),
		func2("_pg_interval_type", types.OID, types.Int4, types.Text, func(_ *Context, oid, mod int64) (string, error) {
			if fields := types.IntervalFields(types.Interval.WithMod(int32(mod))); fields != "" && oid == int64(types.Interval.OID) {
				return fields, nil
			}
			return "", errNull
		}),
		stable(func2("_pg_index_position", types.OID, types.Int2, types.Int4, indexPosition)),
		{Name: "_pg_truetypid", Args: []types.Type{types.Record, types.Record}, Result: types.OID, Kernel: liftRows(beneathDomain("atttypid", "typbasetype"))},
		{Name: "_pg_truetypmod", Args: []types.Type{types.Record, types.Record}, Result: types.Int4, Kernel: liftRows(beneathDomain("atttypmod", "typtypmod"))},
	}
}

func measure(name string, of types.Measure) *Func {
	return func2(name, types.OID, types.Int4, types.Int4, func(_ *Context, oid, mod int64) (int64, error) {
		if t, builtIn := types.ByOID(uint32(oid)); builtIn {
			if value, ok := of(t.WithMod(int32(mod))); ok {
				return value, nil
			}
		}
		return 0, errNull
	})
}

func expandArray(_ *Context, args []*types.Vector, row int) (nextValue, error) {
	reader, element := types.ReadArray(args[0].Text(row)), types.NewVector(args[0].Type.ElemType())
	number := int64(0)
	return func(_ *Context, out *types.Vector) (bool, error) {
		if !reader.NextAlone(element) {
			return false, nil
		}
		number++
		out.Texts = append(out.Texts, recordOf(element, types.ConstantOf(types.Int4, number)))
		return true, nil
	}, nil
}

func indexPosition(ctx *Context, oid, column int64) (int64, error) {
	table, index, err := findIndex(ctx, oid)
	if err != nil {
		return 0, err
	}
	position := table.Position(uint16(column))
	if i := slices.IndexFunc(index.Fields, func(field catalog.IndexField) bool { return field.Column == position }); i >= 0 && position >= 0 {
		return int64(i + 1), nil
	}
	if i := slices.Index(index.Include, position); i >= 0 {
		return int64(len(index.Fields) + i + 1), nil
	}
	return 0, errNull
}

// beneathDomain takes rows of pg_attribute and pg_type. It gives a field of the first,
// or of the second if that is a domain.
func beneathDomain(ofColumn, ofDomain string) rowBody[int64] {
	return func(_ *Context, args []*types.Vector, row int) (int64, error) {
		if kind, _ := integerField(args[1], row, "typtype"); kind == 'd' {
			return integerField(args[1], row, ofDomain)
		}
		return integerField(args[0], row, ofColumn)
	}
}

func integerField(records *types.Vector, row int, name string) (int64, error) {
	reader := fieldsOf(records, row)
	for _, field := range records.Type.Fields {
		if field.Name == name && field.Type.Rep == types.RepInt && !reader.IsNull() {
			value := types.NewVector(field.Type)
			reader.Next(value)
			return value.Int(0), nil
		}
		reader.Skip()
	}
	return 0, errNull
}
