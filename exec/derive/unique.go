package derive

import (
	"math"

	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/spill"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// claim is what a write does with one value of a unique index: the places of the
// row that gives it up, and of the first two that take it.
type claim struct{ freed, first, second int64 }

const never = math.MaxInt64

func (c *claim) note(op table.Op, place int64) {
	if op == table.Delete {
		c.freed = min(c.freed, place)
	} else {
		c.first, c.second = min(c.first, place), min(c.second, max(c.first, place))
	}
}

// Clash is a value that a unique index would hold twice.
type Clash struct {
	// Key is the start of the keys of its entries.
	Key string
	// Place is that of the row which would meet the other, if rows were written one
	// by one in the order of their places.
	Place int64
}

// Verify locks the values that the index gains or loses, and so waits for other
// writers of them. It reports each clash, in the order of the index.
//
// It does not miss a clash of a deferrable index, but such a one may be gone once
// the statement has ended.
func (c Changes) Verify(tx *txn.Txn, report func(Clash) error) error {
	return c.inClaims(func() error {
		if err := tx.LockRows(c.frame.Cancel, c.OID, c.values, txn.ForNoKeyUpdate); err != nil {
			return err
		}
		newest := tx.Newest()
		defer newest.Release()
		stored := newest.Table(c.OID)
		if last := len(c.values) - 1; stored.IsHollow() || last > 0 && !stored.MayHold(keys.Span{Start: c.values[0], End: keys.After(c.values[last])}) {
			stored = nil
		}
		return c.settleClaims(stored, report)
	})
}

// VerifyAlone is Verify for an index that is empty, and that no one else can see.
func (c Changes) VerifyAlone(report func(Clash) error) error {
	return c.inClaims(func() error { return c.settleClaims(nil, report) })
}

// inClaims puts the values in c.values and c.claims, a batch at a time.
func (c Changes) inClaims(settle func() error) error {
	if c.Count == 0 || !c.IsUnique() {
		return nil
	}
	c.values, c.claims = c.values[:0], c.claims[:0]
	sorted := spill.Merge(c.sorters, nil, nil)
	for sorted.Next() {
		next := change(sorted.Value())
		key := sorted.Key()[:next.uniqueBytes()]
		if len(key) == 0 {
			continue
		}
		if len(c.values) == 0 || c.values[len(c.values)-1] != string(key) {
			if len(c.values) == types.BatchRows {
				if err := settle(); err != nil {
					return err
				}
			}
			c.values, c.claims = append(c.values, c.frame.Arena.String(key)), append(c.claims, claim{never, never, never})
		}
		c.claims[len(c.claims)-1].note(next.op(), next.place())
	}
	if err := sorted.Err(); err != nil || len(c.values) == 0 {
		return err
	}
	return settle()
}

// settleClaims takes nil for an index that holds none of the values.
func (c Changes) settleClaims(stored *table.View, report func(Clash) error) (err error) {
	if err := c.frame.Interrupted(); err != nil {
		return err
	}
	for i, claim := range c.claims {
		clash, taken := Clash{c.values[i], claim.second}, false
		// Only a deferrable index can hold a value again after a row has given it up.
		if stored != nil && claim.first != never && (claim.first < claim.freed || c.Derived.Index.Deferrable) {
			if taken, err = c.holds(stored, clash.Key); err != nil {
				return err
			}
		}
		if taken {
			clash.Place = claim.first
		}
		if clash.Place != never {
			if err := report(clash); err != nil {
				return err
			}
		}
	}
	c.values, c.claims = c.values[:0], c.claims[:0]
	return nil
}

// Values returns, in its one row, the index's fields in the row that causes a clash.
func (c Changes) Values(clash Clash) ([]*types.Vector, error) {
	r := &c.reader
	r.entries.Reset()
	sorted := spill.Merge(c.sorters, []byte(clash.Key), nil)
	for sorted.Next() {
		if next := change(sorted.Value()); next.op() == table.Put && next.place() == clash.Place {
			r.unread = r.unread[:0]
			r.add(r.keep(sorted.Key(), next), len(sorted.Key()))
			r.decode()
			break
		}
	}
	return r.entries.Columns[:len(c.Fields())], sorted.Err()
}

// holds reports whether an entry starts with the given whole fields.
func (c Changes) holds(index *table.View, prefix string) (bool, error) {
	c.span[0] = keys.Prefix(prefix)
	c.scanner.Open(index, c.span[:], table.ScanOptions{FirstRows: 1})
	rows, err := c.scanner.Next()
	return rows > 0, err
}
