package builtin

import (
	"cmp"
	"slices"
	"strings"

	"cairn/catalog"
	"cairn/sql/types"
)

// The properties that can be asked of an access method, an index and one of its columns.
var (
	methodProperties = strings.Fields("can_order can_unique can_multi_col can_exclude can_include")
	indexProperties  = strings.Fields("clusterable index_scan bitmap_scan backward_scan")
	columnProperties = strings.Fields("asc desc nulls_first nulls_last orderable distance_orderable returnable search_array search_nulls")
)

// methods has, by its OID, the name of each access method for indexes and what it can do.
var methods = map[int64]string{
	403: "btree can_order can_unique can_multi_col can_include", 405: "hash", 783: "gist can_multi_col can_include",
	2742: "gin can_multi_col", 4000: "spgist can_include", 3580: "brin can_multi_col",
}

func indexPropertyFunctions() []*Func {
	return []*Func{
		stable(func2("pg_indexam_has_property", types.OID, types.Text, types.Bool, func(_ *Context, oid int64, property string) (int64, error) {
			if methods[oid] == "" {
				return 0, errNull
			}
			return hasProperty(property, methodProperties, strings.Fields(methods[oid])...)
		})),
		stable(func2("pg_index_has_property", types.Regclass, types.Text, types.Bool, indexHasProperty)),
		stable(func3("pg_index_column_has_property", types.Regclass, types.Int4, types.Text, types.Bool, columnHasProperty)),
	}
}

func hasProperty(property string, known []string, held ...string) (int64, error) {
	if property = strings.ToLower(property); !slices.Contains(known, property) {
		return 0, errNull
	}
	return types.Truth(slices.Contains(held, property)), nil
}

// findIndex also describes a table's key as an index.
func findIndex(ctx *Context, oid int64) (*catalog.Table, *catalog.Index, error) {
	current, err := ctx.Session.Catalog()
	if err != nil {
		return nil, nil, err
	}
	table, index, found := current.IndexByOID(uint32(oid))
	if !found {
		return nil, nil, errNull
	}
	return table, cmp.Or(index, table.KeyIndex()), nil
}

func indexHasProperty(ctx *Context, oid int64, property string) (int64, error) {
	_, index, err := findIndex(ctx, oid)
	switch {
	case err != nil:
		return 0, err
	case index.HasEntries():
		return hasProperty(property, indexProperties, "index_scan", "backward_scan")
	}
	return hasProperty(property, indexProperties)
}

func columnHasProperty(ctx *Context, oid, number int64, property string) (int64, error) {
	_, index, err := findIndex(ctx, oid)
	switch {
	case err != nil:
		return 0, err
	case number < 1 || int(number) > len(index.Fields)+len(index.Include):
		return 0, errNull
	case !index.HasEntries():
		return hasProperty(property, columnProperties)
	case int(number) > len(index.Fields):
		return hasProperty(property, []string{"orderable", "distance_orderable", "returnable"}, "returnable")
	}
	direction, nulls := "asc", "nulls_last"
	if index.Fields[number-1].Desc {
		direction = "desc"
	}
	if index.Fields[number-1].NullsFirst {
		nulls = "nulls_first"
	}
	return hasProperty(property, columnProperties, direction, nulls, "orderable", "returnable", "search_array", "search_nulls")
}
