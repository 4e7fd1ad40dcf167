package publish

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// batch is how many statuses are written before the state is read again.
const batch = 8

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
	shown := make([]report.Status, len(board.Written))
	for i, written := range board.Written {
		shown[i] = written.Status
	}
	due := differing(w.Statuses(board.States, shown), board.Written)

	now := choose(due)
	if len(now) < len(due) {
		again = p.Now()
	}
	if until := p.scarce(); !until.IsZero() {
		now = slices.DeleteFunc(slices.Clone(due), func(s report.Status) bool { return !s.IsGate() })
		if again = (time.Time{}); len(now) < len(due) {
			again = until
		}
	}
	if len(now) == 0 {
		return again, nil
	}
	return again, p.write(ctx, lease, commit, now)
}

func differing(wanted []report.Status, written []*store.Written) []report.Status {
	sure := map[string]report.Status{}
	for _, w := range written {
		if !w.Unsure {
			sure[strings.ToLower(w.Name)] = w.Status
		}
	}
	return slices.DeleteFunc(wanted, func(s report.Status) bool { return sure[strings.ToLower(s.Name)] == s })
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

func (p *Publisher) write(ctx context.Context, lease store.Lease, commit store.Commit, statuses []report.Status) error {
	records := make([]store.Written, len(statuses))
	for i, s := range statuses {
		records[i] = store.Written{Status: s, Unsure: true}
	}
	if err := p.Store.SaveStatuses(ctx, lease, records); err != nil {
		return err
	}
	var failure error
	for i, s := range statuses {
		failure = p.GitHub.SetStatus(ctx, commit.Repository, commit.SHA, s)
		if ci.Is(failure, ci.Refused) {
			// The commit is gone, or has its 1,000 statuses of this name. Asking again cannot help.
			p.Log.Error("GitHub refuses a status", "commit", commit.String(), "error", failure)
			failure = nil
		}
		if failure != nil {
			break
		}
		records[i].Unsure = false
	}
	return errors.Join(failure, p.Store.SaveStatuses(ctx, lease, records))
}
