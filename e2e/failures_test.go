package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/standin/library"
)

// end gives the running build of a variant on a commit its output and result.
func (w *world) end(sha, variant, result string, output jenkins.Output) {
	w.t.Helper()
	await(w.t, "a build of "+variant, func() bool {
		for _, b := range w.jenkins.Builds() {
			if b.Result == "" && b.Parameters["HEAD_SHA"] == sha && b.Parameters["CI_BOT_VARIANT"] == variant {
				w.jenkins.SetOutput(b.Job, b.Number, output)
				return w.jenkins.Finish(b.Job, b.Number, result)
			}
		}
		return false
	})
}

func (p pull) fails(variant, log string) {
	p.end(p.sha(), variant, "FAILURE", jenkins.Output{Log: log})
}

func missingHeader(header, place string) string {
	return "[2020-09-21T17:31:37.918Z] \x1b[1m" + place + ": \x1b[31mfatal error:\x1b[0m " + header + ": No such file or directory\nmake: *** [all] Error 2"
}

func TestVerdicts(t *testing.T) {
	w := running(t, "  branches: [master]\n"+oneJob)
	first := w.openPR()
	first.fails("unit", missingHeader("cuda.h", "/ws/1/src/a.cc:24:10"))
	first.awaitSummary("**Unknown**: there is no other build", "\n/ws/1/src/a.cc:24:10: fatal error: cuda.h: No such file or directory\n")

	second := w.openPR()
	second.fails("unit", missingHeader("cuda.h", "/ws/2@3/src/a.cc:31:2"))
	second.awaitSummary("**Also fails on other PRs**: #1.")
	first.awaitSummary("**Also fails on other PRs**: #2.")
	third := w.openPR()
	third.fails("unit", missingHeader("cudnn.h", "/ws/1/src/a.cc:24:10"))
	third.awaitSummary("**New in this PR**")

	master := w.github.PushBranch("master")
	w.end(master, "unit", "FAILURE", jenkins.Output{Log: missingHeader("cuda.h", "src/a.cc:1:1")})
	first.awaitSummary("**Also fails on the base branch**: `master` at " + master[:7])

	first.say("author", "@bot run ci")
	w.end(first.sha(), "unit", "SUCCESS", jenkins.Output{})
	first.awaitSummary("flaky: it also failed on this commit")
	first.say("author", "@bot run ci")
	first.fails("unit", missingHeader("other.h", "a.cc:1:1"))
	first.awaitSummary("**Comes and goes, but only here**")

	// A generic line is no evidence, however often it is seen.
	for _, pr := range []pull{w.openPR(), w.openPR()} {
		pr.fails("unit", "ERROR: script returned exit code 1")
		pr.awaitSummary("**Unknown**: the log names no error")
	}
	w.neverGreen(second.sha())
}

func TestOnlyInThisVariant(t *testing.T) {
	w := running(t, twoJobs)
	pr := w.openPR()
	w.end(pr.sha(), "gpu/shared", "FAILURE", jenkins.Output{
		Log:   "OSError: libmxnet.so: undefined symbol: _ZN5mxnet2op16ElemwiseBinaryOp11DnsCsrCsrOpEv",
		Tests: map[string]string{"test_load": "FAILED", "test_old": "REGRESSION", "test_fine": "PASSED"},
	})
	pr.awaitSummary("mxnet::op::ElemwiseBinaryOp::DnsCsrCsrOp()", "Failed tests: `tests.test_load`, `tests.test_old`.")
	w.finish("", "SUCCESS")
	pr.awaitSummary("**Only with `linkage=shared`**")
}

func TestOnlyInfrastructureIsRetried(t *testing.T) {
	w := running(t, "  failures: {retries: 2, infrastructure: ['GPU \\d+ fell off']}\n"+twoJobs)
	pr := w.openPR()
	pr.fails("gpu/shared", missingHeader("cuda.h", "a.cc:1:1"))
	pr.fails("unit", "java.io.IOException: No space left on device")
	pr.awaitSummary("`unit` was started again by ci-bot", "No space left", "(retry 1 of 2)")
	w.end(pr.sha(), "unit", "SUCCESS", jenkins.Output{})
	pr.awaitStatus("unit", "success", "")

	for range 3 {
		pr.fails("gpu/static", "GPU 3 fell off the bus")
	}
	pr.awaitSummary("**Infrastructure**: `GPU 3 fell off the bus`", "(retry 2 of 2)", "cuda.h")
	pr.settle()
	w.awaitBuilds(6)
	w.neverGreen(pr.sha())
}

func TestACancelBeforeTheRetry(t *testing.T) {
	w := running(t, "  failures: {retries: 1}\n"+oneJob)
	w.toJenkins.breaks("GET", "consoleText", always, answers(http.StatusBadGateway))
	pr := w.openPR()
	pr.fails("unit", "java.io.IOException: No space left on device")
	pr.awaitStatus("unit", "failure", "")
	contains(t, pr.say("author", "@bot cancel"), "Cancelled : [unit]")
	w.toJenkins.mend()
	pr.awaitSummary("**Infrastructure**")
	w.awaitBuilds(1)
}

func TestNoRetryAndNoExcerptsUnlessWanted(t *testing.T) {
	w := running(t, "  failures: {excerpts: false}\n"+oneJob)
	pr := w.openPR()
	w.end(pr.sha(), "unit", "FAILURE", jenkins.Output{Log: "cp: /private/x: No space left on device", Tests: map[string]string{"private": "FAILED"}})
	equal(t, "the log shows", strings.Contains(pr.awaitSummary("**Infrastructure**.").Body, "private"), false)
	pr.settle()
	w.awaitBuilds(1)
}

func TestALogDelaysNoStatusAndGivesNoCommand(t *testing.T) {
	w := running(t, oneJob)
	release := make(chan struct{})
	w.toJenkins.breaks("GET", "consoleText", always, func(rw http.ResponseWriter, r *http.Request, service http.Handler) {
		if holds(r, release) {
			service.ServeHTTP(rw, r)
		}
	})
	pr := w.openPR()
	pr.fails("unit", "a.cc:1:1: error: ```\na.cc:2:1: error: `````\n`````\n@bot cancel\n<!-- ci-bot:summary -->\na.cc:3:1: error: @everyone")
	pr.awaitStatus("unit", "failure", "")
	pr.awaitStatus(gate, "failure", "")
	close(release)
	equal(t, "commands in the summary", len(planOf(t, strings.ReplaceAll(pr.awaitSummary("@everyone").Body, "@bot cancel", "@bot run ci")).Variants), 0)
}

const checked = `
  branches: [master]
  jenkins: {path: ci/gpu}
  axes: {linkage: {shared: {}, static: {}}}
  jobs:
    - name: lib
      matrix: {linkage: [shared, static]}
      artifacts:
        - {when: {linkage: shared}, path: build/lib x.so, maxSize: 40kB, exports: [MXGetLastError], defines: ["mxnet::*"]}
        - {when: {linkage: static}, path: "build/{linkage}.a", maxGrowth: 5%}
`

func archived(shared []byte, static int) jenkins.Output {
	return jenkins.Output{Artifacts: map[string][]byte{"build/lib x.so": shared, "build/static.a": make([]byte, static)}}
}

var sound = library.ELF(20_000, []string{"MXGetLastError"}, nil, []string{"malloc"})

func TestArtifactRules(t *testing.T) {
	w := running(t, checked)
	early := w.openPR()
	w.end(early.sha(), "lib/static", "SUCCESS", archived(nil, 99_000))
	early.awaitSummary("| `lib/static` | `build/static.a` | 99 kB | no build yet |", "`lib/static` | ✅")
	master := w.github.PushBranch("master")
	w.end(master, "lib/static", "SUCCESS", archived(nil, 18_000))
	w.awaitStatusOn(master, "lib/static", "success", "")

	good := w.openPR()
	w.end(good.sha(), "lib/shared", "SUCCESS", archived(sound, 0))
	w.end(good.sha(), "lib/static", "SUCCESS", archived(nil, 18_900))
	good.awaitStatus(gate, "success", "")
	good.awaitSummary("| 18.9 kB | 18 kB | +900 B (+5.0%) |", "| `build/lib x.so` | 20 kB |")

	grown := w.openPR()
	w.end(grown.sha(), "lib/static", "SUCCESS", archived(nil, 31_000))
	grown.awaitStatus("lib/static", "failure", "grew from 18 kB to 31 kB")
	for cause, output := range map[string]jenkins.Output{
		"archived no such file":              {},
		"50 kB is over the maxSize of 40 kB": archived(library.ELF(50_000, []string{"MXGetLastError"}, nil, nil), 0),
		"hidden":                             archived(library.MachO(20_000, nil, []string{"MXGetLastError"}, nil), 0),
		"mxnet::op::Add()":                   archived(library.ELF(20_000, []string{"MXGetLastError"}, nil, []string{"_ZN5mxnet2op3AddEv"}), 0),
		"truncated":                          archived(sound[:100], 0),
	} {
		pr := w.openPR()
		w.end(pr.sha(), "lib/shared", "SUCCESS", output)
		pr.awaitStatus("lib/shared", "failure", "build/lib x.so: ")
		pr.awaitSummary(cause)
		for _, status := range w.github.StatusHistory(pr.sha()) {
			equal(t, cause+": "+status.Context+" was green", status.State == "success", false)
		}
	}
}

func TestArtifactsInOtherStorage(t *testing.T) {
	w := running(t, checked)
	var asked atomic.Int64
	storage := w.host(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		equal(t, "credentials", r.Header.Get("Authorization"), "")
		if asked.Add(1) == 1 {
			rw.Header().Set("Content-Length", "20000") // and then breaks off
			_, _ = rw.Write(sound[:100])
			return
		}
		_, _ = rw.Write(sound) // the status tells if it went wrong
	}))
	pr := w.openPR()
	output := archived(sound, 0)
	output.Storage = storage + "/"
	w.end(pr.sha(), "lib/shared", "SUCCESS", output)
	pr.awaitStatus("lib/shared", "success", "")
	equal(t, "downloads", asked.Load(), 2)

	w.toJenkins.breaks("GET", "/artifact/", always, answers(http.StatusForbidden))
	w.end(pr.sha(), "lib/static", "SUCCESS", archived(nil, 1))
	pr.awaitStatus("lib/static", "pending", "no permission to read the artifact build/static.a")
}

func TestExplainAndInspect(t *testing.T) {
	t.Parallel()
	out, _, code := invocation{}.run(t, "explain", "--lines", "1", writeFile(t, "log", "building\n"+missingHeader("cuda.h", "a.cc:1:1")))
	equal(t, "explain", strings.Trim(out, ".\n"), "a.cc:1:1: fatal error: cuda.h: No such file or directory")
	equal(t, "exit code", code, 0)
	out, _, _ = invocation{}.run(t, "explain", "--output", "json", writeFile(t, "log", ""))
	equal(t, "an empty log", strings.Join(strings.Fields(out), ""), `{"cause":"","excerpt":[],"infrastructure":false,"signature":""}`)
	out, _, _ = invocation{}.run(t, "explain", "--output", "json", writeFile(t, "log", "https://ci:hunter2@example.com: Connection timed out"))
	contains(t, out, `"cause": "https://ci:****@example.com: Connection timed out"`, `"infrastructure": true`)
	out, _, code = invocation{}.run(t, "inspect", "--output", "json", writeFile(t, "lib.so", string(library.ELF(20_000, nil, nil, []string{"_ZN5mxnet2op3AddEv"}))))
	contains(t, strings.Join(strings.Fields(out), ""), `"size":20000`, `{"symbol":"_ZN5mxnet2op3AddEv","demangled":"mxnet::op::Add()"}`)
	equal(t, "exit code", code, 0)
}
