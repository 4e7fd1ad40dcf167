package demo

import (
	"testing"
	"time"

	shipped "ci-bot/config"
	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	"ci-bot/internal/testenv"
)

// eachWeekday invents a history on each day of a week, since it depends on the day.
func eachWeekday(t *testing.T, check func(now time.Time, history []ci.State)) {
	project := matrix.Expand(testenv.Must(config.Parse(config.File{Name: "jobs.yaml", Text: []byte(adapt.Replace(string(shipped.Jobs)))}))(t)[0])
	for day := range 7 {
		now := time.Date(2026, 3, 2+day, 12, 0, 0, 0, time.UTC)
		check(now, invent(project, now))
	}
}

// A recover command would wait for good on a pull request that the stand-in for GitHub does not have.
func TestTheHistoryHasNothingToRecover(t *testing.T) {
	eachWeekday(t, func(now time.Time, history []ci.State) {
		for _, s := range history {
			for _, r := range s.Runs {
				if s.Subject.IsPR() && s.Facts.Open() && r.FailedSince(now.Add(-24*time.Hour)) {
					t.Errorf("on a %s, %s of %s has failed in the last day: %s", now.Weekday(), r.Variant, s.Subject, r.Report.Cause)
				}
			}
		}
	})
}

func TestTheHistoryEndsWithMasterPassing(t *testing.T) {
	eachWeekday(t, func(now time.Time, history []ci.State) {
		var last ci.State
		for _, s := range history {
			if s.Subject.IsBranch() {
				last = s
			}
		}
		if len(last.Runs) == 0 {
			t.Fatal("master was never built")
		}
		for _, r := range last.Runs {
			if r.Outcome != build.Passed {
				t.Errorf("on a %s, %s has failed at master's last head: %s", now.Weekday(), r.Variant, r.Report.Cause)
			}
		}
	})
}
