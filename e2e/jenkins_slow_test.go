package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"ci-bot/internal/standin/jenkins"
)

// These tests are about a Jenkins that takes its time, and about sparing it.

// lockQueue holds Jenkins's queue lock until the function that it returns is called, or the test ends.
func (w *world) lockQueue() (unlock func()) {
	unlock = sync.OnceFunc(w.jenkins.LockQueue())
	w.t.Cleanup(unlock)
	return unlock
}

// timesOutAtProxy answers 504, and leaves the request to go on in Jenkins.
func timesOutAtProxy(w http.ResponseWriter, r *http.Request, service http.Handler) {
	go service.ServeHTTP(httptest.NewRecorder(), copyOf(r))
	w.WriteHeader(http.StatusGatewayTimeout)
}

func TestARequestThatWaitsForTheQueuesLockIsNotRepeated(t *testing.T) {
	t.Parallel()
	for name, mishap := range map[string]func(w *world, comment func()){
		"it stays open": func(_ *world, comment func()) { comment() },
		"a proxy cuts it off": func(w *world, comment func()) {
			w.toJenkins.breaks("POST", "/buildWith", always, timesOutAtProxy)
			comment()
		},
		"ci-bot is killed": func(w *world, comment func()) {
			comment()
			await(w.t, "the request", func() bool { return w.jenkins.LockWaiters() == 1 })
			w.bot.Load().end(syscall.SIGKILL)
			w.start()
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := running(t, manual+oneJob)
			w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: jenkins.Strings("HEAD_SHA")})
			w.openPR().say("author", "@bot run ci") // so that the watcher has something to watch
			unlock, pr, id := w.lockQueue(), w.openPR(), ""
			mishap(w, func() { id = pr.comment("author", "@bot run ci") })
			contains(t, pr.awaitReply(id), "Still waiting : [unit]")
			await(t, "15 ticks of the watcher", func() bool { return w.toJenkins.count("GET", "/computer/") >= 15 })
			equal(t, "requests", w.toJenkins.count("POST", "/buildWith"), 2)
			unlock()
			pr.passes(2)
		})
	}
}

func TestABurstIsBoundedAndHoldsUpNoOtherPullRequest(t *testing.T) {
	t.Parallel()
	const variants, concurrency = 120, 8
	spec := manual + "  jenkins: {path: ci/unit}\n  jobs:\n"
	for i := range variants {
		spec += fmt.Sprintf("    - {name: job%d}\n", i)
	}
	w := newWorld(t, spec)
	w.flags = []string{"--jenkins-concurrency", fmt.Sprint(concurrency)}
	var open, excess atomic.Int64
	w.toJenkins.breaks("", "", always, func(rw http.ResponseWriter, r *http.Request, service http.Handler) {
		if open.Add(1) > concurrency {
			excess.Add(1)
		}
		answer := httptest.NewRecorder()
		service.ServeHTTP(answer, r)
		open.Add(-1)
		relay(answer, rw)
	})
	w.start()
	big, small, cancelled := w.openPR(), w.openPR(), w.openPR()
	cancelled.say("author", "@bot run ci job0")

	unlock := w.lockQueue()
	big.comment("author", "@bot run ci")
	await(t, "the burst", func() bool { return w.jenkins.LockWaiters() > 1 })
	small.comment("author", "@bot run ci job0")
	small.awaitStatus("job0", "pending", "Waiting to start")
	contains(t, cancelled.say("author", "@bot cancel"), "Cancelled : [job0]")
	w.awaitAborted(0)

	w.jenkins.SetLockTime(10 * time.Millisecond)
	unlock()
	w.awaitBuilds(variants + 2)
	if number := w.buildOf(small.sha()).Number; number > 2*concurrency {
		t.Errorf("the other pull request's build is number %d", number)
	}
	equal(t, "requests beyond the limit", excess.Load(), 0)
}

func TestACommandIsTakenWhileTheChangedFilesAreRead(t *testing.T) {
	w := running(t, "  jenkins: {path: ci/unit}\n  jobs: [{name: unit}, {name: docs, paths: {include: ['**']}}]\n")
	first := make(chan *http.Request, 100)
	w.toGitHub.breaks("GET", "/files", always, func(rw http.ResponseWriter, r *http.Request, service http.Handler) {
		first <- r
		hangs(rw, r, service)
	})
	pr := w.openPR()
	w.awaitBuilds(1)
	reading := <-first
	contains(t, pr.say("author", "@bot cancel unit"), "Cancelled : [unit]")
	equal(t, "the reading has ended", reading.Context().Err() != nil, false)
}

func TestLogsThatTrickleHoldUpNoOtherExplanation(t *testing.T) {
	w := running(t, "  jenkins: {path: ci/unit}\n  jobs: [{name: a}, {name: b}, {name: c}, {name: quick}]\n")
	pr := w.openPR()
	w.awaitBuilds(4)
	w.toJenkins.breaks("GET", "consoleText", 3, func(rw http.ResponseWriter, r *http.Request, _ http.Handler) {
		for drips := time.Tick(100 * time.Millisecond); r.Context().Err() == nil; <-drips {
			_, _ = io.WriteString(rw, "drip\n") // the context tells when the client has gone
			rw.(http.Flusher).Flush()
		}
	})
	for _, variant := range []string{"a", "b", "c"} {
		w.finish(variant, "FAILURE")
	}
	await(t, "three downloads", func() bool { return w.toJenkins.count("GET", "consoleText") == 3 })
	w.finish("quick", "FAILURE")
	pr.awaitSummary("#### ❌ `quick`")
}

func TestNoRequestLoadsAHistoryOrRunsAScript(t *testing.T) {
	w := running(t, oneJob)
	var lost atomic.Bool
	w.toJenkins.breaks("", "", always, func(rw http.ResponseWriter, r *http.Request, service http.Handler) {
		if tree := r.URL.Query().Get("tree"); strings.Contains(tree, "allBuilds") || strings.Contains(tree, "defaultParameterValue") {
			t.Errorf("%s asks for %s", line(r), tree)
		}
		if r.Method == http.MethodPost && !lost.Swap(true) {
			losesAnswer(rw, r, service)
		}
		service.ServeHTTP(rw, r)
	})
	w.openPR().passes(1)
}

func TestANewPullRequestWaitsForTheJobThatJenkinssWebhookMakes(t *testing.T) {
	t.Parallel()
	for name, suppressed := range map[string]bool{"Jenkins builds it": false, "ci-bot builds it": true} {
		t.Run(name, func(t *testing.T) {
			w := running(t, multibranch)
			w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{SuppressTriggers: suppressed})
			pr := w.openPR()
			await(t, "three looks for the job", func() bool { return w.toJenkins.count("GET", "/job/PR-1/") >= 3 })
			w.jenkins.Discover("mb/unit", "PR-1")
			pr.passes(1)
			scans, _ := w.jenkins.Scans("mb/unit")
			equal(t, "scans", scans, 0)
		})
	}
}

func TestAJobIsBuiltBeforeTheScanThatMadeItEnds(t *testing.T) {
	w := running(t, multibranch)
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{SuppressTriggers: true})
	w.jenkins.HoldScans(true)
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "scanning")
	w.jenkins.Discover("mb/unit", "PR-1")
	pr.passes(1)
}

func TestACancelDropsTheRequestsThatWaitForTheirTurn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, manual+twoJobs)
	w.flags = []string{"--jenkins-concurrency", "3"} // which is one trigger at a time
	w.start()
	pr, unlock := w.openPR(), w.lockQueue()
	pr.comment("author", "@bot run ci")
	await(t, "the first request", func() bool { return w.jenkins.LockWaiters() == 1 })
	cancel := pr.comment("author", "@bot cancel")
	pr.awaitStatus("gpu/static", "error", "Cancelled")
	unlock()
	contains(t, pr.awaitReply(cancel), "Cancelled : [unit, gpu/shared, gpu/static]")
	equal(t, "requests for builds", w.toJenkins.count("POST", "/buildWith"), 1)
}
