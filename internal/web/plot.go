package web

import (
	"fmt"
	"math"
	"strconv"

	"ci-bot/internal/config"
	"ci-bot/internal/view"
)

// Plots are drawn in a box of 100 by 100, which the page stretches.
const box = 100.0

// measure is a figure that is plotted for each variant.
type measure struct {
	Name  string
	pick  func(view.Figures) *float64
	write func(float64) string
	// top gives the upper end of an axis that starts at zero.
	top func(greatest float64) float64
}

func snug(greatest float64) float64 { return greatest }

var measures = []measure{
	{"Pass rate", func(f view.Figures) *float64 { return f.PassRate }, percent, func(float64) float64 { return 1 }},
	{"Flake rate", func(f view.Figures) *float64 { return f.FlakeRate }, percent, func(most float64) float64 { return max(math.Ceil(most*4)/4, 0.25) }},
	{"Wait for a machine", func(f view.Figures) *float64 { return f.Wait }, span, snug},
	{"Duration", func(f view.Figures) *float64 { return f.Duration }, span, snug},
	{"Artifact size", func(f view.Figures) *float64 { return f.Bytes }, func(b float64) string { return config.Size(b).String() }, snug},
}

// Of writes the figure, or nothing if there is none.
func (m measure) Of(f view.Figures) string {
	if value := m.pick(f); value != nil {
		return m.write(*value)
	}
	return ""
}

// plot is a line through a measure's days, which passes over those that have no value.
// Today is not over, and gets a dot of its own.
type plot struct{ Path, Today, Top, Label string }

// Plot draws a usage that has a value on some day.
func (m measure) Plot(u view.Usage) plot {
	least, greatest, last := math.Inf(1), 0.0, 0.0
	for _, day := range u.Days {
		if value := m.pick(day.Figures); value != nil {
			least, greatest, last = min(least, *value), max(greatest, *value), *value
		}
	}
	top := m.top(greatest)
	var path, today []byte
	for i, day := range u.Days {
		if value := m.pick(day.Figures); value != nil {
			x, y := box*(float64(i)+0.5)/float64(len(u.Days)), box-box*(*value)/max(top, 1e-9)
			if i == len(u.Days)-1 {
				today = point(append(point([]byte{'M'}, x, y), 'L'), x, y)
				continue
			}
			if path == nil {
				path = point(append(path, 'M'), x, y) // twice over, so that a single day shows as a dot
			}
			path = point(append(path, 'L'), x, y)
		}
	}
	return plot{string(path), string(today), m.write(top),
		fmt.Sprintf("%s by day: from %s to %s, and lately %s", m.Name, m.write(least), m.write(greatest), m.write(last))}
}

func point(path []byte, x, y float64) []byte {
	return strconv.AppendFloat(append(strconv.AppendFloat(path, x, 'f', 1, 64), ' '), y, 'f', 0, 64)
}

// barChart is the machine hours of each day, with the wasted ones on top.
type barChart struct {
	Top         string
	First, Last string
	Bars        []bar
}

type bar struct {
	X, Width, Y, Height, Wasted string
	Label                       string
}

func bars(u view.Usage) barChart {
	most := 0.0
	for _, day := range u.Days {
		most = max(most, day.MachineHours)
	}
	chart := barChart{Top: hours(most), First: u.Days[0].Day, Last: u.Days[len(u.Days)-1].Day}
	at := func(value float64) string { return strconv.FormatFloat(value, 'f', 2, 64) }
	step := box / float64(len(u.Days))
	for i, day := range u.Days {
		if height := box * day.MachineHours / most; day.MachineHours > 0 {
			chart.Bars = append(chart.Bars, bar{at(step * (float64(i) + 0.12)), at(step * 0.76), at(box - height), at(height), at(box * day.WastedHours / most),
				fmt.Sprintf("%s: %s, of which %s on cancelled or superseded builds", day.Day, hours(day.MachineHours), hours(day.WastedHours))})
		}
	}
	return chart
}
