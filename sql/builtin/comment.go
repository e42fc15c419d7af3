package builtin

import (
	"cairn/catalog"
	"cairn/sql/types"
)

func commentFunctions() []*Func {
	return []*Func{
		stable(func1("obj_description", types.OID, types.Text, func(ctx *Context, oid int64) (string, error) {
			return objectComment(ctx, oid, "")
		})),
		stable(func2("obj_description", types.OID, types.Name, types.Text, objectComment)),
		stable(func2("shobj_description", types.OID, types.Name, types.Text, sharedObjectComment)),
		stable(func2("col_description", types.OID, types.Int4, types.Text, func(ctx *Context, oid, column int64) (string, error) {
			return findComment(ctx, func(c *catalog.Catalog) string { return c.ColumnComment(uint32(oid), column) })
		})),
	}
}

func objectComment(ctx *Context, oid int64, systemTable string) (string, error) {
	return findComment(ctx, func(c *catalog.Catalog) string {
		if comment, listedIn := c.Comment(uint32(oid)); systemTable == "" || systemTable == listedIn {
			return comment
		}
		return ""
	})
}

func sharedObjectComment(ctx *Context, oid int64, systemTable string) (string, error) {
	if systemTable == "pg_authid" {
		return findComment(ctx, func(c *catalog.Catalog) string { return c.As(uint32(oid)).Comment })
	}
	database, err := findDatabase(ctx, types.ConstantOf(types.OID, oid), 0)
	if err == nil && (systemTable != "pg_database" || database.Comment == "") {
		return "", errNull
	}
	return database.Comment, err
}

func findComment(ctx *Context, find func(*catalog.Catalog) string) (string, error) {
	current, err := ctx.Session.Catalog()
	if err != nil {
		return "", err
	}
	if comment := find(current); comment != "" {
		return comment, nil
	}
	return "", errNull
}
