package ddl

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/bind"
	"cairn/sql/optimize"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
)

// createTableAs runs CREATE TABLE AS, and returns its tag.
func (c *change) createTableAs(stmt *pg.CreateTableAsStmt) (string, error) {
	const tagWithoutRows = "CREATE TABLE AS"
	into := stmt.Into
	if stmt.Query.GetSelectStmt() == nil {
		return "", pgerr.Unsupported("CREATE TABLE AS EXECUTE")
	}
	view := c.Run.Txn.View()
	defer view.Release()
	env := c.bindEnv()
	var err error
	if env.Catalog, err = c.Store.Catalog(view); err != nil {
		return "", err
	}
	query, err := bind.Statement(env, stmt.Query)
	if err != nil {
		return "", err
	}
	d, err := c.newTable(&pg.CreateStmt{
		Relation: into.Rel, IfNotExists: stmt.IfNotExists, AccessMethod: into.AccessMethod,
		Oncommit: into.OnCommit, Tablespacename: into.TableSpaceName,
	})
	if d == nil {
		return tagWithoutRows, err
	}
	if err := d.declareResults(query.Results, into); err != nil {
		return "", err
	}
	if err := d.finishCreating(into.Options); err != nil || into.SkipData {
		return tagWithoutRows, err
	}
	if len(d.Key) == 0 {
		return "", keyNeededToFill(d.Table)
	}
	insertInto(query, d.Table)
	level := c.Level
	if c.stmt.AllowFiltering {
		level = catalog.LevelOff
	}
	if err := optimize.Statement(query, optimize.Options{Level: level}); err != nil {
		return "", err
	}
	rows, err := c.executeOptimized(query, view, nil)
	return "SELECT " + strconv.FormatInt(rows, 10), err
}

func (d *draft) declareResults(results []plan.Result, into *pg.IntoClause) error {
	names := stringsOf(into.ColNames)
	if len(names) > len(results) {
		return pgerr.New(pgerr.SyntaxError, "too many column names were specified")
	}
	for i, result := range results {
		column := catalog.Column{Name: result.Name, Type: result.Type}
		if i < len(names) {
			column.Name = d.spelling(names[i], into.Rel.Location)
		}
		if err := checkColumnType(column); err != nil {
			return err
		}
		if err := d.appendColumn(column); err != nil {
			return err
		}
	}
	return nil
}

// insertInto turns a SELECT into an INSERT into a table that has its columns.
func insertInto(query *plan.Statement, table *catalog.Table) {
	insert := &plan.Insert{Target: plan.Target{Table: table}, Input: query.Root, Values: make([]plan.Expr, len(table.Columns))}
	selected := query.Root.Output()
	for i, column := range table.Columns {
		insert.Row = append(insert.Row, query.NewColumn(column.Name, column.Type))
		if !column.Hidden {
			insert.Values[i] = selected[i]
		}
	}
	if table.Kind.Rules().MergesRepeatedKey {
		insert.OnConflict = plan.MergeRow
	}
	query.Command, query.Root, query.Results = plan.InsertCommand, insert, nil
	query.AddTarget(table, false)
}
