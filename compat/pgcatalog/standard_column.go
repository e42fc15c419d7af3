package pgcatalog

import (
	"slices"
	"strconv"

	"cairn/catalog"
	"cairn/sql/types"
)

func standardTypeName(t types.Type) string {
	switch {
	case t.Elem != nil && !t.IsDomain():
		return "ARRAY"
	case t.OID >= types.FirstUserOID:
		return "USER-DEFINED"
	}
	return t.SQLName
}

// baseOf takes one domain off a type.
func baseOf(t types.Type) types.Type { return choose(t.IsDomain(), t.Base, t) }

// typeDetails makes the columns that describe a type which is not a domain.
func typeDetails[R any](get func(R) types.Type) []column[R] {
	measure := func(name string, measure types.Measure) column[R] {
		return of(name, func(row R) optional {
			value, set := measure(get(row))
			return optional{value, set}
		})
	}
	return []column[R]{
		of("data_type", func(row R) string { return standardTypeName(get(row)) }),
		measure("character_maximum_length", types.MaxCharacters), measure("character_octet_length", types.MaxOctets),
		measure("numeric_precision", types.Precision), measure("numeric_precision_radix", types.Radix), measure("numeric_scale", types.Scale),
		measure("datetime_precision", types.SecondDigits),
		of("interval_type", func(row R) string { return types.IntervalFields(get(row)) }),
	}
}

// schemaOfType is that of the type's declaration, or of its table or its elements.
func schemaOfType(c *catalog.Catalog, t types.Type) string {
	if declared, ok := c.DeclaredType(t.OID); ok {
		return declared.Schema
	}
	if t.Elem != nil {
		return schemaOfType(c, t.ElemType())
	}
	if table, ok := c.ByOID(t.OID - 1); ok && !table.IsSystem() {
		return table.Schema
	}
	return catalog.SystemSchema
}

// typed is a column, with the catalog in which its type is found.
type typed struct {
	attribute
	catalog *catalog.Catalog
}

func typedRows(rows func(*catalog.Catalog) []attribute, test func(attribute) bool) func(*catalog.Catalog) []typed {
	return func(c *catalog.Catalog) []typed {
		return each(keep(rows(c), test), func(a attribute) typed { return typed{a, c} })
	}
}

func (t typed) base() types.Type { return baseOf(t.Type) }

func (t typed) nameOf(named types.Type) (schema, name string) {
	return schemaOfType(t.catalog, named), named.Name
}

func (t typed) baseName() (schema, name string) { return t.nameOf(t.base()) }

func (t typed) domainName() (schema, name string) {
	schema, name = t.nameOf(t.Type)
	return schema, when(t.Type.IsDomain(), name)
}

func (t typed) isNullable() string {
	domain, isDeclared := t.catalog.DeclaredType(t.Type.OID)
	return yesOrNo((!t.NotNull || t.class.hasRules()) && (!isDeclared || !domain.NotNull))
}

func (t typed) sequence() sequence { return identitySequence(t.catalog, t.Column) }

func (t typed) position() uint16   { return t.ID }
func (t typed) identifier() string { return strconv.Itoa(int(t.ID)) }

func typedColumnName() []column[typed] {
	return through(columnName(), func(t typed) attribute { return t.attribute })
}

func everyColumn(attribute) bool { return true }

func standardColumnsView() source {
	generations := map[catalog.Identity]string{catalog.IdentityAlways: "ALWAYS", catalog.IdentityByDefault: "BY DEFAULT"}
	text := func(name string, isGenerated bool) column[typed] {
		return live(name, func(r *Reader, t typed) (string, error) {
			return r.exprText(catalog.TreeOfDefault(when((t.Generated != "") == isGenerated, t.defaultText()), t.Type), t.class.table)
		})
	}
	return view[typed]{rows: typedRows(standardColumns, everyColumn), fixed: fixed{"is_self_referencing": "NO"}, columns: append(
		slices.Concat(
			typedColumnName(), typeDetails(typed.base), qualifiedName("udt", typed.baseName), qualifiedName("domain", typed.domainName),
			qualifiedName("collation", func(t typed) (string, string) { return catalog.SystemSchema, t.Collation }),
			counterColumns(typed.sequence, numberText, "identity_start", "identity_increment", "identity_minimum", "identity_maximum"),
		),
		of("ordinal_position", typed.position), of("dtd_identifier", typed.identifier), of("is_nullable", typed.isNullable),
		text("column_default", false), text("generation_expression", true),
		of("is_identity", func(t typed) string { return yesOrNo(t.Identity != catalog.NoIdentity) }),
		of("identity_generation", func(t typed) string { return generations[t.Identity] }),
		of("identity_cycle", func(t typed) string { return yesOrNo(t.sequence() != nil && t.sequence().Sequence.Cycle) }),
		of("is_generated", func(t typed) string { return choose(t.Generated != "", "ALWAYS", "NEVER") }),
		live("is_updatable", func(r *Reader, t typed) (string, error) { return r.isUpdatable(t.class.table) }),
	)}
}

// domainsAsColumns lets a domain be described as a column of its type would be.
func domainsAsColumns(c *catalog.Catalog) []attribute {
	return each(domains(c), func(d *catalog.Type) attribute {
		return attribute{&class{schema: d.Schema, name: d.Name}, &catalog.Column{ID: 1, Type: d.Type, Default: d.Default}}
	})
}

func elementTypes() source {
	holders := func(c *catalog.Catalog) []attribute {
		return slices.Concat(standardColumns(c), domainsAsColumns(c), keep(attributes(c), isField))
	}
	element := func(t typed) types.Type { return t.base().ElemType() }
	return view[typed]{
		rows: typedRows(holders, func(a attribute) bool { return a.Type.Elem != nil && a.Type.IsDomain() == (a.class.kind == 0) }),
		columns: append(slices.Concat(
			qualifiedName("object", typed.className), qualifiedName("udt", func(t typed) (string, string) { return t.nameOf(element(t)) })),
			of("object_type", func(t typed) string {
				return choose(t.class.table != nil, "TABLE", choose(isField(t.attribute), "USER-DEFINED TYPE", "DOMAIN"))
			}),
			of("collection_type_identifier", typed.identifier),
			of("dtd_identifier", func(t typed) string { return "a" + t.identifier() }),
			of("data_type", func(t typed) string { return standardTypeName(element(t)) }),
		),
	}
}

func (t typed) className() (schema, name string) { return t.class.schema, t.class.name }

func isField(a attribute) bool { return a.class.composite != nil }

func standardColumnRelations() relations {
	baseName, domainName := qualifiedName("udt", typed.baseName), qualifiedName("domain", typed.domainName)
	return relations{
		"information_schema.columns":       standardColumnsView(),
		"information_schema.element_types": elementTypes(),
		"information_schema.column_udt_usage": view[typed]{
			rows: typedRows(standardColumns, everyColumn), columns: slices.Concat(typedColumnName(), baseName),
		},
		"information_schema.column_domain_usage": view[typed]{
			rows:    typedRows(standardColumns, func(a attribute) bool { return a.Type.IsDomain() }),
			columns: slices.Concat(typedColumnName(), domainName),
		},
		"information_schema.domain_udt_usage": view[typed]{rows: typedRows(domainsAsColumns, everyColumn), columns: slices.Concat(baseName, domainName)},
		"information_schema.domains": view[typed]{rows: typedRows(domainsAsColumns, everyColumn), columns: append(
			slices.Concat(baseName, domainName, typeDetails(typed.base)), of("dtd_identifier", typed.identifier),
			live("domain_default", func(r *Reader, t typed) (string, error) {
				return r.exprText(catalog.TreeOfDefault(t.Default, t.base()), nil)
			}),
		)},
		"information_schema.attributes": view[typed]{
			rows: typedRows(attributes, isField), fixed: fixed{"is_derived_reference_attribute": "NO"},
			columns: append(slices.Concat(
				qualifiedName("udt", typed.className), typeDetails(func(t typed) types.Type { return t.Type }),
				qualifiedName("attribute_udt", func(t typed) (string, string) { return t.nameOf(t.Type) })),
				of("attribute_name", func(t typed) string { return t.Name }),
				of("ordinal_position", typed.position), of("dtd_identifier", typed.identifier), of("is_nullable", typed.isNullable),
			),
		},
		"information_schema.user_defined_types": view[*class]{
			rows: classesOf(compositeKind), fixed: fixed{"user_defined_type_category": "STRUCTURED", "is_instantiable": "YES"},
			columns: qualifiedName("user_defined_type", func(k *class) (string, string) { return k.schema, k.name }),
		},
	}
}
