package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
)

func TestFromCommentToGreenGate(t *testing.T) {
	w := running(t, manual+twoJobs)
	pr := w.openPR()
	greeting := pr.awaitSummary("@bot run ci", "`unit`, `gpu`", "the pull request's author")
	pr.awaitStatus(gate, "pending", "@bot run ci")

	w.jenkins.HoldQueue(true)
	contains(t, pr.say("author", "@bot run ci [all]"), "Jenkins CI successfully triggered : [unit, gpu/shared, gpu/static]")
	equal(t, "queued items", len(w.jenkins.Queue()), 3)
	pr.awaitStatus("gpu/static", "pending", "Waiting")

	w.jenkins.HoldQueue(false)
	w.awaitBuilds(3)
	equal(t, "link", pr.awaitStatus("unit", "pending", "Building").URL, w.jenkinsURL+"/job/ci/job/unit/1/")
	w.finish("gpu/static", "FAILURE")
	pr.awaitStatus("gpu/static", "failure", "Failed in")
	pr.awaitStatus(gate, "failure", "gpu/static")
	w.finish("", "SUCCESS")
	pr.awaitStatus("gpu/shared", "success", "Passed in")

	contains(t, pr.say("committer", "@bot rerun failed"), "triggered : [gpu/static]")
	pr.awaitStatus(gate, "pending", "gpu/static")
	w.neverGreen(pr.sha())
	w.awaitBuilds(4)
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "All 3")
	summary := pr.awaitSummary("the gate is open", "| `gpu/static` | ✅ Passed (flaky", "/job/ci/job/gpu/3/")
	equal(t, "the summary's id", summary.ID, greeting.ID)

	pr.say("author", "@bot run unit")
	pr.awaitStatus(gate, "pending", "unit")
	equal(t, "exit code", w.bot.Load().end(syscall.SIGTERM), 0)
}

func TestWhatJenkinsIsSent(t *testing.T) {
	w := running(t, `
  jenkins: {path: "a folder/{linkage}/{job}"}
  cmake: {B: off, A: 10.10}
  axes: {linkage: {static: {cmake: {B: on}, parameters: {MODE: "{linkage}&x=1"}}}}
  jobs:
    - {name: gpu, matrix: {linkage: [static]}, parameters: {WHERE: "{ref} {base} {baseSha}"}}
    - {name: legacy, jenkins: {path: old}, cmake: {}, parameters: {GIT_REFERENCE: "{sha}", PR_ID: "{pr}", FAST: "True"}}
`)
	w.jenkins.SetJob("a folder/static/gpu", jenkins.Job{Parameters: jenkins.Strings("CI_BOT_VARIANT", "REPOSITORY", "PR_NUMBER",
		"HEAD_SHA", "BASE_REF", "BASE_SHA", "LINKAGE", "CMAKE_ARGS", "MODE", "WHERE")})
	w.jenkins.SetJob("old", jenkins.Job{Freestyle: true, Parameters: append(jenkins.Strings("GIT_REFERENCE", "PR_ID", "CMAKE_ARGS"),
		jenkins.Parameter{Name: "FAST", Type: "Boolean"}, jenkins.Parameter{Name: "OTHER", Default: "kept"})})
	pr := w.open(github.NewPR{Title: "$(reboot)", Base: "v1/{sha}&a=b"})
	facts := w.github.PR(pr.number)

	got := map[string]map[string]string{}
	for _, b := range w.awaitBuilds(2) {
		got[b.Job] = b.Parameters
	}
	if diff := cmp.Diff(map[string]map[string]string{
		"a folder/static/gpu": {"CI_BOT_VARIANT": "gpu/static", "REPOSITORY": repository, "PR_NUMBER": "1", "HEAD_SHA": facts.SHA,
			"BASE_REF": facts.Base, "BASE_SHA": facts.BaseSHA, "LINKAGE": "static", "CMAKE_ARGS": "-DA=10.10 -DB=ON",
			"MODE": "static&x=1", "WHERE": "PR-1 " + facts.Base + " " + facts.BaseSHA},
		"old": {"GIT_REFERENCE": facts.SHA, "PR_ID": "1", "CMAKE_ARGS": "-DA=10.10 -DB=OFF", "FAST": "true", "OTHER": "kept"},
	}, got); diff != "" {
		t.Error(diff)
	}
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "")
}

func TestAJobThatCannotBuildHoldsUpNoOther(t *testing.T) {
	w := running(t, manual+`
  jenkins: {path: "ci/{job}"}
  axes: {isa: {avx: {}, sse: {}}}
  jobs:
    - {name: unit}
    - {name: missing}
    - {name: disabled}
    - {name: forbidden}
    - {name: vetoed}
    - {name: no-commit}
    - {name: no-flags, cmake: {A: 1}, parameters: {OWN: x}}
    - {name: no-axis, matrix: {isa: [avx, sse]}}
    - {name: choice, parameters: {OWN: x}}
    - {name: boolean, parameters: {OWN: "ON"}}
`)
	commit := jenkins.Strings("HEAD_SHA", "CI_BOT_RUN")
	for name, job := range map[string]jenkins.Job{
		"disabled": {Parameters: commit, Disabled: true}, "forbidden": {Parameters: commit, NoBuild: true}, "vetoed": {Parameters: commit, Vetoed: true},
		"no-commit": {}, "no-flags": {Parameters: commit}, "no-axis": {Parameters: commit},
		"choice":  {Parameters: append(jenkins.Strings("HEAD_SHA"), jenkins.Parameter{Name: "OWN", Type: "Choice", Choices: []string{"y"}})},
		"boolean": {Parameters: append(jenkins.Strings("HEAD_SHA"), jenkins.Parameter{Name: "OWN", Type: "Boolean"})},
	} {
		w.jenkins.SetJob("ci/"+name, job)
	}
	pr := w.openPR()
	contains(t, pr.say("author", "@bot run ci"), "triggered : [unit]", "Not started : [missing]", "Not started : [no-axis/avx, no-axis/sse]")
	for variant, cause := range map[string]string{
		"missing": "ci/missing is missing", "disabled": "ci/disabled is disabled", "vetoed": "vetoed",
		"no-commit": "Declare the parameter HEAD_SHA", "no-flags": "Declare the parameters CMAKE_ARGS, OWN", "no-axis/sse": "Declare the parameter CI_BOT_VARIANT",
		"choice": `Add "x" to the choices of parameter OWN`, "boolean": "OWN is a boolean",
	} {
		pr.awaitStatus(variant, "error", cause)
	}
	pr.awaitStatus("forbidden", "pending", "no permission to build")
	pr.awaitStatus(gate, "failure", "")
	w.awaitBuilds(1)
}

func TestResults(t *testing.T) {
	w := running(t, `
  jenkins: {path: ci/gpu}
  jobs: [{name: shaky}, {name: lenient, unstable: pass}, {name: aborted}, {name: skipped}, {name: worsens}]
`)
	pr := w.openPR()
	for _, b := range w.awaitBuilds(5) {
		if b.Parameters["CI_BOT_VARIANT"] == "worsens" {
			w.jenkins.SetResult(b.Job, b.Number, "SUCCESS")
		}
	}
	for variant, result := range map[string]string{"shaky": "UNSTABLE", "lenient": "UNSTABLE", "aborted": "ABORTED", "skipped": "NOT_BUILT"} {
		w.finish(variant, result)
	}
	pr.awaitStatus("shaky", "failure", "Unstable")
	pr.awaitStatus("lenient", "success", "Unstable")
	pr.awaitStatus("aborted", "error", "ABORTED")
	pr.awaitStatus("skipped", "error", "NOT_BUILT")
	pr.awaitStatus("worsens", "pending", "Building")
	w.finish("worsens", "FAILURE")
	pr.awaitStatus("worsens", "failure", "")
}

func TestNeedsAndOptional(t *testing.T) {
	w := running(t, manual+`
  jenkins: {path: ci/unit}
  axes: {linkage: {shared: {}, static: {}}}
  jobs:
    - {name: sanity, matrix: {linkage: [shared, static]}}
    - {name: gpu, matrix: {linkage: [shared, static]}, needs: [sanity]}
    - {name: site, optional: true}
`)
	pr := w.openPR()
	contains(t, pr.say("author", "@bot run ci"), "triggered : [sanity/shared, sanity/static, site]", "Waiting for sanity/static : [gpu/static]")
	w.awaitBuilds(3)
	w.finish("site", "FAILURE")
	w.finish("sanity/static", "FAILURE")
	w.finish("sanity/shared", "SUCCESS")
	pr.awaitStatus("gpu/static", "pending", "sanity/static, which has not passed")
	equal(t, "released", w.awaitBuilds(4)[3].Parameters["CI_BOT_VARIANT"], "gpu/shared")

	pr.say("author", "@bot run ci [sanity/static]")
	w.awaitBuilds(5)
	w.finish("", "SUCCESS")
	equal(t, "released by the rerun", w.awaitBuilds(6)[5].Parameters["CI_BOT_VARIANT"], "gpu/static")
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "All 4")
	equal(t, "the optional job", pr.status("site").State, "failure")
}

func TestAutomaticBuilds(t *testing.T) {
	w := running(t, oneJob)
	pr := w.open(github.NewPR{Draft: true})
	pr.awaitSummary("A draft is built once it is ready")
	w.github.Push(pr.number)
	pr.settle()
	w.awaitBuilds(0)

	w.github.MarkReady(pr.number)
	first := pr.sha()
	equal(t, "commit", w.awaitBuilds(1)[0].Parameters["HEAD_SHA"], first)
	pr.awaitStatus("unit", "pending", "Building")

	second := w.github.Push(pr.number)
	equal(t, "commit", w.awaitBuilds(2)[1].Parameters["HEAD_SHA"], second)
	w.awaitAborted(0)
	w.awaitStatusOn(first, "unit", "error", "A newer commit")
	w.awaitStatusOn(first, gate, "error", "A newer commit")
	pr.awaitStatus("unit", "pending", "Building")

	w.github.Close(pr.number)
	w.awaitAborted(1)
	pr.awaitStatus("unit", "error", "closed")
	w.github.Reopen(pr.number)
	w.awaitBuilds(3)
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "")
	w.neverGreen(first)
}

func TestRerunAndCancel(t *testing.T) {
	w := running(t, manual+twoJobs)
	pr, other := w.openPR(), w.openPR()
	other.say("author", "@bot run ci unit")
	w.jenkins.Trigger("ci/unit", "someone", map[string]string{"HEAD_SHA": pr.sha()})
	pr.say("author", "@bot run ci unit")
	pr.awaitStatus("unit", "pending", "Building")

	w.jenkins.HoldQueue(true)
	contains(t, pr.say("author", "@bot run ci"), "triggered : [unit, gpu/shared, gpu/static]")
	w.awaitAborted(2)
	before := w.jenkins.Queue()
	contains(t, pr.say("author", "@bot run ci gpu"), "keeping its place : [gpu/shared, gpu/static]")
	if diff := cmp.Diff(before, w.jenkins.Queue()); diff != "" {
		t.Error(diff)
	}

	contains(t, pr.say("author", "@bot cancel [*/static]"), "Cancelled : [gpu/static]")
	pr.awaitStatus("gpu/static", "error", "Cancelled by author")
	await(t, "one item to go", func() bool { return len(w.jenkins.Queue()) == 2 })
	w.github.Push(pr.number)
	await(t, "the queue to empty", func() bool { return len(w.jenkins.Queue()) == 0 })
	contains(t, pr.say("author", "@bot cancel"), "Nothing to cancel")

	for _, b := range w.awaitBuilds(3)[:2] {
		equal(t, "signals to somebody else's build", strings.Join(b.Signals, ","), "")
	}
}

func TestARerunOfABuildThatHasOnlyJustLeftTheQueue(t *testing.T) {
	w := running(t, manual+oneJob)
	w.toJenkins.breaks("GET", "/computer/", always, answers(502)) // the watcher sees nothing
	pr := w.openPR()
	pr.say("author", "@bot run ci")
	w.awaitBuilds(1)
	contains(t, pr.say("author", "@bot run ci"), "triggered : [unit]")
	w.awaitBuilds(2)
	w.awaitAborted(0)
}

// Without CI_BOT_RUN, Jenkins merges equal requests into one build.
func TestASharedBuildIsNotStopped(t *testing.T) {
	w := running(t, manual+oneJob)
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: jenkins.Strings("HEAD_SHA")})
	w.jenkins.HoldQueue(true)
	first := w.openPR()
	second := w.open(github.NewPR{SHA: first.sha(), Base: "v1"})
	third := w.openPR()
	w.jenkins.Trigger("ci/unit", "someone", map[string]string{"HEAD_SHA": third.sha()})
	for _, pr := range []pull{first, second, third} {
		contains(t, pr.say("author", "@bot run ci"), "triggered : [unit]")
	}
	equal(t, "queued items", len(w.jenkins.Queue()), 2)

	w.github.Close(first.number)
	contains(t, third.say("author", "@bot cancel"), "goes on : [unit]", "somebody else")
	first.awaitSummary("another run counts on it")
	w.jenkins.HoldQueue(false)
	w.awaitBuilds(2)
	w.finish("", "SUCCESS")
	second.awaitStatus(gate, "success", "")
	equal(t, "stops and cancels", w.toJenkins.count("POST", "cancelItem")+w.toJenkins.count("POST", "/stop"), 0)
}

func TestAChangedConfigVoidsAPass(t *testing.T) {
	w := running(t, twoJobs)
	pr := w.openPR()
	w.awaitBuilds(3)
	w.finish("unit", "FAILURE")
	w.finish("", "SUCCESS")
	pr.awaitStatus("gpu/static", "success", "")
	pr.awaitStatus("unit", "failure", "")

	w.bot.Load().end(syscall.SIGTERM)
	w.config = writeFile(t, "jobs.yaml", header+strings.NewReplacer("SHARED: false", "SHARED: false, LTO: on", "    - name: unit\n", "").Replace(twoJobs))
	w.start()
	pr.awaitStatus(gate, "pending", "@bot run ci [gpu/static]")
	pr.awaitStatus("gpu/static", "pending", "No result counts")
	pr.awaitStatus("unit", "error", "Removed")
	pr.settle()
	w.awaitBuilds(3)
}
