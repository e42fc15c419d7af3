package main

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

const legend = `Figures and ratios are medians of the rounds. A ratio says how many times better Cairn did,
and its spread runs from the worst round to the best. A restart leaves the system's file cache warm.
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
		return fmt.Sprintf("%.1f MB", figure/(1<<20))
	case u == perSecond:
		return fmt.Sprintf("%.0f/s", figure)
	case figure < 1:
		return fmt.Sprintf("%.1f ms", figure*1000)
	default:
		return fmt.Sprintf("%.2f s", figure)
	}
}

// measure is one line of the results.
type measure struct {
	name string
	unit unit
	// target is the ratio to reach, or 0.
	target float64
	// figures has each side's figure for each round.
	figures [sides][]float64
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

func (m *measure) cells() []string {
	var figures [sides]string
	for side, rounds := range m.figures {
		if len(rounds) > 0 {
			figures[side] = m.unit.format(median(rounds))
		}
	}
	var ratio, spread, target string
	ratios := m.ratios()
	if len(ratios) > 0 {
		ratio = fmt.Sprintf("%.2fx", median(ratios))
	}
	if len(ratios) > 1 {
		spread = fmt.Sprintf("%.2f to %.2f", slices.Min(ratios), slices.Max(ratios))
	}
	if m.target > 0 {
		if target = fmt.Sprintf("%gx, met", m.target); median(ratios) < m.target {
			target = fmt.Sprintf("%gx, MISSED", m.target)
		}
	}
	return []string{m.name, figures[postgresSide], figures[cairnSide], ratio, spread, target}
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// results holds the measures in the order in which they are shown.
type results []*measure

func (r *results) add(name string, u unit, target float64) *measure {
	m := &measure{name: name, unit: u, target: target}
	*r = append(*r, m)
	return m
}

// table shows the measures under the names of their sides, and then an empty line.
func (r *results) table(baseline, measured string) string {
	if len(*r) == 0 {
		return ""
	}
	lines := "Work\t" + baseline + "\t" + measured + "\tRatio\tSpread\tTarget\n"
	for _, m := range *r {
		if len(m.figures[cairnSide]) > 0 {
			lines += strings.Join(m.cells(), "\t") + "\n"
		}
	}
	var table strings.Builder
	aligner := tabwriter.NewWriter(&table, 0, 0, 3, ' ', 0)
	_, _ = aligner.Write([]byte(lines)) // a Builder takes every write
	_ = aligner.Flush()
	return table.String() + "\n"
}
