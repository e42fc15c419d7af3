package builtin

import (
	"slices"
	"strings"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func sizeFunctions() []*Func {
	// Rows and their key are one structure, so the key's index takes no space of its own.
	own := func(ids []uint32) []uint32 { return ids[:min(1, len(ids))] }
	rest := func(ids []uint32) []uint32 { return ids[len(own(ids)):] }
	size := func(name string, parts func([]uint32) []uint32) *Func {
		return volatile(func1(name, types.Regclass, types.Int8, func(ctx *Context, oid int64) (int64, error) { return relationSize(ctx, oid, parts) }))
	}
	return []*Func{
		size("pg_relation_size", own), size("pg_table_size", own), size("pg_indexes_size", rest), size("pg_total_relation_size", slices.Clip),
		volatile(func2("pg_relation_size", types.Regclass, types.Text, types.Int8, func(ctx *Context, oid int64, fork string) (int64, error) {
			if !slices.Contains([]string{"main", "fsm", "vm", "init"}, fork) {
				return 0, pgerr.New(pgerr.InvalidParameterValue, "invalid fork name").WithHint(`Valid fork names are "main", "fsm", "vm", and "init".`)
			}
			bytes, err := relationSize(ctx, oid, own)
			return bytes * types.Truth(fork == "main"), err
		})),
		{Name: "pg_database_size", Args: []types.Type{types.Name}, Result: types.Int8, Volatility: Volatile, Kernel: liftRows(databaseSize)},
		{Name: "pg_database_size", Args: []types.Type{types.OID}, Result: types.Int8, Volatility: Volatile, Kernel: liftRows(databaseSize)},
		{Name: "pg_column_size", Args: []types.Type{types.Any}, Result: types.Int4, Volatility: Stable, Kernel: liftRows(valueSize)},
		func1("pg_size_pretty", types.Int8, types.Text, checked1(func(bytes int64) (string, error) {
			return prettySize(types.DecimalOf(bytes))
		})),
		func1("pg_size_pretty", types.Numeric, types.Text, checked1(prettySize)),
		func1("pg_size_bytes", types.Text, types.Int8, sizeInBytes),
	}
}

// relationSize adds up some of a relation's tables of storage, of which its own is first.
func relationSize(ctx *Context, oid int64, parts func([]uint32) []uint32) (bytes int64, err error) {
	current, err := ctx.Session.Catalog()
	if err != nil {
		return 0, err
	}
	ids := []uint32{uint32(oid)}
	if table, ok := current.ByOID(ids[0]); ok {
		ids = table.StorageIDs()
	} else if _, ok := ctx.Env.Names.Name(types.RelationObject, ids[0]); !ok {
		return 0, errNull
	}
	for _, id := range parts(ids) {
		bytes += ctx.Session.RelationBytes(id)
	}
	return bytes, nil
}

// findDatabase gives errNull for an OID that no database has.
func findDatabase(ctx *Context, database *types.Vector, row int) (catalog.Database, error) {
	all, err := ctx.Session.Databases()
	for _, candidate := range all {
		if isNamed(database) && candidate.Name == database.Text(row) || !isNamed(database) && int64(candidate.OID) == database.Int(row) {
			return candidate, nil
		}
	}
	switch {
	case err != nil:
	case isNamed(database):
		err = pgerr.New(pgerr.InvalidCatalogName, `database "%s" does not exist`, database.Text(row))
	default:
		err = errNull
	}
	return catalog.Database{}, err
}

func databaseSize(ctx *Context, args []*types.Vector, row int) (int64, error) {
	database, err := findDatabase(ctx, args[0], row)
	if err != nil {
		return 0, err
	}
	actor, err := actorOf(ctx)
	if err != nil {
		return 0, err
	}
	if actor.On(catalog.DatabaseClass, database.Access)&catalog.MayConnect == 0 && !actor.ActsAs(catalog.ReadAllStats) {
		return 0, catalog.Denied("database", database.Name)
	}
	return ctx.Session.DatabaseBytes(database.OID)
}

// valueSize is that of a value on its own, since a page has no size for each. One of
// varying length has a header, as in PostgreSQL.
func valueSize(ctx *Context, args []*types.Vector, row int) (int64, error) {
	const headerBytes = 4
	t := args[0].Type
	if t.Size > 0 {
		return int64(t.Size), nil
	}
	ctx.scratch = t.AppendBinary(ctx.Env, ctx.scratch[:0], args[0], row)
	return int64(headerBytes + len(ctx.scratch)), nil
}

// sizeUnits each have 1024 of the one before.
var sizeUnits = []string{"bytes", "kB", "MB", "GB", "TB", "PB"}

func sizeInBytes(ctx *Context, text string) (int64, error) {
	trimmed := strings.TrimSpace(text)
	unit := strings.TrimLeft(trimmed, "+-0123456789.")
	if exponent := strings.TrimLeft(unit, "eE+-"); exponent != "" && '0' <= exponent[0] && exponent[0] <= '9' {
		unit = strings.TrimLeft(exponent, "0123456789")
	}
	invalid := pgerr.New(pgerr.InvalidParameterValue, `invalid size: "%s"`, text)
	number := types.NewVector(types.Numeric)
	if types.Numeric.ParseText(ctx.Env, trimmed[:len(trimmed)-len(unit)], number) != nil {
		return 0, invalid
	}
	unit = strings.TrimSpace(unit)
	power := slices.IndexFunc(sizeUnits, func(name string) bool { return strings.EqualFold(name, unit) })
	if power < 0 && unit != "" && !strings.EqualFold(unit, "B") {
		return 0, invalid.WithDetail(`Invalid size unit: "%s".`, unit).WithHint(`Valid units are "bytes", "B", "kB", "MB", "GB", "TB", and "PB".`)
	}
	bytes, err := number.Decimal(0).Mul(types.DecimalOf(1 << (10 * max(power, 0))))
	if err != nil {
		return 0, err
	}
	return integerArithmetic{types.Int8.Def}.fromDecimal(ctx, bytes)
}

// prettySize picks the first unit in which the size rounds to less than 10240.
func prettySize(bytes types.Decimal) (string, error) {
	limit := types.DecimalOf(10 << 10)
	if bytes.Abs().Compare(limit) < 0 {
		return bytes.String() + " bytes", nil
	}
	var text string
	unitBytes := int64(1)
	for _, name := range sizeUnits[1:] {
		unitBytes <<= 10
		halves, err := bytes.Quo(types.DecimalOf(unitBytes / 2))
		if err != nil {
			return "", err
		}
		size, err := halves.Mul(types.Decimal{Coef: 5, Scale: 1})
		if err != nil {
			return "", err
		}
		size = size.Round(0)
		if text = size.String() + " " + name; size.Abs().Compare(limit) < 0 {
			break
		}
	}
	return text, nil
}
