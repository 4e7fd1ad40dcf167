package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
	"ci-bot/internal/throttle"
)

// GitHub is what the controller asks of GitHub.
type GitHub interface {
	KnownLogin() string
	Login(ctx context.Context) (string, error)
	Facts(ctx context.Context, subject ci.Subject) (ci.Facts, error)
	Tip(ctx context.Context, repository, branch string) (string, error)
	Commands(ctx context.Context, subject ci.Subject, vocabulary commands.Vocabulary, since time.Time) ([]*ci.Comment, error)
	Labellings(ctx context.Context, subject ci.Subject, etag string, since time.Time) ([]ci.Labelling, error)
	Ask(ctx context.Context, repository string, q authz.Question) (authz.Answer, error)
	Checks(ctx context.Context, repository, sha string, last ci.Checks, names []string) (ci.Checks, error)
	Files(ctx context.Context, subject ci.Subject, sha, base string) (files []string, cutShort bool, err error)
	Compare(ctx context.Context, repository, base, head string) (ci.Comparison, error)
	Commits(ctx context.Context, repository, base, head string) (ci.Commits, error)
	MergedPR(ctx context.Context, repository, branch, sha string) (ci.MergedPR, error)
	Companion(ctx context.Context, project, repository string, number int, last ci.CompanionFacts) (ci.CompanionFacts, error)
	MayRead(ctx context.Context, repository, login string) (bool, error)
	Merge(ctx context.Context, subject ci.Subject, sha, method string) error
	Enqueue(ctx context.Context, subject ci.Subject, sha string) error
	Dequeue(ctx context.Context, subject ci.Subject) error
	Queue(ctx context.Context, subject ci.Subject) (ci.QueuePlace, error)
}

// Jenkins is what the controller asks of Jenkins.
type Jenkins interface {
	Job(ctx context.Context, path string) (build.Job, error)
	Defaults(ctx context.Context, path string) (map[string]string, error)
	Survey(ctx context.Context, path string) (build.Job, []build.Snapshot, error)
	Start(ctx context.Context, path string, parameterised bool, parameters map[string]string) (id int64, joined bool, err error)
	Item(ctx context.Context, path string, id int64) (build.Snapshot, error)
	Build(ctx context.Context, path string, number int) (build.Snapshot, error)
	Search(ctx context.Context, path string, from int) ([]build.Snapshot, error)
	Stop(ctx context.Context, b build.Snapshot, signal build.Signal) error
	Scan(ctx context.Context, project string) error
	Scanning(ctx context.Context, project string) (bool, error)
}

// perform carries out one request. The value has the type that the request declares.
func (c *Controller) perform(ctx context.Context, project *matrix.Project, subject ci.Subject, request call.Request, decided time.Time) (value any, err error) {
	ctx = throttle.For(ctx, subject.String())
	switch r := request.(type) {
	case ci.ReadLogin:
		return c.GitHub.Login(ctx)
	case ci.ReadFacts:
		return c.GitHub.Facts(ctx, subject)
	case ci.ReadTip:
		return c.GitHub.Tip(ctx, subject.Repository, r.Branch)
	case ci.FetchCommands:
		return nil, c.fetchCommands(ctx, project, subject)
	case ci.ReadRole:
		return c.GitHub.Ask(ctx, subject.Repository, r.Question)
	case ci.ReadChecks:
		return c.GitHub.Checks(ctx, subject.Repository, r.SHA, r.Last, project.Gate.Require)
	case ci.ReadFiles:
		names, cutShort, err := c.GitHub.Files(ctx, subject, r.SHA, r.Base)
		return ci.Files{Names: names, CutShort: cutShort}, err
	case ci.CompareCommits:
		return c.GitHub.Compare(ctx, subject.Repository, r.Base, r.Head)
	case ci.ListCommits:
		return c.GitHub.Commits(ctx, subject.Repository, r.Base, r.Head)
	case ci.FindMergedPR:
		return c.GitHub.MergedPR(ctx, subject.Repository, r.Branch, r.SHA)
	case ci.ReadCompanion:
		return c.GitHub.Companion(ctx, subject.Repository, r.Repository, r.Number, r.Last)
	case ci.ReadAccess:
		return c.GitHub.MayRead(ctx, r.Repository, r.Login)
	case ci.TakeSlot:
		return c.Store.TakeSlot(ctx, subject, r.Run)
	case ci.ReadFailedPulls:
		return c.Store.FailedPulls(ctx, subject.Repository, r.Since)
	case ci.TakeTicket:
		return c.Store.TakeTicket(ctx, subject.Repository, r, c.Now())
	case ci.ReadPasses:
		return c.Store.Passes(ctx, subject, r.Variant, r.Around)
	case ci.ReadEvidence:
		return c.Store.Evidence(ctx, subject, r.Run)
	case ci.ReadBreakages:
		return c.Store.Breakages(ctx, subject.Repository, r.Branch)
	case ci.ClaimBreakage:
		return c.Store.ClaimBreakage(ctx, subject, r.Breakage)
	case ci.RecordBreakage:
		return nil, c.Store.RecordBreakage(ctx, subject, r.Breakage)
	case ci.ReadPeers:
		return c.peers(ctx, subject, r.SHA)
	case ci.MergePR:
		return nil, c.merge(ctx, project, subject, decided, func(ctx context.Context) error { return c.GitHub.Merge(ctx, subject, r.SHA, project.Merge.Method) })
	case ci.Enqueue:
		return nil, c.merge(ctx, project, subject, decided, func(ctx context.Context) error { return c.GitHub.Enqueue(ctx, subject, r.SHA) })
	case ci.Dequeue:
		return nil, c.withDeadline(ctx, decided, func(ctx context.Context) error { return c.GitHub.Dequeue(ctx, subject) })
	case ci.ReadQueue:
		return c.GitHub.Queue(ctx, subject)

	case build.ReadJob:
		return c.Jenkins.Job(ctx, r.Job)
	case build.ReadDefaults:
		return c.Jenkins.Defaults(ctx, r.Job)
	case build.SurveyJob:
		job, builds, err := c.Jenkins.Survey(ctx, r.Job)
		return build.Survey{Job: job, Builds: builds}, err
	case build.ScanProject:
		return c.scan(ctx, r.Build)
	case build.CheckScan:
		return c.scanning(throttle.Urgently(ctx), r.Build)
	case build.Start:
		return c.start(ctx, r, decided)
	case build.Look:
		return c.look(ctx, r)
	case build.Stop:
		return nil, c.stop(ctx, r)
	}
	panic(fmt.Sprintf("the controller cannot carry out a %T", request))
}

// errStalled keeps a worker that has stalled from sending what it decided on long
// ago. Another replica may have taken the subject over meanwhile.
var errStalled = &call.Failure{Cause: call.NotDone, Reason: "ci-bot was held up"}

// withDeadline runs a write to GitHub with a timeout that counts from when the write was decided on.
func (c *Controller) withDeadline(ctx context.Context, decided time.Time, write func(context.Context) error) error {
	left := decided.Add(call.Timeout).Sub(c.Now())
	if left <= 0 {
		return errStalled
	}
	ctx, cancel := context.WithTimeout(ctx, left)
	defer cancel()
	return write(ctx)
}

func (c *Controller) peers(ctx context.Context, subject ci.Subject, sha string) (ci.Peers, error) {
	board, err := c.Store.CommitStatuses(ctx, store.Commit{Repository: subject.Repository, SHA: sha})
	green := slices.ContainsFunc(board.Records, func(w *store.StatusRecord) bool { return w.IsGate() && w.State == report.Success && !w.Unconfirmed })
	return ci.Peers{States: slices.DeleteFunc(board.States, func(s ci.State) bool { return s.Subject == subject }), Green: green}, err
}

// merge merges or enqueues a pull request, unless a comment or a hint has arrived since the decision. That could be a hold or a
// push, so the rules must see it first.
func (c *Controller) merge(ctx context.Context, project *matrix.Project, subject ci.Subject, decided time.Time, write func(context.Context) error) error {
	inbox, err := c.Store.Inbox(ctx, subject)
	if err != nil {
		return err
	}
	// The state is read second, since a comment that has been obeyed meanwhile shows only there.
	state, err := c.Store.State(ctx, subject)
	if err != nil {
		return err
	}
	if !state.Merge.Wanted() || !state.Gate(project, c.Now()).Open() || slices.ContainsFunc(inbox.Comments, (*ci.Comment).MayStopMerge) ||
		slices.ContainsFunc(inbox.Hints, func(h *store.Hint) bool { return h.Hint.AboutGitHub() }) {
		return &call.Failure{Cause: call.NotDone, Reason: "There is news to read before merging"}
	}
	return c.withDeadline(ctx, decided, write)
}

func (c *Controller) start(ctx context.Context, r build.Start, decided time.Time) (item build.QueueItem, err error) {
	if c.Now().Sub(decided) >= call.Timeout {
		return item, errStalled
	}
	item.ID, item.Joined, err = c.Jenkins.Start(ctx, r.Build.Job, r.Parameterised, r.Build.Parameters)
	return item, err
}

func (c *Controller) look(ctx context.Context, r build.Look) (build.Found, error) {
	b := r.Build
	if !b.Wanted() { // The build is to be stopped, which should not wait behind other requests.
		ctx = throttle.Urgently(ctx)
	}
	if r.Search {
		builds, err := c.Jenkins.Search(ctx, b.Job, b.FromBuild)
		return build.Found{Builds: builds, JobMissing: call.Is(err, call.Missing)}, err
	}
	var found build.Snapshot
	var err error
	if b.Number == 0 {
		found, err = c.Jenkins.Item(ctx, b.Job, b.QueueID)
	} else if found, err = c.Jenkins.Build(ctx, b.Job, b.Number); call.Is(err, call.Missing) {
		if _, err := c.Jenkins.Job(ctx, b.Job); err != nil {
			return build.Found{JobMissing: call.Is(err, call.Missing)}, err
		}
	}
	if err != nil {
		return build.Found{}, err
	}
	return build.Found{Builds: []build.Snapshot{found}}, nil
}

func (c *Controller) stop(ctx context.Context, r build.Stop) error {
	b := r.Build
	if !b.HasOwnID() {
		if wanted, err := c.Store.Wanted(ctx, b); err != nil {
			return err
		} else if wanted {
			return &call.Failure{Cause: call.Refused, Reason: "another run counts on it"}
		}
	}
	return c.Jenkins.Stop(ctx, build.Snapshot{Job: b.Job, QueueID: b.QueueID, Number: b.Number}, r.Signal)
}
