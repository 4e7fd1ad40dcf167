// Package publish makes GitHub show what the state says: it writes the statuses
// and comments that differ, within GitHub's budget.
//
// Each write is recorded before it is sent. After a crash or a lost answer a
// status is therefore sent again, and a comment is looked for first.
package publish

import (
	"context"
	"log/slog"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// Store is what the publisher keeps in the database.
type Store interface {
	Board(ctx context.Context, commit store.Commit) (store.Board, error)
	SaveStatuses(ctx context.Context, lease store.Lease, statuses []store.Written, used []*store.Hint) error
	Thread(ctx context.Context, subject ci.Subject) (store.Thread, error)
	SavePost(ctx context.Context, lease store.Lease, post store.Post) error
	Replied(ctx context.Context, lease store.Lease, commentID string) error
	Spend(ctx context.Context, spending store.Spending, since time.Time, allow func([]store.Spending) time.Time) (time.Time, error)
	PausedUntil(ctx context.Context, account string) (time.Time, error)
}

// GitHub is what the publisher asks of GitHub.
type GitHub interface {
	Login(ctx context.Context) (string, error)
	Account(repository string) string
	ScarceUntil(repository string) time.Time
	SetStatus(ctx context.Context, repository, sha string, status report.Status) error
	Comment(ctx context.Context, subject ci.Subject, body string) (int64, error)
	Edit(ctx context.Context, repository string, id int64, body string) error
	FindComment(ctx context.Context, subject ci.Subject, marker string, since time.Time) (int64, error)
}

// Publisher publishes the subjects of its projects.
type Publisher struct {
	Projects matrix.Projects
	Store    Store
	GitHub   GitHub
	Link     func(job string, number int) string
	// Dashboard is its public address, or "".
	Dashboard string
	Log       *slog.Logger
	Now       func() time.Time
}

// writer returns the repository's writer or, if nothing can be published for
// now, when to try again.
func (p *Publisher) writer(ctx context.Context, repository string) (w report.Writer, again time.Time, err error) {
	w = report.Writer{Project: p.Projects[repository], Link: p.Link, Dashboard: p.Dashboard, Now: p.Now()}
	if w.Project == nil {
		return w, p.Now().Add(store.Elsewhere), nil
	}
	if until, err := p.Store.PausedUntil(ctx, p.GitHub.Account(repository)); err != nil || p.Now().Before(until) {
		return w, until, err
	}
	w.Login, err = p.GitHub.Login(ctx)
	return w, again, err
}

// scarce says until when the quota is kept for the gate and replies, or zero.
func (p *Publisher) scarce(repository string) time.Time {
	if until := p.GitHub.ScarceUntil(repository); p.Now().Before(until) {
		return until
	}
	return time.Time{}
}

// earliest returns the earlier of two times, of which zero means never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
