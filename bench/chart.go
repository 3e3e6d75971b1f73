package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
)

// A bar is our lead over the fastest peer in one case.
type bar struct {
	suite string
	rival row
}

func barsOf(suite Suite, rows []row) (bars []bar) {
	for _, ofCase := range byCase(rows) {
		if rival, found := fastest(ofCase, isPeer); found {
			bars = append(bars, bar{suite.Name, rival})
		}
	}
	return bars
}

// chart draws bars as SVG, on a logarithmic scale from 1. A case that we lose points left.
func chart(bars []bar) []byte {
	const width, top, step, origin, decade = 860, 64, 19, 250, 104
	x := func(ratio float64) float64 { return origin + decade*math.Log10(ratio) }
	bottom := top + step*len(bars)
	var svg bytes.Buffer
	text := func(x float64, y int, style, words string) {
		fmt.Fprintf(&svg, "<text x=\"%.0f\" y=\"%d\" %s>%s</text>\n", x, y, style, html.EscapeString(words))
	}
	fmt.Fprintf(&svg, "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\">\n", width, bottom+12)
	svg.WriteString("<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n")
	text(12, 24, `font-size="15" font-weight="bold"`, "The fastest peer's time, divided by simjoin's (* extrapolated)")
	for _, tick := range []float64{1, 2, 10, 100, 1000} {
		fmt.Fprintf(&svg, "<path d=\"M%.0f %dV%d\" stroke=\"#ddd\"/>\n", x(tick), top-8, bottom)
		text(x(tick), top-14, `text-anchor="middle" fill="#555"`, fmt.Sprintf("%gx", tick))
	}
	for i, b := range bars {
		y, end := top+step*i, x(b.rival.Ratio)
		if i == 0 || b.suite != bars[i-1].suite {
			text(12, y+11, `font-weight="bold"`, b.suite)
		}
		text(90, y+11, "", b.rival.Case)
		fmt.Fprintf(&svg, "<path d=\"M%d %dH%.0f\" stroke=\"#2f6fb0\" stroke-width=\"13\"/>\n", origin, y+7, end)
		label := figure(b.rival.Ratio) + "x " + b.rival.Tool
		if b.rival.Every > 1 {
			label += " *"
		}
		text(max(end, origin)+6, y+11, "", label)
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
