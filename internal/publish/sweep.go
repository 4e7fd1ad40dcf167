package publish

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// The sweep compares all open heads in the background. These limits apply to each GitHub account.
const (
	sweepInterval = time.Minute // between two rounds, while heads are due
	headsPerRound = 30
	// sweepQuota is how many requests it may cost in an hour: a twentieth of the least that GitHub gives.
	sweepQuota = 250
)

// sweep is one round over the open heads that are due to be compared.
func (v *Verifier) sweep(ctx context.Context) (again time.Time, err error) {
	heads, err := v.dueHeads(ctx)
	if err != nil || len(heads) == 0 {
		return v.Now().Add(time.Hour), err
	}
	taken := map[string]int{} // by account
	for _, head := range heads {
		account := v.GitHub.Account(head.Repository)
		if taken[account] >= headsPerRound || v.Now().Before(head.Gate.Verified.Backoff.Next) {
			continue
		}
		goOn, err := v.compareWithinBudget(ctx, head.Commit)
		if err != nil {
			v.Log.Warn("cannot compare a commit's statuses with GitHub's", "commit", head.String(), "error", err)
		}
		if taken[account]++; !goOn {
			taken[account] = headsPerRound
		}
	}
	return v.Now().Add(sweepInterval), nil
}

// dueHeads lists the heads that are due to be compared. First come those whose gate is closed on record, since after a
// restore GitHub may show it green; they are ordered latest first. The rest follow, starting with the one verified
// longest ago.
func (v *Verifier) dueHeads(ctx context.Context) ([]*store.Head, error) {
	var urgent, rest []*store.Head
	for repository := range v.Projects {
		heads, err := v.Records.OpenHeads(ctx, repository)
		if err != nil {
			return nil, err
		}
		for _, head := range heads {
			switch verified := head.Gate.Verified.At; {
			case verified.Before(v.Started) && head.Gate.State != report.Success:
				urgent = append(urgent, head)
			case verified.Before(v.Started), v.Now().Sub(verified) >= shortestRetention:
				rest = append(rest, head)
			}
		}
	}
	slices.SortFunc(urgent, func(a, b *store.Head) int {
		return cmp.Or(b.Gate.SentAt.Compare(a.Gate.SentAt), cmp.Compare(a.SHA, b.SHA))
	})
	slices.SortFunc(rest, func(a, b *store.Head) int {
		return cmp.Or(a.Gate.Verified.At.Compare(b.Gate.Verified.At), cmp.Compare(a.SHA, b.SHA))
	})
	return append(urgent, rest...), nil
}

// compareWithinBudget reports whether the round should go on to more of the account's heads.
func (v *Verifier) compareWithinBudget(ctx context.Context, commit store.Commit) (goOn bool, err error) {
	w, paused, err := v.writer(ctx, commit.Repository)
	if err != nil || !paused.IsZero() || !v.quotaReservedUntil(commit.Repository).IsZero() {
		return false, err
	}
	// spend records a cost, and reports whether there is any budget left.
	spend := func(cost int) (left bool, err error) {
		spending := store.Spending{Account: "verifying for " + v.GitHub.Account(commit.Repository), At: v.Now()}
		_, err = v.Store.SpendMany(ctx, spending, spending.At.Add(-time.Hour), func(past []store.Spending) int {
			left = len(past)+cost < sweepQuota
			return cost
		})
		return left && err == nil, err
	}
	if left, err := spend(0); !left {
		return false, err
	}
	cost, err := v.compare(ctx, w, commit)
	left, spendErr := spend(cost)
	return left && (err == nil || isRefusal(err)), errors.Join(err, spendErr)
}
