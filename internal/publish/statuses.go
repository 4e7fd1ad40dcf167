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

// maxWrites stays clear of GitHub's 1,000 statuses of one name on one commit.
// Whatever the last of those said would stand for good, even a green gate.
const maxWrites = 900

// maxTriesOnUnknownCommit amounts to about 15 minutes of retries. It applies to a commit that GitHub does not know and
// that is no open subject's head, such as one that a push replaced before GitHub showed it.
const maxTriesOnUnknownCommit = 30

// records is what was written on a commit, by name in lower case.
type records map[string]store.StatusRecord

func recordsOf(stored store.CommitStatuses) records {
	written := records{}
	for _, record := range stored.Records {
		written[strings.ToLower(record.Name)] = *record
	}
	return written
}

func (r records) of(s report.Status) store.StatusRecord { return r[strings.ToLower(s.Name)] }

// Statuses is the handler of a Statuses row.
func (p *Publisher) Statuses(ctx context.Context, lease store.Lease) (again time.Time, err error) {
	commit := store.ParseCommit(lease.Name)
	w, again, err := p.writer(ctx, commit.Repository)
	if err != nil || !again.IsZero() {
		return again, err
	}
	stored, err := p.Store.CommitStatuses(ctx, commit)
	if err != nil {
		return again, err
	}
	// The gate goes first, so that no trouble with check runs holds it up.
	if again, err = p.publishStatuses(ctx, lease, w, stored); err != nil || !hasCheckRuns(w, stored) {
		return again, err
	}
	later, err := p.publishCheckRuns(ctx, lease, w, stored)
	return earliest(again, later), err
}

// publishStatuses writes the statuses that differ, as far as the budget allows.
func (p *Publisher) publishStatuses(ctx context.Context, lease store.Lease, w report.Writer, stored store.CommitStatuses) (again time.Time, err error) {
	commit := store.ParseCommit(lease.Name)
	written, err := p.applyOverwrites(ctx, lease, stored)
	if err != nil {
		return again, err
	}
	open := ci.Gatekeepers(stored.States)
	gate, known := written[report.GateName]
	if slices.ContainsFunc(open, func(s ci.State) bool { return p.needsVerification(s, gate, known) }) {
		if err := p.Store.RequestVerification(ctx, commit); err != nil {
			return again, err
		}
	}

	now := p.Now()
	due, later := written.due(w, stored.States, now)
	if i := slices.IndexFunc(due, opensGate); i >= 0 && p.mayMissHold(commit, stored) {
		due, later = slices.Delete(due, i, i+1), earliest(later, now.Add(holdPollInterval))
	}
	next, again, err := p.reserveStatuses(ctx, now, commit, due, gate)
	if again = earliest(earliest(again, later), w.Expiry(stored.States)); err != nil || len(next) == 0 {
		return again, err
	}
	intents := make([]store.StatusRecord, len(next))
	for i, s := range next {
		intents[i] = intent(s, written.of(s), now)
		if s.IsGate() && !known && !slices.ContainsFunc(open, p.changedBeforeStart) {
			intents[i].Verified.At = now // nothing can have been written on the commit before
		}
	}
	err = p.write(ctx, lease, commit, intents)
	if call.Is(err, call.Awaited) && len(open) == 0 && lease.Failures() >= maxTriesOnUnknownCommit {
		p.Log.Warn("giving up on the statuses of an old commit that GitHub does not know", "commit", lease.Name)
		return time.Time{}, nil
	}
	for _, record := range intents {
		again = earliest(again, rewriteAt(record))
	}
	return again, err
}

// holdPollInterval is how often a green gate that waits for a possible hold is considered again.
const holdPollInterval = time.Second

func opensGate(s report.Status) bool { return s.IsGate() && s.State == report.Success }

// mayMissHold reports whether a hold may have been written that the commit's states do not show yet. It is then too
// early for a green gate, on which GitHub's auto-merge would act at once.
func (p *Publisher) mayMissHold(commit store.Commit, stored store.CommitStatuses) bool {
	started := p.Started.Truncate(time.Millisecond)
	restarted := p.Since[commit.Repository].Before(started)
	return stored.HoldPending || restarted && stored.CaughtUpAt.Before(started)
}

// applyOverwrites returns the statuses on record. It first marks as unconfirmed those that GitHub is known to show
// differently, so that they are written again.
func (p *Publisher) applyOverwrites(ctx context.Context, lease store.Lease, stored store.CommitStatuses) (records, error) {
	written := recordsOf(stored)
	if len(stored.Overwritten) == 0 {
		return written, nil
	}
	var overwritten []store.StatusRecord
	for _, hint := range stored.Overwritten {
		name := string(hint.Hint)
		record, known := written[name]
		if !known {
			record.Status = report.Status{Name: name, State: report.Pending}
		}
		if record.Unconfirmed, record.Writes = true, record.Writes+1; known || len(ci.Gatekeepers(stored.States)) > 0 {
			p.Log.Warn("GitHub does not show a status as ci-bot has it on record; putting it right", "commit", lease.Name, "status", name)
			written[name], overwritten = record, append(overwritten, record)
		}
	}
	return written, p.Store.SaveStatuses(ctx, lease, overwritten, stored.Overwritten)
}

// due lists the statuses that are to be written now, and says when the first of the rest will be.
func (r records) due(w report.Writer, states []ci.State, now time.Time) (due []report.Status, later time.Time) {
	var shown []report.Status
	for _, name := range slices.Sorted(maps.Keys(r)) {
		shown = append(shown, r[name].Status)
	}
	for _, s := range w.Statuses(states, shown) {
		last := r.of(s)
		if last.Writes >= maxWrites {
			s = report.Exhausted(s.Name)
		}
		switch at := rewriteAt(last); {
		case !last.Same(s), last.Unconfirmed && last.Backoff.Failures == 0, !at.IsZero() && !now.Before(at):
			due = append(due, s)
		default:
			later = earliest(later, at)
		}
	}
	return due, later
}

// rewriteAt says when a status that was refused, or may be undone by an earlier write, is to be written again.
func rewriteAt(record store.StatusRecord) time.Time {
	switch {
	case shouldGiveUp(record.Backoff):
	case record.Backoff.Failures > 0:
		return record.Backoff.Next
	case record.NeedsRewrite:
		return record.LateWriteUntil
	}
	return time.Time{}
}

// intent is the record of a status that is about to replace last.
func intent(s report.Status, last store.StatusRecord, now time.Time) store.StatusRecord {
	record := store.StatusRecord{Status: s, Unconfirmed: true, SentAt: now, Writes: last.Writes + 1, Verified: last.Verified}
	if last.Same(s) {
		record.Backoff = last.Backoff
	}
	if landsBy := last.SentAt.Add(call.Timeout); last.Unconfirmed && landsBy.After(last.LateWriteUntil) {
		last.LateWriteUntil = landsBy
	}
	if now.Before(last.LateWriteUntil) {
		record.LateWriteUntil, record.NeedsRewrite = last.LateWriteUntil, last.NeedsRewrite || !last.Same(s)
	}
	return record
}

// write records the intents, sends them, and updates each with its result. A record stays unconfirmed unless GitHub
// confirms the write.
func (p *Publisher) write(ctx context.Context, lease store.Lease, commit store.Commit, intents []store.StatusRecord) error {
	if err := p.Store.SaveStatuses(ctx, lease, intents, nil); err != nil {
		return err
	}
	began := intents[0].SentAt
	sending, cancel := p.withBatchTimeout(ctx, began)
	defer cancel()
	var failure error
	unsent := 0
	for i := range intents {
		record := &intents[i]
		if failure != nil {
			record.SentAt, record.Writes, unsent = time.Time{}, record.Writes-1, unsent+1
			continue
		}
		err := p.GitHub.SetStatus(sending, commit.Repository, commit.SHA, record.Status)
		if err != nil && !call.Is(err, call.Unknown) { // The write failed for certain, so it cannot take effect later.
			record.SentAt, record.Writes = time.Time{}, record.Writes-1
		}
		switch {
		case err == nil:
			record.Unconfirmed, record.Backoff = false, store.Backoff{}
		case call.Is(err, call.Refused): // Only this status is refused, as when its name has been written 1,000 times.
			record.Backoff = countFailure(record.Backoff, p.Now(), minRetryDelay)
			p.Log.Error("GitHub refuses a status", "commit", lease.Name, "error", err, "givingUp", shouldGiveUp(record.Backoff))
		case call.Is(err, call.NotDone):
			failure, unsent = err, 1
		default:
			failure = err
		}
	}
	return errors.Join(failure, p.Store.SaveStatuses(ctx, lease, intents, nil), p.refundStatuses(ctx, began, commit.Repository, unsent))
}

// withBatchTimeout gives a batch of writes one timeout, so that none of them can take effect after that.
func (p *Publisher) withBatchTimeout(ctx context.Context, began time.Time) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, began.Add(call.Timeout).Sub(p.Now()))
}
