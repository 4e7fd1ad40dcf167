package diagnose

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ci-bot/internal/testenv"
)

// These functions put a pipeline's log together as Jenkins prints it.

func sh(command, output string) string { return "[Pipeline] sh\n+ " + command + "\n" + output + "\n" }

func stage(name string, steps ...string) string {
	return "[Pipeline] stage\n[Pipeline] { (" + name + ")\n" + strings.Join(steps, "") + "[Pipeline] }\n[Pipeline] // stage\n"
}

func skipped(name string) string {
	return stage(name, `Stage "`+name+`" skipped due to earlier failure(s)`+"\n")
}

func branches(lines ...string) string {
	return "[Pipeline] parallel\n[Pipeline] { (Branch: cpu)\n[Pipeline] { (Branch: gpu)\n" + strings.Join(lines, "") + "[Pipeline] // parallel\n"
}

func failedIn(branch string) string { return "[Pipeline] }\nFailed in branch " + branch + "\n" }

func pipelineLog(ending string, stages ...string) string {
	return "Started by user admin\n[Pipeline] Start of Pipeline\n[Pipeline] node\nRunning on linux-4 in /ws/acme\n[Pipeline] {\n" +
		strings.Join(stages, "") + "[Pipeline] }\n[Pipeline] // node\n[Pipeline] End of Pipeline\n" + ending + "\nFinished: FAILURE\n"
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}

const (
	exited     = "ERROR: script returned exit code 1"
	noReports  = "No test report files were found. Configuration error?"
	flakyCase  = "[ RUN      ] Net.Flaky\nnet_test.cc:9: Failure\nValue of: ready\n  Actual: false\nExpected: true\n[  FAILED  ] Net.Flaky (3 ms)\n 1 FAILED TEST"
	flakyCause = "Net.Flaky: Value of: ready Actual: false Expected: true"
)

var (
	jenkinsFrames = numbered("\tat org.jenkinsci.plugins.workflow.Step.run(Step.java:%d)\n\tat java.base/java.lang.Thread.run(Thread.java:1)", 100)
	progress      = numbered("[%d/900] Building CXX object a.o", 200)
	junitFails    = "[Pipeline] junit\nRecording test results\nError when executing always post condition:\nhudson.AbortException: " + noReports + "\n" + jenkinsFrames
	mailFails     = "[Pipeline] mail\njava.net.ConnectException: Connection refused\n" + jenkinsFrames
)

func readAll(t *testing.T, log string) Finding {
	t.Helper()
	return testenv.Must(Read(strings.NewReader(log), Options{}))(t)
}

func TestPipelines(t *testing.T) {
	type want struct {
		Cause, Stage          string
		Infrastructure, Other bool
	}
	for name, c := range map[string]struct {
		log  string
		want want
	}{
		"post actions fail too": {
			pipelineLog(exited, stage("Lint", sh("./lint", "error: tabs in a.cc")), skipped("Test"), stage("Declarative: Post Actions", junitFails, mailFails)),
			want{"error: tabs in a.cc", "Lint", false, true},
		},
		"a long post stage after an unknown error": {
			pipelineLog(exited, stage("Docs", sh("./check", "3 pages lack a title"), "Post stage\n", sh("./upload", numbered("error: cannot send %d", 900)+noHost))),
			want{"3 pages lack a title", "Docs", false, false},
		},
		"a finally block replaces the error": {
			pipelineLog("ERROR: "+noReports, stage("Build", sh("git fetch", noHost), "[Pipeline] junit\nRecording test results\n")),
			want{noHost, "Build", true, true},
		},
		"cleaning up fails in a finally block": {
			pipelineLog("java.nio.file.AccessDeniedException: /ws/acme/out\n"+jenkinsFrames, stage("Lint", sh("black --check .", "would reformat a.py")), "[Pipeline] cleanWs\n[WS-CLEANUP] Deleting project workspace...\n"),
			want{"would reformat a.py", "Lint", false, true},
		},
		"a finally block removes a container": {
			pipelineLog(exited, stage("Build", sh("./gen", "KeyError: 'rank'"), sh("docker rm -f db", "Error response from daemon: No such container: db"))),
			want{"KeyError: 'rank'", "Build", false, true},
		},
		"only a post action fails": {
			pipelineLog("java.nio.channels.ClosedChannelException\n"+jenkinsFrames, stage("Build", sh("make", progress)), stage("Declarative: Post Actions", "[Pipeline] archiveArtifacts\nArchiving artifacts\n")),
			want{"java.nio.channels.ClosedChannelException", "Build", true, true},
		},
		"only the publisher fails": {
			pipelineLog("ERROR: "+noReports, stage("Test", sh("make check", "done"), "[Pipeline] junit\nRecording test results\n")),
			want{"ERROR: " + noReports, "Test", false, false},
		},
		"an earlier stage got past an error": {
			pipelineLog(exited, stage("Setup", sh("pip install .", "fast.c:1:2: fatal error: omp.h: No such file\nusing the slow version")), stage("Docs", sh("./docs", "ValueError: no title"))),
			want{"ValueError: no title", "Docs", false, true},
		},
		"a finally block has a stage": {
			pipelineLog(exited, stage("Build", sh("make", compileError+"\nmake: *** [a.o] Error 1")), stage("Upload", sh("./upload", noHost))),
			want{compileError, "Build", false, true},
		},
		"an earlier attempt lost the network": {
			pipelineLog(exited, stage("Build", "[Pipeline] retry\n[Pipeline] {\n", sh("./get", noHost), "[Pipeline] }\n"+exited+"\nRetrying\n[Pipeline] {\n", sh("./get", "checksum of a.tgz differs"), "[Pipeline] }\n")),
			want{"checksum of a.tgz differs", "Build", false, false},
		},
		"failFast interrupts the other branch": {
			pipelineLog(exited, stage("All", branches(sh("make", progress), sh("./gen", "KeyError: 'rank'"), failedIn("gpu"),
				"Sending interrupt signal to process\nc++: fatal error: Killed signal terminated program cc1plus\nscript returned exit code 143\n", failedIn("cpu")))),
			want{"KeyError: 'rank'", "gpu", false, true},
		},
		"the other branch runs on": {
			pipelineLog(exited, branches(sh("./gen", "KeyError: 'rank'"), failedIn("gpu"), progress, "error: no cache, building anew\n", progress, "[Pipeline] }\n")),
			want{"KeyError: 'rank'", "gpu", false, true},
		},
		"a fault amid another branch's progress": {
			pipelineLog(exited, branches(sh("./get", noHost), "[7/900] Building CXX object a.o\n", failedIn("gpu"), progress, "[Pipeline] }\n")),
			want{noHost, "gpu", true, true},
		},
		"a branch's post action fails too": {
			pipelineLog(exited, branches(sh("./gen", "KeyError: 'rank'"), "Post stage\n", sh("./upload", numbered("sending part %d", 20)+noHost), failedIn("gpu"))),
			want{"KeyError: 'rank'", "gpu", false, true},
		},
		"a finally block after a fault": {
			pipelineLog(exited, stage("Build", sh("./get", noHost), sh("./report", "sent"))),
			want{noHost, "Build", true, true},
		},
		"an agent that came back long before a hang": {
			pipelineLog("Timeout has been exceeded", branches("Cannot contact gpu-2: java.lang.InterruptedException\n", sh("make", progress), "Cancelling nested steps due to timeout\n", failedIn("gpu"))),
			want{"Cancelling nested steps due to timeout", "gpu", false, true},
		},
		"git runs out of time": {
			pipelineLog("ERROR: Error cloning remote repo 'origin'", stage("Get", "[Pipeline] checkout\nERROR: Timeout after 10 minutes\nERROR: Error cloning remote repo 'origin'\n"+
				"hudson.plugins.git.GitException: Command \"git fetch\" returned status code 143:\n"+numbered("Receiving objects: %d%% (4/9)", 90)+jenkinsFrames)),
			want{"ERROR: Timeout after 10 minutes", "Get", true, true},
		},
		"a step hangs": {
			pipelineLog("Timeout has been exceeded", stage("Test", sh("./run", "waiting for the lock"), "Cancelling nested steps due to timeout\nSending interrupt signal to process\nKilled\nscript returned exit code 137\n")),
			want{"Cancelling nested steps due to timeout", "Test", false, true},
		},
		"no agent comes": {
			"[Pipeline] node\nStill waiting to schedule task\n‘gpu-2’ is offline\nCancelling nested steps due to timeout\n[Pipeline] End of Pipeline\nTimeout has been exceeded\nFinished: ABORTED",
			want{"‘gpu-2’ is offline", "", true, true},
		},
		"the Jenkinsfile is wrong": {
			pipelineLog("groovy.lang.MissingPropertyException: No such property: tag for class: groovy.lang.Binding\n"+jenkinsFrames, stage("Build", sh("make", progress))),
			want{"groovy.lang.MissingPropertyException: No such property: tag for class: groovy.lang.Binding", "Build", false, true},
		},
		"the error step": {
			pipelineLog("ERROR: coverage fell to 71%", stage("Cover", sh("./cover", "counted"), "[Pipeline] error\n")),
			want{"ERROR: coverage fell to 71%", "Cover", false, true},
		},
		"a merge conflict": {
			pipelineLog(exited, stage("Merge", sh("git merge FETCH_HEAD", "Auto-merging a.cc\nCONFLICT (content): Merge conflict in a.cc\nAutomatic merge failed; fix conflicts and then commit the result."))),
			want{"CONFLICT (content): Merge conflict in a.cc", "Merge", false, true},
		},
		"a compiler in docker build": {
			pipelineLog(exited, stage("Image", sh("docker build .", "#9 4.120 "+compileError+"\n#9 4.200 make: *** [a.o] Error 1\n#9 ERROR: process \"/bin/sh -c make\" did not complete successfully: exit code: 2"))),
			want{"#9 4.120 " + compileError, "Image", false, true},
		},
		"a list of parameters": {
			pipelineLog(exited, stage("Build", sh("env", numbered("BUILD_OPTION_%d=yes", 40)+"+ ./pack\nthe package has no licence"))),
			want{"the package has no licence", "Build", false, false},
		},

		"only a test": {
			pipelineLog(exited, stage("Test", sh("./unit", flakyCase), sh("rm -r out", "")), skipped("Pack"), stage("Declarative: Post Actions", mailFails)),
			want{flakyCause, "Test", false, false},
		},
		"only tests, in two branches": {
			pipelineLog(exited, branches(sh("./unit", flakyCase), failedIn("cpu"), progress, flakyCase+"\n", failedIn("gpu"))),
			want{flakyCause, "cpu", false, false},
		},
		"a test, and a compiler in the other branch": {
			pipelineLog(exited, branches(sh("./unit", flakyCase), failedIn("cpu"), "[ RUN      ] A.B\n"+compileError+"\n[       OK ] A.B\n", failedIn("gpu"))),
			want{compileError, "gpu", false, true},
		},
		"a test, and an unknown error in the other branch": {
			pipelineLog(exited, branches(sh("./unit", flakyCase), failedIn("cpu"), progress, "3 pages lack a title\n", failedIn("gpu"))),
			want{"3 pages lack a title", "gpu", false, true},
		},
		"a test, and a later stage that says nothing": {
			pipelineLog(exited, stage("Test", sh("./unit || true", flakyCase)), stage("Size", sh("test -s out.so", ""))),
			want{"+ test -s out.so", "Size", false, true},
		},
		"a test, and an error in the same script": {
			pipelineLog(exited, stage("Test", sh("./all", flakyCase+"\nKeyError: 'rank'"))),
			want{"KeyError: 'rank'", "Test", false, true},
		},
		"an error that was caught, and a test": {
			pipelineLog(exited, stage("Docs", sh("./docs", "3 pages lack a title"), exited+"\n"), stage("Test", sh("./unit", flakyCase))),
			want{"3 pages lack a title", "Docs", false, true},
		},
		"a test, and a leak at the program's end": {
			pipelineLog(exited, stage("Test", sh("ctest", "1/1 Test #1: unit ...***Failed 0.1 sec\n"+flakyCase+"\n==7==ERROR: LeakSanitizer: detected memory leaks\n0% tests passed, 1 tests failed out of 1"))),
			want{"==7==ERROR: LeakSanitizer: detected memory leaks", "Test", false, true},
		},
	} {
		for form, log := range map[string]string{"plain": c.log, "with times": regexp.MustCompile(`(?m)^`).ReplaceAllString(c.log, "[2024-05-01T10:00:00.000Z] ")} {
			t.Run(name+"/"+form, func(t *testing.T) {
				got := readAll(t, log)
				excerpt := strings.Join(got.Excerpt, "\n")
				if diff := cmp.Diff(c.want, want{got.Cause, got.Stage, got.Infrastructure != "", got.OtherError}); diff != "" {
					t.Errorf("%s\n%s", diff, excerpt)
				}
				shown := c.want.Cause
				if shown == flakyCause {
					shown = "Value of: ready"
				}
				if !strings.Contains(excerpt, shown) || len(got.Excerpt) > 16 || regexp.MustCompile(`\bat (org\.jenk|java)|BUILD_OPTION`).MatchString(excerpt) {
					t.Errorf("got the excerpt\n%s", excerpt)
				}
			})
		}
	}
}

func TestAPublishersErrorHasNoSignature(t *testing.T) {
	if got := readAll(t, pipelineLog("ERROR: "+noReports, stage("Test", sh("make", "done")))); got.Signature != "" {
		t.Errorf("got %#v", got)
	}
}

func TestAgent(t *testing.T) {
	node := func(name string) string { return "[Pipeline] node\nRunning on " + name + " in /ws\n[Pipeline] {\n" }
	for _, c := range []struct{ log, want string }{
		{"Building remotely on win-7 (windows x64) in workspace C:\\ws\n" + compileError, "win-7"},
		{pipelineLog(exited, node("gpu 2"), sh("make", compileError), "[Pipeline] }\n"), "gpu 2"},
		{pipelineLog(exited, node("gpu-2"), sh("make", "done"), "[Pipeline] }\n", sh("make", compileError)), "linux-4"},
		{pipelineLog(exited, branches(node("cpu-1"), node("gpu-2"), sh("make", compileError), failedIn("cpu"))), ""},
		{pipelineLog("Agent was removed", branches(node("cpu-1"), node("gpu-2"), "Cannot contact cpu-1: java.io.IOException\n", failedIn("cpu"))), "cpu-1"},
		{pipelineLog(exited, branches("[cpu] Running on cpu-1 in /ws\n[gpu] Running on gpu-2 in /ws\n[cpu] "+compileError+"\n[cpu] Failed in branch cpu\n")), "cpu-1"},
	} {
		if got := readAll(t, c.log).Agent; got != c.want {
			t.Errorf("got %q, want %q, for\n%s", got, c.want, c.log)
		}
	}
}

func TestChildren(t *testing.T) {
	got := readAll(t, pipelineLog("acme » gpu #12 completed with status FAILURE (propagate: false to ignore)",
		"Scheduling project: acme » gpu\nStarting building: acme » gpu #12\nStarting building: docs #3\nStarting building: slow #4\nBuild docs #3 completed: SUCCESS\n"))
	if diff := cmp.Diff([]Child{{"acme/gpu", 12, "FAILURE"}, {"docs", 3, "SUCCESS"}, {"slow", 4, ""}}, got.Children); diff != "" || got.MoreChildren {
		t.Error(diff, got.MoreChildren)
	}
	got = readAll(t, numbered("Build docs #%d completed: SUCCESS", 2*MaxChildren)+"Build gpu #1 completed: FAILURE")
	if len(got.Children) != MaxChildren || got.Children[MaxChildren-1].Job != "gpu" || got.MoreChildren {
		t.Errorf("after many that passed: got %d children, and more = %v", len(got.Children), got.MoreChildren)
	}
	got = readAll(t, numbered("Starting building: docs #%d", MaxChildren+1))
	if len(got.Children) != MaxChildren || !got.MoreChildren {
		t.Errorf("past the limit: got %d children, and more = %v", len(got.Children), got.MoreChildren)
	}
}
