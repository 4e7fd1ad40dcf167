package view

import (
	"cmp"
	"slices"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/report"
)

// Commit is every run on one head.
type Commit struct {
	Commit  string    `json:"commit"`
	Base    string    `json:"base"`
	Head    bool      `json:"head"` // it is the present one
	AskedAt time.Time `json:"askedAt"`
	Runs    []Run     `json:"runs"`
}

// Run is one attempt at one variant.
type Run struct {
	ID          string    `json:"id"`
	Variant     string    `json:"variant"`
	State       State     `json:"state"`
	Description string    `json:"description"`
	Latest      bool      `json:"latest"` // of its variant on this head
	By          string    `json:"by,omitempty"`
	Retry       int       `json:"retry,omitempty"`
	AskedAt     time.Time `json:"askedAt"`
	StartedAt   time.Time `json:"startedAt,omitzero"`
	EndedAt     time.Time `json:"endedAt,omitzero"`
	Wait        Seconds   `json:"waitSeconds,omitempty"`
	Duration    Seconds   `json:"durationSeconds,omitempty"`
	Build       int       `json:"build,omitempty"`
	BuildURL    string    `json:"buildUrl,omitempty"`
	Flaky       bool      `json:"flaky,omitempty"` // its variant both failed and passed on this head
	Artifacts   []ci.Size `json:"artifacts,omitempty"`
	Failure     *Failure  `json:"failure,omitempty"`
}

// Seconds is a length of time.
type Seconds float64

// Failure is what was found out about a run that has not passed.
type Failure struct {
	Verdict     string   `json:"verdict"` // Markdown
	Problems    []string `json:"problems,omitempty"`
	Tests       []string `json:"tests,omitempty"`
	FailedTests int      `json:"failedTests,omitempty"`
	Excerpt     []string `json:"excerpt,omitempty"`
}

// Commit shows the runs on one of a subject's heads: the variants that have not
// passed first, and otherwise in the order of the config.
func (v Viewer) Commit(s ci.State, runs []*ci.Run, evidence map[string]ci.Evidence) Commit {
	first := runs[0]
	c := Commit{Commit: first.SHA, Base: first.Base, Head: first.SHA == s.Facts.SHA && first.Base == s.Facts.Base, AskedAt: first.AskedAt}

	// A verdict weighs a run against its siblings, as they stood on that head.
	then, latest := ci.State{Subject: s.Subject, Facts: ci.Facts{SHA: c.Commit, Base: c.Base}}, map[string]string{}
	for _, r := range slices.Backward(runs) {
		if latest[r.Variant] == "" {
			standing := *r
			standing.Superseded, latest[r.Variant] = false, r.ID
			then.Runs = append(then.Runs, &standing)
		}
	}
	for _, r := range slices.Backward(runs) {
		run := v.run(then, r, evidence[r.ID])
		run.Latest = latest[r.Variant] == r.ID
		c.Runs = append(c.Runs, run)
	}
	place := map[string]int{}
	for i, variant := range v.Project.Variants {
		place[variant.Name] = i - len(v.Project.Variants) // one that has left the config comes last
	}
	for _, r := range then.Runs {
		if r.Outcome == ci.Failed || r.Outcome == ci.Errored {
			place[r.Variant] -= len(v.Project.Variants) + 1
		}
	}
	slices.SortStableFunc(c.Runs, func(a, b Run) int {
		return cmp.Or(cmp.Compare(place[a.Variant], place[b.Variant]), cmp.Compare(a.Variant, b.Variant))
	})
	return c
}

func (v Viewer) run(then ci.State, r *ci.Run, evidence ci.Evidence) Run {
	run := Run{ID: r.ID, Variant: r.Variant, State: stateOf(r), By: r.By, Retry: r.Retries, AskedAt: r.AskedAt, StartedAt: r.StartedAt, EndedAt: r.EndedAt,
		Wait: Seconds(r.Wait().Seconds()), Duration: Seconds(r.Duration.Seconds()), Build: r.Number, Flaky: evidence.Reversed}
	if _, run.Description = report.Describe(r); r.Number != 0 {
		run.BuildURL = v.Link(r.Job, r.Number)
	}
	if r.BrokeRule() {
		run.Description = report.BrokeRule
	}
	if r.Report == nil {
		return run
	}
	if run.Artifacts = r.Report.Sizes; r.Outcome == ci.Failed || r.Outcome == ci.Errored {
		run.Failure = &Failure{Verdict: v.Verdict(then, r, evidence), Problems: r.Report.Problems}
		if v.Project.Failures.Excerpts {
			run.Failure.Tests, run.Failure.FailedTests, run.Failure.Excerpt = r.Report.Tests, r.Report.FailedTests, r.Report.Excerpt
		}
	}
	return run
}
