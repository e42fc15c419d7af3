package types

import (
	"slices"
	"strings"
)

// FirstUserOID is greater than the OID of anything built in.
const FirstUserOID = 16384

var (
	// scalarTypes lists the types that are neither arrays nor records.
	scalarTypes = slices.Concat(
		[]Type{Bool, Int2, Int4, Int8, Float4, Float8, Numeric, Text, Varchar, Bytea},
		[]Type{Unknown, Void, Any, AnyElement, AnyArray, AnyNonArray, AnyEnum, AnyCompatible, AnyCompatibleArray},
		[]Type{Bpchar, Name, Char, OID}, RegTypes,
		[]Type{UUID, JSON, JSONB, JSONPath, Inet, CIDR},
		[]Type{NodeTree, ACLItem, XID, XID8, TID, CID, LSN},
		timeTypes(),
	)
	allTypes    = slices.Concat(scalarTypes, vectorTypes, allArrayTypes, []Type{Record, recordArray})
	namedTypes  = slices.Concat(allTypes, FieldTypes, fieldArrayTypes())
	typesByOID  = indexTypes(func(t Type) uint32 { return t.OID })
	typesByName = indexTypes(func(t Type) string { return t.Name })
)

func indexTypes[K comparable](key func(Type) K) map[K]Type {
	index := make(map[K]Type, len(namedTypes))
	for _, t := range namedTypes {
		index[key(t)] = t
	}
	return index
}

// All returns every type but the FieldTypes and their arrays. The result is shared and must not be changed.
func All() []Type { return allTypes }

// ByOID finds a type by its OID.
func ByOID(oid uint32) (Type, bool) {
	t, ok := typesByOID[oid]
	return t, ok
}

// ByName finds a type by its name in pg_type, such as "int4".
func ByName(name string) (Type, bool) {
	t, ok := typesByName[name]
	return t, ok
}

var missingTypes = strings.Fields(`
	bit box cid circle cstring datemultirange daterange
	int4multirange int4range int8multirange int8range line lseg
	macaddr macaddr8 money nummultirange numrange path pg_snapshot point
	polygon refcursor regcollation regconfig regdictionary regoper
	regoperator tid tsmultirange tsquery tsrange
	tstzmultirange tstzrange tsvector txid_snapshot varbit xml`)

// NotBuilt reports whether name is that of a type that PostgreSQL has and Cairn
// lacks.
func NotBuilt(name string) bool {
	return slices.Contains(missingTypes, strings.TrimPrefix(name, "_"))
}
