package publish

import (
	"context"
	"slices"
	"time"

	"ci-bot/internal/store"
)

// rank says how much of the budget for new comments a comment may draw on.
type rank int

const (
	reply      rank = iota // all of it
	greeting               // three quarters, which leaves room for replies
	toStranger             // as a greeting, and a tenth among themselves
)

// windows are GitHub's limits on new comments. Each is a little longer than
// GitHub's own, which counts a comment when it arrives, not when it is decided on.
var windows = []struct {
	length time.Duration
	most   int
}{{time.Minute + 2*time.Second, 80}, {time.Hour + 10*time.Second, 500}}

// spend takes one new comment from the budget, or says when to try again.
func (p *Publisher) spend(ctx context.Context, repository string, r rank) (again time.Time, err error) {
	if until := p.scarce(repository); r != reply && !until.IsZero() {
		return until, nil
	}
	now := p.Now()
	return p.Store.Spend(ctx, store.Spending{Account: p.GitHub.Account(repository), At: now, Stranger: r == toStranger},
		now.Add(-windows[len(windows)-1].length),
		func(past []store.Spending) time.Time { return affordable(past, r, now) })
}

// affordable returns zero if a comment of this rank fits the budget now, else when it will.
func affordable(past []store.Spending, r rank, now time.Time) (at time.Time) {
	keep := func(spent []store.Spending, most int, length time.Duration) {
		if len(spent) < most {
			return
		}
		if frees := spent[len(spent)-most].At.Add(length); frees.After(now) && frees.After(at) {
			at = frees
		}
	}
	for _, w := range windows {
		if r == reply {
			keep(past, w.most, w.length)
			continue
		}
		keep(past, w.most*3/4, w.length)
		if r == toStranger {
			keep(slices.DeleteFunc(slices.Clone(past), func(s store.Spending) bool { return !s.Stranger }), w.most/10, w.length)
		}
	}
	return at
}
