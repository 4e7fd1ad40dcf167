package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

func TestAPauseOnAnIssueOutlastsARestartAndARecoverFollows(t *testing.T) {
	w := running(t, "  access: {admins: {users: [admin]}}\n  failures: {retries: 0}\n"+oneJob)
	lost, broken := w.openPR(), w.openPR()
	w.end(lost.sha(), "unit", "FAILURE", jenkins.Output{Log: "java.io.IOException: No space left on device\n"})
	broken.fails("unit", missingHeader("cuda.h", "a.cc:1:1"))
	lost.awaitSummary("No space left")
	broken.awaitSummary("cuda.h")

	issue := pull{w, w.github.OpenIssue("author")}
	contains(t, issue.say("admin", "@bot pause new <disks>"), "Paused for the whole repository")
	w.bot.Load().end(syscall.SIGKILL)
	w.start()
	waiting := w.openPR()
	waiting.awaitStatus("unit", "pending", "Paused by admin: new <disks>")
	contains(t, w.page("/"), "All builds are paused", "new &lt;disks&gt;")
	equal(t, "no pause in the metrics", strings.Contains(w.page("/metrics"), "\nci_bot_oldest_pause_seconds 0\n"), false)

	reply := issue.say("admin", "@bot recover")
	contains(t, reply, fmt.Sprintf("- #%d : [unit]", lost.number))
	equal(t, "pull requests to recover", strings.Count(reply, "- #"), 1)
	lost.awaitStatus("unit", "pending", "Paused by admin")
	w.awaitBuilds(2)

	contains(t, issue.say("admin", "@bot resume"), "Resumed : [all]")
	builds := w.awaitBuilds(4)
	equal(t, "the first to be released", builds[2].Parameters["HEAD_SHA"], waiting.sha())
	equal(t, "the second", builds[3].Parameters["HEAD_SHA"], lost.sha())
	w.awaitMetric("ci_bot_oldest_pause_seconds 0")
}

func TestABranchIsBuiltOnCommandAndOnceForAMissedSchedule(t *testing.T) {
	w := running(t, `  branches: [master]
  jenkins: {path: "ci/{job}"}
  jobs: [{name: unit}, {name: nightly, runOn: [], schedule: "0 0 29 2 *"}]
`)
	w.jenkins.SetJob("ci/nightly", jenkins.Job{Parameters: jenkins.Strings("HEAD_SHA", "CI_BOT_VARIANT")})
	w.awaitFirstRound()
	tip := w.github.PushBranch("master")
	w.end(tip, "unit", "FAILURE", jenkins.Output{})
	w.awaitStatusOn(tip, gate, "failure", "unit")
	issue := pull{w, w.github.OpenIssue("author")}
	contains(t, issue.say("committer", "@bot retest on master"), "Asked for on `master` at "+tip[:7])
	w.end(tip, "unit", "SUCCESS", jenkins.Output{})
	w.awaitStatusOn(tip, gate, "success", "")

	// Twice, ci-bot starts as if it had been down for years. The tip has not moved the second time.
	db := w.openDatabase()
	const lastDue = `'$.schedules."nightly 0 0 29 2 *"'`
	for round := range 2 {
		w.bot.Load().end(syscall.SIGTERM)
		testenv.Must(db.Exec(`UPDATE repositories SET data = json_set(data, ` + lastDue + `, '2001-01-01T00:00:00Z')`))(t)
		w.start()
		await(t, "the schedule and its errand", func() bool {
			var done bool
			err := db.QueryRow(`SELECT json_extract(data, ` + lastDue + `) > '2002' AND NOT EXISTS (SELECT 1 FROM comments WHERE stage = 0) FROM repositories`).Scan(&done)
			return err == nil && done
		})
		if round == 0 {
			w.end(tip, "nightly", "SUCCESS", jenkins.Output{})
			w.awaitStatusOn(tip, "nightly", "success", "")
		}
	}
	var runs int
	testenv.OK(t, db.QueryRow(`SELECT count(*) FROM runs WHERE variant = 'nightly'`).Scan(&runs))
	equal(t, "scheduled runs", runs, 1)
}

func TestBlameShowsThatTheBaseFailsAlike(t *testing.T) {
	w := running(t, oneJob)
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: jenkins.Strings("HEAD_SHA", "CI_BOT_VARIANT", "CI_BOT_RUN")})
	base := w.github.PushBranch("master")
	pr := w.openPR()
	log := missingHeader("cuda.h", "a.cc:1:1")
	pr.fails("unit", log)
	pr.awaitSummary("cuda.h")
	contains(t, pr.say("author", "@bot blame"), "Started as a trial")
	w.end(base, "unit", "FAILURE", jenkins.Output{Log: log})
	pr.fails("unit", log)
	contains(t, pr.awaitReply("notice/1"), "@author ", "The failure is the base's", "The base alone, "+base[:7])
	w.neverGreen(pr.sha())
}
