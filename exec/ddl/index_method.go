package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// accessMethod is what PostgreSQL lets an index of one method be. Only a btree has
// entries, and only it can be unique, so the others change no result.
type accessMethod struct {
	name                 string
	ordered, multicolumn bool
	includes             bool
	// takes reports whether a type has a default operator class.
	takes func(types.Type) bool
	// classes has the other classes, each with the types that it is for.
	classes map[string][]string
}

var patternClasses = map[string][]string{
	"text_pattern_ops": {"text", "varchar"}, "varchar_pattern_ops": {"text", "varchar"}, "bpchar_pattern_ops": {"bpchar", "text", "varchar"},
	"text_ops": {"text", "varchar"}, "varchar_ops": {"text", "varchar"},
}

func oneOf(names ...string) func(types.Type) bool {
	return func(t types.Type) bool { return slices.Contains(names, t.Name) }
}

var (
	btree = accessMethod{name: "btree", ordered: true, multicolumn: true, includes: true, takes: types.Type.Orderable, classes: patternClasses}

	accessMethods = []accessMethod{
		btree,
		{name: "hash", takes: types.Type.Orderable, classes: patternClasses},
		{name: "brin", multicolumn: true, takes: func(t types.Type) bool { return t.Orderable() && t.Elem == nil && t.Name != "jsonb" }},
		{
			name: "gin", multicolumn: true, takes: func(t types.Type) bool { return t.Elem != nil || t.Name == "jsonb" },
			classes: map[string][]string{"jsonb_path_ops": {"jsonb"}},
		},
		{name: "gist", multicolumn: true, includes: true, takes: oneOf(), classes: map[string][]string{"inet_ops": {"inet", "cidr"}}},
		{name: "spgist", includes: true, takes: oneOf("text", "varchar", "inet", "cidr")},
	}
)

// findMethod returns the method of an index, if it can do what the statement asks.
func findMethod(stmt *pg.IndexStmt) (accessMethod, error) {
	i := slices.IndexFunc(accessMethods, func(m accessMethod) bool { return m.name == stmt.AccessMethod })
	if i < 0 {
		return accessMethod{}, pgerr.New(pgerr.UndefinedObject, `access method "%s" does not exist`, stmt.AccessMethod)
	}
	switch m := accessMethods[i]; {
	case stmt.Unique && !m.ordered:
		return m, m.lacks("unique indexes")
	case len(stmt.IndexIncludingParams) > 0 && !m.includes:
		return m, m.lacks("included columns")
	case len(stmt.IndexParams) > 1 && !m.multicolumn:
		return m, m.lacks("multicolumn indexes")
	default:
		return m, nil
	}
}

func methodOf(index catalog.Index) accessMethod {
	return accessMethods[max(0, slices.IndexFunc(accessMethods, func(m accessMethod) bool { return m.name == index.Method }))]
}

func (m accessMethod) lacks(feature string) error {
	return pgerr.New(pgerr.FeatureNotSupported, `access method "%s" does not support %s`, m.name, feature)
}

func (m accessMethod) checkOrder(element *pg.IndexElem) error {
	switch {
	case m.ordered:
	case element.Ordering != pg.SortByDir_SORTBY_DEFAULT:
		return m.lacks("ASC/DESC options")
	case element.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_DEFAULT:
		return m.lacks("NULLS FIRST/LAST options")
	}
	return nil
}

// checkClass checks the operator class of a field, which is empty for the default.
func (m accessMethod) checkClass(class string, declared types.Type) error {
	t := declared.Underlying()
	accepted, listed := m.classes[class]
	switch typeName := strings.TrimSuffix(class, "_ops"); {
	case class == "" && !m.takes(t):
		return noOperatorClass(declared, m)
	case class == "" || slices.Contains(accepted, t.Name):
		return nil
	case m.isDefaultClass(class, t):
		return nil
	default:
		if other, ok := types.ByName(typeName); !listed && (!ok || typeName == class || !m.takes(other)) {
			return pgerr.New(pgerr.UndefinedObject, `operator class "%s" does not exist for access method "%s"`, class, m.name)
		}
		return pgerr.New(pgerr.DatatypeMismatch, `operator class "%s" does not accept data type %s`, class, declared.WithMod(types.NoMod))
	}
}

func (m accessMethod) isDefaultClass(class string, declared types.Type) bool {
	t, typeName := declared.Underlying(), strings.TrimSuffix(class, "_ops")
	if t.Is(types.Varchar) {
		t = types.Text
	}
	return m.takes(t) && (typeName == t.Name || typeName == "array" && t.Elem != nil || typeName == "enum" && t.IsEnum())
}

func noOperatorClass(t types.Type, m accessMethod) error {
	return pgerr.New(pgerr.UndefinedObject, `data type %s has no default operator class for access method "%s"`, t.WithMod(types.NoMod), m.name).
		WithHint("You must specify an operator class for the index or define a default operator class for the data type.")
}

// indexTuning lists the parameters that only tune PostgreSQL's own structures.
var indexTuning = []string{"deduplicate_items", "fastupdate", "gin_pending_list_limit", "pages_per_range", "autosummarize", "buffering"}

func tuneIndex(index *catalog.Index, options []*pg.Node, tablespace string) error {
	for _, node := range options {
		option := node.GetDefElem()
		switch index.Tuning = index.Tuning.With(option.Defname, optionText(option)); {
		case option.Defname == "fillfactor":
			if err := checkFillFactor(option); err != nil {
				return err
			}
		case !slices.Contains(indexTuning, option.Defname):
			return unrecognizedOption(option)
		}
	}
	return checkTablespace(tablespace)
}
