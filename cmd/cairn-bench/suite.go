package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cairn/cmd/internal/workload"
)

// suite is a table to measure, in running order.
type suite struct {
	// sides names the baseline, and what is compared with it.
	sides     [sides]string
	scenarios []scenario
}

var serverSides = [sides]string{"PostgreSQL", "Cairn"}

// scenario is work on a table of some shape and size, in one state. Work that
// changes the rows comes last.
type scenario struct {
	shape *workload.Shape
	rows  int
	state state
	work  []work
}

// work is one row of a table, in whichever scenario.
type work struct {
	name string
	unit unit
	// run leaves the figures in the measure.
	run func(*bench, context.Context, *measure) error
	// target is the ratio to reach, or 0.
	target float64
	// analyst marks the analyst's reports, which have a mean of their own.
	analyst bool
}

func (w work) aiming(target float64) work {
	w.target = target
	return w
}

func (s *suite) add(shape *workload.Shape, rows int, in state, work ...work) {
	s.scenarios = append(s.scenarios, scenario{shape, rows, in, work})
}

func (s scenario) rowName(w work) string { return s.shape.Name + "/" + s.state.name + "/" + w.name }

func (s suite) rowNames() (names []string) {
	for _, scenario := range s.scenarios {
		for _, w := range scenario.work {
			names = append(names, scenario.rowName(w))
		}
	}
	return names
}

// only keeps the rows that match one of the patterns, if there are any.
func (s suite) only(patterns []string) (suite, error) {
	if len(patterns) == 0 {
		return s, nil
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(s.rowNames(), func(name string) bool { return matches(name, pattern) }) {
			return suite{}, fmt.Errorf("--only %s matches no row; --list prints their names", pattern)
		}
	}
	picked := suite{sides: s.sides}
	for _, scenario := range s.scenarios {
		kept := slices.DeleteFunc(slices.Clone(scenario.work), func(w work) bool {
			return !slices.ContainsFunc(patterns, func(pattern string) bool { return matches(scenario.rowName(w), pattern) })
		})
		if len(kept) > 0 {
			picked.add(scenario.shape, scenario.rows, scenario.state, kept...)
		}
	}
	return picked, nil
}

// matches says whether a row's name has each of the pattern's parts, which slashes divide.
func matches(name, pattern string) bool {
	parts := strings.Split(name, "/")
	for part := range strings.SplitSeq(pattern, "/") {
		if !slices.Contains(parts, part) {
			return false
		}
	}
	return true
}

// targetSuite is the work that has a target, with the reads on a table that is cold or just loaded beside it.
func targetSuite(shape *workload.Shape, rows int) suite {
	s := suite{sides: serverSides}
	aimed := reports(shape)
	for i, report := range shape.Reports {
		aimed[i].target = report.Target
	}
	s.add(shape, rows, empty, loadThenKey.aiming(2), load.aiming(4))
	s.add(shape, rows, justLoaded, reports(shape)...)
	s.add(shape, rows, packed, slices.Concat([]work{disk.aiming(8)}, aimed, []work{
		latest.aiming(1.5), latestSimple.aiming(2.5), prefix.aiming(2), export.aiming(2), createIndex.aiming(2), secondary.aiming(1.25),
	})...)
	s.add(shape, rows, cold, append(reports(shape), latest)...)
	s.add(shape, rows, packed, merge.aiming(3), upsert.aiming(2), tpcb.aiming(1.5))
	return s
}

// smallRows is the size of the small table.
const smallRows = 1000

// wideSuite takes one shape through all states and all work, and the other shapes through the most common.
func wideSuite(history *workload.Shape, rows int) suite {
	s := suite{sides: serverSides}
	reads := append(reports(history), latest, prefix, secondary)
	s.add(history, rows, empty, loadThenKey, loadBinary, load)
	s.add(history, rows, justLoaded, append(reports(history), latest)...)
	s.add(history, rows, packed, slices.Concat([]work{disk}, reports(history), analystWork(),
		[]work{latest, latestSimple, prefix, paging, export, connect, createIndex, secondary})...)
	s.add(history, rows, cold, reads...)
	s.add(history, rows, smallCache, reads...)
	s.add(history, rows, throughDMO, append(reports(history), latest, secondary)...)
	s.add(history, rows, packed, insertLiterals, insertParameters, batchDelete, merge, upsert, tpcb)
	s.add(history, rows, overwritten, append([]work{writes}, reads...)...)
	s.add(history, rows, hundredLoads, append([]work{writes}, reads...)...)
	s.add(history, rows, loading, latest, secondary)
	s.add(history, rows, clustered, prefix, paging)

	// Shapes of long rows have fewer, so that the tables are of like size.
	s.addCommon(workload.Records, rows)
	s.addCommon(workload.Readings, rows)
	s.addCommon(workload.Wide, max(rows/4, smallRows))
	s.addCommon(workload.Notes, max(rows/20, smallRows))
	s.addCommon(workload.Events, rows)

	// Only the keys set this one apart from history.
	s.add(workload.Skewed, rows, empty, load)
	s.add(workload.Skewed, rows, packed, latest, prefix, upsert)

	small := history.As("small__b")
	small.Name = "small"
	s.add(small, smallRows, empty, load)
	s.add(small, smallRows, packed, append(reports(small), latest, prefix, export, createIndex, secondary, upsert)...)
	return s
}

// addCommon adds the most common work on a shape. Its range reads meet PostgreSQL at its best.
func (s *suite) addCommon(shape *workload.Shape, rows int) {
	s.add(shape, rows, empty, load)
	s.add(shape, rows, packed, slices.Concat([]work{disk}, reports(shape), []work{latest, export, createIndex, secondary, upsert})...)
	s.add(shape, rows, clustered, prefix)
}

// featureSuite compares Cairn with itself.
func featureSuite(shape *workload.Shape, rows int) suite {
	s := suite{sides: featureSides}
	s.add(shape, rows, empty, loader.aiming(0.67), lakeLoad.aiming(0.8), lakeRefresh.aiming(10), lakeMatch.aiming(100))
	s.add(shape, rows, packed, rollUp.aiming(0.7))
	return s
}
