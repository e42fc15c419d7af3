package builtin

import (
	"cmp"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// The functions behind the syntax of rows. The binder gives each call its result
// type. A position is a constant int4 that counts fields from 0.
var (
	// MakeRecord is ROW(...). Its arguments have the types of its result's fields.
	MakeRecord = &Func{
		Name: "row", Args: []types.Type{types.Any}, Variadic: true, Result: types.Record, Kernel: liftRowsWithNulls(makeRecord),
	}
	// RecordField takes a record and a position, and gives that field.
	RecordField = &Func{Name: "field", Args: []types.Type{types.Record, types.Int4}, Result: types.Any, Kernel: recordField}
	// SetRecordField takes a record, a position and a value for that field. It
	// takes a NULL record for one of NULLs.
	SetRecordField = &Func{
		Name: "set_field", Args: []types.Type{types.Record, types.Int4, types.Any}, Result: types.Record,
		Kernel: liftRowsWithNulls(setRecordField),
	}
	// RecordIsNull is IS NULL of a record: it is NULL, or all of its fields are.
	RecordIsNull = allFields("is_null", true)
	// RecordIsNotNull is IS NOT NULL of a record: neither it nor any field is NULL.
	RecordIsNotNull = allFields("is_not_null", false)
)

func makeRecord(ctx *Context, args []*types.Vector, row int) (string, error) {
	ctx.scratch = ctx.scratch[:0]
	for _, arg := range args {
		ctx.scratch = types.AppendField(ctx.scratch, arg, row)
		if err := ctx.growText(len(ctx.scratch)); err != nil {
			return "", err
		}
	}
	return ctx.keepScratch()
}

// fieldsOf reads a row of a vector of records. A NULL one has only NULLs.
func fieldsOf(records *types.Vector, row int) types.RecordReader {
	if records.IsNull(row) {
		return types.RecordReader{}
	}
	return types.ReadRecord(records.Text(row))
}

func recordField(_ *Context, args []*types.Vector, rows int, out *types.Vector) error {
	for row := range rows {
		reader := fieldsOf(args[0], row)
		for range args[1].Int(row) {
			reader.Skip()
		}
		if !reader.Holds(out.Type) {
			return pgerr.New(pgerr.DatatypeMismatch, "attribute %d has wrong type", args[1].Int(row)+1)
		}
		reader.Next(out)
	}
	return nil
}

func setRecordField(ctx *Context, args []*types.Vector, row int) (string, error) {
	reader := fieldsOf(args[0], row)
	ctx.scratch = ctx.scratch[:0]
	for i, field := range args[0].Type.Fields {
		switch old := reader.Skip(); {
		case int64(i) == args[1].Int(row):
			ctx.scratch = types.AppendField(ctx.scratch, args[2], row)
		case old == "":
			ctx.scratch = types.AppendNullField(ctx.scratch, field.Type)
		default:
			ctx.scratch = append(ctx.scratch, old...)
		}
	}
	return ctx.keepScratch()
}

func allFields(name string, null bool) *Func {
	body := func(_ *Context, args []*types.Vector, row int) (int64, error) {
		if args[0].IsNull(row) {
			return types.Truth(null), nil
		}
		reader := fieldsOf(args[0], row)
		for i := 0; reader.More() || i < len(args[0].Type.Fields); i++ {
			if reader.IsNull() != null {
				return 0, nil
			}
			reader.Skip()
		}
		return 1, nil
	}
	return &Func{Name: name, Args: []types.Type{types.Record}, Result: types.Bool, Kernel: liftRowsWithNulls(body)}
}

// checkComparable fails unless the elements or fields of two types can be compared.
// need names the operator or function that they would lack.
func checkComparable(a, b types.Type, need string) error {
	switch a, b = a.Underlying(), b.Underlying(); {
	case a.Elem != nil && b.Elem != nil:
		return checkComparable(a.ElemType(), b.ElemType(), need)
	case a.IsRecord():
		return checkComparableFields(a.Fields, b.Fields, need)
	case !a.Orderable() || a.Is(types.Unknown):
		return pgerr.New(pgerr.UndefinedFunction, "could not identify %s for type %s", need, a.SQLName)
	}
	return nil
}

func checkComparableFields(a, b []types.Field, need string) (err error) {
	for i := range min(len(a), len(b)) {
		if !a[i].Type.Is(b[i].Type) {
			err = cmp.Or[error](err, pgerr.New(pgerr.DatatypeMismatch, "cannot compare dissimilar column types %s and %s at record column %d",
				a[i].Type.SQLName, b[i].Type.SQLName, i+1))
		}
		err = cmp.Or(err, checkComparable(a[i].Type, b[i].Type, need))
	}
	if err == nil && len(a) != len(b) && a != nil && b != nil {
		return pgerr.New(pgerr.DatatypeMismatch, "cannot compare record types with different numbers of columns")
	}
	return err
}
