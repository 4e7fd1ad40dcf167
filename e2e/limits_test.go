package e2e

import (
	"syscall"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

func (w *world) restartAfterWrites(ofTheGate int) {
	db := w.openDatabase()
	// A status whose answer ci-bot has not recorded is written again after a restart.
	await(w.t, "each status to be confirmed", func() bool {
		var unsure int
		testenv.OK(w.t, db.QueryRow(`SELECT count(*) FROM statuses WHERE data->>'unsure'`).Scan(&unsure))
		return unsure == 0
	})
	w.bot.Load().end(syscall.SIGTERM)
	testenv.Must(db.Exec(`UPDATE statuses SET data = json_set(data, '$.writes', ?) WHERE name = ?`, ofTheGate, gate))(w.t)
	w.start()
}

// GitHub keeps the last of 1,000 statuses for good, so that must not be a green one.
func TestAGateThatRunsOutOfWritesEndsClosed(t *testing.T) {
	w := running(t, oneJob)
	pr := w.green()
	w.restartAfterWrites(899)
	pr.say("author", "@bot hold")
	pr.awaitStatus(gate, "pending", "Held")
	pr.say("author", "@bot unhold")
	pr.awaitStatus(gate, "error", "Push a new one")
}

func TestOthersWritesOfTheGateCountToo(t *testing.T) {
	w := running(t, oneJob)
	pr := w.green()
	w.restartAfterWrites(899)
	w.github.SetStatus(pr.sha(), github.Status{Context: gate, State: "pending", Creator: "someone"})
	pr.awaitStatus(gate, "error", "Push a new one")
}

func TestAParameterThatJenkinsTakesForTheQuietPeriod(t *testing.T) {
	w := running(t, oneJob)
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: jenkins.Strings("HEAD_SHA", "delay")})
	w.openPR().awaitStatus("unit", "error", "Rename the parameter delay")
	equal(t, "builds", len(w.jenkins.Builds()), 0)
}
