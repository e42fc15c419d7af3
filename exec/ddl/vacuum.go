package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/catalog/store"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/storage/txn"
)

const maxVacuumWorkers = 1024

// The Boolean options of both commands, and those of VACUUM alone.
var (
	analyzeFlags = []string{"verbose", "skip_locked"}
	vacuumFlags  = []string{
		"analyze", "full", "freeze", "disable_page_skipping", "index_cleanup", "process_main",
		"process_toast", "truncate", "skip_database_stats", "only_database_stats",
	}
)

// Vacuum runs VACUUM or ANALYZE, and returns its command tag. VACUUM packs each
// table whole and returns its space, so FULL and the other options add nothing.
// ANALYZE only checks its arguments, since statistics keep themselves.
func Vacuum(ctx Context, db *txn.DB, stmt *pg.VacuumStmt) (tag string, err error) {
	tag = "ANALYZE"
	if stmt.IsVacuumcmd {
		tag = "VACUUM"
	}
	analyze := !stmt.IsVacuumcmd
	for _, node := range stmt.Options {
		option := node.GetDefElem()
		if err := checkVacuumOption(option, tag); err != nil {
			return "", err
		}
		if option.Defname == "analyze" {
			analyze, _ = optionBool(option)
		}
	}
	c := newChange(ctx, parse.Statement{})
	ids, err := c.vacuumTargets(stmt.Rels, analyze, tag)
	if err != nil || !stmt.IsVacuumcmd {
		return tag, err
	}
	if err := c.foldRollUps(db, ids); err != nil {
		return "", err
	}
	for _, id := range ids {
		if err := db.Vacuum(ctx.Run.Cancel, id); err != nil {
			return "", err
		}
	}
	return tag, nil
}

func checkVacuumOption(option *pg.DefElem, command string) error {
	name, isVacuum := option.Defname, command == "VACUUM"
	switch {
	case name == "buffer_usage_limit":
		return nil
	case name == "index_cleanup" && isVacuum && strings.EqualFold(optionText(option), "auto"):
		return nil
	case name == "parallel" && isVacuum:
		if workers := option.Arg.GetInteger(); workers == nil || workers.Ival < 0 || workers.Ival > maxVacuumWorkers {
			return pgerr.New(pgerr.SyntaxError, "parallel option requires a value between 0 and %d", maxVacuumWorkers).At(option.Location)
		}
		return nil
	case !slices.Contains(analyzeFlags, name) && (!isVacuum || !slices.Contains(vacuumFlags, name)):
		return pgerr.New(pgerr.SyntaxError, `unrecognized %s option "%s"`, command, name).At(option.Location)
	}
	if _, ok := optionBool(option); !ok {
		return pgerr.New(pgerr.SyntaxError, "%s requires a Boolean value", name)
	}
	return nil
}

// vacuumTargets returns the storage ids of the tables named, or of all of them.
func (c *change) vacuumTargets(relations []*pg.Node, analyze bool, command string) ([]uint32, error) {
	if len(relations) == 0 {
		return c.allTableIDs(command)
	}
	var ids []uint32
	for _, node := range relations {
		name, columns := node.GetVacuumRelation().Relation, stringsOf(node.GetVacuumRelation().VaCols)
		if len(columns) > 0 && !analyze {
			return nil, pgerr.New(pgerr.FeatureNotSupported, "ANALYZE option must be specified when a column list is provided")
		}
		table, err := c.findTable(name)
		if err != nil {
			return nil, err
		}
		if table == nil || !table.Kind.Rules().Stored {
			if missing := c.whyNoTable(name); table == nil && missing.Code != pgerr.WrongObjectType {
				return nil, missing
			}
			c.Notice(pgerr.Warning(pgerr.GeneralWarning, `skipping "%s" --- cannot %s non-tables or special system tables`,
				name.Relname, strings.ToLower(command)))
			continue
		}
		if c.skips(table, command) {
			continue
		}
		if err := checkColumnList(table, columns); err != nil {
			return nil, err
		}
		ids = append(ids, table.StorageIDs()...)
		for _, view := range c.current().KeyedViews(table.OID) {
			ids = append(ids, view.StorageIDs()...)
		}
	}
	return ids, nil
}

func (c *change) allTableIDs(command string) (ids []uint32, err error) {
	if c.actor().Superuser {
		ids = store.SystemTableIDs()
	}
	for _, table := range c.current().Tables() {
		if table.Kind.Rules().Stored && !c.skips(table, command) {
			ids = append(ids, table.StorageIDs()...)
		}
	}
	return ids, c.readErr
}

func (c *change) skips(table *catalog.Table, command string) bool {
	if c.mayMaintain(table) {
		return false
	}
	c.Notice(pgerr.Warning(pgerr.GeneralWarning, `permission denied to %s "%s", skipping it`, strings.ToLower(command), table.Name))
	return true
}

func checkColumnList(table *catalog.Table, names []string) error {
	seen := make([]bool, len(table.Columns))
	for _, name := range names {
		position, found := table.ColumnNamed(name)
		if !found {
			return missingColumn(table, name)
		}
		if seen[position] {
			return pgerr.New(pgerr.DuplicateColumn, `column "%s" of relation "%s" appears more than once`, name, table.Name)
		}
		seen[position] = true
	}
	return nil
}
