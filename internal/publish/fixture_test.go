package publish

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
)

const repository = "a/b"

// fixture is a publisher on a real database, with a clock that the test moves. It also plays GitHub.
type fixture struct {
	*Verifier
	t   *testing.T
	db  *store.Store
	now time.Time

	// refuse may fail a request, given as "status NAME", "comment", "edit", "find" or "list SHA".
	refuse    func(request string) error
	requests  []string
	statuses  map[string]map[string]report.Listed // by commit and name
	checkRuns []report.CheckRunContent            // of any commit; the first has the id 1
	comments  []string
	labels    []string
}

func setUp(t *testing.T, jobs int) *fixture {
	return setUpOn(t, filepath.Join(t.TempDir(), "ci-bot.db"), jobs)
}

func setUpOn(t *testing.T, database string, jobs int) *fixture {
	t.Parallel()
	text := "spec:\n  repository: " + repository + "\n  jenkins: {path: x}\n  jobs:\n"
	for i := range jobs {
		text += fmt.Sprintf("    - name: job%d\n", i)
	}
	f := &fixture{t: t, db: testenv.Must(store.Open(t.Context(), database))(t), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		statuses: map[string]map[string]report.Listed{}}
	t.Cleanup(func() { testenv.OK(t, f.db.Close()) })
	projects := matrix.ExpandAll(testenv.Must(config.Parse(config.File{Text: []byte(text)}))(t))
	f.Verifier = &Verifier{Records: f.db, Reader: f, Publisher: f.newPublisher(projects, f.now)}
	return f
}

// newPublisher makes a replica's publisher, which shares only the database and GitHub with the others.
func (f *fixture) newPublisher(projects matrix.Projects, started time.Time) *Publisher {
	return &Publisher{
		Projects: projects, Store: f.db, GitHub: f,
		Link: func(string, int) string { return "" }, Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return f.now },
		Since: map[string]time.Time{repository: started}, Started: started,
	}
}

// work runs a handler on one row. The rows that it wakes are left for the test to run.
func (f *fixture) work(name string, handle store.Handler) (again time.Time, err error) {
	const kind = store.Logs // which nothing here wakes
	testenv.OK(f.t, f.db.Wake(f.t.Context(), kind, name))
	lease, _, err := f.db.Claim(f.t.Context(), kind)
	testenv.OK(f.t, err)
	again, err = handle(f.t.Context(), lease)
	testenv.OK(f.t, f.db.Finish(f.t.Context(), lease, time.Time{}, 0))
	return again, err
}

func (f *fixture) save(s ci.State) {
	testenv.Must(f.work(s.Subject.String(), func(ctx context.Context, lease store.Lease) (time.Time, error) {
		return time.Time{}, f.db.Save(ctx, lease, ci.State{}, s, nil)
	}))(f.t)
}

// open saves a pull request, whose head is named after it, on which each variant came to this outcome.
func (f *fixture) open(number int, outcome build.Outcome) ci.State {
	s := ci.State{Subject: ci.PR(repository, number), Active: true, Facts: ci.Facts{SHA: fmt.Sprint("head", number), CreatedAt: f.now, UpdatedAt: f.now}}
	for _, v := range f.Projects[repository].Variants {
		s.Runs = append(s.Runs, &ci.Run{Build: build.Build{ID: s.Facts.SHA + v.Name, SHA: s.Facts.SHA, Phase: build.Ended, Outcome: outcome},
			Variant: v.Name, Definition: v.Definition})
	}
	f.save(s)
	return s
}

// ask gives an issue comments whose replies are due.
func (f *fixture) ask(number, comments int) ci.State {
	s := ci.State{Subject: ci.PR(repository, number)}
	for i := range comments {
		s.Comments = append(s.Comments, &ci.Comment{ID: fmt.Sprint("comment/", i), Stage: ci.Answered, Role: authz.Committer, Answers: []ci.Answer{{Verb: commands.Help}}})
	}
	f.save(s)
	return s
}

// publish writes all of a head's statuses that can go now.
func (f *fixture) publish(s ci.State) (again time.Time, err error) {
	for again = f.now; again.Equal(f.now) && err == nil; {
		again, err = f.work(store.Commit{Repository: repository, SHA: s.Facts.SHA}.String(), f.Statuses)
	}
	return again, err
}

func (f *fixture) post(s ci.State) (again time.Time, err error) {
	return f.work(s.Subject.String(), f.Posts)
}

// untilQuiet does a subject's work each time that it is due, or an hour after an error, and says how long that took.
func (f *fixture) untilQuiet(s ci.State, work func(ci.State) (time.Time, error)) time.Duration {
	for began := f.now; f.now.Sub(began) < 7*24*time.Hour; {
		switch again, err := work(s); {
		case err != nil:
			f.now = f.now.Add(time.Hour)
		case again.IsZero():
			return f.now.Sub(began)
		default:
			f.now = again
		}
	}
	f.t.Fatal("the work never ends")
	return 0
}

func (f *fixture) fail(prefix string, cause call.Cause) {
	f.refuse = func(request string) error {
		if strings.HasPrefix(request, prefix) {
			return &call.Failure{Cause: cause}
		}
		return nil
	}
}

func (f *fixture) count(prefix string) int {
	return len(slices.DeleteFunc(slices.Clone(f.requests), func(request string) bool { return !strings.HasPrefix(request, prefix) }))
}

func (f *fixture) gate(s ci.State) report.State {
	return f.statuses[s.Facts.SHA][report.GateName].State
}

func (f *fixture) request(request string) error {
	if f.requests = append(f.requests, request); f.refuse == nil {
		return nil
	}
	return f.refuse(request)
}

func (*fixture) Login(context.Context) (string, error) { return "robot", nil }
func (*fixture) Account(string) string                 { return "" }
func (*fixture) ScarceUntil(string) time.Time          { return time.Time{} }

func (f *fixture) SetStatus(_ context.Context, _, sha string, status report.Status) error {
	err := f.request("status " + status.Name)
	if f.statuses[sha] == nil {
		f.statuses[sha] = map[string]report.Listed{}
	}
	if err == nil {
		f.statuses[sha][status.Name] = report.Listed{Status: status, Creator: "robot"}
	}
	return err
}

func (f *fixture) ListStatuses(_ context.Context, _, sha, etag string) (report.Listing, error) {
	err, current := f.request("list "+sha), digest(fmt.Sprint(f.statuses[sha]))
	if err == nil && etag == current {
		return report.Listing{ETag: etag, Unchanged: true}, nil
	}
	return report.Listing{Latest: maps.Clone(f.statuses[sha]), ETag: current, Requests: 1}, err
}

func (f *fixture) Comment(_ context.Context, _ ci.Subject, body string) (int64, error) {
	if err := f.request("comment"); err != nil {
		return 0, err
	}
	f.comments = append(f.comments, body)
	return int64(len(f.comments)), nil
}

func (f *fixture) Edit(_ context.Context, _ string, id int64, body string) error {
	err := f.request("edit")
	if err == nil {
		f.comments[id-1] = body
	}
	return err
}

func (f *fixture) FindComment(_ context.Context, _ ci.Subject, marker string, _ time.Time) (int64, error) {
	if err := f.request("find"); err != nil {
		return 0, err
	}
	return int64(1 + slices.IndexFunc(f.comments, func(body string) bool { return strings.HasSuffix(body, marker) })), nil
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
