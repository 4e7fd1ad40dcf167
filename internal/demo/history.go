package demo

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/matrix"
)

const (
	historyDays = 32
	firstNumber = 101 // leaves room for the pull requests that are played with
)

var (
	logins  = []string{author, committer, "kernel-dev", "docs-dev", "gpu-dev", "build-dev"}
	changes = []string{"Speed up", "Fix a race in", "Add float16 to", "Document", "Vectorise", "Remove a copy from", "Check the shapes in", "Test"}
	parts   = []string{"the softmax kernel", "batch normalisation", "the ONNX exporter", "sparse dot", "the engine's scheduler", "the image iterator", "pooling"}
)

// past generates the history that the dashboard shows. None of its runs is under way, so neither stand-in is
// ever asked about it.
type past struct {
	project *matrix.Project
	rng     *rand.Rand
	now     time.Time
	states  []ci.State
	builds  map[string]int // by job
}

func invent(project *matrix.Project, now time.Time) []ci.State {
	p := &past{project: project, rng: rand.New(rand.NewPCG(7, 1)), now: now.UTC(), builds: map[string]int{}}
	number := firstNumber
	for ago := historyDays; ago >= 0; ago-- {
		day, count := p.now.Add(-time.Duration(ago)*24*time.Hour-26*time.Hour), 3+p.rng.IntN(3)
		if weekday := day.Weekday(); weekday == time.Saturday || weekday == time.Sunday {
			count = 2
		}
		p.master(day, ago == 0)
		for range count {
			// The last day's are merged, since a recover command would start their failed runs again.
			p.pull(number, day.Add(p.about(3*time.Hour)), ago >= 1 && ago <= 5)
			number++
		}
	}
	return p.states
}

func (p *past) about(length time.Duration) time.Duration {
	return time.Duration(float64(length) * (0.7 + 0.6*p.rng.Float64())).Round(time.Second)
}

func (p *past) sha() string {
	return fmt.Sprintf("%016x%016x%08x", p.rng.Uint64(), p.rng.Uint64(), p.rng.Uint32())
}

func pick[T any](p *past, from []T) T { return from[p.rng.IntN(len(from))] }

// master builds a new head of master. The last head passes. If it failed, the demo's own first pass of master would
// change the verdicts on invented pull requests, whose check runs the stand-in for GitHub would refuse for good.
func (p *past) master(at time.Time, last bool) {
	sha := p.sha()
	s := ci.State{Subject: ci.Branch(p.project.Repository, "master", sha), Facts: ci.Facts{SHA: sha, Base: "master"}, Active: true}
	p.push(&s, at, "")
	for last && slices.ContainsFunc(s.Runs, func(r *ci.Run) bool { return r.Outcome != build.Passed }) {
		s.Runs, s.Serial = nil, 0
		p.push(&s, at, "")
	}
	p.states = append(p.states, s)
}

func (p *past) pull(number int, at time.Time, open bool) {
	s := ci.State{Subject: ci.PR(p.project.Repository, number), Active: true,
		Facts: ci.Facts{Base: "master", Author: pick(p, logins), Title: pick(p, changes) + " " + pick(p, parts), CreatedAt: at}}
	s.ConflictCheck.At = p.now.AddDate(1, 0, 0) // so that a push to master does not have GitHub asked about it
	for range p.rng.IntN(3) / 2 {
		s.Facts.SHA = p.sha()
		p.push(&s, at, pick(p, p.project.Jobs).Name)
		at = at.Add(p.about(2 * time.Hour))
		supersede(&s, at)
	}
	s.Facts.SHA = p.sha()
	broken := ""
	if number%4 == 1 && open || number%23 == 0 || number%31 == 0 {
		broken = pick(p, p.project.Jobs).Name
	}
	if open && number%7 == 0 {
		s.Facts.Draft, s.BuildDue = true, true
		p.states = append(p.states, s)
		return
	}
	at = p.push(&s, at, broken)
	if !open || number%4 != 3 {
		at = p.rerun(&s, at, broken)
	}
	switch failed := s.Gate(p.project, at).Failed; {
	case open && number%6 == 0:
		s.Holds = []ci.Act{{By: committer, At: at, Commit: s.Facts.SHA, Reason: "until the release branch is cut"}}
		p.comment(&s, committer, at, "hold "+s.Holds[0].Reason, ci.Answer{Verb: commands.Hold})
	case number%23 == 0:
		p.override(&s, at, failed)
	case number%31 == 0 && !open:
		s.Audit = append(s.Audit, ci.Entry{At: at, Kind: string(ci.MergedAround), Who: admin, Commit: s.Facts.SHA, Rule: "the gate was closed", About: failed})
	}
	s.Facts.Closed, s.Facts.Merged = !open, !open
	// It exists only on the dashboard, so a push to its base must not have GitHub asked about it.
	s.ConflictCheck.At = at.AddDate(1, 0, 0)
	p.states = append(p.states, s)
}

// supersede simulates a push at the given time, which drops the runs that have not ended by then.
func supersede(s *ci.State, at time.Time) {
	for _, r := range s.Runs {
		if r.Superseded, r.Archived = true, true; r.EndedAt.After(at) {
			r.Outcome, r.Reason, r.Report, r.EndedAt = build.Dropped, "A newer commit replaced this one", nil, at
			if r.Duration = at.Sub(r.StartedAt); r.Duration < 0 {
				r.Number, r.Duration, r.StartedAt = 0, 0, time.Time{}
			}
		}
	}
}

// push builds every variant, of which those of one job do not compile. It returns when the last has ended.
func (p *past) push(s *ci.State, at time.Time, broken string) (ended time.Time) {
	for _, v := range p.project.Variants {
		if r := p.run(s, v, at, v.Job.Name == broken); r.EndedAt.After(ended) {
			ended = r.EndedAt
		}
	}
	return ended
}

// rerun has the author ask again for what has failed by chance.
func (p *past) rerun(s *ci.State, at time.Time, broken string) (ended time.Time) {
	ended = at
	answer, names := ci.Answer{Verb: commands.Run}, []string(nil)
	for _, name := range s.Gate(p.project, at).Failed {
		if v := p.project.Variant(name); v.Job.Name != broken {
			old := s.Current(v)
			old.Superseded, old.Archived = true, true
			r := p.run(s, v, at, false)
			if r.By = s.Facts.Author; r.EndedAt.After(ended) {
				ended = r.EndedAt
			}
			answer.Items, names = append(answer.Items, ci.Item{Variant: name, Run: r.ID, Effect: ci.Triggered}), append(names, name)
		}
	}
	if names != nil {
		p.comment(s, s.Facts.Author, at, "run ci ["+strings.Join(names, ", ")+"]", answer)
	}
	return ended
}

func (p *past) override(s *ci.State, at time.Time, failed []string) {
	act := ci.Act{By: admin, At: at, Commit: s.Facts.SHA, Reason: "the compiler on these machines is being replaced"}
	answer := ci.Answer{Verb: commands.Override, Detail: act.Reason}
	s.Overrides = map[string]ci.Act{}
	for _, name := range failed {
		s.Overrides[name], answer.Items = act, append(answer.Items, ci.Item{Variant: name, Effect: ci.Overridden})
	}
	p.comment(s, admin, at, "override [failed] "+act.Reason, answer)
	s.Audit = append(s.Audit, ci.Entry{At: at, Kind: string(commands.Override), Who: admin, Commit: act.Commit, About: failed, Reason: act.Reason})
}

func (p *past) comment(s *ci.State, login string, at time.Time, command string, answer ci.Answer) {
	answer.Commit = s.Facts.SHA
	s.Comments = append(s.Comments, &ci.Comment{ID: fmt.Sprint("comment/", len(s.Comments)+1), Author: login, CreatedAt: at, ObeyedAt: at,
		Commands: commands.Parse("@bot " + command), Role: authz.Admin, Stage: ci.Done, Answers: []ci.Answer{answer}})
}

// flakes are the errors that come by chance: in which variants, and how often.
var flakes = []struct {
	in     string
	chance float64
	cause  string
	test   string // empty for an error that is no test's
	// badAgent is the one machine on which it happens, if that is to blame.
	badAgent string
}{
	{"unix-gpu", 0.10, "AssertionError: Items are not equal", "tests/python/gpu/test_operator_gpu.py::test_lstm_dropout", ""},
	{"-cpu", 0.02, "TimeoutError: the server did not answer", "tests/python/unittest/test_kvstore.py::test_sync_push", ""},
	{"-gpu", 0.03, "CUDA: Check failed: e == cudaSuccess (2 vs. 0) : out of memory", "", "agent-3"},
	{"windows", 0.04, "LINK : fatal error LNK1104: cannot open file 'mxnet.lib'", "", ""},
	{"website", 0.02, "Warning, treated as error: the link check timed out", "", ""},
}

func (p *past) run(s *ci.State, v *matrix.Variant, at time.Time, broken bool) *ci.Run {
	s.Serial++
	p.builds[v.Job.Name]++
	age := p.now.Sub(at).Hours() / 24 / historyDays // from 1 down to 0
	wait, length := p.about(3*time.Minute), p.about(v.Job.Timeout/3)
	if strings.Contains(v.Name, "gpu") { // those machines get scarcer
		wait = p.about(time.Duration(float64(time.Hour) * (1.3 - age)))
	}
	r := &ci.Run{Build: build.Build{ID: p.sha()[:20], SHA: s.Facts.SHA, AskedAt: at, Submission: build.Submission{SentAt: at},
		Progress: build.Progress{StartedAt: at.Add(wait), Number: 1000 + p.builds[v.Job.Name]}, Phase: build.Ended,
		Outcome: build.Passed, Job: v.Path(matrix.Unfilled)},
		Serial: s.Serial, Variant: v.Name, Definition: v.Definition, Base: s.Facts.Base}
	fail := func(share float64, lines ...string) {
		r.Outcome, length = build.Failed, time.Duration(float64(length)*share).Round(time.Second)
		r.Report = &ci.Report{Run: r.ID, Cause: lines[0], Signature: lines[0], Excerpt: append(lines, "ERROR: script returned exit code 1"),
			Agent: fmt.Sprint("agent-", r.Number%6)}
	}
	for _, flake := range flakes {
		if r.Report == nil && strings.Contains(v.Name, flake.in) && p.rng.Float64() < flake.chance {
			fail(0.8, flake.cause)
			if flake.badAgent != "" {
				r.Report.Agent, r.Report.Infrastructure = flake.badAgent, flake.cause
			} else if flake.test != "" {
				r.Report.Tests, r.Report.FailedTests = []string{flake.test}, 1
				r.Report.TestFailures = []ci.TestFailure{{Name: flake.test, Cause: flake.cause, Signature: flake.test}}
			}
		}
	}
	if broken {
		fail(0.2, fmt.Sprintf("src/operator/nn/kernels.cc:212:9: error: 'stride%d' was not declared in this scope", s.Subject.Number), "ninja: build stopped: subcommand failed.")
	}
	if size := int64(18e6 - 3e6*age); r.Outcome == build.Passed && v.Artifacts != nil {
		switch v.Name {
		case "edge/shared":
			size = size * 2 / 3
		case "miscellaneous/shared": // this one shrinks
			size = int64(50e3 + 12e3*age)
		}
		r.Report = &ci.Report{Run: r.ID, Sizes: []ci.Size{{Path: v.Artifacts[0].Path, Bytes: size}}}
	}
	r.Duration, r.EndedAt = length, r.StartedAt.Add(length)
	s.Runs = append(s.Runs, r)
	return r
}
