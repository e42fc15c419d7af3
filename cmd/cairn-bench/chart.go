package main

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// The chart's layout, in pixels.
const (
	chartWidth = 900
	barsLeft   = 300
	barsRight  = chartWidth - 60
	barsTop    = 84
	rowHeight  = 16
)

// chart draws each ratio as a bar from 1x on a logarithmic axis, with a line for its spread, as SVG.
func (r results) chart(sideNames [sides]string, heading string) string {
	// The axis runs between powers of two.
	low, high := -1.0, 1.0
	for _, m := range r {
		low, high = min(low, math.Floor(math.Log2(slices.Min(m.ratios())))), max(high, math.Ceil(math.Log2(slices.Max(m.ratios()))))
	}
	x := func(ratio float64) float64 { return barsLeft + (math.Log2(ratio)-low)/(high-low)*(barsRight-barsLeft) }
	bottom := barsTop + len(r)*rowHeight

	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="11">`,
		chartWidth, bottom+rowHeight)
	draw(`<rect width="100%%" height="100%%" fill="white"/>`)
	draw(`<text x="12" y="24" font-size="15" font-weight="bold">%s against %s: how many times better (geometric mean %s)</text>`,
		sideNames[cairnSide], sideNames[postgresSide], times(r.geometricMean((*measure).ratio)))
	draw(`<text x="12" y="44" fill="#555">%s Lines span the rounds. Red is worse, or short of its target.</text>`, html.EscapeString(heading))
	for power := low; power <= high; power++ {
		ratio, stroke := math.Exp2(power), "#ddd"
		if power == 0 {
			stroke = "#333"
		}
		draw(`<path d="M%.1f %dV%d" stroke="%s"/>`, x(ratio), barsTop-6, bottom, stroke)
		draw(`<text x="%.1f" y="%d" text-anchor="middle">%.4gx</text>`, x(ratio), barsTop-12, ratio)
	}
	for i, m := range r {
		y, fill := barsTop+i*rowHeight+rowHeight/2, "#4e8fc7"
		if m.lost() {
			fill = "#d9534f"
		}
		worst, best := x(slices.Min(m.ratios())), x(slices.Max(m.ratios()))
		draw(`<text x="12" y="%d">%s</text>`, y+4, html.EscapeString(m.name))
		draw(`<path d="M%.1f %dH%.1f" stroke="%s" stroke-width="%d"/>`, x(1), y, x(m.ratio()), fill, rowHeight-5)
		draw(`<path d="M%.1f %dH%.1f" stroke="#222"/>`, worst, y, best)
		draw(`<text x="%.1f" y="%d">%s</text>`, max(best, x(1))+5, y+4, times(m.ratio()))
	}
	draw(`</svg>`)
	return svg.String()
}
