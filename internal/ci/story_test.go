package ci_test

// The tests of this package are stories, each of which states one rule of the docs.
// Only the files named story_*_test.go and this one know how the rules keep their
// state and ask for calls. The stories speak through the methods of story.

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	"ci-bot/internal/testenv"
)

// Lines of a project's spec that many stories share.
const (
	oneJob         = "jobs: [{name: unit}]"
	twoJobs        = "jobs: [{name: lint}, {name: unit}]"
	multibranchJob = "jobs: [{name: unit, jenkins: {path: 'unit/{ref}'}}]"
	manual         = "trigger: manual\n"
	linkAxis       = "axes: {link: {shared: {}, static: {}}}\n"
)

// story plays one pull request, or one head of a branch, through ci.Decide. It stands in
// for the controller, the watcher, GitHub and Jenkins. Time passes only as the story says.
//
// Its people are "author", who opened the pull request, "committer" and "admin". Any other login is a stranger.
type story struct {
	t       *testing.T
	project *matrix.Project
	now     time.Time
	github  fakeGitHub
	jenkins fakeJenkins
	store   fakeStore

	repository fakeRepository

	state    ci.State
	observed ci.Observed
	wake     time.Time
	underWay []call.Completed // each with the time at which it ends

	failures    map[string]*call.Failure
	lostAnswers map[string]bool
	delays      map[string]time.Duration
	callCounts  map[string]int

	runs  []*ci.Run // all that there have been, archived ones too
	audit []ci.Entry
}

var beginning = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func sha(n int) string { return strings.Repeat(fmt.Sprint(n), 40) }

// newStory is a project with these lines in its spec, before its pull request is opened.
// The head is sha(1), and the tip of the base, master, is sha(9).
func newStory(t *testing.T, spec string) *story {
	s := &story{
		t: t, project: newProject(t, spec), now: beginning, github: newFakeGitHub(), jenkins: newFakeJenkins(), state: ci.State{Subject: ci.PR("a/b", 1)},
		failures: map[string]*call.Failure{}, lostAnswers: map[string]bool{}, delays: map[string]time.Duration{}, callCounts: map[string]int{},
	}
	s.beginTurn()
	return s
}

func newProject(t *testing.T, spec string) *matrix.Project {
	const admins = "admins: {users: [admin]}"
	if !strings.Contains(spec, "access: {") {
		spec = "access: {}\n" + spec
	}
	spec = "repository: a/b\njenkins: {path: '{job}'}\n" + strings.Replace(spec, "access: {", "access: {"+admins+", ", 1)
	parsed := testenv.Must(config.Parse(config.File{Text: []byte("spec:\n  " + strings.ReplaceAll(spec, "\n", "\n  "))}))(t)
	return matrix.Expand(parsed[0])
}

// editConfig replaces the project's spec while ci-bot runs.
func (s *story) editConfig(spec string) {
	s.project = newProject(s.t, spec)
	s.decide()
}

// wait lets time pass, and has the rules decide whenever they asked to or a result comes.
func (s *story) wait(length time.Duration) {
	for end := s.now.Add(length); ; {
		next := s.wake
		for _, result := range s.underWay {
			if next.IsZero() || result.EndedAt.Before(next) {
				next = result.EndedAt
			}
		}
		if next.IsZero() || next.After(end) {
			s.now = later(s.now, end)
			return
		}
		s.now = later(s.now, next)
		s.receive(s.now)
		s.decide()
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// crash kills ci-bot and starts it again, so that it forgets all that was not saved.
func (s *story) crash() {
	s.underWay = nil
	s.beginTurn()
	s.decide()
}

// beginTurn forgets what has been read, as the controller does each time it takes up a subject.
func (s *story) beginTurn() {
	s.observed = ci.Observed{Login: s.observed.Login, Since: beginning.Add(-time.Hour), Resync: time.Minute, Retention: time.Hour, ResendAfter: 5 * time.Minute,
		Pauses: s.repository.pauses}
}

func (s *story) hint(hints ...ci.Hint) {
	s.observed.Receive(hints, false)
	s.decide()
}

// decide applies the rules until they ask for nothing that can be answered now.
func (s *story) decide() {
	for range 1000 {
		decision := ci.Decide(s.project, s.state, &s.observed, s.now)
		s.observed.Begin(decision.Requests)
		s.save(decision)
		for _, request := range decision.Requests {
			kind := reflect.TypeOf(request).Name()
			value, err := s.perform(kind, request)
			s.underWay = append(s.underWay, call.Completed{Request: request, Result: call.Result[any]{Value: value, Err: err, AskedAt: s.now},
				EndedAt: s.now.Add(s.delays[kind] + time.Millisecond)})
		}
		if directed := s.carryOut(); s.receive(s.now.Add(time.Millisecond)) || directed {
			continue
		}
		if !s.observed.Busy() {
			s.beginTurn()
		}
		hints := s.watcherHints()
		if hints == nil {
			return
		}
		s.observed.Receive(hints, false)
	}
	s.t.Fatal("the rules never come to rest")
}

// save keeps a decision's state, and what the store and the publisher would make of it.
func (s *story) save(decision ci.Decision) {
	s.state, s.wake = decision.State, decision.Wake
	s.audit = append(s.audit, s.state.Audit...)
	for _, r := range s.state.Runs {
		if r.Serial > len(s.runs) {
			s.runs = append(s.runs, r)
		}
		s.runs[r.Serial-1] = r
	}
	s.releaseSlots()
	s.publish()
}

// receive records the results that end by a time, and moves the clock there if there are any.
func (s *story) receive(by time.Time) (received bool) {
	s.underWay = slices.DeleteFunc(s.underWay, func(result call.Completed) bool {
		if result.EndedAt.After(by) {
			return false
		}
		s.observed.Record(result)
		s.now, received = by, true
		return true
	})
	return received
}

func (s *story) perform(kind string, request call.Request) (any, error) {
	s.callCounts[kind]++
	if start, ok := request.(build.Start); ok {
		s.jenkins.lastRequest = start.Build
	}
	if failure := s.failures[kind]; failure != nil {
		return nil, failure
	}
	if kind == "MergePR" && s.github.hasQueue {
		return nil, &call.Failure{Cause: call.Refused, Err: ci.ErrQueueRequired}
	}
	value, err := s.askGitHub(request), error(nil)
	if value == nil {
		value = s.askStore(request)
	}
	if value == nil {
		value, err = s.askJenkins(request)
	}
	if s.lostAnswers[kind] {
		return nil, cutOff
	}
	return value, err
}

// calls has the names by which stories refer to ci-bot's calls, with the types of their requests.
var calls = map[string][]string{
	"read pull request": {"ReadFacts"},
	"read role":         {"ReadRole"},
	"read base":         {"ReadTip"},
	"read checks":       {"ReadChecks"},
	"read files":        {"ReadFiles"},
	"read companion":    {"ReadCompanion"},
	"read access":       {"ReadAccess"},
	"list commits":      {"ListCommits"},
	"take ticket":       {"TakeTicket"},
	"record breakage":   {"RecordBreakage"},
	"merge":             {"MergePR"},
	"enqueue":           {"Enqueue"},
	"dequeue":           {"Dequeue"},
	"compare":           {"CompareCommits"},
	"read job":          {"ReadJob", "SurveyJob"},
	"read defaults":     {"ReadDefaults"},
	"scan":              {"ScanProject"},
	"start":             {"Start"},
	"look":              {"Look"},
	"stop":              {"Stop"},
}

func (s *story) kindsOf(name string) []string {
	s.t.Helper()
	if calls[name] == nil {
		s.t.Fatalf("there is no call named %q", name)
	}
	return calls[name]
}

// failure is a way in which a call can fail.
type failure = *call.Failure

var (
	denied       failure = &call.Failure{Cause: call.Denied, Reason: "401"}
	notFound     failure = &call.Failure{Cause: call.Missing, Reason: "404"}
	unavailable  failure = &call.Failure{Cause: call.NotDone, Reason: "503"}
	cutOff       failure = &call.Failure{Reason: "504", StillWaiting: true} // the request may yet take effect
	failedAtOnce failure = &call.Failure{Reason: "502"}                     // so may this one

	baseModified  failure = &call.Failure{Cause: call.Outdated, Reason: "Base branch was modified"}
	checkAwaited  failure = &call.Failure{Cause: call.Awaited, Reason: "The check docs is in progress"}
	reviewMissing failure = &call.Failure{Cause: call.Refused, Reason: "A review is required"}
)

// rateLimited is GitHub's refusal under a limit that ends after this long.
func (s *story) rateLimited(length time.Duration) failure {
	return &call.Failure{Cause: call.NotDone, Reason: "429", NotBefore: s.now.Add(length)}
}

// refuses makes each such call fail, with no effect, until the service recovers.
func (s *story) refuses(name string, how failure) {
	s.t.Helper()
	for _, kind := range s.kindsOf(name) {
		s.failures[kind] = how
	}
}

// losesAnswers makes each such call take effect and then be cut off, until the service recovers.
func (s *story) losesAnswers(name string) {
	s.t.Helper()
	for _, kind := range s.kindsOf(name) {
		s.lostAnswers[kind] = true
	}
}

// answersAfter makes each such call take this long, until the service recovers.
func (s *story) answersAfter(name string, length time.Duration) {
	s.t.Helper()
	for _, kind := range s.kindsOf(name) {
		s.delays[kind] = length
	}
}

// recovers makes all further calls work, and at once.
func (s *story) recovers() {
	clear(s.failures)
	clear(s.lostAnswers)
	clear(s.delays)
}

// count is how many such calls ci-bot has made.
func (s *story) count(name string) (count int) {
	s.t.Helper()
	for _, kind := range s.kindsOf(name) {
		count += s.callCounts[kind]
	}
	return count
}

func (s *story) variant(name string) *matrix.Variant {
	s.t.Helper()
	v := s.project.Variant(name)
	if v == nil {
		s.t.Fatalf("there is no variant %s", name)
	}
	return v
}

// run is the run that speaks for a variant.
func (s *story) run(variant string) *ci.Run {
	s.t.Helper()
	r := s.state.Current(s.variant(variant))
	if r == nil {
		s.t.Fatalf("%s has no run", variant)
	}
	return r
}

// storeAsAnOlderVersion leaves out of a run what the first release did not store.
func (s *story) storeAsAnOlderVersion(variant string) { s.run(variant).Axes = "" }

// finding is what the examination of a build's log or artifacts reports.
type finding = ci.Report

var (
	compileError = finding{Signature: "undeclared", Cause: "error: 'x' was not declared"}
	genericError = finding{Cause: "exit code 1"}
	lostAgent    = finding{Infrastructure: "Agent went offline"}
	brokenRule   = finding{Problems: []string{"lib.so does not export run"}}
	unreadable   = finding{Unread: "Jenkins does not show the file"}
)

func artifactOf(bytes int64) finding {
	return finding{Sizes: []ci.Size{{Path: "lib.so", Bytes: bytes}}}
}

// examine delivers the report on the log or artifacts of a variant's latest build, which the rules must have asked for.
func (s *story) examine(variant string, found finding) {
	s.t.Helper()
	for _, r := range slices.Backward(s.state.Runs) {
		if r.Variant == variant && r.Examining != "" {
			found.Run = r.ID
			s.observed.Take([]*ci.Report{&found})
			s.decide()
			return
		}
	}
	s.t.Fatalf("no examination of %s was asked for", variant)
}
