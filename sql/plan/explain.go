package plan

import (
	"cmp"
	"slices"
	"strings"

	"cairn/catalog"
	"cairn/sql/types"
)

// Explain describes a plan, as the rows of EXPLAIN's result: a line each in text,
// or one in JSON.
func Explain(stmt *Statement, options ExplainOptions) []string {
	x := explainer{
		ExplainOptions: options, estimator: NewEstimator(options.TableRows), shown: map[Node]bool{},
		printer: exprPrinter{
			env: cmp.Or(options.Env, types.DefaultEnv()), params: options.Params,
			qualified: options.Verbose || readsSeveral(stmt.Root),
			spelled:   map[ColumnID]string{}, subplans: map[Node]string{},
		},
	}
	x.estimator.params = options.Params
	root := x.describe(stmt.Root)
	if options.Format == ExplainJSON {
		return []string{x.json(root)}
	}
	return x.text(root)
}

// readsSeveral reports whether columns may come from more than one relation.
func readsSeveral(root Node) bool {
	several := false
	WalkNodes(root, func(n Node) {
		_, isJoin := n.(*Join)
		several = several || isJoin || len(subqueriesOf(n)) > 0
	})
	return several
}

// subqueriesOf lists the queries in n's expressions, but for a write's copy of
// its WHERE clause.
func subqueriesOf(n Node) []Node {
	var recheck Expr
	switch n := n.(type) {
	case *Update:
		recheck = n.Recheck
	case *Delete:
		recheck = n.Recheck
	}
	var queries []Node
	for _, e := range Exprs(n) {
		WalkExpr(e, func(e Expr) bool {
			if subquery, ok := e.(*Subquery); ok && e != recheck {
				queries = append(queries, subquery.Query)
			}
			return e != recheck
		})
	}
	return queries
}

// step is a node as EXPLAIN shows it, in either format.
type step struct {
	// title is the heading in text, and identity says the same in JSON.
	title, nodeType string
	identity        []property
	// relationship says what the step is to its parent, and subplan names it if it
	// is a subquery.
	relationship, subplan string
	// node gives the step its figures and columns.
	node     Node
	output   []string
	details  []property
	subplans []*step
	inputs   []*step
}

// property has a value that is a string, a list of them, an integer, or a decimal.
type property struct {
	name  string
	value any
}

func (s *step) name(nodeType, title string, identity ...property) {
	s.nodeType, s.title, s.identity = nodeType, title, identity
}

type explainer struct {
	ExplainOptions
	estimator *Estimator
	printer   exprPrinter
	// shown holds the subqueries that have been described.
	shown map[Node]bool
}

func (x *explainer) describe(n Node) *step {
	s := &step{}
	for i, input := range Inputs(n) {
		child := x.describe(input)
		child.relationship = [...]string{"Outer", "Inner"}[i]
		s.inputs = append(s.inputs, child)
	}
	if x.foldsIntoInput(n) {
		s = s.inputs[0]
		s.relationship = ""
	}
	s.node = n
	x.defineColumns(n)
	x.describeOwn(s, n)
	if x.Verbose {
		s.output = nil
		for _, column := range n.Output() {
			s.output = append(s.output, x.printer.column(column))
		}
	}
	for _, query := range subqueriesOf(n) {
		if !x.shown[query] {
			x.shown[query] = true
			name := x.printer.subplan(query)
			child := x.describe(query)
			child.subplan = name
			child.relationship, _, _ = strings.Cut(name, " ")
			s.subplans = append(s.subplans, child)
		}
	}
	return s
}

// foldsIntoInput reports whether n is shown as part of its input, as PostgreSQL
// shows projections and HAVING. VERBOSE shows every node.
func (x *explainer) foldsIntoInput(n Node) bool {
	switch n := n.(type) {
	case *Project:
		return !x.Verbose
	case *Filter:
		switch n.Input.(type) {
		case *Aggregate, *Join, *Generate, *Values:
			return !x.Verbose
		}
	}
	return false
}

// defineColumns has the columns that n computes print as their definitions.
func (x *explainer) defineColumns(n Node) {
	p := &x.printer
	var columns []*Column
	var texts []string
	switch n := n.(type) {
	case *Project:
		columns, texts = n.Columns, p.each(n.Exprs)
	case *Aggregate:
		columns, texts = n.Columns, p.each(n.Groups)
		for _, call := range n.Calls {
			texts = append(texts, p.aggregate(call))
		}
	}
	defined := definedBy(n)
	for i, column := range columns {
		if slices.Contains(defined, column) {
			p.define(column, texts[i])
		}
	}
}

func (x *explainer) describeOwn(s *step, n Node) {
	if s.nodeType == "" {
		s.name("Result", "Result")
	}
	switch n := n.(type) {
	case *Scan:
		x.describeScan(s, n)
	case *Values:
		if len(n.Columns) > 0 && len(n.Rows) > 1 {
			s.name("Values Scan", `Values Scan on "*VALUES*"`, property{"Alias", "*VALUES*"})
		}
	case *Generate:
		s.name("ProjectSet", "ProjectSet")
	case *Filter:
		x.addCond(s, "Filter", n.Cond)
	case *Aggregate:
		s.name("Aggregate", "Aggregate", property{"Strategy", "Plain"})
		if len(n.Groups) > 0 {
			s.name("Aggregate", "HashAggregate", property{"Strategy", "Hashed"})
			s.details = append(s.details, property{"Group Key", x.printer.each(n.Groups)})
		}
	case *Sort:
		keys := make([]string, len(n.Keys))
		for i, key := range n.Keys {
			keys[i] = x.printer.sortKey(key)
		}
		s.name("Sort", "Sort")
		s.details = append(s.details, property{"Sort Key", keys})
	case *Limit:
		s.name("Limit", "Limit")
	case *Join:
		x.describeJoin(s, n)
	case *Insert:
		x.describeWrite(s, "Insert", n.Table)
		if n.OnConflict != RaiseError {
			resolution := [...]string{SkipRow: "NOTHING", UpdateRow: "UPDATE", MergeRow: "MERGE"}[n.OnConflict]
			s.details = append(s.details, property{"Conflict Resolution", resolution})
		}
	case *Update:
		x.describeWrite(s, "Update", n.Table)
	case *Delete:
		x.describeWrite(s, "Delete", n.Table)
	case *CopyIn:
		s.name("Copy Scan", "Copy Scan")
	}
}

func (x *explainer) addCond(s *step, name string, cond Expr) {
	if cond != nil {
		s.details = append(s.details, property{name, x.printer.expr(cond)})
	}
}

// relation names a table in text and in JSON.
func (x *explainer) relation(table *catalog.Table, alias string) (string, []property) {
	title, identity := catalog.QuoteName(table.Name), []property{{"Relation Name", table.Name}}
	if x.Verbose {
		title, identity = catalog.QuoteName(table.Schema)+"."+title, append(identity, property{"Schema", table.Schema})
	}
	if alias == "" || catalog.SameName(alias, table.Name) {
		return title, append(identity, property{"Alias", table.Name})
	}
	return title + " " + catalog.QuoteName(alias), append(identity, property{"Alias", alias})
}

func (x *explainer) describeScan(s *step, scan *Scan) {
	on, identity := x.relation(scan.Table, scan.Alias)
	usesKey := scan.Ranges != nil && slices.ContainsFunc(scan.Ranges.Union, func(r KeyRange) bool {
		return len(r.Prefix)+len(r.Bounds) > 0
	})
	if usesKey || scan.Ordered {
		title, direction, index := "Index Scan", "Forward", scan.Table.IndexName()
		if scan.Reverse {
			title, direction = "Index Scan Backward", "Backward"
		}
		identity = append([]property{{"Scan Direction", direction}, {"Index Name", index}}, identity...)
		s.name("Index Scan", title+" using "+catalog.QuoteName(index)+" on "+on, identity...)
	} else {
		s.name("Seq Scan", "Seq Scan on "+on, identity...)
	}
	if !x.Verbose {
		x.printer.own = scanColumns(scan)
	}
	if usesKey {
		x.addCond(s, "Index Cond", scan.Ranges.Cond)
	} else if scan.Ranges != nil {
		x.addCond(s, "One-Time Filter", scan.Ranges.Cond)
	}
	x.addCond(s, "Filter", scan.Filter)
	x.printer.own = nil
	if x.Analyze {
		s.details = append(s.details, property{"Rows Read", x.stats(scan).RowsRead})
	}
}

// scanColumns adds to a scan's output the columns that only its ranges name.
func scanColumns(scan *Scan) []*Column {
	columns := slices.Clone(scan.Columns)
	if scan.Ranges != nil {
		outer := OuterColumns(scan)
		VisitColumns(scan.Ranges.Cond, func(column *Column) {
			if !slices.Contains(outer, column) && !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		})
	}
	return columns
}

func (x *explainer) describeJoin(s *step, join *Join) {
	kind, hashTitle, loopTitle := "Inner", "Hash Join", "Nested Loop"
	if join.Kind == LeftJoin {
		kind, hashTitle, loopTitle = "Left", "Hash Left Join", "Nested Loop Left Join"
	}
	s.name("Nested Loop", loopTitle, property{"Join Type", kind})
	if len(join.LeftKeys) > 0 {
		s.name("Hash Join", hashTitle, property{"Join Type", kind})
		pairs := make([]string, len(join.LeftKeys))
		for i, key := range join.LeftKeys {
			pairs[i] = "(" + x.printer.expr(key) + " = " + x.printer.expr(join.RightKeys[i]) + ")"
		}
		cond := strings.Join(pairs, " AND ")
		if len(pairs) > 1 {
			cond = "(" + cond + ")"
		}
		s.details = append(s.details, property{"Hash Cond", cond})
	}
	x.addCond(s, "Join Filter", join.Cond)
}

func (x *explainer) describeWrite(s *step, operation string, table *catalog.Table) {
	on, identity := x.relation(table, "")
	s.name("ModifyTable", operation+" on "+on, append([]property{{"Operation", operation}}, identity...)...)
}

func (x *explainer) stats(n Node) NodeStats {
	if stats := x.Stats[n]; stats != nil {
		return *stats
	}
	return NodeStats{}
}
