package ci_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ci-bot/internal/ci"
	"ci-bot/internal/report"
)

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (s *story) wantText(what, text string, parts []string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Errorf("%s lacks %q: %q", what, part, text)
		}
	}
}

// The states of a commit status.
const (
	success               = report.Success
	pending               = report.Pending
	failing               = report.Failure
	errored               = report.Error
	noStatus report.State = ""
)

type statusState = report.State

// wantStatus checks a variant's status on the head, and parts of its description.
func (s *story) wantStatus(variant string, state statusState, parts ...string) {
	s.t.Helper()
	got, description := s.writer().VariantState(s.state, s.variant(variant))
	if got != state {
		s.t.Errorf("the status of %s is %q (%s), want %q", variant, got, description, state)
	}
	s.wantText("the status of "+variant, description, parts)
}

// wantGate checks the gate's status on the head, and parts of its description.
func (s *story) wantGate(state statusState, parts ...string) {
	s.t.Helper()
	gate := s.writer().Gate(ci.Gatekeepers(append(s.peerStates(), s.state)))
	if gate.State != state {
		s.t.Errorf("the gate is %q (%s), want %q", gate.State, gate.Description, state)
	}
	s.wantText("the gate", gate.Description, parts)
}

func (s *story) wantSummary(parts ...string) {
	s.t.Helper()
	s.wantText("the summary", s.writer().Summary(s.state, s.peerStates(), nil), parts)
}

// activity is what a run is doing, as the metrics call it.
type activity = ci.Activity

const (
	held               = ci.Held
	starting           = ci.Starting
	queued             = ci.InQueue
	building           = ci.InBuild
	stopping           = ci.BeingStopped
	examining          = ci.Examining
	settled   activity = ""
)

func (s *story) wantRun(variant string, doing activity) {
	s.t.Helper()
	want(s.t, "the run of "+variant, s.run(variant).Activity(), doing)
}

// wantBuilds checks how many builds Jenkins has had, whatever came of them.
func (s *story) wantBuilds(count int) {
	s.t.Helper()
	want(s.t, "builds", len(s.jenkins.builds), count)
}

// runningNow lists, in alphabetical order, the variant of each build that is running in Jenkins.
func (s *story) runningNow() string {
	var variants []string
	for _, b := range s.jenkins.builds {
		if b.state() == running {
			variants = append(variants, b.variant)
		}
	}
	slices.Sort(variants)
	return strings.Join(variants, " ")
}

func (s *story) wantRunning(variants string) {
	s.t.Helper()
	want(s.t, "running in Jenkins", s.runningNow(), variants)
}

func (b *fakeBuild) wantState(state buildState) {
	b.story.t.Helper()
	want(b.story.t, "the build of "+b.variant, b.state(), state)
}

func (s *story) wantSignals(signals string) {
	s.t.Helper()
	want(s.t, "signals", strings.Join(s.jenkins.signals, ", "), signals)
}

// reply is the reply that has been posted to a comment, if any.
func (s *story) reply(c comment) string { return s.github.replies[c] }

func (s *story) wantReply(c comment, parts ...string) {
	s.t.Helper()
	s.wantText("the reply", s.reply(c), parts)
}

func (s *story) wantNoReply(c comment) {
	s.t.Helper()
	want(s.t, "the reply", s.reply(c), "")
}

// wantNotice checks that ci-bot has made exactly one comment unasked, with these parts.
func (s *story) wantNotice(parts ...string) {
	s.t.Helper()
	want(s.t, "notices", len(s.github.notices), 1)
	s.wantText("the notice", strings.Join(s.github.notices, "\n"), parts)
}

func (s *story) wantNoNotice() {
	s.t.Helper()
	want(s.t, "notices", strings.Join(s.github.notices, "\n"), "")
}

// wantMerged checks that ci-bot has merged exactly once, and named this commit.
func (s *story) wantMerged(commit string) {
	s.t.Helper()
	want(s.t, "merged", strings.Join(s.github.merged, " "), commit)
}

func (s *story) wantNotMerged() {
	s.t.Helper()
	s.wantMerged("")
}

func (s *story) mergeRequested() bool { return s.state.Merge.Wanted() }

// holds lists the holds as "login" or "login (reason)", oldest first.
func (s *story) holds() string {
	var holds []string
	for _, hold := range s.state.Holds {
		holds = append(holds, strings.TrimSuffix(hold.By+" ("+hold.Reason+")", " ()"))
	}
	return strings.Join(holds, ", ")
}

func (s *story) overridden() string {
	return strings.Join(slices.Sorted(maps.Keys(s.state.Overrides)), " ")
}

func (s *story) overrideReason(name string) string { return s.state.Overrides[name].Reason }

// wantAudit checks the audit record, with each entry as "who: what (rule)".
func (s *story) wantAudit(entries ...string) {
	s.t.Helper()
	var got []string
	for _, e := range s.audit {
		if e.Refusal != "" {
			e.Kind += " REFUSED"
		}
		got = append(got, fmt.Sprintf("%s: %s (%s)", e.Who, e.Kind, e.Rule))
	}
	want(s.t, "the audit record", strings.Join(got, "\n"), strings.Join(entries, "\n"))
}

// auditKinds lists the kinds of the audit record's entries that pass a test.
func (s *story) auditKinds(test func(ci.Entry) bool) string {
	var kinds []string
	for _, e := range s.audit {
		if test(e) {
			kinds = append(kinds, e.Kind)
		}
	}
	return strings.Join(kinds, ", ")
}

var bold = regexp.MustCompile(`\*\*(.+?)\*\*`)

// wantVerdict checks the titles of the verdicts on a variant, and parts of their text.
func (s *story) wantVerdict(variant string, evidence ci.Evidence, titles string, parts ...string) {
	s.t.Helper()
	text := s.writer().FailedRun(s.state, s.run(variant), evidence).Verdict()
	var got []string
	for _, match := range bold.FindAllStringSubmatch(text, -1) {
		got = append(got, match[1])
	}
	want(s.t, "the verdict", strings.Join(got, ", "), titles)
	s.wantText("the verdict", text, parts)
}

// tally sums the runs that have settled, as the store does. They are taken to be of one variant and commit.
func (s *story) tally() (sum ci.Tally) {
	for i, r := range s.runs {
		if r.Activity() == settled {
			sum = sum.Add(r.Tally()).Add(ci.Tally{Flaky: int64(len(r.Exposes(s.runs[:i])))})
		}
	}
	return sum
}
