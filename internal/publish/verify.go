package publish

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// shortestRetention is the soonest that GitHub lets a status expire.
const shortestRetention = 24 * time.Hour

// Records is what the Verifier keeps in the database.
type Records interface {
	OpenHeads(ctx context.Context, repository string) ([]*store.Head, error)
	SaveVerification(ctx context.Context, commit store.Commit, v store.Verification, wrong []ci.Hint) error
}

// Reader is what the Verifier asks of GitHub.
type Reader interface {
	ListStatuses(ctx context.Context, repository, sha, etag string) (report.Listing, error)
}

// Verifier compares the statuses on record with those that GitHub shows, and has the
// Publisher write again those that differ. A restored database looks like any other, and
// GitHub does not announce an expiry, so each open head is compared after a start and once a day.
// That is slow, to spare the quota. A head on which something happens is compared at once.
type Verifier struct {
	*Publisher
	Records Records
	Reader  Reader
}

// Verify is the handler of a Verify row.
func (v *Verifier) Verify(ctx context.Context, lease store.Lease) (again time.Time, err error) {
	if lease.Name == store.AllCommits {
		return v.sweep(ctx)
	}
	commit := store.ParseCommit(lease.Name)
	w, again, err := v.writer(ctx, commit.Repository)
	if err != nil || !again.IsZero() {
		return again, err
	}
	if _, err = v.compare(ctx, w, commit); isRefusal(err) {
		v.Log.Warn("cannot compare a commit's statuses with GitHub's", "commit", lease.Name, "error", err)
		return again, nil // the sweep tries again
	}
	return again, err
}

// isRefusal reports whether GitHub answered and rejected the request, as opposed to being unreachable.
func isRefusal(err error) bool {
	return call.Is(err, call.Refused) || call.Is(err, call.Denied) || call.Is(err, call.Missing)
}

// changedBeforeStart reports whether a pull request may have had a push that the records lack. Its time of change
// cannot tell, as any comment moves that.
func (p *Publisher) changedBeforeStart(s ci.State) bool {
	return s.Subject.IsPR() && p.beforeStart(s.Subject.Repository, s.Facts.CreatedAt)
}

// needsVerification reports whether an open subject's statuses should be compared now, without waiting for the sweep.
// After a restore this covers each pull request that got a command or a push since the backup, because the catch-up
// wakes those.
func (p *Publisher) needsVerification(s ci.State, gate store.StatusRecord, known bool) bool {
	changedSince := func(at time.Time) bool { return !s.Facts.UpdatedAt.Before(at.Truncate(time.Second)) }
	switch verified := gate.Verified.At; {
	case !known:
		return p.changedBeforeStart(s) && changedSince(p.Since[s.Subject.Repository])
	case gate.Unconfirmed, p.Now().Before(gate.Verified.Backoff.Next):
		return false
	case verified.Before(s.Merge.ChecksSince): // GitHub says that a required check is missing, which may be the gate.
		return true
	default:
		return changedSince(gate.SentAt) && changedSince(verified) && (verified.Before(p.Started) || p.Now().Sub(gate.SentAt) > shortestRetention)
	}
}

// compare verifies one commit. Its cost is the requests that it took from the quota, and
// those that it takes to bring expired statuses back.
func (v *Verifier) compare(ctx context.Context, w report.Writer, commit store.Commit) (cost int, err error) {
	stored, err := v.Store.CommitStatuses(ctx, commit)
	if err != nil || len(ci.Gatekeepers(stored.States)) == 0 {
		return 0, err
	}
	written, readAt := recordsOf(stored), v.Now()
	last := written[report.GateName].Verified
	listing, err := v.Reader.ListStatuses(ctx, commit.Repository, commit.SHA, last.ETag)
	if err != nil {
		last.Backoff = countFailure(last.Backoff, v.Now(), sweepInterval)
		return listing.Requests, errors.Join(err, v.Records.SaveVerification(ctx, commit, last, nil))
	}
	var wrong []ci.Hint
	expired := 0
	if !listing.Unchanged {
		if stored, err = v.Store.CommitStatuses(ctx, commit); err != nil {
			return listing.Requests, err
		}
		for name, record := range recordsOf(stored) {
			if !record.SentAt.Equal(written[name].SentAt) { // It was written while the listing was being read.
				written[name] = store.StatusRecord{Unconfirmed: true}
			}
		}
		wrong, expired = differences(w, written, listing.Latest)
	}
	verified, cost := store.Verification{At: readAt, ETag: listing.ETag}, listing.Requests+expired
	if hasCheckRuns(w, stored) {
		runs, differ, err := v.compareCheckRuns(ctx, commit, last.CheckRunsETag)
		if cost += runs.Requests; err != nil { // The statuses that are wrong are put right all the same.
			last.Backoff = countFailure(last.Backoff, v.Now(), sweepInterval)
			return cost, errors.Join(err, v.Records.SaveVerification(ctx, commit, last, wrong))
		}
		if verified.CheckRunsETag = runs.ETag; differ {
			wrong, cost = append(wrong, store.HintCheckRuns), cost+1+len(stored.CheckRuns) // at worst, each is written again
		}
	}
	return cost, v.Records.SaveVerification(ctx, commit, verified, wrong)
}

// differences names the statuses that ci-bot must write again, and counts those of them that have expired on GitHub.
// It skips unconfirmed records, which will be written anyway.
func differences(w report.Writer, written records, shown map[string]report.Listed) (wrong []ci.Hint, expired int) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(written)), maps.Keys(shown))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		record, known := written[name]
		status, listed := shown[name]
		ours, inConfig := strings.EqualFold(status.Creator, w.Login), w.Project.Writes(name)
		switch {
		case record.Unconfirmed, status.State == record.State && status.Description == record.Description:
		case !listed && inConfig:
			wrong, expired = append(wrong, ci.Hint(name)), expired+1
		case ours && inConfig, known && (ours || inConfig):
			wrong = append(wrong, ci.Hint(name))
		}
	}
	return wrong, expired
}
