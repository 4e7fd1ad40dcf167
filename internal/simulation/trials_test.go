package simulation

import (
	"maps"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
)

// withExtras is the part of a config that allows trials and companions.
const withExtras = "\n  options: {parameters: {tests: TESTS}}\n  companions: {" + omr + ": OMR_SHA}"

// A trial that sets TESTS to its default has nothing but its id to tell it from a real build.
const defaultTests = "all"

var trialSayings = []string{"try with tests=some", "try with tests=all", "try [multi, unique] with tests=all", "cancel [multi]"}

// declaredBy lists a job's parameters. Where there are trials, the multibranch jobs have an id too. The job "plain"
// never has one, so it must get no trial.
func (j *jenkins) declaredBy(job string) []build.Parameter {
	if j.lookalikes {
		return append(slices.Clip(declared[job]), build.Parameter{Name: "FLAG"})
	}
	if j.reuses() {
		return append(slices.Clip(declared[job]), build.Parameter{Name: "BASE_SHA"})
	}
	if !j.project.Options.Any() {
		return declared[job]
	}
	parameters := append(slices.Clip(declared[job]), build.Parameter{Name: "TESTS"}, build.Parameter{Name: "OMR_SHA"})
	if strings.HasPrefix(job, "multi/") {
		parameters = append(parameters, build.Parameter{Name: "CI_BOT_RUN"})
	}
	return parameters
}

// withDefaults adds the defaults that a request leaves to Jenkins.
func (j *jenkins) withDefaults(parameters map[string]string) map[string]string {
	var all map[string]string
	switch {
	case j.lookalikes:
		all = map[string]string{"FLAG": ""}
	case j.project.Options.Any():
		all = map[string]string{"TESTS": defaultTests, "OMR_SHA": ""}
	default:
		return parameters
	}
	maps.Copy(all, parameters)
	return all
}

// forTrial reports whether a trial asked for b, going by whose request it answers.
func (w *world) forTrial(b *fakeBuild) bool {
	return slices.ContainsFunc(w.db.runs, func(r *storedRun) bool { return r.IsTrial() && slices.Contains(b.runs, r.ID) })
}

// checkTrialSent holds that a trial is sent only with the options that a committer gave, and with its own id.
func (w *world) checkTrialSent(r *storedRun) {
	if !r.IsTrial() || r.Unasked {
		return
	}
	if r.Trial.Purpose == ci.FindBlame {
		w.checkBlameSent(r)
		return
	}
	w.note("trial sent")
	asked := slices.ContainsFunc(w.github.pr(r.subject).comments, func(c ci.Comment) bool {
		command := c.Commands[0]
		return command.Verb == commands.Try && slices.Contains(committers, c.Author) && command.Options[0].Value == r.Parameters["TESTS"]
	})
	if !asked || !r.HasOwnID() {
		violate("trial %s is sent with %v", r.ID, r.Parameters)
	}
}

// checkTrialApart holds that a trial and a run that counts never follow each other's builds.
func (w *world) checkTrialApart(r *ci.Run) {
	if r.Number == 0 {
		return
	}
	for _, b := range w.jenkins.where(func(b *fakeBuild) bool { return b.Job == r.Job && b.Number == r.Number }) {
		if w.forTrial(b) != r.IsTrial() {
			violate("run %s follows build %d of %s, which is for %v", r.ID, b.Number, b.Job, b.runs)
		}
	}
}

// tryAndPushBack has a trial run on a new head, which is then replaced and restored. That leaves Jenkins with a build of
// the head that no run follows any more.
func (w *world) tryAndPushBack(pr *pullRequest) {
	tried := w.commit()
	push := func(sha string) {
		if !pr.facts.Closed {
			w.change(pr, "push", func(f *ci.Facts) { f.SHA = sha })
		}
	}
	push(tried)
	w.after(10*time.Second, func() { w.sayAs(pr, "admin", pr.facts.SHA, "try with tests="+defaultTests) })
	w.after(40*time.Second, func() { push(w.commit()) })
	w.after(50*time.Second, func() { push(tried) })
}

// lastDeeds ends some histories with steps that random deeds seldom take in the right order, and says how long they take.
func (w *world) lastDeeds() time.Duration {
	if !w.project.Options.Any() || len(w.github.prs) == 0 {
		return 0
	}
	if pr := pick(w, w.github.prs...); w.project.Trigger == config.TriggerJenkins {
		w.tryAndPushBack(pr)
	} else {
		w.pinAndAskToMerge(pr)
	}
	return time.Minute
}
