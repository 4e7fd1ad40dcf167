// Package publish makes GitHub show what the state says: it writes the statuses, check runs,
// comments and labels that differ, within GitHub's budget.
//
// Each write is recorded before it is sent. After a crash or a lost answer a
// status is therefore sent again, and a check run or a comment is looked for first. The records
// can still be wrong, after a restore from a backup or once statuses have expired,
// so the Verifier compares them with GitHub.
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
	CommitStatuses(ctx context.Context, commit store.Commit) (store.CommitStatuses, error)
	SaveStatuses(ctx context.Context, lease store.Lease, statuses []store.StatusRecord, used []*store.Hint) error
	SaveCheckRuns(ctx context.Context, lease store.Lease, records []store.CheckRunRecord, used []*store.Hint) error
	Wake(ctx context.Context, kind store.Kind, name string) error
	Thread(ctx context.Context, subject ci.Subject) (store.Thread, error)
	SavePost(ctx context.Context, lease store.Lease, post store.Post) error
	Replied(ctx context.Context, lease store.Lease, commentID string) error
	Spend(ctx context.Context, spending store.Spending, since time.Time, allow func([]store.Spending) time.Time) (time.Time, error)
	SpendMany(ctx context.Context, spending store.Spending, since time.Time, grant func([]store.Spending) int) (int, error)
	Refund(ctx context.Context, spending store.Spending, count int) error
	RequestVerification(ctx context.Context, commit store.Commit) error
	PausedUntil(ctx context.Context, account string) (time.Time, error)
}

// GitHub is what the publisher asks of GitHub.
type GitHub interface {
	Login(ctx context.Context) (string, error)
	Account(repository string) string
	ScarceUntil(repository string) time.Time
	SetStatus(ctx context.Context, repository, sha string, status report.Status) error
	WriteCheckRun(ctx context.Context, repository, sha string, run report.CheckRunContent) (report.CheckRun, error)
	ListCheckRuns(ctx context.Context, repository, sha, etag string) (report.CheckRunListing, error)
	Comment(ctx context.Context, subject ci.Subject, body string) (int64, error)
	Edit(ctx context.Context, repository string, id int64, body string) error
	FindComment(ctx context.Context, subject ci.Subject, marker string, since time.Time) (int64, error)
	Labels(ctx context.Context, subject ci.Subject) ([]string, error)
	AddLabel(ctx context.Context, subject ci.Subject, name string) error
	RemoveLabel(ctx context.Context, subject ci.Subject, name string) error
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
	// Since says when each repository was first served, and Started when this process began.
	Since   map[string]time.Time
	Started time.Time
	// Unmetered lifts the limit on statuses and check runs a minute. It is for the demo, whose builds take seconds.
	Unmetered bool

	unknown store.UnknownProjects
}

// beforeStart reports whether an event with this timestamp from GitHub may have happened before this process started.
// If so, the database may since have been restored from a backup, and may lack what ci-bot wrote about the event.
func (p *Publisher) beforeStart(repository string, at time.Time) bool {
	if since := p.Since[repository]; !since.Before(p.Started.Truncate(time.Millisecond)) {
		return at.Before(since.Truncate(time.Second)) // The database is new, so it was not restored.
	}
	return at.Before(p.Started)
}

// writer returns the repository's writer or, if nothing can be published for
// now, when to try again.
func (p *Publisher) writer(ctx context.Context, repository string) (w report.Writer, again time.Time, err error) {
	w = report.Writer{Project: p.Projects[repository], Link: p.Link, Dashboard: p.Dashboard, Now: p.Now()}
	if w.Project == nil {
		return w, p.unknown.RetryAt(repository, p.Now()), nil
	}
	if until, err := p.Store.PausedUntil(ctx, p.GitHub.Account(repository)); err != nil || p.Now().Before(until) {
		return w, until, err
	}
	w.Login, err = p.GitHub.Login(ctx)
	return w, again, err
}

// quotaReservedUntil returns zero unless GitHub's quota is nearly spent. It then returns the time until which the rest
// is reserved for the gate and for replies.
func (p *Publisher) quotaReservedUntil(repository string) time.Time {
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
