package publish

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// batch is how many statuses are written before the state is read again.
const batch = 8

// maxWrites stays clear of GitHub's 1,000 statuses of one name on one commit.
// Whatever the last of those said would stand for good, even a green gate.
const maxWrites = 900

// Statuses is the handler of a Statuses row.
func (p *Publisher) Statuses(ctx context.Context, lease store.Lease) (again time.Time, err error) {
	commit := store.ParseCommit(lease.Name)
	w, again, err := p.writer(ctx, commit.Repository)
	if err != nil || !again.IsZero() {
		return again, err
	}
	board, err := p.Store.Board(ctx, commit)
	if err != nil {
		return again, err
	}
	written, err := p.onRecord(ctx, lease, board)
	if err != nil {
		return again, err
	}
	var shown []report.Status
	for _, name := range slices.Sorted(maps.Keys(written)) {
		shown = append(shown, written[name].Status)
	}
	wanted := w.Statuses(board.States, shown)
	for i, s := range wanted {
		if written[strings.ToLower(s.Name)].Writes >= maxWrites {
			wanted[i] = report.Exhausted(s.Name)
		}
	}
	due := slices.DeleteFunc(wanted, func(s report.Status) bool {
		last := written[strings.ToLower(s.Name)]
		return last.Status == s && !last.Unsure && (!last.Redo || p.Now().Before(last.StraysUntil))
	})

	next, rest := choose(due), p.Now()
	if until := p.scarce(commit.Repository); !until.IsZero() {
		next, rest = slices.DeleteFunc(slices.Clone(due), func(s report.Status) bool { return !s.IsGate() }), until
	}
	if len(next) < len(due) {
		again = rest
	}
	again = earliest(again, w.Expiry(board.States))
	records := make([]store.Written, len(next))
	for i, s := range next {
		records[i] = intent(s, written[strings.ToLower(s.Name)], p.Now())
		written[strings.ToLower(s.Name)] = records[i]
	}
	for _, record := range written {
		if record.Redo && p.Now().Before(record.StraysUntil) {
			again = earliest(again, record.StraysUntil)
		}
	}
	if len(records) == 0 {
		return again, nil
	}
	return again, p.write(ctx, lease, commit, records)
}

// onRecord returns what was written, by name in lower case. A status that
// somebody else has overwritten becomes unsure, and so is written again.
func (p *Publisher) onRecord(ctx context.Context, lease store.Lease, board store.Board) (map[string]store.Written, error) {
	written := map[string]store.Written{}
	for _, record := range board.Written {
		written[strings.ToLower(record.Name)] = *record
	}
	if len(board.Overwritten) == 0 {
		return written, nil
	}
	var doubted []store.Written
	for _, hint := range board.Overwritten {
		name := string(hint.Hint)
		record, known := written[name]
		if !known {
			record.Status = report.Status{Name: name, State: report.Pending}
		}
		if record.Unsure, record.Writes = true, record.Writes+1; known || len(ci.Gatekeepers(board.States)) > 0 {
			p.Log.Warn("somebody else wrote a status of ci-bot's; putting it right", "commit", lease.Name, "status", name)
			written[name], doubted = record, append(doubted, record)
		}
	}
	return written, p.Store.SaveStatuses(ctx, lease, doubted, board.Overwritten)
}

// intent is the record of a status that is about to replace last.
func intent(s report.Status, last store.Written, now time.Time) store.Written {
	record := store.Written{Status: s, Unsure: true, SentAt: now, Writes: last.Writes + 1}
	if last.Unsure {
		last.StraysUntil = last.SentAt.Add(ci.CallTimeout)
	}
	if now.Before(last.StraysUntil) {
		record.StraysUntil, record.Redo = last.StraysUntil, last.Redo || last.Status != s
	}
	return record
}

// choose picks the next statuses to write. What closes the gate goes first.
// What opens it goes last and alone, straight after a reading of the state.
func choose(due []report.Status) []report.Status {
	var gate, others []report.Status
	for _, s := range due {
		if s.IsGate() {
			gate = append(gate, s)
		} else {
			others = append(others, s)
		}
	}
	if len(gate) > 0 && gate[0].State == report.Success && len(others) > 0 {
		gate = nil
	}
	return append(gate, others[:min(len(others), batch)]...)
}

func (p *Publisher) write(ctx context.Context, lease store.Lease, commit store.Commit, records []store.Written) error {
	if err := p.Store.SaveStatuses(ctx, lease, records, nil); err != nil {
		return err
	}
	var failure error
	// The batch shares one timeout, so that nothing of it can land after that.
	sending, cancel := context.WithTimeout(ctx, records[0].SentAt.Add(ci.CallTimeout).Sub(p.Now()))
	defer cancel()
	for i, record := range records {
		failure = p.GitHub.SetStatus(sending, commit.Repository, commit.SHA, record.Status)
		if ci.Is(failure, ci.Refused) {
			// The commit is gone, or has its 1,000 statuses of this name. Asking again cannot help.
			p.Log.Error("GitHub refuses a status", "commit", commit.String(), "error", failure)
			failure = nil
		}
		if failure != nil {
			for unsent := i; unsent < len(records); unsent++ {
				if unsent > i || !ci.Is(failure, ci.Unknown) {
					records[unsent].Writes--
				}
			}
			break
		}
		records[i].Unsure = false
	}
	return errors.Join(failure, p.Store.SaveStatuses(ctx, lease, records, nil))
}
