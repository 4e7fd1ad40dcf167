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
	rankReply         rank = iota // A reply may use all of it.
	rankSummary                   // A new summary, or a notice of a result, may use three quarters, which leaves room for replies.
	rankStrangerReply             // Replies to strangers have a summary's limit, and may together use only a tenth.
	rankLabel                     // A change of state label may use half, which leaves room for summaries.
)

// windows are GitHub's limits on new comments. Each is a little longer than
// GitHub's own, which counts a comment when it arrives, not when it is decided on.
var windows = []struct {
	length time.Duration
	limit  int
}{{time.Minute + 2*time.Second, 80}, {time.Hour + 10*time.Second, 500}}

// commentSpending is the budget entry for a new comment.
func (p *Publisher) commentSpending(now time.Time, repository string, r rank) store.Spending {
	return store.Spending{Account: p.GitHub.Account(repository), At: now, Stranger: r == rankStrangerReply}
}

// spend takes one new comment from the budget, or says when to try again.
func (p *Publisher) spend(ctx context.Context, now time.Time, repository string, r rank) (again time.Time, err error) {
	if until := p.quotaReservedUntil(repository); r != rankReply && !until.IsZero() {
		return until, nil
	}
	return p.Store.Spend(ctx, p.commentSpending(now, repository, r), now.Add(-windows[len(windows)-1].length),
		func(past []store.Spending) time.Time { return nextAllowed(past, r, now) })
}

// nextAllowed returns zero if a comment of this rank fits the budget now, and otherwise the time when it will.
func nextAllowed(past []store.Spending, r rank, now time.Time) (at time.Time) {
	enforce := func(spent []store.Spending, limit int, length time.Duration) {
		if len(spent) < limit {
			return
		}
		if frees := spent[len(spent)-limit].At.Add(length); frees.After(now) && frees.After(at) {
			at = frees
		}
	}
	for _, w := range windows {
		if r == rankReply {
			enforce(past, w.limit, w.length)
			continue
		}
		enforce(past, w.limit*3/4, w.length)
		if r == rankLabel {
			enforce(past, w.limit/2, w.length)
		}
		if r == rankStrangerReply {
			enforce(slices.DeleteFunc(slices.Clone(past), func(s store.Spending) bool { return !s.Stranger }), w.limit/10, w.length)
		}
	}
	return at
}
