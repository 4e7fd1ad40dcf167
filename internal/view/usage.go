package view

import (
	"cmp"
	"slices"
	"time"

	"ci-bot/internal/ci"
)

// Figures holds the totals, rates and means of a tally. A rate or a mean is nil if there is nothing to divide
// by.
type Figures struct {
	Results      int64    `json:"results"` // passes, failures and errors
	Builds       int64    `json:"builds"`
	MachineHours float64  `json:"machineHours"`
	WastedHours  float64  `json:"wastedHours"` // the part of MachineHours for builds that were cancelled or superseded
	PassRate     *float64 `json:"passRate"`
	FlakeRate    *float64 `json:"flakeRate"`
	Wait         *float64 `json:"meanWaitSeconds"`
	Duration     *float64 `json:"meanDurationSeconds"`
	Bytes        *float64 `json:"meanArtifactBytes"`
	// BaseBytes is the size of a variant's artifacts in the base branch's last build of that time.
	BaseBytes *float64 `json:"baseArtifactBytes,omitempty"`
}

func figuresOf(t ci.Tally) Figures {
	ratio := func(sum, count int64) *float64 {
		if count == 0 {
			return nil
		}
		return new(float64(sum) / float64(count))
	}
	const hour = 3_600_000
	results := t.Passed + t.Failed + t.Errors
	return Figures{Results: results, Builds: t.Builds, MachineHours: float64(t.UsedMS) / hour, WastedHours: float64(t.WastedMS) / hour,
		PassRate: ratio(t.Passed, results), FlakeRate: ratio(t.Flaky, results),
		Wait: ratio(t.WaitedMS, t.Builds*1000), Duration: ratio(t.JudgedMS, (t.Passed+t.Failed)*1000), Bytes: ratio(t.Bytes, t.Sized)}
}

// Usage is the figures of a variant, or of a whole project, over a period and for each day of it.
type Usage struct {
	Variant string `json:"variant,omitempty"`
	Figures
	// FirstBaseBytes is like BaseBytes, for the first build of the period.
	FirstBaseBytes *float64 `json:"firstBaseArtifactBytes,omitempty"`
	Days           []Day    `json:"days"`
}

// SetBaseSizes adds the sizes of the variant's artifacts on the base branch, which are given oldest first.
func (u *Usage) SetBaseSizes(p Period, sizes []ci.DaySize) {
	for _, size := range sizes {
		if i := int(size.Day.Sub(p.From) / day); i >= 0 && i < p.Days {
			bytes := new(float64(size.Bytes))
			u.FirstBaseBytes, u.BaseBytes, u.Days[i].BaseBytes = cmp.Or(u.FirstBaseBytes, bytes), bytes, bytes
		}
	}
}

// Day is one day's figures.
type Day struct {
	Day string `json:"day"` // in UTC
	Figures
}

// Period is a number of whole days in UTC, which ends with today.
type Period struct {
	From time.Time
	Days int
}

const day = 24 * time.Hour

// Last gives a period that ends today.
func (v Viewer) Last(days int) Period {
	return Period{v.Now.UTC().Truncate(day).AddDate(0, 0, 1-days), days}
}

// Usage sums the tallies for the project and for each variant, the costliest first.
// A variant that has left the config is there for as long as it has figures.
func (v Viewer) Usage(p Period, tallies []ci.DayTally) (all Usage, variants []Usage) {
	total, byVariant := make([]ci.Tally, p.Days), map[string][]ci.Tally{}
	for _, variant := range v.Project.Variants {
		byVariant[variant.Name] = make([]ci.Tally, p.Days)
	}
	for _, t := range tallies {
		if i := int(t.Day.Sub(p.From) / day); i >= 0 && i < p.Days {
			if byVariant[t.Variant] == nil {
				byVariant[t.Variant] = make([]ci.Tally, p.Days)
			}
			byVariant[t.Variant][i], total[i] = t.Tally, total[i].Add(t.Tally)
		}
	}
	dates := make([]string, p.Days)
	for i := range dates {
		dates[i] = p.From.AddDate(0, 0, i).Format(time.DateOnly)
	}
	for name, days := range byVariant {
		variants = append(variants, usageOf(name, dates, days))
	}
	slices.SortFunc(variants, func(a, b Usage) int {
		return cmp.Or(cmp.Compare(b.MachineHours, a.MachineHours), cmp.Compare(a.Variant, b.Variant))
	})
	return usageOf("", dates, total), variants
}

func usageOf(variant string, dates []string, days []ci.Tally) Usage {
	u, sum := Usage{Variant: variant, Days: make([]Day, len(days))}, ci.Tally{}
	for i, t := range days {
		u.Days[i], sum = Day{dates[i], figuresOf(t)}, sum.Add(t)
	}
	u.Figures = figuresOf(sum)
	return u
}

// Flake is an error that came and went with no new commit.
type Flake struct {
	Signature string   `json:"signature"`
	Cause     string   `json:"cause,omitempty"`
	Failures  int64    `json:"failures"`
	Variants  []string `json:"variants"`
	LastDay   string   `json:"lastDay"`
	LastPull  int      `json:"lastPull,omitempty"`
}

// Flake shows a flaky error.
func (v Viewer) Flake(f *ci.Flake) Flake {
	shown := Flake{Signature: f.Signature, Failures: f.Failures, Variants: slices.Sorted(slices.Values(f.Variants)),
		LastDay: f.Day.Format(time.DateOnly), LastPull: f.Subject.Number}
	if v.Project.Failures.Excerpts {
		shown.Cause = f.Cause
	}
	return shown
}
