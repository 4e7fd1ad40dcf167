package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// row is one line of the result. One with no target has no verdict.
type row struct{ what, measured, baseline, target, verdict string }

// failed is the verdict where the work was not done, so that there is no figure.
const failed = "**failed**"

func verdict(holds bool) string {
	if holds {
		return "holds"
	}
	return "**misses**"
}

func table(rows []row) string {
	var text strings.Builder
	text.WriteString("| What | Measured | Baseline from the same run | Target | |\n|---|---|---|---|---|\n")
	for _, r := range rows {
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s |\n", r.what, r.measured, r.baseline, r.target, r.verdict)
	}
	return text.String()
}

// timings is the samples of one measurement.
type timings []time.Duration

// percentile is by nearest rank, so it is always one of the samples.
func (t timings) percentile(p float64) time.Duration {
	return slices.Sorted(slices.Values(t))[int(math.Ceil(p*float64(len(t))/100))-1]
}

func (t timings) median() time.Duration { return t.percentile(50) }

func (t timings) String() string {
	if len(t) < 100 { // p99 would be the slowest
		return fmt.Sprintf("p50 %s, slowest of %d %s", ms(t.median()), len(t), ms(slices.Max(t)))
	}
	return fmt.Sprintf("p50 %s, p99 %s, slowest of %d %s", ms(t.median()), ms(t.percentile(99)), len(t), ms(slices.Max(t)))
}

func ms(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
}
