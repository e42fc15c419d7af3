package kit

import (
	"strings"

	"cairn/catalog"
)

var serialTypes = map[string]string{"smallint": "smallserial", "integer": "serial", "bigint": "bigserial"}

func (c column) String() string {
	sql := catalog.QuoteName(c.name) + " " + c.dataType
	switch {
	case c.generation == serial && serialTypes[c.dataType] != "":
		return catalog.QuoteName(c.name) + " " + serialTypes[c.dataType]
	case c.generation != "" && c.generation != serial:
		sql += " " + c.generation
	case c.defaultValue != "":
		sql += " DEFAULT " + c.defaultValue
	}
	if c.notNull {
		sql += " NOT NULL"
	}
	return sql
}

func (k constraint) String() string {
	return "CONSTRAINT " + catalog.QuoteName(k.name) + " " + k.definition
}

func optionName(option string) string {
	name, _, _ := strings.Cut(option, "=")
	return name
}

func optionList(options []string) string {
	items := make([]string, len(options))
	for i, option := range options {
		name, value, _ := strings.Cut(option, "=")
		items[i] = name + " = " + catalog.QuoteText(value)
	}
	return "(" + strings.Join(items, ", ") + ")"
}

// declaration is what follows CREATE.
func (o *object) declaration() string {
	with := ""
	if len(o.options) > 0 {
		with = " WITH " + optionList(o.options)
	}
	if o.noun != table {
		return o.title() + with + " AS\n " + o.query
	}
	var elements []string
	for _, c := range o.columns {
		elements = append(elements, "\n    "+c.String())
	}
	for _, k := range o.constraints {
		if !k.apart {
			elements = append(elements, "\n    "+k.String())
		}
	}
	if catalog.Suffix(o.name) != catalog.DataLakeObjectSuffix {
		with = " USING data_lake_object" + with
	}
	return o.title() + " (" + strings.Join(elements, ",") + "\n)" + with
}
