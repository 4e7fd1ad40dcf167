package examine

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"ci-bot/internal/ci"
	"ci-bot/internal/diagnose"
	"ci-bot/internal/jenkins"
	standin "ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

const (
	parentJob    = "ci/parent"
	compileError = "a.cc:1:1: error: 'x' was not declared in this scope"
	diskFull     = "java.io.IOException: No space left on device"
	stepFailed   = "[Pipeline] End of Pipeline\nERROR: script returned exit code 1"
	pytestFailed = "[Pipeline] sh\nFAILED tests/test_a.py::test_add - assert 1 == 2\n===== 1 failed, 3 passed in 1.0s =====\n"
)

var failedAdd = standin.TestCase{ClassName: "tests.test_a", Name: "test_add", Status: "FAILED", ErrorDetails: "assert 1 == 2", ErrorStackTrace: "E   assert 1 == 2"}

// fixture is a Jenkins in which the first build of parentJob is running.
type fixture struct {
	*standin.Server
	t        *testing.T
	examiner *Examiner
	broken   string // requests whose path holds this are answered with 502
}

func newFixture(t *testing.T, parent standin.Job) *fixture {
	f := &fixture{Server: standin.New(standin.Options{User: "u", Token: "t"}), t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.broken != "" && strings.Contains(r.URL.Path, f.broken) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		f.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.examiner = &Examiner{jenkins: testenv.Must(jenkins.New(server.URL, "u", "t"))(t)}
	f.SetJob(parentJob, parent)
	f.Trigger(parentJob, "u", nil)
	return f
}

// start has the first build of one job start a build of another.
func (f *fixture) start(parent, job string) int {
	f.SetJob(job, standin.Job{})
	return f.StartChild(parent, 1, job)
}

func (f *fixture) end(job string, number int, result string, output standin.Output) {
	f.SetOutput(job, number, output)
	f.Finish(job, number, result)
}

func (f *fixture) childFails(job, log string) {
	f.end(job, f.start(parentJob, job), "FAILURE", standin.Output{Log: log})
}

// failedFor is how a pipeline's log ends when the first build of a child job has failed.
func failedFor(job string) standin.Output {
	return standin.Output{Log: "[Pipeline] End of Pipeline\n" + job + " #1 completed with status FAILURE (propagate: false to ignore)\n" +
		"org.jenkinsci.plugins.workflow.actions.ErrorAction$ErrorId: 5d3c1a52-7c11-4a0e-9b53-0f4f0c1d2e3f"}
}

// parentRun is the run of a build of parentJob.
func parentRun(number int) *ci.Run {
	r := &ci.Run{Variant: "unit"}
	r.Job, r.Number = parentJob, number
	return r
}

// fail ends the parent, and returns the report of an examination that is not the first try.
func (f *fixture) fail(output standin.Output) ci.Report {
	f.end(parentJob, 1, "FAILURE", output)
	return testenv.Must(f.examiner.explainFailure(f.t.Context(), diagnose.Options{}, parentRun(1), false))(f.t)
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// children lists each child with its cause.
func children(r ci.Report) string {
	var all []string
	for _, c := range r.Children {
		all = append(all, fmt.Sprintf("%s%s #%d: %s", c.Job, c.Configuration, c.Number, cmp.Or(c.Report, &ci.Report{Cause: "only a link"}).Cause))
	}
	return strings.Join(all, "\n")
}

func TestAFailureIsFollowedIntoChildrenAndTheirs(t *testing.T) {
	f := newFixture(t, standin.Job{})
	f.Finish("ci/fine", f.start(parentJob, "ci/fine"), "SUCCESS")
	f.Abort("ci/stopped", f.start(parentJob, "ci/stopped"), standin.CancelledByParent)
	f.start(parentJob, "ci/running")
	f.start(parentJob, "ci/middle")
	f.end("ci/sub/leaf", f.start("ci/middle", "ci/sub/leaf"), "FAILURE", standin.Output{Log: compileError})
	f.end("ci/middle", 1, "FAILURE", failedFor("ci/sub/leaf"))
	report := f.fail(failedFor("ci/middle"))

	want(t, "children", children(report), "ci/middle #1: "+compileError+"\nci/sub/leaf #1: "+compileError)
	want(t, "the parent's cause", report.Cause, compileError)
	want(t, "the parent's signature", report.Signature, "")
	want(t, "more children", report.MoreChildren, false)
	want(t, "failures", len(report.Failures()), 1)
}

func TestALogCannotClaimAnotherBuildAsItsChild(t *testing.T) {
	f := newFixture(t, standin.Job{})
	f.Trigger(parentJob, "u", nil)
	f.SetJob("ci/release", standin.Job{})
	f.end("ci/release", f.StartChild(parentJob, 2, "ci/release"), "FAILURE", standin.Output{Log: diskFull})
	report := f.fail(standin.Output{Log: "Build ci » release #1 completed: FAILURE\nBuild ci » .. #1 completed: FAILURE\n" + stepFailed})
	want(t, "children", children(report), "")
	want(t, "another error", report.OtherError, true)
}

func TestAChildOutsideItsParentsFolderGetsOnlyALink(t *testing.T) {
	f := newFixture(t, standin.Job{})
	f.childFails("ci-private/deploy", compileError)
	report := f.fail(failedFor("ci-private/deploy"))
	want(t, "children", children(report), "ci-private/deploy #1: only a link")
	want(t, "the parent has its cause", report.Cause == compileError, false)
	want(t, "a folder is in the top level", inFolderOf("parent", "private/deploy"), false)
	want(t, "a job is in the top level", inFolderOf("parent", "sibling"), true)
}

func TestAChildIsFoundByItsDisplayName(t *testing.T) {
	f := newFixture(t, standin.Job{})
	f.SetJob("ci/gpu", standin.Job{})
	f.SetDisplayName("ci", "Continuous integration")
	f.SetDisplayName("ci/gpu", "CUDA/ROCm tests")
	f.childFails("ci/gpu", compileError)
	want(t, "children", children(f.fail(standin.Output{})), "ci/gpu #1: "+compileError)
}

// Jenkins answers 403, as it does for a passing refusal, to a user who may discover a job but not read it.
func TestAChildThatMayNotBeReadHoldsNothingUp(t *testing.T) {
	f := newFixture(t, standin.Job{})
	f.childFails("private/deploy", compileError)
	f.childFails("ci/a", compileError)
	f.SetJob("private/deploy", standin.Job{DiscoverOnly: true})
	f.end(parentJob, 1, "FAILURE", failedFor("ci/a"))

	report, err := f.examiner.explainFailure(t.Context(), diagnose.Options{}, parentRun(1), true)
	want(t, "the first try", fmt.Sprint(len(report.Children), report.MoreChildren, err), "1 true <nil>")
	builds := map[jenkins.BuildID][]jenkins.BuildID{}
	err = f.examiner.findDescendants(t.Context(), buildOf(parentRun(1)), builds)
	want(t, "the builds in which a retry's tests are sought", fmt.Sprint(len(builds), err), "1 <nil>")
}

func TestChildrenPastTheLimitsAreLeftOut(t *testing.T) {
	f := newFixture(t, standin.Job{})
	for range maxChildren + 1 {
		f.childFails("ci/shard", diskFull)
	}
	report := f.fail(failedFor("ci/shard"))
	want(t, "children of a wide build", fmt.Sprint(len(report.Children), report.MoreChildren), fmt.Sprint(maxChildren, true))

	f = newFixture(t, standin.Job{})
	jobs := []string{parentJob}
	for i := range maxChildDepth + 1 {
		jobs = append(jobs, fmt.Sprint("ci/level", i+1))
		f.start(jobs[i], jobs[i+1])
	}
	for i := len(jobs) - 1; i > 0; i-- {
		f.Finish(jobs[i], 1, "FAILURE")
	}
	report = f.fail(failedFor(jobs[1]))
	want(t, "children of a deep build", fmt.Sprint(len(report.Children), report.MoreChildren), fmt.Sprint(maxChildDepth, true))
}

func TestAChildsMachineIsBlamedOnlyIfNothingElseFailed(t *testing.T) {
	for name, c := range map[string]struct {
		also   func(*fixture)
		blamed bool
	}{
		"nothing else": {func(*fixture) {}, true},
		"a grandchild's machine": {func(f *fixture) {
			f.start(parentJob, "ci/middle")
			f.end("ci/leaf", f.start("ci/middle", "ci/leaf"), "FAILURE", standin.Output{Log: diskFull})
			f.end("ci/middle", 1, "FAILURE", failedFor("ci/leaf"))
		}, true},
		"another child's code":       {func(f *fixture) { f.childFails("ci/b", compileError) }, false},
		"a child outside the folder": {func(f *fixture) { f.childFails("other/b", diskFull) }, false},
		"a child that is gone":       {func(f *fixture) { f.childFails("ci/b", diskFull); f.DeleteBuild("ci/b", 1) }, false},
		"a log that cannot be read":  {func(f *fixture) { f.childFails("ci/b", diskFull); f.broken = "/b/1/consoleText" }, false},
		"the parent was aborted":     {func(f *fixture) { f.SetResult(parentJob, 1, "ABORTED") }, false},
		"the parent's own code":      {func(f *fixture) { f.Print(parentJob, 1, "[Pipeline] sh\n"+compileError) }, false},
		"a branch for each child": {func(f *fixture) {
			f.Abort("ci/b", f.start(parentJob, "ci/b"), standin.CancelledByParent)
			f.Print(parentJob, 1, "Failed in branch a\nFailed in branch b")
		}, true},
		"its own branch, beside a child that named its build": {func(f *fixture) {
			f.NameBuild("ci/b", f.start(parentJob, "ci/b"), "v1.2")
			f.Finish("ci/b", 1, "SUCCESS")
			f.Print(parentJob, 1, "Failed in branch a\nFailed in branch lint")
		}, false},
		"its own branch, beside a child that the log calls by two names": {func(f *fixture) {
			f.SetDisplayName("ci/a", "GPU tests")
			f.Print(parentJob, 1, "Build ci » GPU tests #1 completed: FAILURE\nFailed in branch a\nFailed in branch lint")
		}, false},
		"the parent's own branch": {func(f *fixture) { f.Print(parentJob, 1, "Failed in branch a\nFailed in branch lint") }, false},
	} {
		f := newFixture(t, standin.Job{})
		f.childFails("ci/a", diskFull)
		c.also(f)
		report := f.fail(failedFor("ci/a"))
		want(t, name, report.OnlyInfrastructure() != "", c.blamed)
	}
}

func TestAMatrixBuildIsExplainedByItsOwnFailedRuns(t *testing.T) {
	f := newFixture(t, standin.Job{Matrix: true})
	f.RunConfiguration(parentJob, 1, "os=mac", "FAILURE", standin.Output{Log: diskFull})
	f.Finish(parentJob, 1, "FAILURE")
	f.Trigger(parentJob, "u", nil)
	f.RunConfiguration(parentJob, 2, "os=bsd", "SUCCESS", standin.Output{})
	f.RunConfiguration(parentJob, 2, "os=linux", "UNSTABLE", standin.Output{Cases: []standin.TestCase{failedAdd}, Agent: "linux-3"})
	f.Finish(parentJob, 2, "SUCCESS")
	report := testenv.Must(f.examiner.explainFailure(t.Context(), diagnose.Options{}, parentRun(2), true))(t)

	want(t, "runs", children(report), "ci/parentos=linux #2: tests.test_a.test_add: assert 1 == 2")
	want(t, "the agent", report.Children[0].Report.Agent, "linux-3")
	want(t, "failures", len(report.Failures()), 1)
}

func TestTheTestsOfRunsPastTheLimitStayInTheMatrixBuildsReport(t *testing.T) {
	f := newFixture(t, standin.Job{Matrix: true})
	for i := range maxChildren + 1 {
		f.RunConfiguration(parentJob, 1, fmt.Sprintf("shard=%02d", i), "UNSTABLE", standin.Output{Tests: map[string]string{fmt.Sprint("test_", i): "FAILED"}})
	}
	want(t, "tests", fmt.Sprint(f.fail(standin.Output{}).Tests), fmt.Sprint("[tests.test_", maxChildren, "]"))
}

func TestTheStageIsJenkinssOwnWhereItHasThePlugin(t *testing.T) {
	const log = "[Pipeline] node\nRunning on gpu-7 in /ws\n[Pipeline] {\n[Pipeline] stage\n[Pipeline] { (Build)\n[Pipeline] sh\n" + compileError
	for stage, stages := range map[string][]standin.Stage{
		"Build": nil,
		"CUDA":  {{Name: "Lint", Status: "UNSTABLE"}, {Name: "Build", Status: "SUCCESS"}, {Name: "CUDA", Status: "FAILED"}, {Name: "Skipped", Status: "FAILED"}},
	} {
		report := newFixture(t, standin.Job{}).fail(standin.Output{Log: log, Stages: stages})
		want(t, "the place", report.Stage+" on "+report.Agent, stage+" on gpu-7")
	}
}

func TestOtherErrorIsSetUnlessTheTestsAreSurelyAllThatFailed(t *testing.T) {
	reported := []standin.TestCase{failedAdd}
	for name, c := range map[string]struct {
		log, broken, result string
		cases               []standin.TestCase
		tests               string
		other               bool
	}{
		"a report":                {log: pytestFailed, cases: reported, tests: "[tests.test_a.test_add]"},
		"only a log":              {log: pytestFailed, tests: "[tests/test_a.py::test_add]"},
		"no test":                 {tests: "[]", other: true},
		"a compiler too":          {log: pytestFailed + "[Pipeline] sh\n" + compileError + "\n", cases: reported, tests: "[tests.test_a.test_add]", other: true},
		"a test the report lacks": {log: "FAILED b.py::test_add_more - assert 0\n" + pytestFailed, cases: reported, tests: "[tests.test_a.test_add]", other: true},
		"an unreadable report":    {log: pytestFailed, cases: reported, broken: "testReport", tests: "[tests/test_a.py::test_add]", other: true},
		"an aborted build":        {log: pytestFailed, cases: reported, result: "ABORTED", tests: "[tests.test_a.test_add]", other: true},
	} {
		f := newFixture(t, standin.Job{})
		f.broken = c.broken
		f.SetResult(parentJob, 1, cmp.Or(c.result, "FAILURE"))
		report := f.fail(standin.Output{Log: c.log + stepFailed, Cases: c.cases})
		want(t, name, fmt.Sprint(report.Tests, report.OtherError), fmt.Sprint(c.tests, " ", c.other))
		if c.other && len(report.TestFailures) > 0 {
			want(t, name+": the other error has the test's signature", report.Signature == report.TestFailures[0].Signature, false)
		}
	}
}

func TestAReportThatCannotBeReadForNowIsTriedAgain(t *testing.T) {
	f := newFixture(t, standin.Job{})
	f.broken = "testReport"
	f.Finish(parentJob, 1, "FAILURE")
	_, err := f.examiner.explainFailure(t.Context(), diagnose.Options{}, parentRun(1), true)
	want(t, "the first try fails", err != nil, true)
}

func TestCTestsReasonComesFromItsOutputAndIsMasked(t *testing.T) {
	report := newFixture(t, standin.Job{}).fail(standin.Output{Cases: []standin.TestCase{
		{ClassName: "fine", Name: "fine", Status: "PASSED", Stdout: "error: an expected one"},
		{ClassName: "fetch", Name: "fetch", Status: "FAILED", Stdout: "starting\nerror: cannot open https://me:hunter2@example.org/data"},
	}})
	want(t, "the cause", report.Cause, "fetch: error: cannot open https://me:****@example.org/data")
}

func TestFailuresPastTheLimitAreOnlyCounted(t *testing.T) {
	cases := make([]standin.TestCase, 3*ci.MaxTestFailures)
	for i := range cases {
		cases[i] = failedAdd
		cases[i].Name = fmt.Sprint("test_", i)
	}
	report := newFixture(t, standin.Job{}).fail(standin.Output{Cases: cases})
	want(t, "counts", fmt.Sprint(len(report.Tests), len(report.TestFailures), report.FailedTests), fmt.Sprint(maxTestNames, ci.MaxTestFailures, len(cases)))
}
