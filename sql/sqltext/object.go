package sqltext

import (
	"cmp"
	"strings"

	"cairn/catalog"
	"cairn/sql/types"
)

// Index implements builtin.Definitions.
func (w *Writer) Index(table *catalog.Table, index *catalog.Index, field int, pretty bool) (string, error) {
	if index == nil {
		index = table.KeyIndex()
	}
	switch included := field - 1 - len(index.Fields); {
	case field < 0 || included >= len(index.Include):
		return "", nil
	case included >= 0:
		return columnNames(table, index.Include[included:included+1]), nil
	case field > 0:
		return w.field(table, index.Fields[field-1], pretty)
	}
	fields := make([]string, len(index.Fields))
	for i, f := range index.Fields {
		text, err := w.field(table, f, pretty)
		if err != nil {
			return "", err
		}
		fields[i] = text + textIf(f.Collation != "", " COLLATE "+catalog.QuoteName(f.Collation)) + textIf(f.Class != "", " "+f.Class) + ordering(f.Desc, f.NullsFirst)
	}
	name := qualifiedName(table)
	if pretty {
		name = w.relationName(table.OID)
	}
	text := "CREATE " + textIf(index.Unique, "UNIQUE ") + "INDEX " + catalog.QuoteName(index.Name) + " ON " + name +
		" USING " + cmp.Or(index.Method, "btree") + " " + parenthesized(strings.Join(fields, ", ")) +
		inclusion(table, index) + nullsNotDistinct(index) + withOptions(index.Reloptions())
	if index.Predicate == "" {
		return text, nil
	}
	predicate, err := w.expr(index.Predicate, table, pretty, condition)
	return text + " WHERE " + predicate, err
}

func withOptions(options []string) string {
	return textIf(len(options) > 0, " WITH "+parenthesized(joined(options, func(option string) string {
		name, value, _ := strings.Cut(option, "=")
		if catalog.QuoteName(value) != value {
			value = quoted(value)
		}
		return name + "=" + value
	})))
}

func (w *Writer) field(table *catalog.Table, field catalog.IndexField, pretty bool) (string, error) {
	if field.Column >= 0 {
		return catalog.QuoteName(table.Columns[field.Column].Name), nil
	}
	return w.expr(field.Expr, table, pretty, func(p *printer, t term) string {
		if t = p.settled(t); t.form == callForm || t.form == keywordForm {
			return t.bare()
		}
		return parenthesized(t.bare())
	})
}

func (w *Writer) relationName(oid uint32) string {
	name, _ := w.env.Types.Names.Name(types.RelationObject, oid)
	return name
}

func columnNames(table *catalog.Table, positions []int) string {
	return joined(positions, func(position int) string { return catalog.QuoteName(table.Columns[position].Name) })
}

func inclusion(table *catalog.Table, index *catalog.Index) string {
	return textIf(len(index.Include) > 0, " INCLUDE "+parenthesized(columnNames(table, index.Include)))
}

func nullsNotDistinct(index *catalog.Index) string {
	return textIf(index.NullsNotDistinct, " NULLS NOT DISTINCT")
}

// Constraint implements builtin.Definitions.
func (w *Writer) Constraint(c *catalog.Constraint, pretty bool) (string, error) {
	switch c.Kind {
	case catalog.CheckConstraint:
		table := c.Table
		if c.Domain != nil {
			table = valueTable(c.Domain.Type.Base)
		}
		text, err := w.check(c.Check.Expr, table, pretty)
		return "CHECK " + parenthesized(text) + textIf(c.Check.NotValid, " NOT VALID"), err
	case catalog.ForeignKeyConstraint:
		return w.foreignKey(c.Table, c.ForeignKey), nil
	case catalog.NotNullConstraint:
		return "NOT NULL", nil
	case catalog.PrimaryKeyConstraint:
		return "PRIMARY KEY" + uniqueness(c.Table, cmp.Or(c.Index, c.Table.KeyIndex())), nil
	default:
		return "UNIQUE" + uniqueness(c.Table, c.Index), nil
	}
}

// uniqueness has no DESC, which the table's option "key" carries.
func uniqueness(table *catalog.Table, index *catalog.Index) string {
	columns := joined(index.Fields, func(field catalog.IndexField) string { return catalog.QuoteName(table.Columns[field.Column].Name) })
	return nullsNotDistinct(index) + " " + parenthesized(columns) + inclusion(table, index) + deferral(index.Deferral)
}

func deferral(d catalog.Deferral) string {
	return textIf(d.Deferrable, " DEFERRABLE") + textIf(d.InitiallyDeferred, " INITIALLY DEFERRED")
}

// actions lacks NO ACTION, which is the default.
var actions = map[catalog.Action]string{
	catalog.Restrict: "RESTRICT", catalog.Cascade: "CASCADE", catalog.SetNull: "SET NULL", catalog.SetDefault: "SET DEFAULT",
}

func (w *Writer) foreignKey(child *catalog.Table, key *catalog.ForeignKey) string {
	parent, _ := w.env.Catalog.ByOID(key.Parent)
	referenced := joined(key.ParentColumns, func(id uint16) string { return catalog.QuoteName(parent.Columns[parent.Position(id)].Name) })
	return "FOREIGN KEY " + parenthesized(columnNames(child, key.Columns)) + " REFERENCES " + w.relationName(key.Parent) +
		parenthesized(referenced) + textIf(key.MatchFull, " MATCH FULL") +
		textIf(actions[key.OnUpdate] != "", " ON UPDATE "+actions[key.OnUpdate]) +
		textIf(actions[key.OnDelete] != "", " ON DELETE "+actions[key.OnDelete]) +
		textIf(len(key.SetColumns) > 0, " "+parenthesized(columnNames(child, key.SetColumns))) +
		deferral(key.Deferral) + textIf(key.NotValid, " NOT VALID")
}
