package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
)

// These tests are about what ci-bot must see before it believes GitHub, opens a gate or merges.

func TestAStopThatNoDeliveryBroughtIsReadBeforeTheMerge(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(pull){
		"a comment": func(p pull) { p.comment("committer", "@bot merge cancel") },
		"a review":  func(p pull) { p.github.Review(p.number, "committer", "@bot hold") },
	} {
		t.Run(name, func(t *testing.T) {
			w := running(t, oneJob)
			pr := w.openPR()
			pr.awaitStatus("unit", "pending", "Building")
			pr.say("committer", "@bot merge "+pr.sha())
			w.bot.Load().end(syscall.SIGTERM)
			stop(pr)
			w.finish("", "SUCCESS")
			w.toGitHub.breaks("GET", "", always, func(rw http.ResponseWriter, r *http.Request, service http.Handler) {
				if strings.HasSuffix(r.URL.Path, "/issues/comments") || strings.HasSuffix(r.URL.Path, "/pulls") {
					answers(http.StatusForbidden)(rw, r, service) // the catch-up finds nothing
				} else {
					service.ServeHTTP(rw, r)
				}
			})
			w.start().awaitLog(t, `msg=audit .*kind=(hold|"merge cancel"|merged)`)
			pr.settle()
			equal(t, "merged", w.github.PR(pr.number).Merged, false)
		})
	}
}

func TestAPushIsReadUntilGitHubShowsIt(t *testing.T) {
	w := running(t, oneJob)
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.github.Lag(true)
	reads := w.toGitHub.count("GET", "/pulls/1")
	pushed := w.github.Push(pr.number)
	await(t, "three readings", func() bool { return w.toGitHub.count("GET", "/pulls/1") >= reads+3 })
	w.github.Lag(false)
	equal(t, "commit", w.awaitBuilds(2)[1].Parameters["HEAD_SHA"], pushed)
}

func TestABranchIsReadUntilGitHubShowsItsPush(t *testing.T) {
	w := running(t, "  branches: [release/*]\n"+multibranch)
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{SuppressTriggers: true})
	w.jenkins.SetJob("mb/unit/release%2F1.0", jenkins.Job{})
	for range 2 { // the first push makes the branch
		w.github.Lag(true)
		reads := w.toGitHub.count("GET", "/git/ref/")
		pushed := w.github.PushBranch("release/1.0")
		await(t, "three readings", func() bool { return w.toGitHub.count("GET", "/git/ref/") >= reads+3 })
		w.github.Lag(false)
		w.awaitStatusOn(pushed, "unit", "pending", "Building")
	}
}

func TestBaseSHAIsTheBasesTip(t *testing.T) {
	w := running(t, manual+twoJobs)
	for _, job := range []string{"ci/unit", "ci/gpu"} {
		w.jenkins.SetJob(job, jenkins.Job{Parameters: append(jenkins.Strings("BASE_SHA"), standard...)})
	}
	pr := w.openPR()
	tip := w.github.PushBranch("master")
	pr.say("author", "@bot run ci")
	for _, b := range w.awaitBuilds(3) {
		equal(t, "BASE_SHA", b.Parameters["BASE_SHA"], tip)
	}
}

func TestBuildsGoOnIfTheBaseMayNotBeRead(t *testing.T) {
	w := running(t, oneJob)
	w.toGitHub.breaks("GET", "/git/ref/", always, answers(http.StatusForbidden))
	w.openPR().passes(1)
}

func TestAnEmptyListOfFilesSkipsNothing(t *testing.T) {
	w := running(t, "  jenkins: {path: ci/unit}\n  jobs: [{name: unit, paths: {include: ['src/**']}}]\n")
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.neverGreen(pr.sha())
}

func TestALayerOfAStackIsJudgedByTheStacksBase(t *testing.T) {
	w := running(t, "  jenkins: {path: ci/unit}\n  jobs: [{name: unit, branches: [master]}, {name: lint}]\n")
	pr := w.open(github.NewPR{Base: "lower-layer"})
	pr.awaitStatus("unit", "success", "Skipped")
	w.github.Stack(pr.number, "master")
	pr.awaitStatus("unit", "pending", "Building")
	w.finish("lint", "SUCCESS")
	pr.awaitStatus(gate, "pending", "Waiting for unit")
}

func TestAMergeWaitsForChecksThatProtectionRequires(t *testing.T) {
	t.Parallel()
	for i, message := range []string{`Required status check "failing-tests" is in progress.`, `2 of 3 required status checks are expected.`} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			w := running(t, oneJob)
			pr := w.openPR()
			pr.passes(1)
			w.github.RefuseMerge(pr.number, http.StatusMethodNotAllowed, message, -1)
			pr.say("committer", "@bot merge "+pr.sha())
			pr.awaitSummary("The merge is waiting", "equired status check")
			w.github.RefuseMerge(pr.number, 0, "", 0)
			pr.awaitMerged()
		})
	}
}

func TestOnlyACommandThatMayStopAMergeHoldsItUp(t *testing.T) {
	w := running(t, "  access: {admins: {teams: [apache/admins]}}\n"+oneJob)
	w.toGitHub.breaks("GET", "/memberships/", always, answers(http.StatusForbidden))
	helped, held := w.openPR(), w.openPR()
	help := helped.comment("passer-by", "@bot help")
	helped.comment("passer-by", "@bot run ci")
	held.comment("passer-by", "@bot hold")
	w.awaitBuilds(2)
	w.finish("", "SUCCESS")
	for _, pr := range []pull{helped, held} {
		pr.say("committer", "@bot merge "+pr.sha())
	}
	helped.awaitReply(help)
	helped.awaitMerged()
	held.awaitSummary("The merge is waiting. A command by passer-by may stop it", "(403)")
	w.toGitHub.mend()
	held.awaitMerged()
}

func TestAConflictFromTheBaseEndsARequestToMerge(t *testing.T) {
	w := running(t, oneJob)
	pr := w.openPR()
	pr.say("committer", "@bot merge "+pr.sha())
	w.github.Conflict(pr.number)
	w.github.PushBranch("master")
	contains(t, pr.awaitReply("notice/1"), "It conflicts with the base branch")
}

func TestAnEditOfTheConfigStrandsNoMergeGroup(t *testing.T) {
	spec := manual + "  branches: [gh-readonly-queue/**]\n  cmake: {A: 1}\n" + oneJob
	w := running(t, spec)
	_, sha := w.github.QueueGroup(w.openPR().number)
	w.awaitStatusOn(sha, "unit", "pending", "Building")
	w.bot.Load().end(syscall.SIGTERM)
	w.config = writeFile(t, "jobs.yaml", header+strings.Replace(spec, "A: 1", "A: 2", 1))
	w.start()
	equal(t, "flags", w.awaitBuilds(2)[1].Parameters["CMAKE_ARGS"], "-DA=2")
	w.awaitAborted(0)
	w.finish("", "SUCCESS")
	w.awaitStatusOn(sha, gate, "success", "")
}

func TestFilesOfTheLastHeadSkipNothing(t *testing.T) {
	w := running(t, "  jenkins: {path: ci/unit}\n  jobs: [{name: unit, paths: {include: ['src/**']}}]\n")
	pr := w.open(github.NewPR{Draft: true})
	w.github.SetFiles(pr.number, github.File{Name: "docs/a.md"})
	w.github.LagFiles(pr.number)
	w.github.SetFiles(pr.number, github.File{Name: "docs/a.md"}, github.File{Name: "src/a.cc"})
	w.github.Push(pr.number)
	w.github.MarkReady(pr.number)
	pr.awaitStatus("unit", "pending", "Building")
}

func TestNoGreenGateIsWrittenOverAHoldThatWasGivenDuringDowntime(t *testing.T) {
	w := running(t, oneJob)
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.bot.Load().end(syscall.SIGTERM)
	id := pr.comment("committer", "@bot hold")
	w.finish("", "SUCCESS")
	passed := make(chan struct{})
	w.toGitHub.breaks("GET", "/issues/comments", always, func(rw http.ResponseWriter, r *http.Request, service http.Handler) {
		select {
		case <-passed:
			service.ServeHTTP(rw, r)
		case <-r.Context().Done():
		}
	})
	w.start()
	pr.awaitStatus("unit", "success", "")
	pr.awaitSummary("passed")
	close(passed)
	pr.awaitReply(id)
	w.neverGreen(pr.sha())
}

func TestATypoThatIsEditedIntoAHoldHolds(t *testing.T) {
	w := newWorld(t, oneJob)
	w.flags = append(w.flags, "--resync=1s")
	w.start()
	pr := w.openPR()
	id := w.github.Comment(pr.number, "committer", "@bot hodl")
	pr.awaitReply(fmt.Sprint("comment/", id))
	written := time.Now()
	await(t, "the next second, in which an edit shows", func() bool { return time.Now().Unix() > written.Unix() })
	w.github.EditComment(id, "committer", "@bot hold")
	pr.awaitStatus(gate, "pending", "committer")
}
