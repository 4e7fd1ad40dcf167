package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/diagnose"
)

// FailedRun is what the summary and the dashboard show of a run that has not passed. For a project that keeps its logs
// private, it holds nothing that was read from a log or a test report.
type FailedRun struct {
	// Cause is the one line of the failure that matters most, in any of the builds.
	Cause string
	// Excused says that none of the failures seems to be the subject's own.
	Excused bool
	// Note says, in Markdown, what holds for the run as a whole. It may be empty.
	Note     string
	Problems []string // broken artifact rules
	// Builds holds the run's own build, and then its failed children.
	Builds []FailedBuild
}

// FailedBuild is one build of a FailedRun.
type FailedBuild struct {
	Child               *ci.ChildBuild // nil for the run's own build
	Name, URL           string         // of a child
	Cause, Stage, Agent string
	Groups              []VerdictGroup // the most urgent first
	Tests               []string       // the first failed tests
	FailedTests         int
	Excerpt             []string
}

// VerdictGroup is those of a build's failures that have the same verdict.
type VerdictGroup struct {
	Kind    ci.VerdictKind
	Excused bool
	Text    string // Markdown: whose the failures are, and what to do
	// Error is the one line of the failure that is no test's, if the group has one.
	Error string
	Tests []ci.TestFailure
}

// FailedRun explains a run that has a report and has not passed.
func (w Writer) FailedRun(s ci.State, r *ci.Run, evidence ci.Evidence) FailedRun {
	j := judged{Writer: w, Assessment: s.Assess(w.Project, r, evidence), subject: s.Subject, run: r, basePassed: evidence.BasePassed}
	slices.SortStableFunc(j.Verdicts, func(a, b ci.Verdict) int {
		return slices.Index(ci.VerdictKinds, a.Kind) - slices.Index(ci.VerdictKinds, b.Kind)
	})
	failed := FailedRun{Excused: j.Excused(), Note: j.note(), Problems: r.Report.Problems, Builds: []FailedBuild{j.build(nil, r.Report)}}
	for i := range r.Report.Children {
		child := &r.Report.Children[i]
		failed.Builds = append(failed.Builds, j.build(child, cmp.Or(child.Report, &ci.Report{})))
	}
	if w.Project.Failures.Excerpts {
		failed.Cause = j.MostUrgent()
	}
	return failed
}

// Verdict says, in Markdown, whose the failures of a run with a report seem to be, each verdict once.
func (f FailedRun) Verdict() string {
	var texts []string
	for _, b := range f.Builds {
		for _, g := range b.Groups {
			if !slices.Contains(texts, g.Text) {
				texts = append(texts, g.Text)
			}
		}
	}
	return strings.TrimSpace(strings.Join(append(texts, f.Note), "\n\n"))
}

// judged puts one run's verdicts into words.
type judged struct {
	Writer
	ci.Assessment
	subject    ci.Subject
	run        *ci.Run
	basePassed bool
}

func (j judged) build(child *ci.ChildBuild, report *ci.Report) FailedBuild {
	b, shown := FailedBuild{Child: child}, j.Project.Failures.Excerpts
	if child != nil {
		b.Name, b.URL = j.childLink(child)
	}
	if shown {
		b.Stage, b.Agent, b.Tests, b.FailedTests, b.Excerpt = report.Stage, report.Agent, report.Tests, report.FailedTests, report.Excerpt
	}
	left := slices.DeleteFunc(slices.Clone(j.Verdicts), func(v ci.Verdict) bool { return v.Child != child })
	for len(left) > 0 {
		first, alike, rest := left[0], []ci.Verdict(nil), []ci.Verdict(nil)
		for _, v := range left {
			if v.Kind == first.Kind && v.OnBase == first.OnBase && v.FixedIn == first.FixedIn && v.Breakage == first.Breakage && v.Skipped == first.Skipped && (v.Signature == "") == (first.Signature == "") {
				alike = append(alike, v)
			} else {
				rest = append(rest, v)
			}
		}
		group := VerdictGroup{Kind: first.Kind, Excused: first.Excused(), Text: j.words(alike, report)}
		for _, v := range alike {
			switch {
			case !shown:
				continue
			case v.Test == "":
				group.Error = v.Cause
			default:
				group.Tests = append(group.Tests, ci.TestFailure{Name: v.Test, Cause: v.Cause, Signature: v.Signature})
			}
			b.Cause = cmp.Or(b.Cause, v.Line())
		}
		b.Groups, left = append(b.Groups, group), rest
	}
	if b.Groups == nil { // its log only says that children failed
		b.Excerpt = nil
	}
	return b
}

func (j judged) childLink(child *ci.ChildBuild) (name, url string) {
	job := child.Job
	if child.Configuration != "" {
		job += "/" + child.Configuration
	}
	return fmt.Sprintf("%s #%d", job, child.Number), j.ChildLink(*child)
}

func (j judged) note() string {
	switch differ := slices.ContainsFunc(j.Verdicts, func(v ci.Verdict) bool { return v.Kind != j.Verdicts[0].Kind }); {
	case j.Incomplete && j.run.Report.Unread == "":
		return "More failed than ci-bot could judge, so these verdicts do not excuse the build. Read it in Jenkins."
	case differ && j.Excused() && j.subject.IsPR():
		return "None of these failures seems to come from this PR."
	}
	return ""
}

// words gives the verdict on failures that were judged alike: a title, the evidence, and what to do.
func (j judged) words(alike []ci.Verdict, report *ci.Report) string {
	v, base, onBranch := alike[0], code(j.run.Base), j.subject.Branch == j.run.Base
	say := func(title, evidence, advice string) string {
		// Only a pull request takes commands. A rerun is no use while another failure would remain.
		if !j.subject.IsPR() || v.Excused() && !j.Excused() {
			advice = ""
		}
		if v.Breakage != nil {
			advice = j.breakageNote(v.Breakage) + " " + advice
		}
		return strings.TrimSpace("**" + title + "**" + evidence + ". " + advice)
	}
	rerun := capitalised(canComment(j.roleFor(j.run.Variant))) + " " + j.wholeCommand("run ci [failed]")
	only := strings.Join(each(j.Only, code), " and ")

	switch v.Kind {
	case ci.Conflict:
		return say("Merge conflict", ": the build could not merge this commit into "+base+" at "+build.Short(j.run.BaseSHA)+", so nothing was tested",
			"Merge or rebase on "+base+", resolve the conflict, and push.")
	case ci.Infrastructure:
		return say("Infrastructure", j.quoteLogLine(v.Infrastructure), "The machine failed, not this PR. "+rerun+".")
	case ci.Flaky:
		evidence := ": " + flakyEvidence(alike)
		if v.OnBase != "" && v.FixedIn == "" {
			evidence += ", but " + base + " at " + build.Short(v.OnBase) + " has it too, so it may have become lasting"
		}
		advice := "It does not come from this PR. " + rerun + "."
		if v.FixedIn != "" { // a real break that the very next commit fixed also stands alone between two passes
			advice += " If it fails again, merge or rebase on " + base + ", which has passed since " + build.Short(v.FixedIn) + "."
		}
		return say("Flaky", evidence, advice)
	case ci.FlakyHere:
		return say("Comes and goes, but only here", ": it both failed and passed with no new commit, and is not known to do so elsewhere",
			"This PR may be the cause, so look into it before you run it again.")
	case ci.OnBase:
		if onBranch {
			return say("Already failing", ": "+base+" had the same failure at "+build.Short(v.OnBase), "")
		}
		advice := "Run it again once " + base + " is fixed."
		if v.Breakage != nil && j.Project.Breakages.Rerun && !slices.ContainsFunc(j.Verdicts, func(v ci.Verdict) bool { return v.Breakage == nil && v.Infrastructure == "" }) {
			advice = "ci-bot will run it again once " + base + " is fixed."
		}
		return say("Also fails on the base branch", ": "+base+" at "+build.Short(v.OnBase)+" has the same failure", "It does not come from this PR. "+advice)
	case ci.FixedOnBase:
		advice := "Merge or rebase on " + base + ", and run it again."
		if !v.FixedLater {
			advice = "If this PR lacks that commit, merge or rebase on " + base + ". If it has it, this PR brings the failure back."
		}
		return say("Fixed on "+base+" since "+build.Short(v.FixedIn), ": it had the same failure at "+build.Short(v.OnBase), advice)
	case ci.OnOtherPRs:
		return say("Also fails on other PRs", ": "+pullNumbers(alike, func(v ci.Verdict) []ci.Sighting { return v.OnPRs }), "Look at what they have in common with this one.")
	case ci.NewFailure:
		title, evidence := "New in this PR", ": recent builds of "+base+" and of other PRs do not have it"
		if j.basePassed {
			evidence = ": " + base + " passes"
		}
		if onBranch {
			title, evidence = "New on "+base, ": the build before did not have it"
		} else if j.subject.IsBranch() {
			title = "New in this merge group"
		}
		if only != "" {
			title += ", and only with " + only
		}
		return say(title, evidence, "Fix it and push.")
	}

	if j.run.MissedRetest() {
		return say("Not tested again", ": the build succeeded, but neither its test report nor its log shows a pass of the flaky tests"+j.quoteTests(j.run.NotRetested()),
			"Check that they still run. Then "+canComment(j.roleFor(j.run.Variant))+" "+j.wholeCommand("run ci [failed]")+".")
	}
	if diagnose.IsAbort(v.Cause) {
		return say("Aborted", ": somebody stopped the build in Jenkins", "Unless they had a reason, "+canComment(j.roleFor(j.run.Variant))+" "+j.wholeCommand("run ci [failed]")+".")
	}
	why := "there is no other build to compare with yet"
	switch {
	case v.Child != nil && v.Child.Report == nil:
		why = "this build is outside its parent's folder, so ci-bot does not read it"
	case report.Unread != "":
		why = escapeProse(report.Unread)
	case v.Signature == "":
		why = "the log names no error that could be compared"
	case j.run.IsTrial():
		why = "a trial is built differently from the runs that it could be compared with"
	case v.Skipped:
		why = "there are too many failures to look each one up"
	}
	if only != "" && !j.run.IsTrial() {
		return say("Only with "+only, ": the variants without that passed, but "+why, "Look at what that changes.")
	}
	return say("Unknown", ": "+why, "Read the log.")
}

// flakyEvidence names the proof of the first failure's flakiness on a branch or, without one, the pull requests.
func flakyEvidence(alike []ci.Verdict) string {
	i := slices.IndexFunc(alike[0].Proven, func(s ci.Sighting) bool { return s.Subject.IsBranch() })
	if i < 0 {
		return "on " + pullNumbers(alike, func(v ci.Verdict) []ci.Sighting { return v.Proven }) + " the same failure went away with no new commit"
	}
	proof := alike[0].Proven[i]
	where := "on " + code(proof.Subject.Branch) + " at " + build.Short(proof.SHA)
	if proof.Proof == ci.StoodAlone {
		return where + " the same failure stood alone between two passes"
	}
	return where + " the same failure went away with no new commit"
}

// pullNumbers lists the first few pull requests among the verdicts' sightings. It gives no count of the rest, so that
// one more does not cost an edit.
func pullNumbers(verdicts []ci.Verdict, sightings func(ci.Verdict) []ci.Sighting) string {
	const most = 5
	var names []string
	for _, v := range verdicts {
		for _, s := range sightings(v) {
			if name := fmt.Sprintf("#%d", s.Subject.Number); s.Subject.IsPR() && !slices.Contains(names, name) {
				if len(names) == most {
					return strings.Join(names, ", ") + " and more"
				}
				names = append(names, name)
			}
		}
	}
	return strings.Join(names, ", ")
}

// quoteLogLine formats a line of a log, or returns "" if the project keeps its logs private.
func (w Writer) quoteLogLine(line string) string {
	if !w.Project.Failures.Excerpts {
		return ""
	}
	return ": " + code(line)
}
