package builtin

import (
	"cmp"
	"context"
	"runtime"
	"strings"
	"time"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func systemFunctions() []*Func {
	text := types.Text
	names, _ := types.ArrayOf(types.Name)
	user := stable(func0("current_user", types.Name, func(ctx *Context) (string, error) { return ctx.Session.User(), nil }))
	// Rows and their key are one structure, so the three sizes are the same.
	size := volatile(func1("pg_relation_size", types.Regclass, types.Int8, func(ctx *Context, oid int64) (int64, error) {
		if _, exists := ctx.Env.Names.Name(types.RelationObject, uint32(oid)); !exists {
			return 0, errNull
		}
		return ctx.Session.RelationBytes(uint32(oid)), nil
	}))
	return []*Func{
		user, alias("session_user", user),
		size, alias("pg_table_size", size), alias("pg_total_relation_size", size),
		stable(func0("version", text, func(*Context) (string, error) {
			return "PostgreSQL 17.0 (Cairn) on " + runtime.GOARCH + "-" + runtime.GOOS + ", 64-bit", nil
		})),
		stable(func0("current_database", types.Name, func(ctx *Context) (string, error) { return ctx.Session.Database(), nil })),
		// A server accepts connections only once it has recovered, and is never a standby.
		stable(func0("pg_is_in_recovery", types.Bool, func(*Context) (int64, error) { return types.Truth(false), nil })),
		stable(func0("current_schema", types.Name, currentSchema)),
		stable(func1("current_schemas", types.Bool, names, currentSchemas)),
		stable(func0("pg_backend_pid", types.Int4, func(ctx *Context) (int64, error) {
			return int64(ctx.Session.BackendPID()), nil
		})),
		stable(func1("current_setting", text, text, func(ctx *Context, name string) (string, error) {
			return ctx.Session.Setting(name)
		})),
		stable(func2("current_setting", text, types.Bool, text, optionalSetting)),
		{
			Name: "set_config", Args: []types.Type{text, text, types.Bool}, Result: text,
			Volatility: Volatile, Kernel: liftRowsWithNulls(setConfig),
		},
		{Name: "pg_typeof", Args: []types.Type{types.Any}, Result: types.Regtype, Volatility: Stable, Kernel: liftRowsWithNulls(typeOf)},
		func1("pg_size_pretty", types.Int8, text, checked1(func(bytes int64) (string, error) {
			return prettySize(types.DecimalOf(bytes))
		})),
		func1("pg_size_pretty", types.Numeric, text, checked1(prettySize)),
		volatile(func1("pg_sleep", types.Float8, types.Void, sleep)),
	}
}

func currentSchema(ctx *Context) (string, error) {
	path, err := ctx.Session.SearchPath(false)
	if len(path) == 0 {
		return "", cmp.Or(err, errNull)
	}
	return path[0], nil
}

func currentSchemas(ctx *Context, implicit int64) (string, error) {
	path, err := ctx.Session.SearchPath(implicit != 0)
	return types.EncodeArray(&types.Vector{Type: types.Name, Texts: path}, len(path)), err
}

func optionalSetting(ctx *Context, name string, missingOK int64) (string, error) {
	value, err := ctx.Session.Setting(name)
	if err != nil && missingOK != 0 && pgerr.From(err).Code == pgerr.UndefinedObject {
		return "", errNull
	}
	return value, err
}

func setConfig(ctx *Context, args []*types.Vector, row int) (string, error) {
	switch {
	case args[0].IsNull(row):
		return "", pgerr.New(pgerr.NullValueNotAllowed, "SET requires parameter name")
	case args[1].IsNull(row):
		return "", pgerr.Unsupported("set_config with a NULL value").WithHint("Use RESET.")
	}
	return ctx.Session.SetSetting(strings.Clone(args[0].Text(row)), strings.Clone(args[1].Text(row)), args[2].IsTrue(row))
}

func typeOf(_ *Context, args []*types.Vector, _ int) (int64, error) {
	return int64(args[0].Type.OID), nil
}

// prettySize picks the first unit in which the size rounds to less than 10240.
func prettySize(bytes types.Decimal) (string, error) {
	limit := types.DecimalOf(10 << 10)
	if bytes.Abs().Compare(limit) < 0 {
		return bytes.String() + " bytes", nil
	}
	var text string
	unitBytes := int64(1)
	for _, name := range []string{"kB", "MB", "GB", "TB", "PB"} {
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

func sleep(ctx *Context, seconds float64) (string, error) {
	const century = 100 * 365 * 24 * 3600
	if seconds > 0 {
		select {
		case <-time.After(time.Duration(min(seconds, century) * float64(time.Second))):
		case <-ctx.Cancel.Done():
			return "", context.Cause(ctx.Cancel)
		}
	}
	return "", nil
}
