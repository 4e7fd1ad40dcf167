package e2e

import (
	"path/filepath"
	"syscall"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

// inDatabase runs a statement beside ci-bot.
func (w *world) inDatabase(statement string, args ...any) {
	w.t.Helper()
	testenv.Must(w.openDatabase().Exec(statement, args...))(w.t)
}

// awaitPublished waits until ci-bot has nothing left to write or to compare with GitHub.
func (w *world) awaitPublished() {
	w.t.Helper()
	db := w.openDatabase()
	await(w.t, "all to be published", func() bool {
		var left int
		testenv.OK(w.t, db.QueryRow(`SELECT count(*) FROM work WHERE kind IN ('statuses', 'posts')
			OR kind IN ('drive', 'verify') AND (token <> '' OR due <= unixepoch('subsec') * 1000)`).Scan(&left))
		return left == 0
	})
}

// takeBackup copies the database. The function that it returns restores the copy, and starts ci-bot on it.
func (w *world) takeBackup() (restore func()) {
	w.t.Helper()
	w.awaitPublished()
	copied := filepath.Join(w.t.TempDir(), "backup.db")
	w.inDatabase("VACUUM INTO ?", copied)
	return func() {
		w.awaitPublished()
		w.bot.Load().end(syscall.SIGKILL)
		w.database = copied
		w.start()
	}
}

// The catch-up finds nothing to repeat here, so only a comparison with GitHub can tell.
func TestARestoreClosesAGateThatTheBackupDoesNotHold(t *testing.T) {
	w := running(t, oneJob)
	pr := w.openPR()
	w.awaitBuilds(1)
	w.finish("", "FAILURE")
	pr.awaitSummary("❌")
	restore := w.takeBackup()

	rerun := w.github.Comment(pr.number, "author", "@bot run ci")
	pr.passes(2)
	pr.awaitSummary("✅")
	w.github.DeleteComment(rerun, "author")

	restore()
	pr.awaitStatus(gate, "failure", "unit")
	pr.awaitStatus("unit", "failure", "")
	pr.awaitSummary("❌")
}

func TestARestoreCorrectsWhatTheBackupDoesNotKnow(t *testing.T) {
	t.Parallel()
	w := newWorld(t, admins+manual+oneJob)
	old := w.openPR()
	awaitNextSecond(t)
	w.start()
	w.awaitFirstRound()
	awaitNextSecond(t) // a review from the first start's own second is history
	pushed := w.openPR()
	pushed.awaitSummary()
	restore := w.takeBackup()

	// A review that the catch-up finds cannot override.
	w.github.Review(old.number, "admin", "@bot override "+old.sha()+" [unit] checked by hand")
	old.awaitStatus(gate, "success", "")
	opened := w.openPR()
	w.github.Push(pushed.number)
	for i, pr := range []pull{opened, pushed} {
		command := w.github.Comment(pr.number, "author", "@bot run ci")
		pr.passes(i + 1)
		w.github.DeleteComment(command, "author")
	}

	restore()
	for _, pr := range []pull{old, opened, pushed} {
		pr.awaitStatus(gate, "pending", "Not run")
		pr.awaitStatus("unit", "pending", "No result counts")
	}
	for _, pr := range []pull{old, opened, pushed} {
		pr.say("author", "@bot hold")
		pr.awaitSummary("Held by")
	}
}

func TestAnEmptyDatabaseTakesOverTheSummary(t *testing.T) {
	w := running(t, manual+oneJob)
	pr := w.openPR()
	first := pr.awaitSummary()
	w.bot.Load().end(syscall.SIGKILL)
	w.database = filepath.Join(t.TempDir(), "ci-bot.db")
	awaitNextSecond(t)
	w.start()
	pr.say("author", "@bot run ci")
	equal(t, "the summary", pr.awaitSummary("Building").ID, first.ID)
}

func TestARestartWritesNothingAndSoonCostsNoQuota(t *testing.T) {
	w := running(t, oneJob)
	w.green().awaitSummary("✅")
	w.awaitPublished()
	before := w.github.Usage()
	for range 3 {
		w.bot.Load().end(syscall.SIGTERM)
		w.start()
		w.awaitPublished()
	}
	after := w.github.Usage()
	equal(t, "writes", after.Statuses+after.Edits+after.NewComments, before.Statuses+before.Edits+before.NewComments)
	equal(t, "readings of the statuses", w.toGitHub.count("GET", "/statuses"), 3)
	equal(t, "conditional ones", w.toGitHub.count("GET", "/statuses"+conditional), 2)
}

func TestExpiredStatusesComeBackForACommand(t *testing.T) {
	w := running(t, oneJob)
	pr := w.green()
	w.awaitPublished()
	w.inDatabase(`UPDATE statuses SET data = json_set(data, '$.sentAt', '2020-01-01T00:00:00Z', '$.verified.at', '2020-01-01T00:00:00Z')`)
	w.github.ExpireStatuses(pr.sha())
	pr.settle()
	pr.awaitStatus("unit", "success", "")
	pr.awaitStatus(gate, "success", "")
}

func TestAMergeThatMissesTheGateBringsItBack(t *testing.T) {
	w := running(t, oneJob)
	pr := w.open(github.NewPR{})
	pr.passAll()
	w.awaitPublished()
	w.github.ExpireStatuses(pr.sha())
	w.github.RefuseMerge(pr.number, 405, `Required status check "ci-bot/gate" is expected.`, -1)
	pr.say("committer", "@bot merge "+pr.sha())
	pr.awaitStatus(gate, "success", "")
}
