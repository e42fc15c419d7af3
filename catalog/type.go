package catalog

import "cairn/sql/types"

// TypeKind is a kind of type that a user can declare.
type TypeKind string

// The kinds.
const (
	Enum      TypeKind = "enum"
	Domain    TypeKind = "domain"
	Composite TypeKind = "composite"
)

// Type describes a declared type. Its array type has the OID after its own.
type Type struct {
	OID    uint32
	Schema string
	Name   string
	Kind   TypeKind
	// Type has the labels of an enum, the base of a domain and the fields of a
	// composite type.
	Type types.Type

	// These are a domain's own constraints and default, beside those of any domain
	// that it is based on. A check calls the value "value".
	NotNull bool
	Default string
	Checks  []Check
	// Uses lists the types and sequences that its stored text names.
	Uses    []uint32
	Comment string
}

// Types lists the declared types by schema and name. The caller must not change it.
func (c *Catalog) Types() []*Type { return c.objects.Types }

// DeclaredType finds a declared type, such as a domain, by its OID.
func (c *Catalog) DeclaredType(oid uint32) (*Type, bool) {
	declared, ok := c.links().types[oid]
	return declared, ok
}

// LookupType finds a declared type, or the row type of a table, as Lookup finds a
// table. It does not know the built-in types.
func (c *Catalog) LookupType(searchPath []string, schema, name string) (types.Type, bool) {
	for schema := range c.searched(searchPath, schema) {
		if declared, ok := c.TypeIn(schema, name); ok {
			return declared.Type, true
		}
	}
	return types.Type{}, false
}

// TypeByOID finds any type: a built-in or declared one, a row type, or an array.
func (c *Catalog) TypeByOID(oid uint32) (types.Type, bool) {
	if builtin, ok := types.ByOID(oid); ok {
		return builtin, true
	}
	if element, ok := c.elementType(oid); ok {
		return element, true
	}
	if element, ok := c.elementType(oid - 1); ok {
		return types.ArrayOf(element)
	}
	return types.Type{}, false
}

func (c *Catalog) elementType(oid uint32) (types.Type, bool) {
	if declared, ok := c.DeclaredType(oid); ok {
		return declared.Type, true
	}
	return types.Type{}, false
}
