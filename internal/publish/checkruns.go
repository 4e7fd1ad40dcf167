package publish

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// settleTime is how long after a write a listing may still lack it.
const settleTime = call.Timeout + time.Second

// checkRunWriter writes one commit's check runs. Unlike a status, a check run cannot simply be sent again: that would
// make a second one, or repeat its annotations. So whenever the records are in doubt, it reads GitHub's listing first.
type checkRunWriter struct {
	*Publisher
	lease   store.Lease
	commit  store.Commit
	records map[string]store.CheckRunRecord // by name, in lower case
}

// hasCheckRuns reports whether a commit gets check runs, or has some from an earlier config.
func hasCheckRuns(w report.Writer, stored store.CommitStatuses) bool {
	return w.Project.Statuses == config.StatusesChecks || len(stored.CheckRuns) > 0
}

func checkRunRecords(stored store.CommitStatuses) map[string]store.CheckRunRecord {
	records := map[string]store.CheckRunRecord{}
	for _, record := range stored.CheckRuns {
		records[strings.ToLower(record.Name)] = *record
	}
	return records
}

// publishCheckRuns writes the check runs that differ, as far as the budget of the variants' statuses allows.
func (p *Publisher) publishCheckRuns(ctx context.Context, lease store.Lease, w report.Writer, stored store.CommitStatuses) (again time.Time, err error) {
	c := checkRunWriter{p, lease, store.ParseCommit(lease.Name), checkRunRecords(stored)}
	evidence, err := p.evidence(ctx, stored.States)
	if err != nil {
		return again, err
	}
	due, later := c.due(w, stored.States, evidence)
	if len(stored.CheckRunHints) > 0 || c.any(isUnanswered) || len(due) > 0 && c.mayBeRestored(stored.States) {
		if until := p.quotaReservedUntil(c.commit.Repository); !until.IsZero() {
			return until, nil
		}
		if err := c.readListing(ctx, due, stored.CheckRunHints); err != nil {
			return again, err
		}
		due, later = c.due(w, stored.States, evidence)
	}

	// Each takes the place of a variant's status in the budget.
	now, asStatuses := p.Now(), make([]report.Status, len(due))
	granted, again, err := p.reserveStatuses(ctx, now, c.commit, asStatuses, store.StatusRecord{})
	if err == nil && len(granted) > 0 {
		err = c.write(ctx, now, due[:len(granted)])
		// A write that GitHub refused or ignored is followed by another.
		left, next := c.due(w, stored.States, evidence)
		if later = next; len(left) > len(due)-len(granted) {
			later = now
		}
	}
	return earliest(earliest(again, later), w.Expiry(stored.States)), err
}

func isExplained(r *ci.Run) bool {
	return r.Report != nil && !r.Superseded && r.Outcome != build.Passed
}

// evidence gathers what the verdicts on the subjects' failures rest on, by run.
func (p *Publisher) evidence(ctx context.Context, states []ci.State) (map[string]ci.Evidence, error) {
	all := map[string]ci.Evidence{}
	for _, s := range ci.Gatekeepers(states) {
		if slices.ContainsFunc(s.Runs, isExplained) {
			thread, err := p.Store.Thread(ctx, s.Subject)
			if err != nil {
				return nil, err
			}
			maps.Copy(all, thread.Evidence)
		}
	}
	return all, nil
}

// refreshVerdicts has a pull request's check runs considered again. New evidence wakes only its comments.
func (p *Publisher) refreshVerdicts(ctx context.Context, w report.Writer, s ci.State) error {
	if w.Project.Statuses != config.StatusesChecks || !s.Facts.Open() || !slices.ContainsFunc(s.Runs, isExplained) {
		return nil
	}
	return p.Store.Wake(ctx, store.Statuses, store.Commit{Repository: s.Subject.Repository, SHA: s.Facts.SHA}.String())
}

func isUnanswered(record store.CheckRunRecord) bool { return !record.SentAt.IsZero() }

func (c checkRunWriter) any(holds func(store.CheckRunRecord) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.records)), holds)
}

// mayBeRestored reports whether GitHub may have check runs that the records lack, because nothing has been seen of
// them since this process started.
func (c checkRunWriter) mayBeRestored(states []ci.State) bool {
	if len(c.records) == 0 {
		return slices.ContainsFunc(states, c.changedBeforeStart)
	}
	return !c.any(func(record store.CheckRunRecord) bool { return !record.SeenAt.Before(c.Started) })
}

// due lists the check runs that are to be written now, and says when the first of the rest will be. Those that replace
// a pass come first.
func (c checkRunWriter) due(w report.Writer, states []ci.State, evidence map[string]ci.Evidence) (due []report.CheckRunContent, later time.Time) {
	var shown []report.CheckRun
	for _, name := range slices.Sorted(maps.Keys(c.records)) {
		record := c.records[name]
		if record.ID != 0 {
			shown = append(shown, record.CheckRun)
		}
		if isUnanswered(record) {
			later = earliest(later, record.SentAt.Add(settleTime))
		}
	}
	var rest []report.CheckRunContent
	for _, wanted := range w.CheckRuns(states, evidence, shown) {
		record := c.records[strings.ToLower(wanted.Name)]
		switch refused := record.Sent.Digest == wanted.Digest && record.Backoff.Failures > 0; {
		case record.Shows(wanted.CheckRun), isUnanswered(record), refused && shouldGiveUp(record.Backoff):
		case refused && c.Now().Before(record.Backoff.Next):
			later = earliest(later, record.Backoff.Next)
		case record.State.AsStatus() == report.Success:
			due = append(due, wanted)
		default:
			rest = append(rest, wanted)
		}
	}
	return append(due, rest...), later
}

// readListing replaces the records with what GitHub shows. A write that got no answer, and that the listing lacks,
// stays in doubt until it can no longer take effect.
func (c checkRunWriter) readListing(ctx context.Context, due []report.CheckRunContent, used []*store.Hint) error {
	readAt := c.Now()
	listing, err := c.GitHub.ListCheckRuns(ctx, c.commit.Repository, c.commit.SHA, "")
	if err != nil {
		return err
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.records)), maps.Keys(listing.Latest))
	for _, wanted := range due { // a record of their absence spares the next reading
		names = append(names, strings.ToLower(wanted.Name))
	}
	var read []store.CheckRunRecord
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		record, listed := c.records[name], listing.Latest[name]
		landed := isUnanswered(record) && listed.ID >= record.ID && listed.Shows(record.Sent)
		mayLag := listed.ID <= record.ID && record.ID != 0 && !record.SeenAt.Before(c.Started) && readAt.Before(record.SeenAt.Add(settleTime))
		if !landed && (mayLag || readAt.Before(record.SentAt.Add(settleTime))) {
			continue
		}
		listed.Name, listed.Variant = cmp.Or(listed.Name, name), cmp.Or(record.Variant, record.Sent.Variant)
		record.CheckRun, record.SeenAt, record.SentAt = listed, readAt, time.Time{}
		c.records[name], read = record, append(read, record)
	}
	return c.Store.SaveCheckRuns(ctx, c.lease, read, used)
}

// write records the intents, sends them, and updates each record with its result.
func (c checkRunWriter) write(ctx context.Context, now time.Time, batch []report.CheckRunContent) error {
	intents := make([]store.CheckRunRecord, len(batch))
	for i, wanted := range batch {
		record := c.records[strings.ToLower(wanted.Name)]
		if record.Sent.Digest != wanted.Digest {
			record.Backoff = store.Backoff{}
		}
		record.Name, record.Sent, record.SentAt = wanted.Name, wanted.CheckRun, now
		intents[i] = record
	}
	if err := c.Store.SaveCheckRuns(ctx, c.lease, intents, nil); err != nil {
		return err
	}
	sending, cancel := c.withBatchTimeout(ctx, now)
	defer cancel()
	var failure error
	unsent := 0
	for i := range intents {
		if failure != nil {
			intents[i].SentAt, unsent = time.Time{}, unsent+1
		} else if failure = c.send(sending, &intents[i], batch[i]); call.Is(failure, call.NotDone) {
			unsent++
		}
		c.records[strings.ToLower(intents[i].Name)] = intents[i]
	}
	return errors.Join(failure, c.Store.SaveCheckRuns(ctx, c.lease, intents, nil), c.refundStatuses(ctx, now, c.commit.Repository, unsent))
}

// send makes one write, and puts its result in the record. It returns no error if the next write may yet succeed.
func (c checkRunWriter) send(ctx context.Context, record *store.CheckRunRecord, wanted report.CheckRunContent) error {
	if record.CanBecome(wanted.CheckRun) {
		if wanted.ID = record.ID; record.Annotated {
			wanted.Annotations = nil
		}
	}
	written, err := c.GitHub.WriteCheckRun(ctx, c.commit.Repository, c.commit.SHA, wanted)
	switch {
	case err == nil:
		*record = store.CheckRunRecord{CheckRun: written, SeenAt: c.Now()}
	case call.Is(err, call.Unknown):
	case call.Is(err, call.Missing) && wanted.ID != 0: // It has expired, or is hidden for now. The listing will tell.
	case call.Is(err, call.Refused):
		record.SentAt, record.Backoff = time.Time{}, countFailure(record.Backoff, c.Now(), minRetryDelay)
		c.Log.Error("GitHub refuses a check run", "commit", c.lease.Name, "error", err, "givingUp", shouldGiveUp(record.Backoff))
		return nil
	default:
		record.SentAt = time.Time{}
	}
	return err
}

// compareCheckRuns reports whether GitHub shows other check runs than those on record.
func (v *Verifier) compareCheckRuns(ctx context.Context, commit store.Commit, etag string) (listing report.CheckRunListing, differ bool, err error) {
	if listing, err = v.GitHub.ListCheckRuns(ctx, commit.Repository, commit.SHA, etag); err != nil || listing.Unchanged {
		return listing, false, err
	}
	stored, err := v.Store.CommitStatuses(ctx, commit)
	records := checkRunRecords(stored)
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(records)), maps.Keys(listing.Latest)) {
		record, listed := records[name], listing.Latest[name]
		differ = differ || !isUnanswered(record) && (listed.ID != record.ID || listed.ID != 0 && !listed.Shows(record.CheckRun))
	}
	return listing, differ, err
}
