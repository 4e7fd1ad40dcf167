package view

import (
	"cmp"
	"slices"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/report"
)

// Commit is every run on one head.
type Commit struct {
	Commit  string    `json:"commit"`
	Base    string    `json:"base"`
	Head    bool      `json:"head"` // the commit is the subject's present head
	AskedAt time.Time `json:"askedAt"`
	Runs    []Run     `json:"runs"`
}

// Run is one attempt at one variant.
type Run struct {
	ID          string    `json:"id"`
	Variant     string    `json:"variant"`
	State       State     `json:"state"`
	Description string    `json:"description"`
	Latest      bool      `json:"latest"` // it is the latest run of its variant on this head
	Trial       *Trial    `json:"trial,omitempty"`
	By          string    `json:"by,omitempty"`
	Unasked     bool      `json:"unasked,omitempty"`   // it is a search's, or a victim's rerun
	Scheduled   bool      `json:"scheduled,omitempty"` // its job's schedule started it
	Retry       int       `json:"retry,omitempty"`
	RetryReason string    `json:"retryReason,omitempty"` // Markdown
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
	// SetAside is set for the latest run on the present head, if the gate does not go by its result.
	SetAside *SetAside `json:"setAside,omitempty"`
}

// SetAside says why a run's result no longer counts, and how its variant stands without it.
type SetAside struct {
	State  State  `json:"state"`
	Reason string `json:"reason"`
}

// Standing is the state that the run gives its variant.
func (r Run) Standing() State {
	if r.SetAside != nil {
		return r.SetAside.State
	}
	return r.State
}

// Trial marks a run that does not count.
type Trial struct {
	Purpose ci.Purpose `json:"purpose"`
	Options []string   `json:"options,omitempty"`
}

// Seconds is a length of time.
type Seconds float64

// Commit shows the runs on one of a subject's heads: the variants that have not
// passed first, and otherwise in the order of the config.
func (v Viewer) Commit(s ci.State, runs []*ci.Run, evidence map[string]ci.Evidence) Commit {
	first := runs[0]
	c := Commit{Commit: first.SHA, Base: first.Base, Head: first.SHA == s.Facts.SHA && first.Base == s.Facts.Base, AskedAt: first.AskedAt}

	// A verdict weighs a run against its siblings, as they stood on that head.
	then, latest := ci.State{Subject: s.Subject, Facts: ci.Facts{SHA: c.Commit, Base: c.Base, Author: s.Facts.Author}}, map[string]string{}
	for _, r := range slices.Backward(runs) {
		if latest[r.Variant] == "" && !r.IsTrial() {
			standing := *r
			standing.Superseded, latest[r.Variant] = false, r.ID
			then.Runs = append(then.Runs, &standing)
		}
	}
	for _, r := range slices.Backward(runs) {
		run := v.run(then, r, evidence[r.ID])
		if run.Latest = latest[r.Variant] == r.ID; run.Latest && c.Head {
			run.SetAside = v.setAside(s, r)
		}
		c.Runs = append(c.Runs, run)
	}
	place := map[string]int{}
	for i, variant := range v.Project.Variants {
		place[variant.Name] = i - len(v.Project.Variants) // one that has left the config comes last
	}
	for _, r := range then.Runs {
		_, overridden := s.Overrides[r.Variant]
		if (r.Outcome == build.Failed || r.Outcome == build.Errored) && (!overridden || !c.Head) {
			place[r.Variant] -= len(v.Project.Variants) + 1
		}
	}
	slices.SortStableFunc(c.Runs, func(a, b Run) int {
		return cmp.Or(cmp.Compare(place[a.Variant], place[b.Variant]), cmp.Compare(a.Variant, b.Variant))
	})
	return c
}

// setAside says why the result of a variant's latest run on the head does not count. It returns nil if it does.
func (v Viewer) setAside(s ci.State, r *ci.Run) *SetAside {
	if override, overridden := s.Overrides[r.Variant]; overridden {
		return &SetAside{Overridden, "Overridden by " + override.By}
	}
	if s.Subject.IsBranch() || !s.Facts.Open() || r.Outcome == "" || r.Outcome == build.Dropped {
		return nil
	}
	// The run is judged alone, since it was read later than s and may be missing there.
	variant, alone := v.Project.Variant(r.Variant), ci.State{Facts: s.Facts, Runs: []*ci.Run{r}}
	switch {
	case variant == nil:
		return &SetAside{NotRun, "The variant has left the config"}
	case r.Definition != variant.Definition:
		return &SetAside{NotRun, "The variant's config has changed since"}
	case alone.Current(variant) == nil:
		return &SetAside{NotRun, "The pull request or the config has changed since"}
	case s.Expired(v.Project, r, v.Now):
		return &SetAside{Expired, "It passed over " + build.Span(v.Project.Gate.MaxAge) + " ago"}
	}
	return nil
}

func (v Viewer) run(then ci.State, r *ci.Run, evidence ci.Evidence) Run {
	run := Run{ID: r.ID, Variant: r.Variant, State: stateOf(r), By: r.By, Unasked: r.Unasked, Scheduled: r.Scheduled, Retry: r.Retries,
		AskedAt: r.AskedAt, StartedAt: r.StartedAt, EndedAt: r.EndedAt,
		Wait: Seconds(r.Wait().Seconds()), Duration: Seconds(r.Duration.Seconds()), Build: r.Number, Flaky: evidence.Reversed}
	if _, run.Description = report.Describe(r); r.Number != 0 {
		run.BuildURL = v.Link(r.Job, r.Number)
	} else if r.Reused != nil {
		run.Build, run.BuildURL = r.Reused.Number, v.Link(r.Reused.Job, r.Reused.Number)
	}
	if r.IsTrial() {
		run.Trial = &Trial{Purpose: r.Trial.Purpose}
		for _, option := range r.Trial.Options {
			run.Trial.Options = append(run.Trial.Options, option.String())
		}
	}
	if r.BrokeRule() {
		run.Description = report.BrokeRule
	}
	if r.Retries > 0 {
		run.RetryReason = v.RetryReason(r)
	}
	if r.Report == nil {
		return run
	}
	if run.Artifacts = r.Report.Sizes; r.Outcome == build.Failed || r.Outcome == build.Errored {
		run.Failure = failureOf(v.FailedRun(then, r, evidence))
	}
	return run
}
