package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/standin/openapi"
	"ci-bot/internal/testenv"
)

const asCheckRuns = "  statuses: checks\n"

// runningAsApp is a world whose ci-bot has started as an App.
func runningAsApp(t *testing.T, spec string) *world {
	t.Parallel()
	w := newWorld(t, spec)
	w.github = github.New(github.Options{Repository: repository, Secret: secret, Login: bot + "[bot]",
		App: github.App{ID: 7, Slug: bot, Key: &testenv.Must(appKey())(t).PublicKey, Installation: 1}})
	w.github.OnDelivery(w.deliver)
	w.toGitHub.next, w.flags = openapi.Check(t, w.github), []string{"--github-app-id", "7"}
	w.startAsApp(t)
	w.awaitFirstRound()
	return w
}

// awaitCheckRun waits for the check run of the variant unit.
func (w *world) awaitCheckRun(sha, state, summary string, annotations int) (run github.CheckRun) {
	w.t.Helper()
	defer func() {
		if w.t.Failed() {
			w.t.Logf("the check runs: %+v", w.github.CheckRunHistory(sha))
		}
	}()
	await(w.t, fmt.Sprintf("the check run to be %s with %q", state, summary), func() bool {
		run = w.github.CheckRuns(sha)[statusName("unit")]
		return run.State == state && strings.Contains(run.Summary, summary) && len(run.Annotations) == annotations
	})
	return run
}

func (p pull) awaitComments(count int, text string) {
	p.t.Helper()
	await(p.t, fmt.Sprintf("%d comments with %q", count, text), func() bool {
		found := 0
		for _, c := range p.github.Comments(p.number) {
			found += strings.Count(c.Body, text)
		}
		return found == count
	})
}

func (w *world) failToCompile(b jenkins.Build) {
	log := "../src/unchanged.cc:1:1: error: unknown type name 'Shape'\n"
	for line := 1; line <= 60; line++ {
		log += fmt.Sprintf("../src/op.cc:%d:5: error: unknown type name 'Tensor'\n", line)
	}
	w.jenkins.SetOutput(b.Job, b.Number, jenkins.Output{Log: log})
	w.jenkins.Finish(b.Job, b.Number, "FAILURE")
}

func TestAForksFailureIsAnnotatedAndRunAgain(t *testing.T) {
	w := runningAsApp(t, asCheckRuns+oneJob)
	w.toGitHub.breaks("POST", "/check-runs", 1, losesAnswer)
	pr := w.openPR()
	sha := pr.sha()
	w.github.SetFiles(pr.number, github.File{Name: "src/op.cc"})
	w.awaitCheckRun(sha, "in_progress", "Building", 0)
	w.failToCompile(w.awaitBuilds(1)[0])
	failed := w.awaitCheckRun(sha, "failure", "From the log", 49)
	equal(t, "annotation", failed.Annotations[0], github.Annotation{Path: "src/op.cc", StartLine: 1, EndLine: 1, Level: "failure", Message: "error: unknown type name 'Tensor'"})
	contains(t, failed.URL, "/job/unit/1")

	w.github.Rerun(failed.ID, "author")
	w.awaitCheckRun(sha, "in_progress", "Building", 0)
	w.finish("", "SUCCESS")
	w.awaitCheckRun(sha, "success", "Passed", 0)
	pr.awaitStatus(gate, "success", "")
	send(w.lastDelivery(`"rerequested"`), w.bot.Load())
	equal(t, "check runs", len(w.github.CheckRunHistory(sha)), 2)
	equal(t, "statuses", len(w.github.Statuses(sha)), 1)

	w.github.RerunAll(sha, "author")
	pr.awaitComments(2, "`author` pressed Re-run.\n\nJenkins CI successfully triggered")
	w.awaitCheckRun(sha, "in_progress", "Building", 0)
	w.github.Push(pr.number)
	w.awaitCheckRun(sha, "cancelled", "A newer commit", 0)
	w.github.Rerun(failed.ID, "author")
	w.github.RerunAll(sha, "author")
	pr.awaitComments(2, "Nothing started: that was on "+sha[:7])
	pr.awaitComments(4, "pressed Re-run")
	w.awaitBuilds(4)
}

func TestANewVerdictReachesACheckRunAndRepeatsNoAnnotation(t *testing.T) {
	w := runningAsApp(t, asCheckRuns+oneJob)
	first := w.openPR()
	w.github.SetFiles(first.number, github.File{Name: "src/op.cc"})
	w.failToCompile(w.awaitBuilds(1)[0])
	w.awaitCheckRun(first.sha(), "failure", "Unknown", 49)
	w.awaitPublished()
	w.open(github.NewPR{Author: "other"})
	w.failToCompile(w.awaitBuilds(2)[1])
	w.awaitCheckRun(first.sha(), "failure", "Also fails on other PRs", 49)
	equal(t, "check runs", len(w.github.CheckRunHistory(first.sha())), 1)
}

func TestARestoreReplacesAGreenCheckRunThatTheBackupDoesNotHold(t *testing.T) {
	w := runningAsApp(t, asCheckRuns+oneJob)
	pr := w.openPR()
	w.awaitBuilds(1)
	w.finish("", "FAILURE")
	failed := w.awaitCheckRun(pr.sha(), "failure", "❌", 0)
	restore := w.takeBackup()
	w.github.Rerun(failed.ID, "author")
	w.awaitBuilds(2)
	w.finish("", "SUCCESS")
	w.awaitCheckRun(pr.sha(), "success", "", 0)

	restore()
	w.awaitCheckRun(pr.sha(), "failure", "❌", 0)
	equal(t, "check runs", len(w.github.CheckRunHistory(pr.sha())), 3)
}

func TestCheckRunsNeedAnApp(t *testing.T) {
	const why = "GitHub takes check runs only from an App"
	w := running(t, oneJob)
	testenv.OK(t, os.WriteFile(w.config, []byte(header+asCheckRuns+oneJob), 0o600))
	w.bot.Load().awaitLog(t, "last good one.*"+why)
	w.doctor(1, nil, "problem +statuses: checks: "+why)
	_, errs, code := invocation{env: w.environment()}.run(t, w.arguments()...)
	equal(t, "exit code", code, 1)
	contains(t, errs, repository, why, "--github-app-id")
}
