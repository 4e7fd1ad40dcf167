// Package doctor checks a set-up against the live GitHub and Jenkins. It only reads. What it cannot see is
// reported as not checked, never as ok.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"ci-bot/internal/github"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
)

// Verdict is what came of a check.
type Verdict string

// The verdicts.
const (
	OK         Verdict = "ok"
	Problem    Verdict = "problem"
	NotChecked Verdict = "not checked"
)

// Finding is the outcome of one check.
type Finding struct {
	Verdict Verdict
	Topic   string
	Text    string
	Advice  string // how to mend it, or how to have it checked
}

// String gives one line, whatever the services put in their names and errors.
func (f Finding) String() string {
	line := fmt.Sprintf("%-11s  %s: %s", f.Verdict, f.Topic, f.Text)
	switch f.Verdict {
	case Problem:
		line += ". To mend: " + f.Advice
	case NotChecked:
		line += ". To check: " + f.Advice
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, line)
}

// Doctor holds what the checks need.
type Doctor struct {
	GitHub  *github.Client
	Jenkins *jenkins.Client
	// WebhookURL identifies ci-bot's webhook among the repository's. If it is empty, a path that ends in
	// /webhook does.
	WebhookURL string
	Report     func(Finding)
}

// checker runs the checks for one project, and keeps what they learn for later ones.
type checker struct {
	Doctor
	project    *matrix.Project
	repository github.Repository
	login      string // empty if GitHub has not told
	// installation is set once the App's installation has been read.
	installation *github.Installation
}

// Check reports on one project.
func (d Doctor) Check(ctx context.Context, project *matrix.Project) {
	v := &checker{Doctor: d, project: project}
	if v.reachGitHub(ctx) {
		v.account(ctx)
		v.checkRuns(ctx)
		v.teams(ctx)
		v.labels(ctx)
		v.webhook(ctx)
		v.branches(ctx)
		v.statuses(ctx)
	} else {
		v.unchecked("GitHub", "rights, teams, the webhook, branch protection and statuses", "mend the problem above")
	}
	if v.reachJenkins(ctx) {
		v.jobs(ctx)
	} else {
		v.unchecked("Jenkins", "rights, jobs, parameters and triggers", "mend the problem above")
	}
}

// target returns the placeholder values for an arbitrary pull request into the default branch.
func (v *checker) target() matrix.Target {
	t := matrix.Unfilled
	t.Base = cmp.Or(v.repository.DefaultBranch, t.Base)
	return t
}

func (v *checker) ok(topic, text string) { v.Report(Finding{OK, topic, text, ""}) }

func (v *checker) problem(topic, text, advice string) {
	v.Report(Finding{Problem, topic, text, advice})
}

func (v *checker) unchecked(topic, text, advice string) {
	v.Report(Finding{NotChecked, topic, text, advice})
}

const tryAgain = "run this again when the service answers"

// list sorts and joins names, and cuts a long list short so that the line stays readable.
func list(names []string) string {
	const most = 12
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
