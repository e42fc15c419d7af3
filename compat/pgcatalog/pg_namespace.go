package pgcatalog

import (
	"cairn/catalog"
	"cairn/sql/types"
)

func namespaceColumns() []column[*catalog.Schema] {
	return []column[*catalog.Schema]{
		define("oid", types.OID, func(s *catalog.Schema) int64 { return int64(s.OID) }),
		define("nspname", types.Name, func(s *catalog.Schema) string { return s.Name }),
	}
}
