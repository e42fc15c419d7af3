package types

import "slices"

type arrayKind struct {
	elem Type
	oid  uint32
}

var arrayKinds = []arrayKind{
	{Bool, 1000}, {Bytea, 1001}, {Int2, 1005}, {Int4, 1007}, {Text, 1009}, {Varchar, 1015}, {Int8, 1016},
	{UUID, 2951}, {JSON, 199}, {JSONB, 3807}, {JSONPath, 4073}, {Inet, 1041}, {CIDR, 651},
	{Float4, 1021}, {Float8, 1022}, {Timestamp, 1115}, {Date, 1182}, {Timestamptz, 1185}, {Interval, 1187}, {Numeric, 1231},
	{Bpchar, 1014}, {Name, 1003}, {Char, 1002}, {OID, 1028}, {Time, 1183}, {Timetz, 1270},
	{Regclass, 2210}, {Regtype, 2211}, {Regnamespace, 4090}, {Regrole, 4097}, {Regproc, 1008}, {Regprocedure, 2207},
	{ACLItem, 1034}, {XID, 1011}, {XID8, 271}, {LSN, 3221}, {Int2Vector, 1006}, {OIDVector, 1013},
}

var allArrayTypes = func() (arrays []Type) {
	for _, kind := range arrayKinds {
		arrays = append(arrays, Type{newArrayDef(kind.oid, kind.elem.Def), NoMod})
	}
	return arrays
}()

// TextArray is text[].
var TextArray, _ = ArrayOf(Text)

func newArrayDef(oid uint32, elem *Def) *Def {
	return &Def{
		OID: oid, Name: "_" + elem.Name, SQLName: elem.SQLName + "[]",
		Rep: RepText, Size: -1, Category: CategoryArray, Elem: elem, SortForm: arraySortForm,
		ParseText: parseArray, ParseBinary: parseArrayBinary, AppendText: appendArray, AppendBinary: appendArrayBinary,
	}
}

// withArray completes a type that is made at run time.
func withArray(def *Def, arrayOID uint32) Type {
	def.array = newArrayDef(arrayOID, def)
	return Type{def, NoMod}
}

// ArrayOf returns the type of arrays of elem, if there is one. It has the
// modifier of its elements.
func ArrayOf(elem Type) (Type, bool) {
	if elem.array != nil {
		return Type{elem.array, elem.Mod}, true
	}
	i := slices.IndexFunc(allArrayTypes, func(array Type) bool { return array.Elem == elem.Def })
	if i < 0 {
		return Type{}, false
	}
	return allArrayTypes[i].WithMod(elem.Mod), true
}

// ElemType returns the type of the elements of an array type.
func (t Type) ElemType() Type { return Type{t.Elem, t.Mod} }
