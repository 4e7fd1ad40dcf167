package view

import (
	"slices"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/report"
)

// Failure is what was found out about a run that has not passed.
type Failure struct {
	Verdict  string   `json:"verdict"`        // Markdown: every verdict, also those of the children
	Note     string   `json:"note,omitempty"` // Markdown
	Excused  bool     `json:"excused"`
	Problems []string `json:"problems,omitempty"`
	Findings
	Children []Child `json:"children,omitempty"`
}

// Findings is what was found out about one build.
type Findings struct {
	Cause       string    `json:"cause,omitempty"`
	Stage       string    `json:"stage,omitempty"`
	Agent       string    `json:"agent,omitempty"`
	Verdicts    []Verdict `json:"verdicts,omitempty"`
	Tests       []string  `json:"tests,omitempty"`
	FailedTests int       `json:"failedTests,omitempty"`
	Excerpt     []string  `json:"excerpt,omitempty"`
}

// Child is a failed build that a run's build started.
type Child struct {
	Name     string `json:"name"`
	BuildURL string `json:"buildUrl"`
	Findings
}

// Verdict is those of a build's failures that were judged alike.
type Verdict struct {
	Kind    ci.VerdictKind `json:"kind"`
	Excused bool           `json:"excused"`
	Text    string         `json:"text"` // Markdown
	Error   string         `json:"error,omitempty"`
	Tests   []FailedTest   `json:"tests,omitempty"`
}

// FailedTest is one test that failed.
type FailedTest struct {
	Name  string `json:"name"`
	Cause string `json:"cause,omitempty"`
}

// TestsWithoutVerdict counts the failed tests that none of the verdicts lists.
func (f Findings) TestsWithoutVerdict() int {
	count := f.FailedTests
	for _, v := range f.Verdicts {
		count -= len(v.Tests)
	}
	return max(count, 0)
}

func failureOf(r report.FailedRun) *Failure {
	f := &Failure{Verdict: r.Verdict(), Note: r.Note, Excused: r.Excused, Problems: r.Problems, Findings: findingsOf(r.Builds[0])}
	f.Cause = r.Cause
	for _, child := range r.Builds[1:] {
		f.Children = append(f.Children, Child{child.Name, child.URL, findingsOf(child)})
	}
	return f
}

func findingsOf(b report.FailedBuild) Findings {
	f := Findings{Cause: b.Cause, Stage: b.Stage, Agent: b.Agent, Tests: b.Tests, FailedTests: b.FailedTests, Excerpt: b.Excerpt}
	for _, g := range b.Groups {
		v := Verdict{Kind: g.Kind, Excused: g.Excused, Text: g.Text, Error: g.Error}
		for _, test := range g.Tests {
			v.Tests = append(v.Tests, FailedTest{test.Name, test.Cause})
		}
		f.Verdicts = append(f.Verdicts, v)
	}
	return f
}

// FlakyTest is a test whose failures were shown to be flaky, and what they cost.
type FlakyTest struct {
	Name         string   `json:"name"`
	Cause        string   `json:"cause,omitempty"`
	Failures     int64    `json:"failures"`
	Pulls        int64    `json:"pulls"`
	MachineHours float64  `json:"machineHours"`
	Variants     []string `json:"variants"`
	LastDay      string   `json:"lastDay"`
}

// FlakyTests shows the flaky tests, unless the project keeps its tests' names private.
func (v Viewer) FlakyTests(tests []*ci.FlakyTest) (shown []FlakyTest) {
	if !v.Project.Failures.Excerpts {
		return nil
	}
	for _, t := range tests {
		shown = append(shown, FlakyTest{t.Name, t.Cause, t.Failures, t.Pulls, (time.Duration(t.LostMS) * time.Millisecond).Hours(),
			slices.Sorted(slices.Values(t.Variants)), t.Day.Format(time.DateOnly)})
	}
	return shown
}

// Agent counts the builds that failed on one of Jenkins's agents.
type Agent struct {
	Name           string `json:"name"`
	Failures       int64  `json:"failures"`
	Infrastructure int64  `json:"infrastructure"`
	Cause          string `json:"cause,omitempty"`
	LastDay        string `json:"lastDay"`
}

// Agents shows the failures by agent, unless the project keeps its logs private: the names come from there.
func (v Viewer) Agents(agents []*ci.AgentFailures) (shown []Agent) {
	if !v.Project.Failures.Excerpts {
		return nil
	}
	for _, a := range agents {
		shown = append(shown, Agent{a.Agent, a.Failures, a.Infrastructure, a.Cause, a.Day.Format(time.DateOnly)})
	}
	return shown
}
