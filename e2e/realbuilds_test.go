package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"ci-bot/internal/config"
	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/standin/pipeline"
	"ci-bot/internal/testenv"
)

var gitCredential = pipeline.Credential{Username: "reader", Password: "git-token-value"}

// realWorld is a world with the example config, whose Jenkins runs the example
// Jenkinsfile on a git repository of the library in testdata/stats.
type realWorld struct {
	*world
	repository  gitRepository
	jenkinsfile *pipeline.Pipeline
	agent       pipeline.Agent // each variant's workspace is a folder in this one's
}

func newRealWorld(t *testing.T) realWorld {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux, which the example Jenkinsfile is for")
	}
	testenv.Programs(t, "git", "cmake", "ctest", "make", "c++")
	t.Parallel()
	example := func(name string) string {
		return string(testenv.Must(os.ReadFile(filepath.Join(testenv.Root(t), "examples", name)))(t))
	}
	w := realWorld{
		world:       newWorld(t, ""),
		repository:  newGitRepository(t, "testdata/stats/library"),
		jenkinsfile: testenv.Must(pipeline.Parse(example("Jenkinsfile")))(t),
	}
	w.config = writeFile(t, "jobs.yaml", strings.Replace(example("cmake-library.yaml"), "owner/name", repository, 1))

	var job jenkins.Job
	for _, p := range w.jenkinsfile.Parameters {
		job.Parameters = append(job.Parameters, jenkins.Parameter{Name: p.Name, Default: p.Default})
	}
	w.jenkins.SetJob("stats/lib", job)

	// The agent's git settings lead the file's REMOTE to the test's server, and forbid HTTPS and SSH.
	settings := fmt.Sprintf("[url %q]\ninsteadOf = %s\n", w.host(w.repository.server(gitCredential))+"/.git", w.jenkinsfile.Environment["REMOTE"])
	w.agent = pipeline.Agent{
		Workspace:   t.TempDir(),
		Credentials: map[string]pipeline.Credential{"git-read-only": gitCredential},
		Environment: map[string]string{
			"PATH": os.Getenv("PATH"), "HOME": filepath.Dir(writeFile(t, ".gitconfig", settings)),
			"GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "http", "GIT_TERMINAL_PROMPT": "0",
		},
	}
	return w
}

// commit commits one of testdata/stats/patches.
func (w realWorld) commit(patch string) (sha string) {
	w.t.Helper()
	w.repository.git("apply", testenv.Must(filepath.Abs("testdata/stats/patches/"+patch+".patch"))(w.t))
	return w.repository.commit(patch)
}

// build waits for ci-bot to start both variants of a commit, runs them side by
// side, and gives Jenkins what they left. Workspaces are used again, as on a real agent.
func (w realWorld) build(sha, wantShared, wantStatic string) (shared, static pipeline.Outcome) {
	w.t.Helper()
	builds := map[string]jenkins.Build{}
	await(w.t, "both builds of "+sha, func() bool {
		for _, b := range w.jenkins.Builds() {
			if b.Parameters["HEAD_SHA"] == sha {
				builds[b.Parameters["CI_BOT_VARIANT"]] = b
			}
		}
		return len(builds) == 2
	})
	run := func(variant, want string) (pipeline.Outcome, error) {
		b, agent := builds[variant], w.agent
		agent.Workspace = filepath.Join(agent.Workspace, variant)
		outcome, err := w.jenkinsfile.Run(w.t.Context(), agent, b.Parameters)
		if err != nil {
			return outcome, err
		} else if outcome.Result != want {
			return outcome, fmt.Errorf("%s ended in %s, not %s:\n%s", variant, outcome.Result, want, outcome.Log)
		}
		output := jenkins.Output{Log: outcome.Log, Artifacts: outcome.Artifacts}
		for _, test := range outcome.Tests {
			output.Cases = append(output.Cases, jenkins.TestCase{ClassName: test.ClassName, Name: test.Name, Status: test.Status})
		}
		w.jenkins.SetOutput(b.Job, b.Number, output)
		w.jenkins.Finish(b.Job, b.Number, outcome.Result)
		return outcome, nil
	}
	var both sync.WaitGroup
	var sharedErr, staticErr error
	both.Go(func() { shared, sharedErr = run("lib/shared", wantShared) })
	both.Go(func() { static, staticErr = run("lib/static", wantStatic) })
	both.Wait()
	testenv.OK(w.t, errors.Join(sharedErr, staticErr))
	return shared, static
}

// sizeRow is the start of the summary's row for a library that was archived on both a pull request and master.
func sizeRow(variant, path string, head, base pipeline.Outcome) string {
	return fmt.Sprintf("| `%s` | `%s` | %s | %s | +", variant, path, config.Size(len(head.Artifacts[path])), config.Size(len(base.Artifacts[path])))
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

// TestRealBuilds follows a pull request that fails in three ways before it merges.
// Each log, test report and library that ci-bot reads comes from a real build.
func TestRealBuilds(t *testing.T) {
	const onlyShared = "**New in this PR, and only with `linkage=shared`**"
	w := newRealWorld(t)
	w.start()
	w.awaitFirstRound()

	master := w.repository.commit("The library")
	w.github.PushBranchCommit("master", master)
	baseShared, baseStatic := w.build(master, "SUCCESS", "SUCCESS")
	w.awaitStatusOn(master, "lib/shared", "success", "")
	w.awaitStatusOn(master, "lib/static", "success", "")

	// All commits exist from the start, so a build that took the latest one would pass too early.
	unlinked, wrong, hidden, good := w.commit("1-fails-to-link"), w.commit("2-fails-a-test"), w.commit("3-hides-a-symbol"), w.commit("4-passes")

	pr := w.open(github.NewPR{Fork: true, SHA: unlinked})
	shared, static := w.build(unlinked, "FAILURE", "SUCCESS")
	summary := pr.awaitSummary("CI for "+unlinked[:7], "`lib/shared` | ❌", "`lib/static` | ✅", onlyShared).Body
	contains(t, summary, "undefined", "stats::Median(double*, int)", sizeRow("lib/static", "build/libstats.a", static, baseStatic))
	lacks(t, summary, "Failed tests", "Building CXX", "exit code")
	lacks(t, shared.Log, "No test report", "No artifacts", gitCredential.Password)

	w.github.PushCommit(pr.number, wrong)
	w.build(wrong, "FAILURE", "FAILURE")
	summary = pr.awaitSummary("CI for "+wrong[:7], "#### ❌ `lib/shared`, `lib/static`", "**New in this PR**").Body
	contains(t, summary, "Failed tests: `median_of_even_count`.", " sec\ngot 4, want 3\n")
	lacks(t, summary, "median_of_odd_count", "Building CXX", "stats::Median", "only with")

	// Jenkins passes this commit, and only the config's exports rule stops it.
	w.github.PushCommit(pr.number, hidden)
	w.build(hidden, "SUCCESS", "SUCCESS")
	pr.awaitSummary("CI for "+hidden[:7], "`lib/shared` | ❌ Broke an artifact rule", "`lib/static` | ✅", onlyShared,
		`build/libstats.so: stats\_version is not exported: it is defined, but hidden`)

	w.github.PushCommit(pr.number, good)
	shared, static = w.build(good, "SUCCESS", "SUCCESS")
	summary = pr.awaitSummary("CI for "+good[:7]+": passed", "`lib/shared` | ✅", "`lib/static` | ✅").Body
	contains(t, summary, sizeRow("lib/shared", "build/libstats.so", shared, baseShared), sizeRow("lib/static", "build/libstats.a", static, baseStatic))
	lacks(t, summary, "❌")
	pr.awaitStatus(gate, "success", "")
	w.awaitBuilds(10)

	pr.say("committer", "@bot merge")
	merged := pr.awaitMerged()
	equal(t, "merged", merged.Merged, true)
	equal(t, "the merged head", merged.SHA, good)
	for _, sha := range []string{unlinked, wrong, hidden} {
		w.neverGreen(sha)
	}
}

func TestTheJenkinsfileMergesIntoTheBase(t *testing.T) {
	w := newRealWorld(t)
	w.start()
	w.awaitFirstRound()
	edit := func(from, file, text string) string {
		w.repository.git("checkout", "-q", "-b", "edit-"+text, from)
		testenv.OK(t, os.WriteFile(filepath.Join(w.repository.dir, file), []byte("message(FATAL_ERROR "+text+")\n"), 0o644))
		return w.repository.commit(text)
	}
	// The base's CMakeLists.txt stops at once, which shows whose it is, and spares the compiler.
	root := w.repository.commit("The library")
	master, conflicting, clean := edit(root, "CMakeLists.txt", "from-the-base"), edit(root, "CMakeLists.txt", "from-the-head"), edit(root, "notes", "harmless")
	w.github.PushBranchCommit("master", master)
	w.build(master, "FAILURE", "FAILURE")

	pr := w.open(github.NewPR{Fork: true, SHA: conflicting})
	w.build(conflicting, "FAILURE", "FAILURE")
	pr.awaitStatus("lib/shared", "failure", "Merge conflict with master")
	pr.awaitSummary("**Merge conflict**", "Merge conflict in CMakeLists.txt", "`master` at "+master[:7])

	w.github.PushCommit(pr.number, clean)
	shared, _ := w.build(clean, "FAILURE", "FAILURE")
	contains(t, shared.Log, "Merge made by", "from-the-base")
}

func TestTheJenkinsfileBuildsNothingWithoutItsCommit(t *testing.T) {
	w := newRealWorld(t)
	sha := w.repository.commit("The library")
	for _, c := range []struct{ head, password, want string }{
		{"", gitCredential.Password, "no commit was given"}, // the first "Build Now"
		{"HEAD", gitCredential.Password, "+ test " + sha + " = HEAD"},
		{strings.Repeat("1", 40), gitCredential.Password, "not our ref"},
		{sha, "expired-token-value", "Authentication failed"},
	} {
		w.agent.Workspace = filepath.Join(t.TempDir(), "workspace")
		w.agent.Credentials["git-read-only"] = pipeline.Credential{Username: gitCredential.Username, Password: c.password}
		outcome := testenv.Must(w.jenkinsfile.Run(t.Context(), w.agent, map[string]string{"HEAD_SHA": c.head}))(t)
		equal(t, c.want, outcome.Result, "FAILURE")
		contains(t, outcome.Log, c.want, `Stage "Build" skipped`)
	}
}
