package sqltext

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/bind"
	"cairn/sql/types"
)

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
	if mention.Column == bind.WholeRow && s.Scalar {
		mention.Column = 0
	}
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
