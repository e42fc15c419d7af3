package catalog

import (
	"strconv"
	"strings"

	"cairn/sql/types"
)

// Tree is stored text with what it takes to read it. Its String is what the system
// catalogs show as a pg_node_tree, and pg_get_expr reads back.
type Tree struct {
	Kind TreeKind
	// TypeOID and Mod are the type of a DefaultTree's column, or of the value that a
	// DomainCheckTree tests.
	TypeOID uint32
	Mod     int32
	// Texts has one expression, or for a FieldsTree any number.
	Texts []string
}

// TreeKind says where the expressions of a Tree stand.
type TreeKind string

// The kinds.
const (
	// DefaultTree is the default of a column or domain, or a generation expression.
	DefaultTree TreeKind = "DEFAULT"
	// ConditionTree is a table's CHECK or the predicate of an index.
	ConditionTree TreeKind = "CONDITION"
	// DomainCheckTree is a domain's CHECK.
	DomainCheckTree TreeKind = "DOMAINCHECK"
	// FieldsTree is the expressions among the fields of an index.
	FieldsTree TreeKind = "FIELDS"
)

// TreeOfDefault returns the tree of a value for a column or domain of type t.
func TreeOfDefault(text string, t types.Type) Tree {
	return Tree{Kind: DefaultTree, TypeOID: t.OID, Mod: t.Mod, Texts: []string{text}}
}

// TreeOfCondition returns the tree of a condition on the rows of a table.
func TreeOfCondition(text string) Tree { return Tree{Kind: ConditionTree, Texts: []string{text}} }

// TreeOfDomainCheck returns the tree of a CHECK of a domain.
func TreeOfDomainCheck(text string, domain *Type) Tree {
	base := domain.Type.Base
	return Tree{Kind: DomainCheckTree, TypeOID: base.OID, Mod: base.Mod, Texts: []string{text}}
}

// TreeOfFields returns the tree of an index's expressions. It has no Texts if every
// field is a column.
func TreeOfFields(index *Index) Tree {
	tree := Tree{Kind: FieldsTree}
	for _, field := range index.Fields {
		if field.Expr != "" {
			tree.Texts = append(tree.Texts, field.Expr)
		}
	}
	return tree
}

// String writes the tree as {KIND oid mod "text" ...}.
func (t Tree) String() string {
	buf := append([]byte{'{'}, t.Kind...)
	buf = strconv.AppendUint(append(buf, ' '), uint64(t.TypeOID), 10)
	buf = strconv.AppendInt(append(buf, ' '), int64(t.Mod), 10)
	for _, text := range t.Texts {
		buf = strconv.AppendQuote(append(buf, ' '), text)
	}
	return string(append(buf, '}'))
}

// ParseTree is the inverse of Tree.String.
func ParseTree(text string) (t Tree, ok bool) {
	parts := strings.SplitN(strings.TrimSuffix(strings.TrimPrefix(text, "{"), "}"), " ", 4)
	if len(parts) < 4 {
		return t, false
	}
	oid, badOID := strconv.ParseUint(parts[1], 10, 32)
	mod, badMod := strconv.ParseInt(parts[2], 10, 32)
	t = Tree{Kind: TreeKind(parts[0]), TypeOID: uint32(oid), Mod: int32(mod)}
	for rest := parts[3]; rest != ""; {
		quoted, err := strconv.QuotedPrefix(rest)
		if err != nil {
			return t, false
		}
		expr, _ := strconv.Unquote(quoted) // which QuotedPrefix has checked
		t.Texts, rest = append(t.Texts, expr), strings.TrimPrefix(rest[len(quoted):], " ")
	}
	return t, badOID == nil && badMod == nil
}
