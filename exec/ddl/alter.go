package ddl

import (
	"cmp"
	"context"
	"strings"
	"unicode"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/pgerr"
)

// pass orders the subcommands of ALTER TABLE, which do not run as written: one
// may refer to a column that a later one adds, or reuse a name that it drops.
type pass int

const (
	dropPass pass = iota
	typePass
	addColumnPass
	keyPass
	constraintPass
	optionPass
	passes
)

// agenda is the steps of an ALTER TABLE, by pass.
type agenda [passes][]func() error

func (a *agenda) add(when pass, step func() error) { a[when] = append(a[when], step) }

func (c *change) alterTable(stmt *pg.AlterTableStmt) error {
	d, err := c.editNamed(stmt.Relation, stmt.MissingOk)
	if d == nil {
		return err
	}
	var steps agenda
	for _, cmd := range stmt.Cmds {
		if err := d.schedule(&steps, cmd.GetAlterTableCmd()); err != nil {
			return err
		}
	}
	// Steps may add to later passes, so each is read only when its turn comes.
	for when := range passes {
		for _, step := range steps[when] {
			if err := cmp.Or(context.Cause(c.Run.Cancel), step()); err != nil {
				return err
			}
		}
	}
	if d.Status == catalog.Deployed && len(d.Key) == 0 {
		return keyNeededToDeploy(d.Table)
	}
	return d.save()
}

// editNamed locks a table and starts a draft of it. It returns nil if IF EXISTS
// finds no table.
func (c *change) editNamed(name *pg.RangeVar, ifExists bool) (*draft, error) {
	table, err := c.lockTable(name)
	if err != nil {
		return nil, err
	}
	if table != nil {
		return c.edit(table), nil
	}
	if missing := c.whyNoTable(name); !ifExists || !isAbsence(missing) {
		return nil, missing
	}
	c.Notice(pgerr.Notice(pgerr.SuccessfulCompletion, `relation "%s" does not exist, skipping`, name.Relname))
	return nil, nil
}

func (d *draft) schedule(steps *agenda, cmd *pg.AlterTableCmd) error {
	run := func(when pass, step func(*pg.AlterTableCmd) error) {
		steps.add(when, func() error { return step(cmd) })
	}
	switch cmd.Subtype {
	case pg.AlterTableType_AT_DropColumn:
		run(dropPass, d.dropColumn)
	case pg.AlterTableType_AT_DropConstraint:
		run(dropPass, d.dropConstraint)
	case pg.AlterTableType_AT_DropNotNull:
		run(dropPass, d.dropNotNull)
	case pg.AlterTableType_AT_ColumnDefault:
		if cmd.Def == nil {
			run(dropPass, d.alterDefault)
		} else {
			run(constraintPass, d.alterDefault)
		}
	case pg.AlterTableType_AT_AlterColumnType:
		run(typePass, d.alterType)
		run(addColumnPass, d.rebindChecks)
	case pg.AlterTableType_AT_AddColumn:
		steps.add(addColumnPass, func() error { return d.addColumn(steps, cmd) })
	case pg.AlterTableType_AT_SetNotNull:
		run(keyPass, d.setNotNull)
	case pg.AlterTableType_AT_AddConstraint:
		d.scheduleConstraint(steps, cmd.Def.GetConstraint())
	case pg.AlterTableType_AT_ValidateConstraint:
		run(optionPass, d.validateConstraint)
	case pg.AlterTableType_AT_SetRelOptions:
		steps.add(optionPass, func() error { return d.setOptions(cmd.Def.GetList().Items) })
	case pg.AlterTableType_AT_ResetRelOptions:
		steps.add(optionPass, func() error { return d.resetOptions(cmd.Def.GetList().Items) })
	case pg.AlterTableType_AT_EnableRowSecurity, pg.AlterTableType_AT_ForceRowSecurity:
		return policies.refuse(d.Table, "row-level security")
	default:
		return pgerr.Unsupported("ALTER TABLE ... %s", subcommandName(cmd.Subtype))
	}
	return nil
}

func (d *draft) scheduleConstraint(steps *agenda, constraint *pg.Constraint) {
	when := keyPass
	if constraint.Contype == pg.ConstrType_CONSTR_CHECK {
		when = constraintPass
	}
	steps.add(when, func() error { return d.addConstraint(constraint) })
}

// subcommandName turns the parser's AT_SetStatistics into SET STATISTICS.
func subcommandName(subtype pg.AlterTableType) string {
	var words strings.Builder
	for _, letter := range strings.TrimPrefix(subtype.String(), "AT_") {
		if unicode.IsUpper(letter) && words.Len() > 0 {
			words.WriteByte(' ')
		}
		words.WriteRune(unicode.ToUpper(letter))
	}
	return strings.NewReplacer("CHANGE OWNER", "OWNER TO", "TRIG", "TRIGGER", "TABLE SPACE", "TABLESPACE",
		"UN LOGGED", "UNLOGGED", "ROW SECURITY", "ROW LEVEL SECURITY").Replace(words.String())
}
