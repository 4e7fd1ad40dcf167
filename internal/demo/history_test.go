package demo

import (
	"testing"
	"time"

	shipped "ci-bot/config"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	"ci-bot/internal/testenv"
)

// A recover command would wait for good on a pull request that the stand-in for GitHub does not have.
func TestTheHistoryHasNothingToRecover(t *testing.T) {
	project := matrix.Expand(testenv.Must(config.Parse(config.File{Name: "jobs.yaml", Text: []byte(adapt.Replace(string(shipped.Jobs)))}))(t)[0])
	for day := range 7 { // the history depends on the day of the week
		now := time.Date(2026, 3, 2+day, 12, 0, 0, 0, time.UTC)
		for _, s := range invent(project, now) {
			for _, r := range s.Runs {
				if s.Subject.IsPR() && s.Facts.Open() && r.FailedSince(now.Add(-24*time.Hour)) {
					t.Errorf("on a %s, %s of %s has failed in the last day: %s", now.Weekday(), r.Variant, s.Subject, r.Report.Cause)
				}
			}
		}
	}
}
