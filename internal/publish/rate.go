package publish

import (
	"context"
	"hash/crc32"
	"slices"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// rateWindow is GitHub's one-minute window, plus the time that a request may take to get there.
const rateWindow = time.Minute + call.Timeout

// statusBatchSize is how many variants' statuses are written before the state is read again.
const statusBatchSize = 8

// priority says how much of an account's 180 statuses a minute a status may draw on.
type priority struct {
	// limit is the number of statuses in the window at which a status of this priority must wait.
	limit int
	// jitter is the period over which waiting commits are woken, so that they do not all ask at once.
	jitter time.Duration
}

var (
	closingGate   = priority{180, 0}
	otherGate     = priority{150, 2 * time.Second}
	variantStatus = priority{120, 15 * time.Second}
)

// priorityOf ranks a gate highest if it is to be closed, and GitHub may be showing it open.
func priorityOf(s report.Status, lastGate store.StatusRecord) priority {
	switch {
	case !s.IsGate():
		return variantStatus
	case s.State != report.Success && (lastGate.State == report.Success || lastGate.Unconfirmed):
		return closingGate
	}
	return otherGate
}

// statusSpending is the budget entry for a status.
func (p *Publisher) statusSpending(now time.Time, repository string) store.Spending {
	return store.Spending{Account: "statuses of " + p.GitHub.Account(repository), At: now}
}

// reserveStatuses picks those of the due statuses that may be written now, and counts them against the account's rate
// limit. If any must wait, it says until when.
func (p *Publisher) reserveStatuses(ctx context.Context, now time.Time, commit store.Commit, due []report.Status, lastGate store.StatusRecord) (next []report.Status, again time.Time, err error) {
	if until := p.quotaReservedUntil(commit.Repository); !until.IsZero() && slices.ContainsFunc(due, isVariant) {
		due, again = slices.DeleteFunc(slices.Clone(due), isVariant), until
	}
	if len(due) == 0 {
		return nil, again, nil
	}
	var freed time.Time
	if _, err := p.Store.SpendMany(ctx, p.statusSpending(now, commit.Repository), now.Add(-rateWindow), func(past []store.Spending) int {
		if p.Unmetered {
			past = nil
		}
		if next, freed = choose(due, lastGate, len(past)), now; len(next) == 0 {
			freed = nextTurn(commit, due, lastGate, past)
		}
		return len(next)
	}); err != nil {
		return nil, again, err
	}
	if len(next) < len(due) {
		again = earliest(again, freed)
	}
	return next, again, nil
}

// refundStatuses gives back what was reserved for writes that were never sent.
func (p *Publisher) refundStatuses(ctx context.Context, reservedAt time.Time, repository string, unsent int) error {
	if unsent == 0 {
		return nil
	}
	return p.Store.Refund(ctx, p.statusSpending(reservedAt, repository), unsent)
}

func isVariant(s report.Status) bool { return !s.IsGate() }

// choose picks the next statuses to write, given how many have been written in the window. A gate that closes goes
// first. A gate that opens is written alone, straight after the state was read, and after the variants' statuses
// unless those must wait.
func choose(due []report.Status, lastGate store.StatusRecord, spent int) []report.Status {
	var gate, others []report.Status
	for _, s := range due {
		switch room := priorityOf(s, lastGate).limit - spent; {
		case s.IsGate() && room > 0:
			gate = append(gate, s)
		case !s.IsGate() && len(others) < min(room, statusBatchSize):
			others = append(others, s)
		}
	}
	if len(gate) > 0 && gate[0].State == report.Success && len(others) > 0 {
		return others
	}
	return append(gate, others...)
}

// nextTurn says when the most urgent of the due statuses may be written. It is called only if none may be written now.
func nextTurn(commit store.Commit, due []report.Status, lastGate store.StatusRecord, past []store.Spending) time.Time {
	first := variantStatus
	if i := slices.IndexFunc(due, report.Status.IsGate); i >= 0 {
		first = priorityOf(due[i], lastGate)
	}
	freed := past[len(past)-first.limit].At.Add(rateWindow + time.Millisecond)
	return freed.Add(first.jitter / 1000 * time.Duration(crc32.ChecksumIEEE([]byte(commit.SHA))%1000))
}
