package controller

import (
	"context"
	"slices"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// GitHub is what the controller asks of GitHub.
type GitHub interface {
	KnownLogin() string
	Login(ctx context.Context) (string, error)
	Facts(ctx context.Context, subject ci.Subject) (ci.Facts, error)
	Ask(ctx context.Context, repository string, q authz.Question) (authz.Answer, error)
	Checks(ctx context.Context, repository, sha string, last ci.Checks, names []string) (ci.Checks, error)
	Files(ctx context.Context, subject ci.Subject, sha, base string) (files []string, cutShort bool, err error)
	Merge(ctx context.Context, subject ci.Subject, sha, method string) error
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

func (c *Controller) perform(ctx context.Context, project *matrix.Project, subject ci.Subject, a ci.Action, decided time.Time) (r ci.Result) {
	switch a.Kind {
	case ci.ReadLogin:
		r.Login, r.Err = c.GitHub.Login(ctx)
	case ci.ReadFacts:
		r.Facts, r.Err = c.GitHub.Facts(ctx, subject)
	case ci.ReadRole:
		r.Answer, r.Err = c.GitHub.Ask(ctx, subject.Repository, a.Question)
	case ci.ReadChecks:
		r.Checks, r.Err = c.GitHub.Checks(ctx, subject.Repository, a.SHA, a.Checks, project.Gate.Require)
	case ci.ReadFiles:
		r.Files, r.CutShort, r.Err = c.GitHub.Files(ctx, subject, a.SHA, a.Base)
	case ci.TakeSlot:
		has, err := c.Store.TakeSlot(ctx, subject, a.Run)
		r.Busy, r.Err = !has, err
	case ci.ReadPeers:
		r.Peers, r.Green, r.Err = c.peers(ctx, subject, a.SHA)
	case ci.MergePR:
		r.Err = c.inTime(ctx, decided, func(ctx context.Context) error { return c.merge(ctx, subject, a.SHA, project.Merge.Method) })
	case ci.ReadJob:
		r.Job, r.Err = c.Jenkins.Job(ctx, a.Job)
	case ci.SurveyJob:
		r.Job, r.Builds, r.Err = c.Jenkins.Survey(ctx, a.Job)
	case ci.Scan:
		r.Busy, r.Err = c.scan(ctx, a.Run)
	case ci.CheckScan:
		r.Busy, r.Err = c.scanning(ctx, a.Run)
	case ci.Start:
		r.Err = c.inTime(ctx, decided, func(ctx context.Context) (err error) {
			r.QueueID, r.Joined, err = c.Jenkins.Start(ctx, a.Run.Job, a.Parameterised, a.Run.Parameters)
			return err
		})
	case ci.Look:
		r.Builds, r.Err = c.look(ctx, a.Run)
	case ci.Search:
		r.Builds, r.Err = c.Jenkins.Search(ctx, a.Run.Job, a.Run.FromBuild)
	case ci.Stop:
		r.Err = c.stop(ctx, a)
	}
	return r
}

// inTime counts a write's timeout from when it was decided on, as the rules do
// when they give a request up for lost. A stalled worker then sends nothing.
func (c *Controller) inTime(ctx context.Context, decided time.Time, write func(context.Context) error) error {
	left := decided.Add(ci.CallTimeout).Sub(c.Now())
	if left <= 0 {
		return &ci.Failure{Cause: ci.NotDone, Reason: "ci-bot was held up"}
	}
	ctx, cancel := context.WithTimeout(ctx, left)
	defer cancel()
	return write(ctx)
}

func (c *Controller) peers(ctx context.Context, subject ci.Subject, sha string) (peers []ci.State, green bool, err error) {
	board, err := c.Store.Board(ctx, store.Commit{Repository: subject.Repository, SHA: sha})
	green = slices.ContainsFunc(board.Written, func(w *store.Written) bool { return w.IsGate() && w.State == report.Success && !w.Unsure })
	return slices.DeleteFunc(board.States, func(s ci.State) bool { return s.Subject == subject }), green, err
}

// merge gives way to anything that has arrived since the decision: it may be a hold.
func (c *Controller) merge(ctx context.Context, subject ci.Subject, sha, method string) error {
	inbox, err := c.Store.Inbox(ctx, subject)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(inbox.Comments, func(c *ci.Comment) bool { return c.Stage == ci.Received }) ||
		slices.ContainsFunc(inbox.Hints, func(h *store.Hint) bool { return h.Hint.AboutGitHub() }) {
		return &ci.Failure{Cause: ci.NotDone, Reason: "There is news to read before merging"}
	}
	return c.GitHub.Merge(ctx, subject, sha, method)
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
