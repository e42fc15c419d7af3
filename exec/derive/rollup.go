package derive

import (
	"cmp"
	"unsafe"

	"cairn/exec/eval"
	"cairn/exec/hashtable"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/row"
	"cairn/storage/spill"
	"cairn/storage/txn"
)

// gatherer adds up what a write does to the groups of a roll-up, on one goroutine. When
// the groups outgrow its memory it sorts them away, as records of the form
//
//	key    the group's
//	value  the fields of the group | its share
type gatherer struct {
	*plan.Derived
	// index takes the changes to the stored rows, once they are known.
	index  *Index
	where  eval.Predicate
	exprs  []eval.Expr
	values []*types.Vector

	groups *hashtable.Table
	// shares has an entry for each id in groups. They have so many terms in all, which
	// carry about so much.
	shares              []share
	terms, carriedBytes int

	sorter      *spill.Sorter
	fields      *types.Batch
	key, record []byte
	lanes       lanes
}

// newRollUp returns an Index of the stored rows of a roll-up, whose Add takes rows of the base.
func newRollUp(compiler *eval.Compiler, target *plan.Target, node *plan.Derived, input []*plan.Column) (*Index, error) {
	groups := eval.TypesOf(node.Values[:len(node.Key)])
	g := &gatherer{
		Derived: node, values: make([]*types.Vector, len(node.Values)),
		groups: hashtable.New(groups, true), fields: compiler.Frame().NewBatch(groups),
	}
	var err error
	if g.exprs, err = compiler.CompileList(node.Values, input); err != nil {
		return nil, err
	}
	if g.where, err = compiler.CompilePredicate(node.Where, input); err != nil {
		return nil, err
	}
	if err := g.lanes.compile(compiler, target, node.View); err != nil {
		return nil, err
	}
	g.index, g.lanes.out.gatherer = g.lanes.out, g
	return g.index, nil
}

// IsRollUp reports whether the changes that are added must be put in lanes before they
// are collected.
func (x *Index) IsRollUp() bool { return x.gatherer != nil }

// add takes the rows before out of their groups, and puts those after into theirs.
func (g *gatherer) add(db *txn.DB, before, after *types.Batch) error {
	if err := cmp.Or(g.count(before, -1), g.count(after, 1)); err != nil {
		return err
	}
	// A slice of terms may have twice the room that it needs.
	bytes := g.groups.Bytes() + len(g.shares)*int(unsafe.Sizeof(share{})) + 2*g.terms*int(unsafe.Sizeof(term{}))
	if bytes+g.carriedBytes < g.memoryBytes() {
		return nil
	}
	return g.flush(db)
}

// memoryBytes is the budget of the groups, and again of the sorter.
func (g *gatherer) memoryBytes() int { return min(g.index.frame.MemoryBytes/2, MaxSortBytes) }

func (g *gatherer) count(rows *types.Batch, sign int64) (err error) {
	if rows == nil || rows.Rows == 0 {
		return nil
	}
	selected := types.AllRows(rows.Rows)
	if g.where != nil {
		if selected, err = g.where.Select(rows, nil); err != nil || len(selected) == 0 {
			return err
		}
	}
	if err := eval.List(g.exprs, rows, selected, g.values); err != nil {
		return err
	}
	fields := len(g.Key)
	ids := g.groups.Insert(g.values[:fields], types.AllRows(len(selected)))
	g.shares = types.Resize(g.shares, g.groups.Len())
	for at, id := range ids {
		s := &g.shares[id]
		g.terms -= len(*s)
		s.add(termID(0, 0), sign, 0)
		for i, v := range g.values[fields:] {
			if slot := v.Slot(at); !v.SlotIsNull(slot) {
				s.addValue(1+i, sign, v, slot)
				if v.Type.Rep == types.RepNumeric && v.Decimals[slot].Big != nil {
					g.carriedBytes += v.Decimals[slot].Big.BitLen() / 8
				}
			}
		}
		g.terms += len(*s)
	}
	return nil
}

// flush moves the groups that have changed to the sorter.
func (g *gatherer) flush(db *txn.DB) error {
	defer g.forgetGroups()
	x := g.index
	for id := range g.shares {
		if id%types.BatchRows == 0 {
			if err := x.frame.Interrupted(); err != nil {
				return err
			}
			g.fields.Reset()
			g.groups.AppendKeys(id, min(id+types.BatchRows, len(g.shares)), g.fields.Columns, &x.frame.Arena)
		}
		if g.shares[id].tidy(); len(g.shares[id]) == 0 {
			continue
		}
		at := id % types.BatchRows
		if g.key = appendGroupKey(g.key[:0], g.Key, g.fields.Columns, at); len(g.key) > MaxKeyBytes {
			return ErrKeySize(x.table, x.Name, len(g.key))
		}
		if err := g.sortAway(db, g.fields.Columns, at, g.shares[id]); err != nil {
			return err
		}
	}
	return nil
}

// sortAway adds a record for the group in a row of fields, whose key is in g.key.
func (g *gatherer) sortAway(db *txn.DB, fields []*types.Vector, at int, s share) error {
	if g.sorter == nil {
		g.sorter = db.NewSorter(g.memoryBytes())
	}
	g.record = s.appendTo(row.AppendAll(g.record[:0], fields, at))
	return g.sorter.Add(g.key, g.record)
}

func (g *gatherer) forgetGroups() {
	for id := range g.shares {
		g.shares[id] = g.shares[id][:0]
	}
	g.groups.Reset()
	g.shares, g.terms, g.carriedBytes = g.shares[:0], 0, 0
}

func (g *gatherer) discard() {
	if g.sorter != nil {
		g.sorter.Close()
	}
	g.forgetGroups()
	if g.sorter = nil; cap(g.shares) > eval.KeptRows {
		g.shares = nil
	}
}

// groupChange is what a write does to one group.
type groupChange struct {
	// key is the group's, and fields has its values as package row packs them.
	key, fields []byte
	share       share
}

// eachGroup visits, in key order, the groups that parts have changed between them.
func eachGroup(db *txn.DB, parts []*Index, change *groupChange, visit func() error) error {
	var sorters []*spill.Sorter
	for _, part := range parts {
		if err := part.gatherer.flush(db); err != nil {
			return err
		}
		if sorter := part.gatherer.sorter; sorter != nil {
			sorter.Sort()
			sorters = append(sorters, sorter)
		}
	}
	if len(sorters) == 0 {
		return nil
	}
	sorted := spill.Merge(sorters, nil, nil)
	for more := sorted.Next(); more; {
		change.key, change.share = append(change.key[:0], sorted.Key()...), change.share[:0]
		for ; more && string(sorted.Key()) == string(change.key); more = sorted.Next() {
			stored := types.Freeze(sorted.Value())
			for range parts[0].gatherer.Key {
				_, _, stored = row.Cut(stored)
			}
			change.fields = append(change.fields[:0], sorted.Value()[:len(sorted.Value())-len(stored)]...)
			change.share.addStored(stored, 1)
		}
		if change.share.tidy(); len(change.share) > 0 {
			if err := cmp.Or(parts[0].frame.Interrupted(), visit()); err != nil {
				return err
			}
		}
	}
	return sorted.Err()
}
