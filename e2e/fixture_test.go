package e2e

import (
	"database/sql"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "modernc.org/sqlite" // the driver "sqlite"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

var newFixture = flag.String("fixture", "", "write a database of the present format to this path")

// The config of the databases in internal/store/testdata. It never changes.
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
	if *newFixture != "" {
		db := testenv.Must(sql.Open("sqlite", w.database))(t)
		testenv.Must(db.Exec("VACUUM INTO ?", *newFixture))(t)
		testenv.OK(t, db.Close())
	}

	w.start()
	contains(t, held.awaitReply(unread), "Hold lifted")
	held.awaitMerged()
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
			held := w.open(github.NewPR{}) // the stand-in's commit ids repeat
			w.github.SetStatus(held.sha(), github.Status{Context: "cla", State: "success"})
			w.openPR()
			testenv.OK(t, os.WriteFile(w.database, testenv.Must(os.ReadFile(path))(t), 0o600))
			w.start()
			await(t, "the merge", func() bool { return w.github.PR(held.number).Merged })
			for _, b := range w.jenkins.Builds() {
				equal(t, "its commit was built again", b.Parameters["HEAD_SHA"] == held.sha(), false)
			}
			contains(t, w.audit(), `admin: override [gpu/static] "known flake"`)
		})
	}
}
