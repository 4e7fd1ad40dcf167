package e2e

import (
	"database/sql"
	"syscall"
	"testing"

	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

// GitHub keeps the last of 1,000 statuses for good, so that must not be a green one.
func TestAGateThatRunsOutOfWritesEndsClosed(t *testing.T) {
	w := running(t, oneJob)
	pr := w.green()
	w.bot.Load().end(syscall.SIGTERM)
	db := testenv.Must(sql.Open("sqlite", w.database))(t)
	testenv.Must(db.Exec(`UPDATE statuses SET data = json_set(data, '$.writes', 899) WHERE name = ?`, gate))(t)
	testenv.OK(t, db.Close())

	w.start()
	pr.say("author", "@bot hold")
	pr.awaitStatus(gate, "pending", "Held")
	pr.say("author", "@bot unhold")
	pr.awaitStatus(gate, "error", "Push a new one")
}

func TestAParameterThatJenkinsTakesForTheQuietPeriod(t *testing.T) {
	w := running(t, oneJob)
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: jenkins.Strings("HEAD_SHA", "delay")})
	w.openPR().awaitStatus("unit", "error", "Rename the parameter delay")
	equal(t, "builds", len(w.jenkins.Builds()), 0)
}
