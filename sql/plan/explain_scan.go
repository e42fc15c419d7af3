package plan

import (
	"cmp"
	"slices"
	"strings"

	"cairn/catalog"
)

// wayOf returns the way in which a scan reads, or would with the values at hand.
func (x *explainer) wayOf(scan *Scan) *Scan { return cmp.Or(x.stats(scan).Way, scan) }

func (x *explainer) describeScan(s *step, scan *Scan) {
	way, read := x.wayOf(scan), x.stats(scan).RowsRead
	// The one source of a scan is shown as a part of it.
	ranged := way
	if len(way.Sources) == 1 {
		ranged = way.Sources[0]
		read = x.stats(ranged).RowsRead
	}
	x.nameScan(s, way, ranged)
	if !x.Verbose {
		x.printer.own = scanColumns(way, ranged)
	}
	if ranged.Ranges.Narrows() {
		x.addCond(s, "Index Cond", ranged.Ranges.Cond)
	} else if ranged.Ranges != nil {
		x.addCond(s, "One-Time Filter", ranged.Ranges.Cond)
	}
	x.addCond(s, "Filter", way.Filter)
	x.printer.own = nil
	if passed := passedOver(scan, way); passed != nil {
		s.details = append(s.details, property{"Index Not Used", passed})
	}
	if x.Analyze {
		s.details = append(s.details, property{"Rows Read", read})
	}
	if way.Detour != nil && x.stats(way.Detour).Loops > 0 {
		child := x.describe(way.Detour)
		child.relationship, s.inputs = "Detour", append(s.inputs, child)
	}
	for _, source := range ranged.Sources {
		child := x.describe(source)
		child.relationship, s.inputs = "Member", append(s.inputs, child)
	}
}

func (x *explainer) nameScan(s *step, way, ranged *Scan) {
	on, identity := x.relation(way.Table, way.Alias)
	nodeType, index := "Index Scan", way.Table.IndexName()
	switch {
	case ranged.Sources != nil:
		s.name("Index Union Scan", "Index Union Scan on "+on, identity...)
		return
	case ranged.Index != nil:
		if index = ranged.Index.Name; !way.Fetches() {
			nodeType = "Index Only Scan"
		}
	case !ranged.Ranges.Narrows() && !way.Ordered:
		s.name("Seq Scan", "Seq Scan on "+on, identity...)
		return
	}
	title, direction := nodeType, "Forward"
	if way.Reverse {
		title, direction = title+" Backward", "Backward"
	}
	if way.LeapFields > 0 {
		title = strings.Replace(title, "Scan", "Skip Scan", 1)
	}
	identity = append([]property{{"Scan Direction", direction}, {"Index Name", index}}, identity...)
	s.name(nodeType, title+" using "+catalog.QuoteName(index)+" on "+on, identity...)
}

// passedOver gives the reason for each of a scan's indexes that its way does not read.
func passedOver(scan, way *Scan) (reasons lines) {
	readers := append([]*Scan{way}, way.Sources...)
	for _, passed := range scan.PassedOver {
		if !slices.ContainsFunc(readers, func(reader *Scan) bool { return reader.Index != nil && reader.Index.Name == passed.Name }) {
			reasons = append(reasons, catalog.QuoteName(passed.Name)+" ("+string(passed.Reason)+")")
		}
	}
	return reasons
}

// scanColumns adds to a scan's output the columns that only its ranges name.
func scanColumns(way, ranged *Scan) []*Column {
	columns := slices.Clone(way.Columns)
	if ranged.Ranges != nil {
		outer := OuterColumns(ranged)
		VisitColumns(ranged.Ranges.Cond, func(column *Column) {
			if !slices.Contains(outer, column) && !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		})
	}
	return columns
}
