package simulation

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
)

// This file plays the config in which commands and labels decide what the gate waits for. Its oracle goes by what
// people wrote, the labels on GitHub and the builds in Jenkins, and uses none of ci's rules about the gate.

const (
	minAge = 90 * time.Second
	// settled is how long a change may take to reach the gate's status, or a merge that is being prepared.
	settled = 5 * call.Timeout
)

// requirementProjects has no other jobs, so that the gate is often one step from open.
var requirementProjects = sync.OnceValue(func() matrix.Projects {
	parsed, err := config.Parse(config.File{Text: []byte(`spec:
  repository: a/b
  access: {admins: {users: [admin]}}
  gate: {minAge: ` + minAge.String() + `}
  pullLabels: {block: [blocked]}
  branches: [master]
  jenkins: {path: "{job}"}
  axes: {linkage: {shared: {}, static: {}}}
  jobs:
    - {name: smoke}
    - {name: full, required: whenRun, replaces: [smoke], matrix: {linkage: [shared, static]}}
    - {name: v8, pullLabels: [v8]}
`)})
	if err != nil {
		panic(err)
	}
	return matrix.ExpandAll(parsed)
})

func TestRequirements(t *testing.T) {
	playAll(t, *histories/2, func(seed uint64) *world {
		w := newWorld(seed)
		w.editions = [2]matrix.Projects{requirementProjects(), requirementProjects()}
		w.serve()
		return w
	}, requirementCases)
}

var requirementSayings = []string{"run ci [full]", "run ci [full]", "run ci [full/static]", "run ci [v8]", "run ci [smoke]", "cancel [smoke]", "cancel [smoke]",
	"cancel [full]", "cancel [full/static]", "cancel [v8]", "merge SHA", "merge SHA", "override SHA [full] busy"}

var requirementCases = []string{"request counted", "request withdrawn", "label counted", "replacement counted", "replacement after a failure",
	"blocking label counted", "too young", "merge under requirements"}

func (w *world) hasRequirements() bool { return w.project.Variant("smoke") != nil }

// hasOwnOracle reports whether this file judges a variant.
func hasOwnOracle(v *matrix.Variant) bool {
	return slices.Contains([]string{"smoke", "full", "v8"}, v.Job.Name)
}

func namesVariant(c ci.Comment, verb commands.Verb, v *matrix.Variant) bool {
	command := c.Commands[0]
	return command.Verb == verb && (slices.Contains(command.Words, v.Name) || slices.Contains(command.Words, v.Job.Name))
}

// noteLabelSeen records when ci-bot first stored that a pull request has the label v8.
func (w *world) noteLabelSeen(s ci.State) {
	if pr := w.github.pr(s.Subject); s.Facts.HasLabel("v8") && pr.labelSeenAt.IsZero() {
		pr.labelSeenAt = w.now
	}
}

// askedFor reports whether a command or a label has asked for a variant, and no committer has cancelled it by name
// since. It counts what ci-bot had obeyed or stored by a time.
func (w *world) askedFor(pr *pullRequest, v *matrix.Variant, by time.Time) bool {
	withdrawnSince := func(asked time.Time) bool {
		withdrawn := slices.ContainsFunc(pr.comments, func(c ci.Comment) bool {
			return namesVariant(c, commands.Cancel, v) && slices.Contains(committers, c.Author) && !c.CreatedAt.Before(asked)
		})
		if withdrawn {
			w.note("request withdrawn")
		}
		return withdrawn
	}
	for _, c := range w.db.comments[pr.subject] {
		obeyed := len(c.Answers) > 0 && c.Answers[0].Refusal != ci.PRClosed && c.ObeyedAt.Before(by)
		if obeyed && namesVariant(*c, commands.Run, v) && c.Author != "stranger" && !withdrawnSince(c.CreatedAt) {
			w.note("request counted")
			return true
		}
	}
	if v.Name == "v8" && !pr.labelSeenAt.IsZero() && pr.labelSeenAt.Before(by) && !withdrawnSince(pr.facts.CreatedAt) {
		w.note("label counted")
		return true
	}
	return false
}

// smokeFailed reports whether the latest result of smoke on the head is a failure from before a time.
func (w *world) smokeFailed(pr *pullRequest, head ci.Facts, before time.Time) (failed bool) {
	for _, r := range w.db.runs {
		if r.subject != pr.subject || r.Variant != "smoke" || r.IsTrial() || r.SHA != head.SHA || r.Base != head.Base ||
			r.AskedAt.Before(w.db.state(pr.subject).HeadSeenAt) {
			continue
		}
		failed = (failed || (r.Outcome == build.Failed || r.Outcome == build.Errored) && r.EndedAt.Before(before)) && r.Outcome != build.Passed
	}
	return failed
}

// unmetRequirement names what must keep a head's gate closed, among the things that were so by a time.
func (w *world) unmetRequirement(pr *pullRequest, head ci.Facts, by time.Time) string {
	tested := func(name string) bool { return w.tested(w.project.Variant(name), pr.subject, head.SHA, head.Base) }
	passed := func(name string) bool { return tested(name) || w.overridden(pr, name, head.SHA, head.Base) }
	for _, name := range []string{"full/shared", "full/static", "v8"} {
		required := w.askedFor(pr, w.project.Variant(name), by) || name == "v8" && pr.subject.IsBranch()
		if required && !passed(name) {
			return "no pass of " + name
		}
	}
	switch {
	case passed("smoke"):
	case !tested("full/shared") || !tested("full/static"):
		return "no pass of smoke, nor of all that replaces it"
	case w.smokeFailed(pr, head, by):
		w.note("replacement after a failure")
		return "a failure of smoke"
	default:
		w.note("replacement counted")
	}
	if pr.facts.HasLabel("blocked") && pr.labelChanged.Before(by) && w.db.state(pr.subject).Facts.HasLabel("blocked") {
		w.note("blocking label counted")
		return "a blocking label"
	}
	if pr.subject.IsPR() && w.now.Sub(pr.facts.CreatedAt) < minAge {
		return "too young a pull request"
	}
	return ""
}

// checkGreenRequirements holds that a commit goes green only if one of the subjects that have had it as their head
// meets the requirements.
func (w *world) checkGreenRequirements(sha string) {
	if !w.hasRequirements() {
		return
	}
	unmet := ""
	for _, pr := range slices.Concat(w.github.prs, w.github.heads) {
		for _, e := range append(slices.Clip(pr.eras), &era{Facts: pr.facts}) {
			if e.SHA != sha {
				continue
			}
			if unmet = w.unmetRequirement(pr, e.Facts, w.now.Add(-settled)); unmet == "" {
				return
			}
		}
	}
	violate("%s went green with %s", sha, unmet)
}

// noteStatus counts the gates that only gate.minAge kept closed.
func (w *world) noteStatus(status report.Status) {
	if status.IsGate() && strings.Contains(status.Description, "must be open for") {
		w.note("too young")
	}
}

// checkMergeRequirements holds that a merge rests on a fresh reading of the labels, and on all commands that have
// been obeyed. A label counts from its being applied, whether or not its delivery came.
func (w *world) checkMergeRequirements(pr *pullRequest) {
	if !w.hasRequirements() {
		return
	}
	w.note("merge under requirements")
	if unmet := w.unmetRequirement(pr, pr.read, w.now.Add(-call.Timeout)); unmet != "" {
		violate("%s is merged with %s", pr.subject, unmet)
	}
	if pr.facts.HasLabel("blocked") && (w.now.Sub(pr.labelChanged) > settled || w.db.state(pr.subject).Facts.HasLabel("blocked") && pr.read.HasLabel("blocked")) {
		violate("%s is merged with a blocking label", pr.subject)
	}
}

// checkRequirements holds that, once all is quiet, an open pull request is green only if it meets the requirements.
func (w *world) checkRequirements(pr *pullRequest) {
	if !w.hasRequirements() || pr.facts.Closed {
		return
	}
	unmet := w.unmetRequirement(pr, pr.facts, w.now)
	if pr.facts.HasLabel("blocked") {
		unmet = "a blocking label"
	}
	if unmet != "" && w.github.statuses[pr.facts.SHA][config.GateStatus].State == report.Success {
		violate("%s is green with %s", pr.subject, unmet)
	}
}
