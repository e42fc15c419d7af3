package sqltext

import (
	"slices"

	"cairn/catalog"
	"cairn/sql/bind"
)

type checkKey struct {
	text   string
	pretty bool
}

// writtenCheck is the text of a CHECK on any table that has the same columns to mention.
type writtenCheck struct {
	text    string
	columns []bind.SourceColumn
}

func (c writtenCheck) suits(table *catalog.Table) bool {
	return !slices.ContainsFunc(c.columns, func(mentioned bind.SourceColumn) bool {
		at, found := table.ColumnNamed(mentioned.Name)
		return !found || table.Columns[at].Name != mentioned.Name || !table.Columns[at].Type.Identical(mentioned.Type)
	})
}

// check writes the condition of a CHECK constraint. Large schemas repeat theirs.
func (w *Writer) check(text string, table *catalog.Table, pretty bool) (_ string, err error) {
	// A domain's check, whose table has no name, is written otherwise.
	key, reusable := checkKey{text, pretty}, table.Name != ""
	if known, ok := w.checks[key]; ok && reusable && known.suits(table) {
		return known.text, nil
	}
	var written writtenCheck
	written.text, err = w.expr(text, table, pretty, func(p *printer, t term) string {
		for _, mentions := range p.Mentions {
			for _, mention := range mentions {
				if reusable = reusable && mention.Column != bind.WholeRow && len(mentions) == 1; reusable {
					written.columns = append(written.columns, mention.Source.Columns[mention.Column])
				}
			}
		}
		return condition(p, t)
	})
	if err == nil && reusable {
		w.checks[key] = written
	}
	return written.text, err
}
