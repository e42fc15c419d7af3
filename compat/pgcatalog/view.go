package pgcatalog

import (
	"fmt"
	"slices"

	"cairn/catalog"
	"cairn/sql/types"
)

// view gives a system relation rows that stand for values of type R. A column that it
// does not mention is NULL or, if it cannot be, zero.
type view[R any] struct {
	// rows is for those that follow from the catalog. They are made once for each
	// version of it, and sessions share them and their indexes. live is for the others.
	// With neither, the relation is empty.
	rows func(*catalog.Catalog) []R
	live func(*Reader) ([]R, error)
	// shows, if set, picks the rows that a role other than a superuser sees.
	shows func(*catalog.Actor, R) bool

	columns []column[R]
	// fixed has the text of each column that is the same in every row.
	fixed fixed
}

type fixed map[string]string

// column is how one column of a view is computed.
type column[R any] struct {
	name string
	// live is set if it needs a Reader. It then cannot be searched.
	live bool
	// append adds the value of one row to out.
	append func(r *Reader, row R, out *types.Vector) error
}

// of makes a column that follows from the row alone. appenderOf lists the types for V.
func of[R, V any](name string, value func(R) V) column[R] {
	add := appenderOf[V]()
	return column[R]{name: name, append: func(_ *Reader, row R, out *types.Vector) error {
		add(out, value(row))
		return nil
	}}
}

// live makes a column that depends on the session or the server.
func live[R, V any](name string, value func(*Reader, R) (V, error)) column[R] {
	add := appenderOf[V]()
	return column[R]{name: name, live: true, append: func(r *Reader, row R, out *types.Vector) error {
		computed, err := value(r, row)
		add(out, computed)
		return err
	}}
}

// constant makes a column of one value, which is the first of v.
func constant[R any](v *types.Vector) column[R] {
	return column[R]{append: func(_ *Reader, _ R, out *types.Vector) error {
		out.AppendRow(v, 0)
		return nil
	}}
}

// through makes the columns of a part of a row serve for the whole.
func through[R, Part any](columns []column[Part], part func(R) Part) []column[R] {
	return each(columns, func(c column[Part]) column[R] {
		return column[R]{c.name, c.live, func(r *Reader, row R, out *types.Vector) error { return c.append(r, part(row), out) }}
	})
}

// always gives every catalog the same rows.
func always[R any](rows []R) func(*catalog.Catalog) []R {
	return func(*catalog.Catalog) []R { return rows }
}

func oneRow(*catalog.Catalog) []struct{} { return []struct{}{{}} }

// source is a view of any type of row.
type source interface {
	bind(table *catalog.Table) boundSource
}

// boundSource is a view whose columns are in the order of its relation.
type boundSource interface {
	read(r *Reader) (*rowSet, error)
	// shared returns nil if the rows are live.
	shared(c *catalog.Catalog) *rowSet
}

type boundView[R any] struct {
	view[R]
	types []types.Type
}

// bind panics if the view has a column that the relation lacks.
func (v view[R]) bind(table *catalog.Table) boundSource {
	bound := &boundView[R]{view: view[R]{rows: v.rows, live: v.live, shows: v.shows}}
	unused := len(v.columns) + len(v.fixed)
	for _, declared := range table.Columns {
		text, isFixed := v.fixed[declared.Name]
		var c column[R]
		switch i := slices.IndexFunc(v.columns, func(c column[R]) bool { return c.name == declared.Name }); {
		case i >= 0:
			c, unused = v.columns[i], unused-1
		case isFixed:
			c, unused = constant[R](parsed(declared.Type, text)), unused-1
		default:
			c = constant[R](unset(declared))
		}
		bound.columns, bound.types = append(bound.columns, c), append(bound.types, declared.Type)
	}
	if unused > 0 {
		panic(fmt.Sprintf("the view of %s has %d columns too many", table.Name, unused))
	}
	// Every row is as old as those that a new PostgreSQL database starts with.
	for _, hidden := range []*types.Vector{types.ConstantOf(types.OID, int64(table.OID)), types.ConstantOf(types.XID, int64(1))} {
		bound.columns, bound.types = append(bound.columns, constant[R](hidden)), append(bound.types, hidden.Type)
	}
	return bound
}

func parsed(t types.Type, text string) *types.Vector {
	v := types.NewVector(t)
	if err := t.ParseText(types.DefaultEnv(), text, v); err != nil {
		panic(err)
	}
	return v
}

func unset(declared catalog.Column) *types.Vector {
	v := types.NullOf(declared.Type)
	if declared.NotNull {
		v.Nulls = nil
	}
	return v
}

func (v *boundView[R]) read(r *Reader) (*rowSet, error) {
	switch {
	case v.live != nil:
		all, err := v.live(r)
		return v.shownTo(r.Actor, all), err
	case v.shows == nil || r.Actor.IsSuperuser():
		return v.shared(r.Catalog), nil
	default:
		return catalog.Memo(r.Catalog, [2]any{v, r.Actor}, func() *rowSet { return v.shownTo(r.Actor, v.rows(r.Catalog)) }), nil
	}
}

func (v *boundView[R]) shownTo(actor *catalog.Actor, all []R) *rowSet {
	if v.shows != nil && !actor.IsSuperuser() {
		all = keep(all, func(row R) bool { return v.shows(actor, row) })
	}
	return v.newRowSet(all)
}

func (v *boundView[R]) shared(c *catalog.Catalog) *rowSet {
	if v.live != nil {
		return nil
	}
	return catalog.Memo(c, v, func() *rowSet {
		if v.rows == nil {
			return v.newRowSet(nil)
		}
		return v.newRowSet(v.rows(c))
	})
}

func (v *boundView[R]) newRowSet(all []R) *rowSet {
	set := &rowSet{all: make([]int32, len(all)), columns: make([]searchedColumn, len(v.types))}
	for i := range set.all {
		set.all[i] = int32(i)
	}
	set.values = func(r *Reader, position int, rows []int32, out *types.Vector) error {
		add := v.columns[position].append
		for _, row := range rows {
			if err := add(r, all[row], out); err != nil {
				return err
			}
		}
		return nil
	}
	for position, t := range v.types {
		if !v.columns[position].live && (t.Rep == types.RepInt || t.Rep == types.RepText) && t.ByRep() {
			set.allowSearches(position, t)
		}
	}
	return set
}
