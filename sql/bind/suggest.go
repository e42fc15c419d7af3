package bind

import (
	"slices"

	"cairn/catalog"
	"cairn/sql/pgerr"
)

// missingRelation explains why a qualifier names no relation that can be seen.
func (b *binder) missingRelation(schema, name string) *pgerr.Error {
	for l := b.level; l != nil; l = l.outer {
		for _, r := range l.relations {
			isTable := r.table != nil && catalog.SameName(r.table.Name, name) && (schema == "" || schema == r.table.Schema)
			if !isTable && !catalog.SameName(r.name, name) {
				continue
			}
			err := pgerr.New(pgerr.UndefinedTable, `invalid reference to FROM-clause entry for table "%s"`, name)
			if !catalog.SameName(r.name, name) && l.seesName(r.name) {
				return err.WithHint(`Perhaps you meant to reference the table alias "%s".`, r.name)
			}
			if b.lateralWouldHelp(l, r) {
				err.Hint = "To reference that table, you must mark this subquery with LATERAL."
			}
			return err.WithDetail(`There is an entry for table "%s", but it cannot be referenced from this part of the query.`, r.name)
		}
	}
	return pgerr.New(pgerr.UndefinedTable, `missing FROM-clause entry for table "%s"`, name)
}

func (l *level) seesName(name string) bool {
	return slices.ContainsFunc(l.visible, func(e entry) bool { return e.name == name })
}

func (b *binder) lateralWouldHelp(l *level, r *relation) bool {
	return !r.isWritten && l != b.level && l.clause == subselectClause && len(l.visible) == 0
}

// candidate is a field whose name is like one that was not found.
type candidate struct {
	level    *level
	relation *relation
	name     string
}

// maxTypos is the most edits that lie between a name and one suggested for it.
const maxTypos = 3

// missingColumn explains why a name refers to no column, and suggests others.
func (b *binder) missingColumn(qualifier, name string) *pgerr.Error {
	if catalog.SystemColumn(name) != nil && len(b.level.relations) > 0 {
		return pgerr.Unsupported("system column %s", name)
	}
	err := pgerr.New(pgerr.UndefinedColumn, `column "%s" does not exist`, name)
	if qualifier != "" {
		err = pgerr.New(pgerr.UndefinedColumn, `column %s.%s does not exist`, qualifier, name)
	}
	nearest, distance := b.nearestColumns(qualifier, name)
	switch {
	case len(nearest) == 0:
	case distance == 0:
		b.explainHidden(err, nearest, qualifier == "")
	case len(nearest) == 1:
		return err.WithHint(`Perhaps you meant to reference the column "%s.%s".`, nearest[0].relation.name, nearest[0].name)
	case len(nearest) == 2:
		return err.WithHint(`Perhaps you meant to reference the column "%s.%s" or the column "%s.%s".`,
			nearest[0].relation.name, nearest[0].name, nearest[1].relation.name, nearest[1].name)
	}
	return err
}

// explainHidden tells of columns that have the very name but cannot be seen.
func (b *binder) explainHidden(err *pgerr.Error, hidden []candidate, bare bool) {
	first := hidden[0]
	if len(hidden) > 1 {
		err.Detail = `There are columns named "` + first.name + `", but they are in tables that cannot be referenced from this part of the query.`
		if bare {
			err.Hint = "Try using a table-qualified name."
		}
		return
	}
	err.Detail = `There is a column named "` + first.name + `" in table "` + first.relation.name +
		`", but it cannot be referenced from this part of the query.`
	if b.lateralWouldHelp(first.level, first.relation) {
		err.Hint = "To reference that column, you must mark this subquery with LATERAL."
	} else if bare && first.level.seesName(first.relation.name) {
		err.Hint = "To reference that column, you must use a table-qualified name."
	}
}

func (b *binder) nearestColumns(qualifier, name string) (nearest []candidate, distance int) {
	distance = maxTypos
	for l := b.level; l != nil; l = l.outer {
		for _, r := range l.relations {
			penalty := 0
			if qualifier != "" {
				penalty = editDistance(qualifier, r.name)
			}
			for _, f := range r.fields {
				typos := editDistance(name, f.name)
				if f.relation != r.name || typos > len(name)/2 || typos+penalty > distance {
					continue
				}
				if typos+penalty < distance {
					nearest, distance = nil, typos+penalty
				}
				nearest = append(nearest, candidate{l, r, f.name})
			}
		}
	}
	return nearest, distance
}

// editDistance counts the characters to insert, delete or replace to turn a into b.
func editDistance(a, b string) int {
	to := []rune(catalog.FoldName(b))
	row := make([]int, len(to)+1)
	for j := range row {
		row[j] = j
	}
	for _, c := range catalog.FoldName(a) {
		diagonal := row[0]
		row[0]++
		for j, other := range to {
			if c != other {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(to)]
}
