package builtin

import (
	"math"
	"slices"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func isRegType(t types.Type) bool { return slices.ContainsFunc(types.RegTypes, t.Is) }

func oidCasts() (casts []contextCast) {
	same := identity[int64]
	unsigned, signed := pure1(func(n int64) int64 { return int64(uint32(n)) }), pure1(types.Int4.WrapInt)
	for _, t := range append([]types.Type{types.OID}, types.RegTypes...) {
		casts = append(casts,
			castOf(Implicit, types.Int2, t, unsigned), castOf(Implicit, types.Int4, t, unsigned),
			castOf(Implicit, types.Int8, t, checked1(oidOfBigint)),
			castOf(Assignment, t, types.Int4, signed), castOf(Assignment, t, types.Int8, same))
		if !t.Is(types.OID) {
			casts = append(casts, castOf(Implicit, types.OID, t, same), castOf(Implicit, t, types.OID, same))
		}
	}
	byName := func(from types.Type) contextCast {
		return contextCast{Implicit, stable(func1("regclass", from, types.Regclass, findObject(types.RelationObject)))}
	}
	return append(casts, byName(types.Text), byName(types.Varchar),
		castOf(Implicit, types.Regproc, types.Regprocedure, same), castOf(Implicit, types.Regprocedure, types.Regproc, same))
}

func oidOfBigint(n int64) (int64, error) {
	if uint64(n) > math.MaxUint32 {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, "OID out of range")
	}
	return n, nil
}

func findObject(kind types.ObjectKind) func(*Context, string) (int64, error) {
	return func(ctx *Context, name string) (int64, error) {
		found := types.NewVector(types.RegTypes[kind])
		if err := found.Type.ParseText(ctx.Env, name, found); err != nil {
			return 0, err
		}
		return found.Int(0), nil
	}
}

func oidFunctions() (functions []*Func) {
	for kind, t := range types.RegTypes {
		functions = append(functions, stable(func1("to_"+t.Name, types.Text, t, nullIfAbsent(findObject(types.ObjectKind(kind))))))
	}
	return append(functions, stable(withNulls("format_type", types.Text, formatType, types.OID, types.Int4)))
}

func nullIfAbsent(find func(*Context, string) (int64, error)) func(*Context, string) (int64, error) {
	absent := []pgerr.Code{
		pgerr.UndefinedTable, pgerr.UndefinedObject, pgerr.UndefinedFunction, pgerr.AmbiguousFunction, pgerr.InvalidSchemaName, pgerr.InvalidName,
	}
	return func(ctx *Context, name string) (int64, error) {
		oid, err := find(ctx, name)
		if err != nil && slices.Contains(absent, pgerr.From(err).Code) {
			return 0, errNull
		}
		return oid, err
	}
}

func formatType(ctx *Context, args []*types.Vector, row int) (string, error) {
	if args[0].IsNull(row) {
		return "", errNull
	}
	oid := uint32(args[0].Int(row))
	t, builtIn := types.ByOID(oid)
	switch {
	case oid == 0:
		return "-", nil
	case !builtIn || t.IsFieldType():
		if name, ok := ctx.Env.Names.Name(types.TypeObject, oid); ok {
			return name, nil
		}
		return "???", nil
	case args[1].IsNull(row):
		return t.String(), nil
	}
	return FormatType(ctx.Env.Names, t.WithMod(max(int32(args[1].Int(row)), types.NoMod))), nil
}

// FormatType writes a type and its modifier so that SQL reads back just those.
func FormatType(names types.Names, t types.Type) string {
	switch {
	case t.OID >= types.FirstUserOID || t.IsFieldType():
		name, _ := names.Name(types.TypeObject, t.OID)
		return name
	case t.Mod != types.NoMod:
	case t.Is(types.Bpchar): // since "character" means character(1)
		return "bpchar"
	case t.Elem == types.Bpchar.Def:
		return "bpchar[]"
	}
	return t.String()
}
