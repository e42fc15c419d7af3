package sqltext

import (
	"cmp"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/bind"
	"cairn/sql/types"
)

// source is an item of FROM, with the names that it is written under. They are those
// of today, changed where they would clash.
type source struct {
	*bind.Source
	item  *pg.Node
	query *query
	// name is empty for a join without an alias.
	name string
	// columns has the name of each of Source.Columns. One that is dropped has none.
	columns []string
	// aliases lists the columns that it has today, if their names must be written.
	aliases []string
	// using has the names of the columns that a join merges.
	using []string
}

// soleTable declares the table that a stored expression is over.
func (p *printer) soleTable(table *bind.Source) {
	s := &source{Source: table, query: p.query, name: table.Name}
	for _, column := range table.Columns {
		s.columns = append(s.columns, column.Name)
	}
	p.sources[table] = s
}

// declareSources names the items of the present query's FROM, and their columns.
func (p *printer) declareSources(items []*pg.Node) {
	for _, item := range items {
		p.declare(item)
	}
	p.query.qualifies = p.query.outer != nil || len(p.query.sources) != 1
	names := columnNamer{printer: p}
	names.global = slices.ContainsFunc(p.query.sources, func(s *source) bool {
		join := s.item.GetJoinExpr()
		return join.GetJointype() == pg.JoinType_JOIN_FULL && join.GetAlias() == nil && len(p.merged(s)) > 0
	})
	for _, item := range items {
		names.nameMerged(p.sourceOf(item), nil)
	}
	for _, s := range p.query.sources {
		names.nameColumns(s)
	}
}

func (p *printer) sourceOf(item *pg.Node) *source { return p.sources[p.Sources[item]] }

func (p *printer) declare(item *pg.Node) {
	if join := item.GetJoinExpr(); join != nil {
		p.declare(join.GetLarg())
		p.declare(join.GetRarg())
	}
	bound := p.Sources[item]
	s := &source{Source: bound, item: item, query: p.query, name: bound.Name, columns: make([]string, len(bound.Columns))}
	switch {
	case s.Table != nil && aliasOf(item) == nil:
		s.name = s.Table.Name
	case s.name == "" && item.GetJoinExpr() == nil:
		s.name = "unnamed_subquery"
	}
	if s.name != "" {
		s.name = unique(s.name, p.query.hasSource)
	}
	p.sources[bound], p.query.sources = s, append(p.query.sources, s)
}

func (q *query) hasSource(name string) bool {
	return q != nil && (slices.ContainsFunc(q.sources, func(s *source) bool { return catalog.SameName(s.name, name) }) || q.outer.hasSource(name))
}

// unique adds the least number to a name that makes it one that is not taken.
func unique(name string, taken func(string) bool) string {
	chosen := name
	for number := 1; taken(chosen); number++ {
		suffix := "_" + strconv.Itoa(number)
		chosen = types.FitName(suffix + name)[len(suffix):] + suffix
	}
	return chosen
}

func tableName(item *pg.Node) *pg.RangeVar {
	return cmp.Or(item.GetRangeVar(), item.GetRangeTableSample().GetRelation().GetRangeVar())
}

func aliasOf(item *pg.Node) *pg.Alias {
	return cmp.Or(tableName(item).GetAlias(), item.GetRangeSubselect().GetAlias(), item.GetRangeFunction().GetAlias(),
		item.GetJoinExpr().GetAlias(), item.GetJsonTable().GetAlias())
}

// pair is the positions, in the two sides of a join, of a column that it merges.
type pair [2]int

func (p *printer) sides(join *source) [2]*source {
	n := join.item.GetJoinExpr()
	return [2]*source{p.sourceOf(n.GetLarg()), p.sourceOf(n.GetRarg())}
}

func (s *source) position(name string) int {
	return slices.IndexFunc(s.Columns, func(c bind.SourceColumn) bool { return catalog.SameName(c.Name, name) })
}

// merged lists the columns of USING, or those that NATURAL found.
func (p *printer) merged(join *source) (pairs []pair) {
	n, sides := join.item.GetJoinExpr(), p.sides(join)
	for _, node := range n.GetUsingClause() {
		pairs = append(pairs, pair{sides[0].position(word(node)), sides[1].position(word(node))})
	}
	for i := 0; n.GetIsNatural() && i < len(sides[0].Columns); i++ {
		if other := sides[1].position(sides[0].Columns[i].Name); other >= 0 {
			pairs = append(pairs, pair{i, other})
		}
	}
	return pairs
}

// passedOn calls visit for each column of a join that is that of one side.
func (p *printer) passedOn(join *source, visit func(position int, side *source, there int)) {
	pairs := p.merged(join)
	position := len(pairs)
	for i, side := range p.sides(join) {
		for there := range side.Columns {
			if !slices.ContainsFunc(pairs, func(merged pair) bool { return merged[i] == there }) {
				visit(position, side, there)
				position++
			}
		}
	}
}

// columnNamer names the columns of one query's sources. Both sides of a USING must have
// the column under one name, and no other column under it, whatever has been renamed.
type columnNamer struct {
	*printer
	// global is set if a merged column can only be referred to bare. Its name must then
	// be unique in the query.
	global bool
	// reserved has the names that USING keeps from each source's other columns, and
	// everywhere those that it keeps from all.
	reserved   map[*source][]string
	everywhere []string
}

// nameMerged hands the names of merged columns down to the sides of each join.
func (c *columnNamer) nameMerged(s *source, above []string) {
	if c.reserved == nil {
		c.reserved = map[*source][]string{}
	}
	if c.reserved[s] = above; s.item.GetJoinExpr() == nil {
		return
	}
	if s.name == "" {
		c.passedOn(s, func(position int, side *source, there int) { side.columns[there] = s.columns[position] })
	}
	sides := c.sides(s)
	for i, merged := range c.merged(s) {
		if s.columns[i] == "" {
			if s.columns[i] = c.free(s, s.Columns[i].Name); c.global {
				c.everywhere = append(c.everywhere, s.columns[i])
			}
		}
		s.using = append(s.using, s.columns[i])
		sides[0].columns[merged[0]], sides[1].columns[merged[1]] = s.columns[i], s.columns[i]
	}
	for _, side := range sides {
		c.nameMerged(side, slices.Concat(above, s.using))
	}
}

func (c *columnNamer) free(s *source, name string) string {
	return unique(name, func(name string) bool {
		return slices.Contains(s.columns, name) || slices.Contains(s.aliases, name) ||
			slices.Contains(c.reserved[s], name) || slices.Contains(c.everywhere, name)
	})
}

// nameColumns names the columns of s that USING has not. The sides of a join come first.
func (c *columnNamer) nameColumns(s *source) {
	if s.Table != nil {
		c.nameTableColumns(s)
		return
	}
	own := make([]string, len(s.Columns))
	for i, column := range s.Columns {
		own[i] = column.Name
	}
	if s.item.GetJoinExpr() != nil {
		copy(own, s.using)
		c.passedOn(s, func(position int, side *source, there int) { own[position] = side.columns[there] })
		if s.name == "" {
			s.columns = own
			return
		}
	}
	written := aliasOf(s.item).GetColnames()
	for i := range s.columns {
		if s.columns[i] == "" && i < len(written) && own[i] != "" {
			s.columns[i] = c.free(s, word(written[i]))
		} else if s.columns[i] == "" && own[i] != "" {
			s.columns[i] = c.free(s, own[i])
		}
	}
	if !slices.Equal(s.columns, own) || len(written) > 0 && s.item.GetJoinExpr() == nil || s.item.GetRangeFunction() != nil {
		s.aliases = slices.DeleteFunc(slices.Clone(s.columns), func(name string) bool { return name == "" })
	}
}

func (c *columnNamer) nameTableColumns(s *source) {
	written, changed := aliasOf(s.item).GetColnames(), false
	for _, column := range s.Table.Columns {
		if column.Hidden {
			continue
		}
		i, name := slices.IndexFunc(s.Columns, func(known bind.SourceColumn) bool { return known.ID == column.ID }), column.Name
		switch {
		case i < 0:
			name = c.free(s, name)
		case s.columns[i] != "":
			name = s.columns[i]
		case i < len(written):
			name = c.free(s, word(written[i]))
		default:
			name = c.free(s, name)
		}
		if s.aliases, changed = append(s.aliases, name), changed || name != column.Name; i >= 0 {
			s.columns[i] = name
		}
	}
	if !changed {
		s.aliases = nil
	}
}

func (p *printer) columnRef(ref *pg.ColumnRef, t types.Type) term {
	mentions := p.Mentions[ref.GetLocation()]
	if len(mentions) == 0 {
		// It is to the output of VALUES, to a system column, or to all of a table without columns.
		text := joined(ref.GetFields()[len(ref.GetFields())-1:], func(node *pg.Node) string { return catalog.QuoteName(word(node)) })
		if len(ref.GetFields()) > 1 && p.query.qualifies {
			text = catalog.QuoteName(word(ref.GetFields()[len(ref.GetFields())-2])) + "." + text
		}
		return term{text: text, typ: t, form: columnForm, name: lastWord(ref.GetFields())}
	}
	column := p.column(mentions[0])
	column.typ = t
	return column
}

func (p *printer) star(location int32) (columns []term) {
	for _, mention := range p.Mentions[location] {
		columns = append(columns, p.column(mention))
	}
	return columns
}

func (p *printer) column(mention bind.Mention) term {
	s := p.sources[mention.Source]
	s.query.mentions++
	if mention.Column == bind.WholeRow {
		return term{text: catalog.QuoteName(s.name) + ".*", form: columnForm}
	}
	name := s.columns[mention.Column]
	text := textIf(p.query.qualifies && s.name != "", catalog.QuoteName(s.name)+".") + catalog.QuoteName(name)
	if s.Table != nil && s.Table.Name == "" {
		text = "VALUE"
	}
	return term{text: text, typ: s.Columns[mention.Column].Type, form: columnForm, name: name}
}
