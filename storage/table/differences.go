package table

import (
	"slices"

	"github.com/tidwall/btree"
)

// Differences lists, in order, the keys whose rows may differ between two views of
// a table, without reading a page. It gives up unless the views have the same pages,
// which both can then read while either can, and at most limit such keys.
func (v *View) Differences(other *View, limit int) (rowKeys []string, ok bool) {
	for i := range max(len(v.layers), len(other.layers)) {
		a, b := v.layerAt(i), other.layerAt(i)
		if a == b {
			continue
		}
		if !a.isPlainRecent() || !b.isPlainRecent() {
			return nil, false
		}
		if rowKeys = appendDifferences(rowKeys, a.records(), b.records(), limit); len(rowKeys) > limit {
			return nil, false
		}
	}
	slices.Sort(rowKeys)
	return slices.Compact(rowKeys), true
}

// layerAt returns nil above the newest layer.
func (v *View) layerAt(i int) *layer {
	if i < len(v.layers) {
		return v.layers[i]
	}
	return nil
}

func (l *layer) isPlainRecent() bool { return l == nil || l.recent != nil && len(l.masks) == 0 }

func (l *layer) records() (records btree.IterG[record]) {
	if l != nil {
		records = l.recent.tree.Iter()
	}
	return records
}

// appendDifferences stops once it has passed limit. The two trees share most of their
// records, and strings at one address compare at once.
func appendDifferences(rowKeys []string, a, b btree.IterG[record], limit int) []string {
	for inA, inB := a.First(), b.First(); (inA || inB) && len(rowKeys) <= limit; {
		switch {
		case inA && inB && a.Item() == b.Item():
			inA, inB = a.Next(), b.Next()
		case !inB || inA && a.Item().key() < b.Item().key():
			rowKeys, inA = append(rowKeys, a.Item().key()), a.Next()
		default:
			rowKeys, inB = append(rowKeys, b.Item().key()), b.Next()
		}
	}
	return rowKeys
}
