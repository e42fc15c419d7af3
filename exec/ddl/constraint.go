package ddl

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/bind"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
)

func (d *draft) addConstraint(constraint *pg.Constraint) error {
	if err := context.Cause(d.Run.Cancel); err != nil {
		return err
	}
	switch constraint.Contype {
	case pg.ConstrType_CONSTR_CHECK:
		return d.addCheck(constraint)
	case pg.ConstrType_CONSTR_PRIMARY:
		return d.addPrimaryKey(constraint)
	default:
		return unsupportedConstraint(constraint)
	}
}

func unsupportedConstraint(constraint *pg.Constraint) error {
	feature := map[pg.ConstrType]string{
		pg.ConstrType_CONSTR_UNIQUE:    "a UNIQUE constraint",
		pg.ConstrType_CONSTR_FOREIGN:   "a foreign key or lookup (REFERENCES)",
		pg.ConstrType_CONSTR_EXCLUSION: "an EXCLUDE constraint",
		pg.ConstrType_CONSTR_IDENTITY:  "an identity column",
		pg.ConstrType_CONSTR_GENERATED: "a generated column",
	}[constraint.Contype]
	return pgerr.Unsupported("%s", feature).At(constraint.Location)
}

func (d *draft) addCheck(constraint *pg.Constraint) error {
	referenced, err := bind.Check(d.bindEnv(), d.Table, constraint.RawExpr)
	if err != nil {
		return err
	}
	// A new table has no rows that NOT VALID could excuse.
	check := catalog.Check{Name: constraint.Conname, NotValid: constraint.SkipValidation && d.old != nil}
	switch {
	case check.Name == "":
		check.Name, err = d.chooseCheckName(referenced)
	case d.old == nil && d.hasConstraint(check.Name):
		err = pgerr.New(pgerr.DuplicateObject, `check constraint "%s" already exists`, check.Name)
	default:
		err = d.checkConstraintNameIsFree(check.Name)
	}
	if err != nil {
		return err
	}
	check.Expr, err = d.storedText(constraint.RawExpr, func(env bind.Env, expr *pg.Node) (*plan.Statement, error) {
		return bind.Violations(env, d.Table, expr)
	})
	if !check.NotValid {
		d.unproven = append(d.unproven, check.Name)
	}
	d.insertCheck(check)
	return err
}

// insertCheck keeps checks in order of name, which is the order they are tried in.
func (d *draft) insertCheck(check catalog.Check) {
	position, _ := searchChecks(d.Table, check.Name)
	d.Checks = slices.Insert(d.Checks, position, check)
}

// chooseCheckName returns a name that no constraint in the schema has.
func (d *draft) chooseCheckName(referenced []int) (string, error) {
	column := ""
	if len(referenced) > 0 && slices.Min(referenced) == slices.Max(referenced) {
		column = d.Columns[referenced[0]].Name
	}
	current, err := d.editor.Catalog()
	if err != nil {
		return "", err
	}
	for attempt := 0; d.Run.Cancel.Err() == nil; attempt++ {
		name := derivedName(d.Name, column, "check", attempt)
		if !d.hasConstraint(name) && !slices.ContainsFunc(current.Tables(), func(other *catalog.Table) bool {
			return other.OID != d.OID && other.Schema == d.Schema && constraintNamed(other, name)
		}) {
			return name, nil
		}
	}
	return "", context.Cause(d.Run.Cancel)
}

func constraintNamed(table *catalog.Table, name string) bool {
	_, isCheck := searchChecks(table, name)
	return isCheck || table.KeyConstraint == name
}

func searchChecks(table *catalog.Table, name string) (position int, found bool) {
	return slices.BinarySearchFunc(table.Checks, name, func(check catalog.Check, name string) int {
		return strings.Compare(check.Name, name)
	})
}

// check returns a check that exists.
func (d *draft) check(name string) *catalog.Check {
	position, _ := searchChecks(d.Table, name)
	return &d.Checks[position]
}

func (d *draft) removeCheck(name string) {
	position, _ := searchChecks(d.Table, name)
	d.Checks = slices.Delete(d.Checks, position, position+1)
}

func (d *draft) hasConstraint(name string) bool { return constraintNamed(d.Table, name) }

func (d *draft) checkConstraintNameIsFree(name string) error {
	if d.hasConstraint(name) {
		return pgerr.New(pgerr.DuplicateObject, `constraint "%s" for relation "%s" already exists`, name, d.Name)
	}
	return nil
}

// findConstraint returns a constraint's stored name. A derived name is made from
// folded ones, while a tool that guesses it uses the table's spelling.
func (d *draft) findConstraint(name string) (string, bool) {
	if !d.hasConstraint(name) && catalog.Suffix(d.Name) != "" {
		name = strings.ToLower(name)
	}
	return name, d.hasConstraint(name)
}

func (d *draft) missingConstraint(name string) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedObject, `constraint "%s" of relation "%s" does not exist`, name, d.Name)
}

func (d *draft) dropConstraint(cmd *pg.AlterTableCmd) error {
	switch name, found := d.findConstraint(cmd.Name); {
	case !found && cmd.MissingOk:
		d.skip(d.missingConstraint(cmd.Name), pgerr.SuccessfulCompletion)
	case !found:
		return d.missingConstraint(cmd.Name)
	case name == d.KeyConstraint:
		d.KeyConstraint = ""
		if !d.Kind.Rules().HasLifeCycle {
			d.Key = nil
		}
	default:
		d.removeCheck(name)
	}
	return nil
}

func (d *draft) validateConstraint(cmd *pg.AlterTableCmd) error {
	name, found := d.findConstraint(cmd.Name)
	if !found {
		return d.missingConstraint(cmd.Name)
	}
	if name == d.KeyConstraint {
		return pgerr.New(pgerr.WrongObjectType,
			`constraint "%s" of relation "%s" is not a foreign key or check constraint`, name, d.Name)
	}
	if check := d.check(name); check.NotValid {
		check.NotValid = false
		d.unproven = append(d.unproven, name)
	}
	return nil
}

// checksOn returns the checks that refer to a column, each with its expression.
func (d *draft) checksOn(column string) (map[string]*pg.Node, error) {
	found := map[string]*pg.Node{}
	for _, check := range d.Checks {
		expr, err := parse.Expr(check.Expr)
		if err != nil {
			return nil, err
		}
		visitColumnNames(expr, func(name *pg.String) {
			if catalog.SameName(name.Sval, column) {
				found[check.Name] = expr
			}
		})
	}
	return found, nil
}
