package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
)

var newFormat = flag.Int("format", 0, "keep the fixtures' databases in internal/store/testdata, as this format")

// keepFixture copies the database if -format asks for that. SQLite refuses to replace a file.
func (w *world) keepFixture(name string) {
	if *newFormat != 0 {
		w.inDatabase("VACUUM INTO ?", filepath.Join(testenv.Root(w.t), "internal/store/testdata", fmt.Sprintf("%s-%d.db", name, *newFormat)))
	}
}

// The config of the databases format-*.db in internal/store/testdata. It never changes.
const fixtureSpec = `
  branches: [master]
  access: {admins: {users: [admin]}, forks: approve}
  gate: {require: [cla]}
  jenkins: {path: "ci/{job}"}
  axes: {linkage: {shared: {cmake: {SHARED: true}}, static: {cmake: {SHARED: false}}}}
  jobs: [{name: unit}, {name: gpu, matrix: {linkage: [shared, static]}}]
`

// TestFixture stops ci-bot in the middle of things, and holds that what it
// stored is enough to go on.
func TestFixture(t *testing.T) {
	w := running(t, fixtureSpec)
	held := w.open(github.NewPR{})
	w.awaitBuilds(3)
	held.fails("gpu/static", missingHeader("cuda.h", "a.cc:1:1"))
	w.finish("", "SUCCESS")
	w.github.SetStatus(held.sha(), github.Status{Context: "cla", State: "success"})
	held.awaitSummary("`unit` | ✅", "`gpu/shared` | ✅", "`gpu/static` | ❌", "cuda.h")
	held.say("stranger", "@bot run ci")
	held.say("admin", "@bot hold for the release\n@bot override [failed] known flake\n@bot merge")
	held.awaitStatus(gate, "pending", "Held by admin")

	fork := w.openPR()
	fork.say("committer", "@bot ok "+fork.sha())
	fork.awaitStatus("gpu/static", "pending", "Building")
	w.jenkins.HoldQueue(true)
	w.awaitStatusOn(w.github.PushBranch("master"), "unit", "pending", "")
	w.limitFromNextRequest(github.Limit{}, 6*time.Second)
	unread := held.comment("committer", "@bot unhold")
	w.bot.Load().awaitLog(t, "rate limit")
	await(t, "the figures", func() bool { return strings.Contains(w.page("/api/v1"+ofProject+"/usage"), `"results":3`) })
	w.bot.Load().end(syscall.SIGTERM)
	w.keepFixture("format")

	w.start()
	contains(t, held.awaitReply(unread), "Hold lifted")
	held.awaitMerged()
}

// TestFixtureOfABrokenBranch stops ci-bot with the records that TestFixture lacks: a breakage that is being searched,
// a failed test, a pause, a trial that waits for it to end, check runs and a session.
func TestFixtureOfABrokenBranch(t *testing.T) {
	w := runningAsApp(t, manual+asCheckRuns+`  branches: [master]
  breakages: {find: true, rerun: true}
  options: {cmake: ["USE_*"]}
  access: {admins: {users: [admin]}}
`+oneJob)
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: jenkins.Strings("CI_BOT_RUN", "CI_BOT_VARIANT", "HEAD_SHA", "BASE_SHA", "CMAKE_ARGS")})
	await(t, "the branches to be listed", func() bool { return w.toGitHub.count("GET", "/branches") > 0 })
	broken := jenkins.Output{Tests: map[string]string{"test_sum": "FAILED"}}
	good := w.github.PushBranch("master")
	w.end(good, "unit", "SUCCESS", jenkins.Output{})
	w.awaitStatusOn(good, gate, "success", "")
	w.end(w.github.PushBranch("master"), "unit", "FAILURE", broken)
	w.awaitBuilds(3)

	victim := w.openPR()
	victim.say("admin", "@bot run ci")
	w.end(victim.sha(), "unit", "FAILURE", broken)
	w.awaitCheckRun(victim.sha(), "failure", "test_sum", 0)
	victim.say("admin", "@bot pause new disks")
	victim.comment("admin", "@bot try [unit] with -DUSE_MKL=OFF")
	victim.awaitSummary("USE_MKL")
	w.bot.Load().end(syscall.SIGTERM)
	db := testenv.Must(store.Open(t.Context(), w.database))(t)
	testenv.OK(t, db.AddSession(t.Context(), "hash", store.Session{UserID: 7, Login: "admin"}, 100*365*24*time.Hour))
	testenv.OK(t, db.Close())
	w.keepFixture("broken-branch")

	w.startAsApp(t)
	victim.say("admin", "@bot resume")
	contains(t, w.awaitBuilds(5)[4].Parameters["CMAKE_ARGS"], "-DUSE_MKL=OFF")
}

// Each released format's database holds a pull request that passed, was held,
// and has a request to merge and an unread "unhold". An upgrade must see that through.
func TestAnUpgradeFromEachFormat(t *testing.T) {
	t.Parallel()
	paths := testenv.Must(filepath.Glob(filepath.Join(testenv.Root(t), "internal/store/testdata/format-*.db")))(t)
	if len(paths) == 0 {
		t.Fatal("no databases")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, fixtureSpec)
			testenv.OK(t, os.WriteFile(w.database, testenv.Must(os.ReadFile(path))(t), 0o600))
			var head string
			testenv.OK(t, w.openDatabase().QueryRow(`SELECT data->>'$.facts.sha' FROM subjects WHERE subject = ?`, repository+"#1").Scan(&head))
			held := w.open(github.NewPR{SHA: head})
			w.github.SetStatus(held.sha(), github.Status{Context: "cla", State: "success"})
			w.openPR()
			w.start()
			await(t, "the merge", func() bool { return w.github.PR(held.number).Merged })
			for _, b := range w.jenkins.Builds() {
				equal(t, "its commit was built again", b.Parameters["HEAD_SHA"] == held.sha(), false)
			}
			contains(t, w.audit(), `admin: override [gpu/static] "known flake"`)
		})
	}
}
