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
	// columns has the name of each of Source.Columns.
	columns []string
	// present has the columns of today, and added the names of those that the text never knew.
	present []presentColumn
	added   []string
	// listsColumns is set if its alias must name them.
	listsColumns bool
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
	case s.Table != nil && tableName(item) != nil && aliasOf(item) == nil:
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
		return slices.Contains(s.columns, name) || slices.Contains(s.added, name) ||
			slices.Contains(c.reserved[s], name) || slices.Contains(c.everywhere, name)
	})
}

// presentColumn is a column that a source has today.
type presentColumn struct {
	name string
	// position is in Source.Columns, or -1 for one that has been added since.
	position int
}

// ownColumns lists the present columns of s, under the names that they have unless aliased.
func (p *printer) ownColumns(s *source) (own []presentColumn) {
	switch {
	case s.Table != nil:
		for _, column := range s.Table.Columns {
			if !column.Hidden {
				own = append(own, presentColumn{column.Name, slices.IndexFunc(s.Columns, func(c bind.SourceColumn) bool { return c.ID == column.ID })})
			}
		}
	case s.item.GetJoinExpr() != nil:
		for i, name := range s.using {
			own = append(own, presentColumn{name, i})
		}
		passed := map[*source]map[int]int{}
		for _, side := range p.sides(s) {
			passed[side] = map[int]int{-1: -1}
		}
		p.passedOn(s, func(position int, side *source, there int) { passed[side][there] = position })
		for _, side := range p.sides(s) {
			for _, column := range side.present {
				if position, ok := passed[side][column.position]; ok {
					own = append(own, presentColumn{column.name, position})
				}
			}
		}
	default:
		for i, column := range s.Columns {
			own = append(own, presentColumn{column.Name, i})
		}
	}
	return own
}

// nameColumns names the columns of s that USING has not, the added ones last. The sides
// of a join have had their turn.
func (c *columnNamer) nameColumns(s *source) {
	own, written := c.ownColumns(s), aliasOf(s.item).GetColnames()
	s.present = slices.Clone(own)
	for i, column := range own {
		switch at := column.position; {
		case at < 0:
			continue
		case s.name == "":
			s.columns[at] = column.name
		case s.columns[at] != "":
		case at < len(written):
			s.columns[at] = c.free(s, word(written[at]))
		default:
			s.columns[at] = c.free(s, column.name)
		}
		s.present[i].name = s.columns[column.position]
	}
	for i, column := range own {
		if column.position < 0 && s.name != "" {
			s.present[i].name = c.free(s, column.name)
			s.added = append(s.added, s.present[i].name)
		}
	}
	for i, column := range s.Columns {
		s.columns[i] = cmp.Or(s.columns[i], column.Name) // for a system column
	}
	s.listsColumns = !slices.Equal(s.present, own) || s.item.GetRangeFunction() != nil ||
		len(written) > 0 && s.Table == nil && s.item.GetJsonTable() == nil
}
