package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"ci-bot/internal/standin/jenkins"
)

// kinds are the ways that a job can be set up, by how its builds are told apart.
var kinds = map[string]func(t *testing.T) *world{
	"by CI_BOT_RUN": func(t *testing.T) *world { return newWorld(t, manual+oneJob) },
	"by parameters": func(t *testing.T) *world {
		w := newWorld(t, manual+oneJob)
		w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: jenkins.Strings("HEAD_SHA")})
		return w
	},
	"by cause alone": func(t *testing.T) *world {
		w := newWorld(t, manual+multibranch)
		w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{SuppressTriggers: true})
		w.tellJenkins("mb/unit")
		return w
	},
}

func forEachKind(t *testing.T, test func(t *testing.T, w *world, startPath string)) {
	t.Parallel()
	for name, setUp := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := setUp(t)
			w.start()
			test(t, w, map[bool]string{true: "/PR-1/build", false: "/buildWithParameters"}[name == "by cause alone"])
		})
	}
}

func (p pull) passes(builds int) {
	p.t.Helper()
	p.awaitStatus("unit", "pending", "Building")
	p.finish("", "SUCCESS")
	p.awaitStatus(gate, "success", "")
	p.awaitBuilds(builds)
}

func TestJenkinssAnswerIsLost(t *testing.T) {
	forEachKind(t, func(t *testing.T, w *world, startPath string) {
		w.toJenkins.breaks("POST", startPath, 1, losesAnswer)
		pr := w.openPR()
		contains(t, pr.say("author", "@bot run ci"), "triggered : [unit]")
		pr.passes(1)
	})
}

func TestTheRequestIsLost(t *testing.T) {
	forEachKind(t, func(t *testing.T, w *world, startPath string) {
		w.toJenkins.breaks("POST", startPath, 1, losesRequest)
		pr := w.openPR()
		contains(t, pr.say("author", "@bot run ci"), "Still waiting : [unit]")
		pr.passes(1)
	})
}

func TestKilledBeforeJenkinsAnswers(t *testing.T) {
	forEachKind(t, func(t *testing.T, w *world, startPath string) {
		w.toJenkins.breaks("POST", startPath, 1, actsAndHangs)
		pr := w.openPR()
		id := pr.comment("author", "@bot run ci")
		w.awaitBuilds(1)
		w.bot.Load().end(syscall.SIGKILL)
		w.jenkins.ExpireItems()
		w.start()
		contains(t, pr.awaitReply(id), "triggered : [unit]")
		pr.passes(1)
	})
}

func TestALateRequestsBuildIsStoppedAndNotCredited(t *testing.T) {
	w := running(t, manual+oneJob)
	late := make(chan *http.Request, 1)
	w.toJenkins.breaks("POST", "/buildWith", 1, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		late <- copyOf(r)
		panic(http.ErrAbortHandler)
	})
	pr := w.openPR()
	pr.comment("author", "@bot run ci")
	pr.awaitStatus("unit", "pending", "Building")
	w.jenkins.ServeHTTP(httptest.NewRecorder(), <-late)
	w.awaitBuilds(2)
	w.awaitAborted(1)
	pr.passes(2)
}

func TestAReusedQueueIDIsNotOurs(t *testing.T) {
	w := running(t, manual+oneJob)
	w.jenkins.HoldQueue(true)
	pr := w.openPR()
	pr.say("author", "@bot run ci")
	ours := w.jenkins.Queue()[0].ID
	w.jenkins.Crash()
	w.jenkins.Trigger("ci/unit", "someone", map[string]string{"HEAD_SHA": "another"})
	equal(t, "the other's queue id", w.jenkins.Queue()[0].ID, ours)
	pr.awaitStatus("unit", "error", "vanished")
	equal(t, "queued items", len(w.jenkins.Queue()), 1)
}

func TestARerunOnOldNews(t *testing.T) {
	t.Parallel()
	for command, mishap := range map[string]func(*world){
		"@bot run ci":       func(w *world) { w.jenkins.Crash(); w.jenkins.HoldQueue(false) },
		"@bot rerun failed": func(w *world) { w.jenkins.HoldQueue(false); w.finish("", "FAILURE") },
	} {
		t.Run(command, func(t *testing.T) {
			w := running(t, manual+oneJob)
			w.jenkins.HoldQueue(true)
			w.toJenkins.breaks("GET", "/computer/", always, answers(502)) // the watcher sees nothing
			pr := w.openPR()
			pr.say("author", "@bot run ci")
			mishap(w)
			before := len(w.jenkins.Builds())
			contains(t, pr.say("author", command), "triggered : [unit]")
			w.awaitBuilds(before + 1)
		})
	}
}

func TestADeletedBuildIsAnError(t *testing.T) {
	w := running(t, oneJob)
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.jenkins.DeleteBuild("ci/unit", 1)
	pr.awaitStatus("unit", "error", "vanished")
}

func TestATimedOutBuildIsStopped(t *testing.T) {
	w := running(t, "  jenkins: {path: ci/unit}\n  jobs: [{name: unit, timeout: 1s}]\n")
	w.openPR().awaitStatus("unit", "error", "Timed out after 1s")
	w.awaitAborted(0)
	equal(t, "signals", strings.Join(w.jenkins.Builds()[0].Signals, " "), "stop")
}

func TestAnOlderBuildThatEndsLateChangesNothing(t *testing.T) {
	w := running(t, oneJob)
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: standard, IgnoresStop: true})
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	pr.say("author", "@bot run ci")
	w.awaitBuilds(2)
	w.jenkins.Finish("ci/unit", 2, "FAILURE")
	pr.awaitStatus("unit", "failure", "")

	looks := w.toJenkins.count("GET", "/unit/1/api")
	w.jenkins.Finish("ci/unit", 1, "SUCCESS")
	await(t, "a look at the older build", func() bool { return w.toJenkins.count("GET", "/unit/1/api") > looks })
	pr.settle()
	equal(t, "state", pr.status("unit").State, "failure")
	w.neverGreen(pr.sha())
}

func TestAJobThatHangsHoldsUpNoOther(t *testing.T) {
	w := running(t, manual+twoJobs)
	hanging := make(chan *http.Request, 10)
	w.toJenkins.breaks("GET", "/job/gpu/", always, func(rw http.ResponseWriter, r *http.Request, service http.Handler) {
		hanging <- r
		hangs(rw, r, service)
	})
	pr := w.openPR()
	pr.comment("author", "@bot run ci")
	w.awaitBuilds(1)
	contains(t, pr.say("author", "@bot cancel unit"), "Cancelled : [unit]")
	equal(t, "the first call for the other job has ended", (<-hanging).Context().Err() != nil, false)
}

func TestCancelSaysWhatJenkinsDid(t *testing.T) {
	w := running(t, twoJobs)
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: standard, NoCancel: true})
	pr := w.openPR()
	w.awaitBuilds(3)
	contains(t, pr.say("author", "@bot cancel unit"), "as soon as Jenkins answers : [unit]", "no permission to cancel")

	w.toJenkins.breaks("", "", always, answers(http.StatusNotFound)) // as some proxies do while Jenkins is down
	contains(t, pr.say("author", "@bot cancel gpu/static"), "as soon as Jenkins answers : [gpu/static]")
	w.toJenkins.mend()
	await(t, "the stop", func() bool { return w.toJenkins.count("POST", "/job/gpu/") == 3 })
}

func TestCancelDuringAScanStopsItsBuild(t *testing.T) {
	w := running(t, multibranch)
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{})
	w.jenkins.HoldScans(true)
	w.jenkins.HoldQueue(true) // or ci-bot would race with the quiet period
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "scanning")
	pr.say("author", "@bot cancel")
	w.jenkins.HoldScans(false)
	await(t, "its item to be cancelled", func() bool { return w.toJenkins.count("POST", "cancelItem") == 1 && len(w.jenkins.Queue()) == 0 })
	w.jenkins.HoldQueue(false)
	w.awaitBuilds(0)
}

func TestACommentIsPostedOnce(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]fault{"answer lost": losesAnswer, "request lost": losesRequest, "killed": actsAndHangs} {
		t.Run(name, func(t *testing.T) {
			w := running(t, manual+oneJob)
			w.toGitHub.breaks("POST", "/comments", 1, f)
			pr := w.openPR()
			if name == "killed" {
				pr.awaitSummary()
				w.bot.Load().end(syscall.SIGKILL)
				w.start()
			}
			pr.say("author", "@bot run ci")
			pr.awaitSummary("Building")
		})
	}
}

func TestADeletedSummaryComesBack(t *testing.T) {
	w := running(t, manual+oneJob)
	pr := w.openPR()
	w.github.DeleteComment(pr.awaitSummary().ID, "committer")
	second := pr.awaitSummary("To start CI")

	w.deaf.Store(true)
	w.github.DeleteComment(second.ID, "committer")
	w.deaf.Store(false)
	pr.say("author", "@bot run ci")
	pr.awaitSummary("Building")
}

func TestASecondProcessOnOneFileIsRefused(t *testing.T) {
	w := running(t, oneJob)
	_, errs, code := invocation{env: w.environment()}.run(t, w.arguments()...)
	equal(t, "exit code", code, 1)
	contains(t, errs, "in use by another ci-bot")
}
