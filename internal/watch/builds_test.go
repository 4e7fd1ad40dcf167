package watch

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
)

// slowJenkins has one build, takes its time to list it, and is its own store and clock.
type slowJenkins struct {
	now   time.Time
	takes time.Duration
	err   error
}

func (j *slowJenkins) UnderWay(context.Context, bool) ([]build.Snapshot, time.Duration, error) {
	j.now = j.now.Add(j.takes)
	return []build.Snapshot{{Job: "unit", Number: 1}}, j.takes, j.err
}

func (*slowJenkins) Stop(context.Context, build.Snapshot, build.Signal) error { return nil }
func (*slowJenkins) Admissions(context.Context) ([]store.Admission, error)    { return nil, nil }
func (*slowJenkins) AddHints(context.Context, ci.Subject, ...ci.Hint) error   { return nil }
func (*slowJenkins) Watched(context.Context) ([]*store.Watched, error) {
	return []*store.Watched{{Job: "unit", Build: 1}}, nil
}

func TestTheWatcherTakesUnderATenthOfJenkinssTime(t *testing.T) {
	j := &slowJenkins{}
	w := &Builds{Store: j, Jenkins: j, Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return j.now }}
	timeout := errors.New("timeout")
	for _, step := range []struct {
		takes  time.Duration
		err    error
		period time.Duration
	}{
		{2 * time.Second, nil, 22 * time.Second},
		{20 * time.Millisecond, nil, time.Second},
		{time.Minute, timeout, time.Minute},      // one slow listing is repeated at once
		{time.Minute, timeout, 21 * time.Minute}, // and the rest is made up for
		{20 * time.Millisecond, nil, time.Second},
		{15 * time.Second, nil, 15 * time.Second},
		{20 * time.Millisecond, nil, time.Second},
	} {
		began := j.now
		j.takes, j.err = step.takes, step.err
		if j.now = testenv.Must(w.Tick(t.Context(), store.Lease{Name: ListingRow}))(t); j.now.Sub(began) != step.period {
			t.Errorf("after a listing of %v (%v), the next begins %v later, want %v", step.takes, step.err, j.now.Sub(began), step.period)
		}
	}
}
