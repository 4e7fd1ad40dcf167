package controller

import (
	"context"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/ci"
)

// GitHub is what the controller asks of GitHub.
type GitHub interface {
	KnownLogin() string
	Login(ctx context.Context) (string, error)
	Facts(ctx context.Context, subject ci.Subject) (ci.Facts, error)
	Ask(ctx context.Context, repository string, q authz.Question) (authz.Answer, error)
}

// Jenkins is what the controller asks of Jenkins.
type Jenkins interface {
	Job(ctx context.Context, path string) (ci.Job, error)
	Survey(ctx context.Context, path string) (ci.Job, []ci.Build, error)
	Start(ctx context.Context, path string, parameterised bool, parameters map[string]string) (id int64, joined bool, err error)
	Item(ctx context.Context, path string, id int64) (ci.Build, error)
	Build(ctx context.Context, path string, number int) (ci.Build, error)
	Search(ctx context.Context, path string, from int) ([]ci.Build, error)
	Stop(ctx context.Context, b ci.Build, signal ci.Signal) error
	Scan(ctx context.Context, project string) error
	Scanning(ctx context.Context, project string) (bool, error)
}

func (c *Controller) perform(ctx context.Context, subject ci.Subject, a ci.Action) (r ci.Result) {
	switch a.Kind {
	case ci.ReadLogin:
		r.Login, r.Err = c.GitHub.Login(ctx)
	case ci.ReadFacts:
		r.Facts, r.Err = c.GitHub.Facts(ctx, subject)
	case ci.ReadRole:
		r.Answer, r.Err = c.GitHub.Ask(ctx, subject.Repository, a.Question)
	case ci.ReadJob:
		r.Job, r.Err = c.Jenkins.Job(ctx, a.Job)
	case ci.SurveyJob:
		r.Job, r.Builds, r.Err = c.Jenkins.Survey(ctx, a.Job)
	case ci.Scan:
		r.Busy, r.Err = c.scan(ctx, a.Run)
	case ci.CheckScan:
		r.Busy, r.Err = c.scanning(ctx, a.Run)
	case ci.Start:
		r.QueueID, r.Joined, r.Err = c.start(ctx, a)
	case ci.Look:
		r.Builds, r.Err = c.look(ctx, a.Run)
	case ci.Search:
		r.Builds, r.Err = c.Jenkins.Search(ctx, a.Run.Job, a.Run.FromBuild)
	case ci.Stop:
		r.Err = c.stop(ctx, a)
	}
	return r
}

// start counts its timeout from when the intent was made, as the rules do when
// they give a request up for lost. A stalled worker then sends nothing.
func (c *Controller) start(ctx context.Context, a ci.Action) (id int64, joined bool, err error) {
	left := a.Run.SentAt.Add(ci.CallTimeout).Sub(c.Now())
	if left <= 0 {
		return 0, false, &ci.Failure{Cause: ci.NotDone, Reason: "ci-bot was held up"}
	}
	ctx, cancel := context.WithTimeout(ctx, left)
	defer cancel()
	return c.Jenkins.Start(ctx, a.Run.Job, a.Parameterised, a.Run.Parameters)
}

func (c *Controller) look(ctx context.Context, r *ci.Run) ([]ci.Build, error) {
	var b ci.Build
	var err error
	if r.Number != 0 {
		b, err = c.Jenkins.Build(ctx, r.Job, r.Number)
	} else {
		b, err = c.Jenkins.Item(ctx, r.Job, r.QueueID)
	}
	if err != nil {
		return nil, err
	}
	return []ci.Build{b}, nil
}

func (c *Controller) stop(ctx context.Context, a ci.Action) error {
	r := a.Run
	if !r.Unique() {
		if wanted, err := c.Store.Wanted(ctx, r); err != nil {
			return err
		} else if wanted {
			return &ci.Failure{Cause: ci.Refused, Reason: "another run counts on it"}
		}
	}
	return c.Jenkins.Stop(ctx, ci.Build{Job: r.Job, QueueID: r.QueueID, Number: r.Number}, a.Signal)
}

const (
	// scanGap lets a scan that was asked for show up in Jenkins before anyone asks again.
	scanGap = 3 * time.Second
	// scanPatience bounds the wait for a scan: after a crash, Jenkins can show
	// one as under way for ever.
	scanPatience = 15 * time.Minute
)

func (c *Controller) scanning(ctx context.Context, r *ci.Run) (bool, error) {
	if c.Now().Sub(r.Scan.Since) > scanPatience {
		return false, nil
	}
	return c.Jenkins.Scanning(ctx, r.Project())
}

// scan sees to it that a scan begins after the run came to want one, and
// reports false once that is over. A project has one scan at a time, whichever
// subjects and replicas want it.
func (c *Controller) scan(ctx context.Context, r *ci.Run) (busy bool, err error) {
	project := r.Project()
	last, err := c.Store.LastScan(ctx, project)
	if err != nil {
		return false, err
	}
	if busy, err := c.scanning(ctx, r); busy || err != nil || last.After(r.Scan.Since) {
		return busy, err
	}
	now := c.Now()
	if ours, err := c.Store.ClaimScan(ctx, project, now, scanGap); !ours {
		return true, err
	}
	if err := c.Jenkins.Scan(ctx, project); err != nil {
		return false, err
	}
	// The store keeps milliseconds, and the mark must come after what it answers.
	return true, c.Store.Scanned(ctx, project, now.Add(time.Millisecond))
}
