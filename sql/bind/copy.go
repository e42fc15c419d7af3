package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
)

func (b *binder) copy(n *pg.CopyStmt) {
	if n.GetFilename() != "" || n.GetIsProgram() {
		panic(pgerr.Unsupported("COPY with a file or program on the server").
			WithHint(`Use COPY with STDIN or STDOUT, or psql's \copy, which reads and writes the client's files.`))
	}
	refuse(n.GetWhereClause() != nil, "COPY FROM with WHERE", nowhere)
	// COPY takes no parameters.
	b.env.AllowParams = false
	if n.GetQuery() != nil {
		b.copyQuery(n)
		return
	}
	name := n.GetRelation()
	table := b.table(&pg.RangeVar{
		Catalogname: name.GetCatalogname(), Schemaname: name.GetSchemaname(), Relname: name.GetRelname(), Location: nowhere,
	})
	options := readCopyOptions(n)
	positions := copiedColumns(table, words(n.GetAttlist()))
	columns := make([]plan.Result, len(positions))
	for i, position := range positions {
		c := table.Columns[position]
		columns[i] = plan.Result{Name: c.Name, Type: c.Type, TableOID: table.OID, ColumnID: c.ID}
	}
	b.stmt.Copy = &plan.Copy{Options: options.forColumns(table, columns), Columns: columns}
	if n.GetIsFrom() {
		b.stmt.Command, b.stmt.Root = plan.CopyFromCommand, b.copyFrom(table, positions)
		return
	}
	scan := b.scan(table, nil, name.GetLocation()).scan
	exprs := make([]plan.Expr, len(positions))
	for i, position := range positions {
		exprs[i] = scan.Columns[position]
	}
	b.stmt.Command, b.stmt.Root = plan.CopyToCommand, b.project(scan, exprs, nil)
}

func (b *binder) copyQuery(n *pg.CopyStmt) {
	options := readCopyOptions(n)
	_, q := b.statement(n.GetQuery())
	columns := b.results(q)
	if columns == nil {
		panic(pgerr.New(pgerr.FeatureNotSupported, "COPY query must have a RETURNING clause"))
	}
	b.stmt.Command, b.stmt.Root = plan.CopyToCommand, q.node
	b.stmt.Copy = &plan.Copy{Options: options.forColumns(nil, columns), Columns: columns}
}

func (b *binder) copyFrom(table *catalog.Table, positions []int) plan.Node {
	target, _ := b.written(b.writable(table), nil)
	ins := newInsertion(target, positions)
	input := &plan.CopyIn{Table: table.Name, Options: b.stmt.Copy.Options}
	for _, position := range positions {
		column := b.stmt.NewColumn(table.Columns[position].Name, table.Columns[position].Type)
		input.Columns, ins.Values[position] = append(input.Columns, column), column
	}
	ins.Input = input
	b.complete(ins)
	b.constrain(&ins.Target, effect{inserts: true})
	return ins.Insert
}

func copiedColumns(table *catalog.Table, names []string) []int {
	if len(names) == 0 {
		return visibleColumns(table)
	}
	var positions []int
	for _, name := range names {
		position := targetColumn(table, name, nowhere)
		if slices.Contains(positions, position) {
			panic(errRepeatedColumn(name))
		}
		positions = append(positions, position)
	}
	return positions
}
