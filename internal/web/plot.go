package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/view"
)

// Plots are drawn in a box of 100 by 100, which the page stretches.
const box = 100.0

// measure is a figure that is plotted for each variant.
type measure struct {
	Name  string
	Key   string // its value for the query's sort
	pick  func(view.Figures) *float64
	write func(float64) string
	// axis gives the ends of the axis for these values.
	axis func(least, greatest float64) (bottom, top float64)

	lessIsWorse bool
	isSize      bool
}

func fromZero(_, greatest float64) (bottom, top float64) { return 0, greatest }

// aroundData makes a change of a few percent visible, and still draws one of a few bytes as no change.
func aroundData(least, greatest float64) (bottom, top float64) {
	return min(least, greatest*0.99), greatest
}

func size(bytes float64) string { return config.Size(bytes).String() }

var measures = []measure{
	{Name: "Pass rate", Key: "passRate", pick: func(f view.Figures) *float64 { return f.PassRate }, write: percent, lessIsWorse: true,
		axis: func(_, _ float64) (float64, float64) { return 0, 1 }},
	{Name: "Flake rate", Key: "flakeRate", pick: func(f view.Figures) *float64 { return f.FlakeRate }, write: percent,
		axis: func(_, most float64) (float64, float64) { return 0, max(math.Ceil(most*4)/4, 0.25) }},
	{Name: "Wait for a machine", Key: "wait", pick: func(f view.Figures) *float64 { return f.Wait }, write: span, axis: fromZero},
	{Name: "Duration", Key: "duration", pick: func(f view.Figures) *float64 { return f.Duration }, write: span, axis: fromZero},
	{Name: "Artifact size", Key: "artifactSize", pick: func(f view.Figures) *float64 { return f.BaseBytes }, write: size, axis: aroundData, isSize: true},
}

// worstFirst orders variants by the measure. Those with no value come last.
func (m measure) worstFirst(a, b view.Usage) int {
	badness := func(u view.Usage) float64 {
		value := m.pick(u.Figures)
		switch {
		case value == nil:
			return math.Inf(-1)
		case m.lessIsWorse:
			return -*value
		}
		return *value
	}
	return cmp.Compare(badness(b), badness(a))
}

// growth is how a size has changed over the period.
type growth struct{ First, Change string }

// Growth returns nil unless the measure is the size, and u has one.
func (m measure) Growth(u view.Usage) *growth {
	if !m.isSize || u.BaseBytes == nil {
		return nil
	}
	sizes, change := ci.Size{Base: int64(*u.FirstBaseBytes), Bytes: int64(*u.BaseBytes)}, "No change"
	switch {
	case sizes.Bytes > sizes.Base && sizes.Base == 0:
		change = "▲ +" + size(*u.BaseBytes)
	case sizes.Bytes > sizes.Base:
		change = "▲ " + sizes.Change()
	case sizes.Bytes < sizes.Base:
		change = "▼ " + sizes.Change()
	}
	return &growth{size(*u.FirstBaseBytes), change}
}

// Of formats the measure's value in f, or returns "" if it has none.
func (m measure) Of(f view.Figures) string {
	if value := m.pick(f); value != nil {
		return m.write(*value)
	}
	return ""
}

// plot is a line chart of a measure by day, which skips the days that have no value. Today is not over, so it
// is a separate dot.
type plot struct{ Path, Today, Bottom, Top, Label string }

// Plot draws the measure for u, which must have a value on at least one day.
func (m measure) Plot(u view.Usage) plot {
	var values []float64
	for _, day := range u.Days {
		if value := m.pick(day.Figures); value != nil {
			values = append(values, *value)
		}
	}
	least, greatest := slices.Min(values), slices.Max(values)
	bottom, top := m.axis(least, greatest)
	var path, today []byte
	for i, day := range u.Days {
		if value := m.pick(day.Figures); value != nil {
			x, y := box*(float64(i)+0.5)/float64(len(u.Days)), box-box*(*value-bottom)/max(top-bottom, 1e-9)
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
	drawn := plot{string(path), string(today), "0", m.write(top), fmt.Sprintf("%s by day: %s at first and %s at last, and always between %s and %s",
		m.Name, m.write(values[0]), m.write(values[len(values)-1]), m.write(least), m.write(greatest))}
	if bottom > 0 {
		drawn.Bottom = m.write(bottom)
	}
	return drawn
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
