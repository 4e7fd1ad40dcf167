package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

const jenkinsLeads = "  trigger: jenkins\n  statuses: gate\n  jenkins: {path: \"mb/{job}/{ref}\"}\n  jobs: [{name: unit}, {name: gpu}]\n"

func led(t *testing.T) *world {
	t.Parallel()
	w := newWorld(t, jenkinsLeads)
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{})
	w.jenkins.SetMultibranch("mb/gpu", jenkins.Multibranch{})
	return w
}

func TestJenkinsStartsTheBuilds(t *testing.T) {
	w := led(t)
	old := w.openPR()
	w.jenkins.Trigger("mb/unit/PR-1", "launcher", nil)
	w.jenkins.Trigger("mb/gpu/PR-1", "launcher", nil)
	w.finish("", "SUCCESS")
	awaitNextSecond(t)
	w.start()
	old.awaitStatus(gate, "success", "")
	equal(t, "comments on the old pull request", len(w.github.Comments(old.number)), 0)

	pr := w.openPR()
	w.jenkins.Trigger("mb/unit/PR-2", "launcher", nil)
	pr.awaitStatus(gate, "pending", "Not run: gpu. Comment: @bot run ci [gpu]")
	equal(t, "requests that change something", w.toJenkins.count("POST", ""), 0)
	w.github.Push(pr.number)
	w.awaitAborted(2)

	w.jenkins.Trigger("mb/unit/PR-2", "launcher", nil)
	w.jenkins.Trigger("mb/gpu/PR-2", "launcher", nil)
	w.finish("", "FAILURE")
	pr.awaitStatus(gate, "failure", "unit, gpu")
	contains(t, pr.say("author", "@bot run ci [failed]"), "triggered : [unit, gpu]")
	pr.passAll()
	equal(t, "statuses", len(w.github.Statuses(pr.sha())), 1)

	// What passed against the old base is not adopted again.
	awaitNextSecond(t)
	surveys := w.toJenkins.count("GET", "/gpu/job/PR-2/api")
	w.github.Retarget(pr.number, "v1")
	await(t, "two looks", func() bool { return w.toJenkins.count("GET", "/gpu/job/PR-2/api") >= surveys+2 })
	pr.awaitStatus(gate, "pending", "Not run: unit, gpu")
}

func TestJenkinsStartsAParameterisedJob(t *testing.T) {
	w := running(t, "  trigger: jenkins\n"+oneJob)
	pr := w.openPR()
	w.jenkins.HoldQueue(true)
	w.jenkins.Trigger("ci/unit", "launcher", map[string]string{"HEAD_SHA": pr.sha()})
	w.jenkins.Trigger("ci/unit", "launcher", map[string]string{"HEAD_SHA": "another", "CI_BOT_VARIANT": "unit"})
	pr.awaitStatus("unit", "pending", "Waiting")
	contains(t, pr.say("author", "@bot run ci"), "keeping its place")
	w.jenkins.HoldQueue(false)
	w.awaitBuilds(2)
	w.jenkins.Finish("ci/unit", 1, "FAILURE")
	w.jenkins.Finish("ci/unit", 2, "SUCCESS")
	contains(t, pr.awaitStatus("unit", "failure", "").URL, "/unit/1/")
}

func TestARebuildCountsAndAReplayDoesNot(t *testing.T) {
	w := running(t, multibranch)
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{SuppressTriggers: true, Parameters: jenkins.Strings("SKIP_TESTS")})
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.finish("", "FAILURE")
	pr.awaitStatus("unit", "failure", "")

	w.jenkins.Trigger("mb/unit/PR-1", "someone", map[string]string{"SKIP_TESTS": "true"})
	w.jenkins.Replay("mb/unit/PR-1", 1)
	ticks := w.toJenkins.count("GET", "/computer/")
	await(t, "the watcher", func() bool { return w.toJenkins.count("GET", "/computer/") > ticks+2 })
	w.finish("", "SUCCESS")
	pr.settle()
	equal(t, "state", pr.status("unit").State, "failure")

	w.jenkins.Trigger("mb/unit/PR-1", "someone", nil)
	contains(t, pr.awaitStatus("unit", "pending", "Building").URL, "/PR-1/4/")
	w.neverGreen(pr.sha())
	pr.passAll()

	// One that fails between two ticks is found before a merge.
	w.toJenkins.breaks("GET", "/computer/", always, answers(502))
	w.jenkins.Trigger("mb/unit/PR-1", "someone", nil)
	w.finish("", "FAILURE")
	pr.say("committer", "@bot merge")
	pr.awaitStatus(gate, "failure", "")
	equal(t, "merged", w.github.PR(pr.number).Merged, false)
}

func TestADryRunWritesNothing(t *testing.T) {
	w := led(t)
	w.flags = []string{"--dry-run"}
	p := w.start()
	pr := w.openPR()
	w.jenkins.Trigger("mb/unit/PR-1", "launcher", nil)
	w.jenkins.Trigger("mb/gpu/PR-1", "launcher", nil)
	w.finish("", "SUCCESS")
	pr.comment("committer", "@bot merge "+pr.sha())
	p.awaitLog(t, `would set a status.*name=ci-bot/gate state=success`)
	p.awaitLog(t, "would merge")
	pr.comment("author", "@bot run ci unit")
	p.awaitLog(t, `would start a build" job=mb/unit/PR-1`)
	w.openPR().comment("author", "@bot run ci unit")
	p.awaitLog(t, "would scan")
	p.awaitLog(t, "would comment")

	for _, n := range []*wire{w.toGitHub, w.toJenkins} {
		equal(t, "POSTs, PUTs and PATCHes", n.count("P", ""), 0)
	}
	_, err := os.Stat(w.database)
	equal(t, "the database was made", err == nil, false)
}

func TestTheExamples(t *testing.T) {
	t.Parallel()
	want := map[string][]string{
		"mxnet-multibranch.yaml": {"unix-gpu -> mxnet-validation/unix-gpu/{ref}", "11 of 11"},
		"xgboost.yaml":           {"cuda/dlopen ->", "-DUSE_DLOPEN_NCCL=ON", "windows-cuda/none ->", "-DENABLED_SANITIZERS=address;leak;undefined", "6 of 6"},
		"own-parameters.yaml":    {"GIT_REFERENCE={sha}", "2 of 2"},
		"cmake-library.yaml":     {"lib/shared -> stats/lib", "-DBUILD_SHARED_LIBS=OFF", "2 of 2"},
		"nodejs.yaml":            {"RESUME_FROM={previous}", "3 of 3"},
		"openj9.yaml":            {"sanity/plinux/jdk11 -> openj9/sanity", "122 of 122"},
		"swift.yaml":             {"full/linux -> swift-PR-full-linux", "6 of 6"},
		"root.yaml":              {"-Dclad=ON", "3 of 3"},
		"ceph.yaml":              {"MERGE_WITH={baseSha}", "7 of 7"},
		"tensorrt-llm.yaml":      {"post-merge -> llm/post-merge", "2 of 2"},
		"greeting-chinese.yaml":  {"2 of 2"},
	}
	paths := testenv.Must(filepath.Glob(filepath.Join(testenv.Root(t), "examples", "*.yaml")))(t)
	equal(t, "examples", len(paths), len(want))
	for _, path := range paths {
		_, errs, code := invocation{}.run(t, "validate", path)
		equal(t, path+": "+errs, code == 0 && errs == "", true)
		out, _, _ := invocation{}.run(t, "plan", "--config", path)
		contains(t, out, want[filepath.Base(path)]...)
	}
}
