package ddl

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/bind"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/txn"
)

func checkLabel(label string) error {
	if len(label) > maxNameBytes {
		return pgerr.New(pgerr.InvalidName, `invalid enum label "%s"`, label).WithDetail("Labels must be %d bytes or less.", maxNameBytes)
	}
	return nil
}

func (t *typeDraft) saveLabels(labels []types.EnumLabel) error {
	t.Type.Type = types.NewEnum(t.OID, t.OID+1, t.Name, labels)
	return t.save()
}

func (c *change) createEnum(stmt *pg.CreateEnumStmt) error {
	t, err := c.newTypeNamed(stmt.TypeName, catalog.Enum)
	if err != nil {
		return err
	}
	var labels []types.EnumLabel
	seen := map[string]bool{}
	for i, label := range stringsOf(stmt.Vals) {
		if err := checkLabel(label); err != nil {
			return err
		}
		if seen[label] {
			return pgerr.New(pgerr.UniqueViolation, `duplicate key value violates unique constraint "pg_enum_typid_label_index"`).
				WithDetail("Key (enumtypid, enumlabel)=(%d, %s) already exists.", t.OID, label)
		}
		seen[label], labels = true, append(labels, types.EnumLabel{Label: label, Order: float64(i + 1)})
	}
	return t.saveLabels(labels)
}

func (c *change) alterEnum(stmt *pg.AlterEnumStmt) error {
	found, declared, err := c.lockType(&pg.TypeName{Names: stmt.TypeName}, txn.ShareUpdateExclusive)
	if err != nil {
		return err
	}
	if declared == nil || declared.Kind != catalog.Enum {
		return pgerr.New(pgerr.WrongObjectType, "%s is not an enum", found)
	}
	if err := checkLabel(stmt.NewVal); err != nil {
		return err
	}
	t, labels := c.editType(declared), slices.Clone(declared.Type.Labels)
	find := func(label string) int {
		return slices.IndexFunc(labels, func(l types.EnumLabel) bool { return l.Label == label })
	}
	named := stmt.OldVal + stmt.NewValNeighbor
	switch exists := pgerr.New(pgerr.DuplicateObject, `enum label "%s" already exists`, stmt.NewVal); {
	case find(stmt.NewVal) >= 0 && stmt.SkipIfNewValExists:
		c.skip(exists, exists.Code)
		return nil
	case named != "" && find(named) < 0:
		return pgerr.New(pgerr.InvalidParameterValue, `"%s" is not an existing enum label`, named)
	case find(stmt.NewVal) >= 0:
		return exists
	case stmt.OldVal != "":
		return t.renameLabel(labels, find(named), stmt.NewVal)
	case named == "":
		return t.insertLabel(labels, len(labels), stmt.NewVal)
	case stmt.NewValIsAfter:
		return t.insertLabel(labels, find(named)+1, stmt.NewVal)
	default:
		return t.insertLabel(labels, find(named), stmt.NewVal)
	}
}

// insertLabel puts a label between its neighbours, whose orders are in stored rows
// and so cannot move.
func (t *typeDraft) insertLabel(labels []types.EnumLabel, position int, label string) error {
	var order float64
	switch {
	case len(labels) == 0:
		order = 1
	case position == 0:
		order = labels[0].Order - 1
	case position == len(labels):
		order = labels[position-1].Order + 1
	default:
		before, after := labels[position-1], labels[position]
		if order = (before.Order + after.Order) / 2; order == before.Order || order == after.Order {
			return pgerr.New(pgerr.ProgramLimitExceeded, `no room for an enum label between "%s" and "%s"`, before.Label, after.Label).
				WithHint("Create a new type with all the labels, and change the columns to it.")
		}
	}
	return t.saveLabels(append(labels, types.EnumLabel{Label: label, Order: order}))
}

// relabeling is the renaming of an enum's label.
type relabeling struct {
	from, to           string
	oldArray, newArray types.Type
}

// apply returns a literal as it is now spelled, if it is a value of the enum or an
// array of them.
func (r relabeling) apply(literal string) string {
	if literal == r.from {
		return r.to
	}
	env, array := types.DefaultEnv(), types.NewVector(r.oldArray)
	if r.oldArray.ParseText(env, literal, array) != nil {
		return literal
	}
	array.Type = r.newArray
	return string(r.newArray.AppendText(env, nil, array, 0))
}

// renameLabel also respells the label in stored text.
func (t *typeDraft) renameLabel(labels []types.EnumLabel, position int, to string) error {
	r := relabeling{from: labels[position].Label, to: to}
	r.oldArray, _ = types.ArrayOf(t.Type.Type)
	labels[position].Label = to
	if err := t.saveLabels(labels); err != nil {
		return err
	}
	r.newArray, _ = types.ArrayOf(t.Type.Type)
	current := t.current()
	for _, declared := range current.Types() {
		if err := t.respellInDomain(declared, r); err != nil {
			return err
		}
	}
	// In order of creation, a view comes after those that it reads.
	tables := slices.SortedFunc(slices.Values(current.Tables()), func(a, b *catalog.Table) int { return cmp.Compare(a.OID, b.OID) })
	for _, table := range tables {
		if err := t.respellInTable(table, r); err != nil {
			return err
		}
	}
	return t.canceled()
}

func (c *change) respellInDomain(domain *catalog.Type, r relabeling) error {
	if domain.Kind != catalog.Domain {
		return nil
	}
	t := c.editType(domain)
	changed := c.respell(&t.Default, exprSyntax, r, defaultOf(catalog.Column{Type: domain.Type.Base}))
	for i := range t.Checks {
		changed = c.respell(&t.Checks[i].Expr, exprSyntax, r, overRowsOf(t.valueTable())) || changed
	}
	if !changed {
		return nil
	}
	if err := c.lockUnchanged(domain.OID); err != nil {
		return err
	}
	return t.save()
}

func (c *change) respellInTable(table *catalog.Table, r relabeling) error {
	d, changed := c.edit(table), false
	for part, text := range storedTexts(d.Table) {
		bindText := overRowsOf(table)
		if part.class == defaultClass {
			bindText = defaultOf(d.Columns[d.Position(part.column)])
		}
		changed = c.respell(text, exprSyntax, r, bindText) || changed
	}
	if table.View != nil {
		d.View = new(*table.View)
		changed = c.respell(&d.View.Text, querySyntax, r, pinnedBy(table.View.Pins)) || changed
	}
	if !changed {
		return nil
	}
	if err := c.lockUnchanged(table.OID); err != nil {
		return err
	}
	return d.save()
}

// lockUnchanged locks an object whose draft was made before the lock.
func (c *change) lockUnchanged(oid uint32) error {
	before := c.current()
	if err := c.lock(oid, txn.ShareUpdateExclusive); err != nil {
		return err
	}
	after := c.current()
	oldTable, _ := before.ByOID(oid)
	newTable, _ := after.ByOID(oid)
	oldType, _ := before.DeclaredType(oid)
	newType, _ := after.DeclaredType(oid)
	if oldTable != newTable || oldType != newType {
		return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to a concurrent schema change")
	}
	return nil
}

// syntax reads and writes one kind of stored text.
type syntax struct {
	parse   func(string) (*pg.Node, error)
	deparse func(*pg.Node) (string, error)
}

var (
	exprSyntax  = syntax{parse.Expr, parse.Deparse}
	querySyntax = syntax{parseQuery, parse.DeparseStatement}
)

func parseQuery(text string) (*pg.Node, error) {
	statements, err := parse.Parse(text)
	if err != nil {
		return nil, err
	}
	return statements[0].Node, nil
}

// pinnedBy binds a query as that of a view with these pins.
func pinnedBy(pins []catalog.Pin) binder {
	return func(env bind.Env, query *pg.Node) (*plan.Statement, error) {
		text, err := parse.DeparseStatement(query)
		if err != nil {
			return nil, err
		}
		return bind.StoredView(env, catalog.ViewQuery{Text: text, Pins: pins})
	}
}

// respell changes the literals of text that were an enum's label, and reports
// whether it had any. They are the ones that no longer bind as they are.
func (c *change) respell(text *string, language syntax, r relabeling, bindText binder) bool {
	if !strings.Contains(*text, strings.ReplaceAll(r.from, "'", "''")) {
		return false
	}
	tree, err := language.parse(*text)
	binds := func() bool {
		if c.canceled() != nil {
			return false
		}
		_, err := bindText(c.bindEnv(), tree)
		return err == nil
	}
	if err != nil || binds() {
		return false
	}
	var literals []*pg.String
	var originals []string
	visitNodes(tree, func(literal *pg.A_Const) {
		if value := literal.GetSval(); value != nil && r.apply(value.Sval) != value.Sval {
			literals, originals = append(literals, value), append(originals, value.Sval)
			value.Sval = r.apply(value.Sval)
		}
	})
	for i, literal := range literals {
		if literal.Sval = originals[i]; !binds() {
			literal.Sval = r.apply(originals[i])
		}
	}
	respelled, err := language.deparse(tree)
	if err != nil || !binds() {
		return false
	}
	*text = respelled
	return true
}
