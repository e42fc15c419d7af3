package eval

import (
	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cmp"
)

// subquery runs a query for each row. One that does not depend on the row sits
// under an invariant or an inSet, and so runs once.
type subquery struct {
	frame *Frame
	kind  plan.SubqueryKind
	query Query
	outer *OuterRow
	// left and fields are the left side of an IN.
	left   []Expr
	fields []*types.Vector
	out    *types.Vector
}

func (c *compilation) subquery(e *plan.Subquery) Expr {
	s := &subquery{
		frame: c.frame, kind: e.Kind, out: c.frame.NewVector(e.Typ),
		left: c.list(e.Left), fields: make([]*types.Vector, len(e.Left)),
	}
	queryPace := c.paceOf(func() { s.query, s.outer = c.query(e) })
	switch {
	case queryPace == perRow:
		return s
	case e.Kind == plan.InSubquery:
		return c.frame.lend(e, c.inSet(s.left, TypesOf(e.Left), s, queryPace))
	default:
		return c.frame.lend(e, c.invariant(s, e.Typ, queryPace))
	}
}

// query builds a subquery's operators. Its pace is that of the innermost row
// that it reads, whatever functions it calls.
func (c *compilation) query(e *plan.Subquery) (Query, *OuterRow) {
	var wanted int64
	switch e.Kind {
	case plan.ExistsSubquery:
		wanted = 1
	case plan.ScalarSubquery:
		wanted = 2
	}
	nested, row := c.Nested(c.input)
	var query Query
	var err error
	c.pace = c.Track(func() { query, err = c.queries.BuildQuery(nested, e.Query, wanted) }).depth
	if err != nil {
		c.fail(err)
	}
	if row.Referenced() {
		c.pace = perRow
	}
	return query, row
}

// each runs the query, and passes its batches to visit for as long as it asks.
func (s *subquery) each(visit func(*types.Batch) (more bool, err error)) error {
	if err := s.frame.Interrupted(); err != nil {
		return err
	}
	defer s.query.Close()
	if err := s.query.Open(); err != nil {
		return err
	}
	for {
		batch, err := s.query.Next()
		if batch == nil || err != nil {
			return err
		}
		if more, err := visit(batch); !more || err != nil {
			return err
		}
	}
}

func (s *subquery) addTo(set *valueSet) error {
	return s.each(func(batch *types.Batch) (bool, error) { return true, set.add(batch) })
}

func (s *subquery) Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error) {
	err := List(s.left, batch, rows, s.fields)
	rows = selected(batch, rows)
	s.out.Reset()
	for i := 0; i < len(rows) && err == nil; i++ {
		s.outer.Set(batch, int(rows[i]))
		switch s.kind {
		case plan.ScalarSubquery:
			err = s.appendScalar()
		case plan.ExistsSubquery:
			err = s.appendExists()
		case plan.InSubquery:
			err = s.appendIn(i)
		case plan.ArraySubquery:
			err = s.appendArray()
		}
	}
	s.frame.CountText(s.out)
	return s.out, err
}

func (s *subquery) appendScalar() error {
	rows := 0
	err := s.each(func(batch *types.Batch) (bool, error) {
		if rows += batch.Rows; rows > 1 {
			return false, pgerr.New(pgerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
		}
		s.out.AppendRow(batch.Columns[0], 0)
		return true, nil
	})
	if rows == 0 {
		s.out.AppendNull()
	}
	return err
}

func (s *subquery) appendExists() error {
	result := isFalse
	err := s.each(func(*types.Batch) (bool, error) {
		result = isTrue
		return false, nil
	})
	appendTruth(s.out, result)
	return err
}

func (s *subquery) appendIn(row int) error {
	result := isFalse
	err := s.each(func(batch *types.Batch) (bool, error) {
		for member := 0; member < batch.Rows && result != isTrue; member++ {
			if equal := equalRows(s.fields, row, batch.Columns, member); equal != isFalse {
				result = equal
			}
		}
		return result != isTrue, nil
	})
	appendTruth(s.out, result)
	return err
}

func (s *subquery) appendArray() error {
	var collection builtin.Collection
	err := s.each(func(batch *types.Batch) (bool, error) {
		add := (*builtin.Collection).Add
		if batch.Columns[0].Type.IsVector() {
			add = (*builtin.Collection).AddElement
		}
		for row := range batch.Rows {
			if err := cmp.Or(add(&collection, batch.Columns[0], row), s.frame.Env.Reach(collection.Bytes())); err != nil {
				return false, err
			}
		}
		return true, nil
	})
	if err == nil {
		s.out.Texts = append(s.out.Texts, collection.Array())
	}
	return err
}
