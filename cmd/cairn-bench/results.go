package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const legend = `Figures and ratios are medians of the rounds. A ratio says how many times better Cairn did, and its spread
runs from the worst round to the best. The no-op server does nothing but repeat one answer.
`

// unit is what a figure counts.
type unit int

const (
	seconds unit = iota
	megabytes
	perSecond
)

// format shows a figure, which for megabytes is given in bytes.
func (u unit) format(figure float64) string {
	switch {
	case u == megabytes:
		return significant(figure/(1<<20)) + " MB"
	case u == perSecond:
		return grouped(figure) + "/s"
	case figure < 1e-3:
		return significant(figure*1e6) + " µs"
	case figure < 1:
		return significant(figure*1e3) + " ms"
	default:
		return significant(figure) + " s"
	}
}

// grouped shows a whole number with commas.
func grouped(figure float64) string {
	return message.NewPrinter(language.English).Sprintf("%.0f", figure)
}

// significant shows about three digits, and all of a larger number.
func significant(figure float64) string {
	switch {
	case figure < 10:
		return fmt.Sprintf("%.2f", figure)
	case figure < 100:
		return fmt.Sprintf("%.1f", figure)
	default:
		return grouped(figure)
	}
}

func times(ratio float64) string { return significant(ratio) + "x" }

// measure is one line of the results.
type measure struct {
	name string
	unit unit
	// target is the ratio to reach, or 0.
	target  float64
	analyst bool
	// figures has each side's figure for each round.
	figures [sides][]float64
	// reference has DuckDB's times, or the no-op server's rate.
	reference []float64
}

// ratios says for each round how many times better Cairn did.
func (m *measure) ratios() (ratios []float64) {
	for round, postgres := range m.figures[postgresSide] {
		ratio := postgres / m.figures[cairnSide][round]
		if m.unit == perSecond {
			ratio = 1 / ratio
		}
		ratios = append(ratios, ratio)
	}
	return ratios
}

func (m *measure) ratio() float64 { return median(m.ratios()) }

// lost says that Cairn fell short of its target or, without one, of the other side.
func (m *measure) lost() bool { return m.ratio() < cmp.Or(m.target, 1) }

func (m *measure) cells() []string {
	var spread, target, reference string
	ratio := times(m.ratio())
	if ratios := m.ratios(); len(ratios) > 1 {
		spread = significant(slices.Min(ratios)) + " to " + significant(slices.Max(ratios))
	}
	switch {
	case m.target > 0 && m.lost():
		target = fmt.Sprintf("%gx, **missed**", m.target)
	case m.target > 0:
		target = fmt.Sprintf("%gx", m.target)
	case m.lost():
		ratio = "**" + ratio + ", worse**"
	}
	if len(m.reference) > 0 {
		if reference = "DuckDB "; m.unit == perSecond {
			reference = "no-op "
		}
		reference += m.unit.format(median(m.reference))
	}
	return []string{
		m.name, m.unit.format(median(m.figures[postgresSide])), m.unit.format(median(m.figures[cairnSide])), ratio, spread, target, reference,
	}
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// results holds the measures in the order in which they are shown.
type results []*measure

func (r results) where(keep func(*measure) bool) results {
	return slices.DeleteFunc(slices.Clone(r), func(m *measure) bool { return !keep(m) })
}

func (r results) geometricMean(of func(*measure) float64) float64 {
	var logs float64
	for _, m := range r {
		logs += math.Log(of(m))
	}
	return math.Exp(logs / float64(len(r)))
}

func (r results) table(sideNames [sides]string) string {
	rows := [][]string{{"Work", sideNames[postgresSide], sideNames[cairnSide], "Ratio", "Spread", "Target", "Beside"}}
	for _, m := range r {
		rows = append(rows, m.cells())
	}
	return markdownTable(rows)
}

// summary gives the means, and the rows that were lost from the worst up.
func (r results) summary() string {
	text := fmt.Sprintf("- The geometric mean of all %d ratios is %s.\n", len(r), times(r.geometricMean((*measure).ratio)))
	if analyst := r.where(func(m *measure) bool { return m.analyst }); len(analyst) > 0 {
		if rest := r.where(func(m *measure) bool { return !m.analyst }); len(rest) > 0 {
			text += fmt.Sprintf("- Without the analyst's reports it is %s.\n", times(rest.geometricMean((*measure).ratio)))
		}
		text += fmt.Sprintf("- That of the analyst's %d reports is %s.", len(analyst), times(analyst.geometricMean((*measure).ratio)))
		if len(analyst[0].reference) > 0 {
			slower := analyst.geometricMean(func(m *measure) float64 { return median(m.figures[cairnSide]) / median(m.reference) })
			text += fmt.Sprintf(" They take %s times as long as on DuckDB.", significant(slower))
		}
		text += "\n"
	}
	lost := r.where((*measure).lost)
	slices.SortFunc(lost, func(x, y *measure) int { return cmp.Compare(x.ratio(), y.ratio()) })
	text += fmt.Sprintf("- Cairn is worse, or misses its target, in %d of the rows.\n", len(lost))
	for _, m := range lost {
		text += fmt.Sprintf("  - %s: %s\n", m.name, times(m.ratio()))
	}
	return text
}

// markdownTable lines up rows under the first, and leaves out the columns that are empty beneath it.
func markdownTable(rows [][]string) string {
	lines := make([]string, len(rows)+1)
	for column := range rows[0] {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			continue
		}
		width := len("---")
		for _, row := range rows {
			width = max(width, utf8.RuneCountInString(row[column]))
		}
		lines[0] += fmt.Sprintf("| %-*s ", width, rows[0][column])
		lines[1] += "| " + strings.Repeat("-", width) + " "
		for i, row := range rows[1:] {
			lines[i+2] += fmt.Sprintf("| %-*s ", width, row[column])
		}
	}
	return strings.Join(lines, "|\n") + "|\n"
}
