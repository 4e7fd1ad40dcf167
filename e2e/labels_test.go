package e2e

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

const commandLabel = "  access: {triagers: {permission: triage}}\n  pullLabels: {commands: {ci/request me: run ci}}\n"

// awaitLabels waits until the pull request has these labels, in any order, and no others.
func (p pull) awaitLabels(want ...string) {
	p.t.Helper()
	await(p.t, fmt.Sprintf("the labels %q", want), func() bool {
		return slices.Equal(slices.Sorted(slices.Values(p.github.Labels(p.number))), slices.Sorted(slices.Values(want)))
	})
}

// awaitLabelReplies waits until ci-bot has answered this many labels, and not more. It returns the last reply.
func (p pull) awaitLabelReplies(count int) string {
	p.t.Helper()
	var replies []github.Comment
	await(p.t, fmt.Sprint(count, " replies to labels"), func() bool {
		replies = slices.DeleteFunc(p.github.Comments(p.number), func(c github.Comment) bool { return !strings.Contains(c.Body, "<!-- ci-bot:label/") })
		return len(replies) >= count
	})
	equal(p.t, "replies to labels", len(replies), count)
	return replies[count-1].Body
}

func TestALabelIsObeyedOnceByTheRightsOfWhoeverAppliedIt(t *testing.T) {
	w := running(t, manual+commandLabel+oneJob)
	w.github.SetCustomRole("helper", "issue-gardener", "triage")
	pr := w.openPR()
	w.github.Label(pr.number, "labeler[bot]", "CI/Request me")
	contains(t, pr.awaitLabelReplies(1), "may not use")
	pr.awaitLabels()

	w.github.Label(pr.number, "helper", "ci/request me")
	contains(t, pr.awaitLabelReplies(2), "`helper` applied the label `ci/request me`", "triggered : [unit]")
	pr.awaitLabels()

	reads := w.toGitHub.count("GET", "/issues/events")
	send(w.lastDelivery(`"labeled"`), w.bot.Load())
	await(t, "the events to be read again", func() bool { return w.toGitHub.count("GET", "/issues/events") > reads })
	pr.settle()
	pr.awaitLabelReplies(2)
	w.awaitBuilds(1)
}

func TestLabelsAreCaughtUpWithNoWebhooks(t *testing.T) {
	w := deafWorld(t, manual+oneJob+"  pullLabels: {commands: {go: run ci}, state: {pending: waiting, success: ready}}\n")
	old := w.openPR()
	w.github.Label(old.number, "committer", "go")
	awaitNextSecond(t)
	first := w.start()
	w.awaitRounds(2)
	first.end(syscall.SIGKILL)

	// While ci-bot is down, a label comes and goes. Those of ci-bot and on an issue are no commands.
	pr, own, issue := w.openPR(), w.openPR(), w.github.OpenIssue("author")
	w.github.Label(own.number, bot, "go")
	w.github.Label(issue, "committer", "go")
	w.github.Label(pr.number, "committer", "go")
	w.github.Unlabel(pr.number, "committer", "go")
	w.start()
	contains(t, pr.awaitLabelReplies(1), "triggered")
	pr.awaitLabels("waiting")
	w.finish("", "SUCCESS")
	pr.awaitLabels("ready")
	w.github.Label(pr.number, "committer", "waiting")
	pr.awaitLabels("ready")

	w.awaitBuilds(1)
	own.awaitLabels("go", "waiting")
	old.awaitLabels("go")
	equal(t, "comments on the issue", len(w.github.Comments(issue)), 0)
}

func TestLabelsCostAProjectThatUsesNoneNoRequest(t *testing.T) {
	w := running(t, manual+oneJob)
	pr := w.openPR()
	pr.awaitSummary()
	w.github.Label(pr.number, "committer", "bug")
	delivery, err := w.lastDelivery(`"labeled"`).Request(t.Context(), w.bot.Load().url+"/webhook")
	testenv.OK(t, err)
	answer, err := http.DefaultClient.Do(delivery)
	testenv.OK(t, err)
	defer answer.Body.Close()
	contains(t, string(testenv.Must(io.ReadAll(answer.Body))(t)), "nothing to do")
	equal(t, "requests about labels", w.toGitHub.count("GET", "/issues/events")+w.toGitHub.count("GET", "/labels"), 0)
}

func TestDoctorOnLabels(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob+"  pullLabels: {commands: {go: run ci}}\n")
	w.github.Configure(soundSettings())
	w.github.SetPermission(bot, "admin")
	w.doctor(0, nil, `ok +pullLabels: issue events can be read`, `not checked +pullLabels: .*set access.triagers`, `not checked +pullLabels: .*write Pull requests`)
	w.toGitHub.breaks("GET", "/issues/events", 1, answers(http.StatusForbidden))
	w.doctor(1, nil, `problem +pullLabels: .*may not read issue events`)
}

func TestALabelIsFoundWhenItsEventLags(t *testing.T) {
	w := running(t, manual+commandLabel+oneJob)
	pr := w.openPR()
	pr.awaitSummary()
	reads := w.toGitHub.count("GET", "/pulls/comments")
	w.github.Lag(true)
	w.github.Label(pr.number, "committer", "ci/request me")
	await(t, "a catch-up", func() bool { return w.toGitHub.count("GET", "/pulls/comments") > reads })
	w.github.Lag(false)
	contains(t, pr.awaitLabelReplies(1), "triggered")
}

func TestALabelFromBeforeItWasACommandIsNotObeyed(t *testing.T) {
	w := deafWorld(t, manual+oneJob)
	first := w.start()
	w.awaitRounds(2)
	old, pr := w.openPR(), w.openPR()
	w.github.Label(old.number, "committer", "ci/request me")
	first.end(syscall.SIGTERM)
	awaitNextSecond(t)
	w.config = writeFile(t, "jobs.yaml", header+manual+commandLabel+oneJob)
	w.start()
	w.awaitRounds(2)
	w.github.Label(pr.number, "committer", "ci/request me")
	pr.awaitLabelReplies(1)
	old.settle()
	w.awaitBuilds(1)
}

func TestALabelWhoseDeliveryIsLostIsObeyedBeforeAMerge(t *testing.T) {
	w := running(t, `  pullLabels: {commands: {go: "run ci [gpu]"}}
  jenkins: {path: "ci/{job}"}
  jobs: [{name: unit}, {name: gpu, required: whenRun}]
`)
	pr := w.openPR()
	w.awaitBuilds(1)
	contains(t, pr.say("committer", "@bot merge "+pr.sha()), "will be merged")
	w.deaf.Store(true)
	w.github.Label(pr.number, "committer", "go")
	w.finish("unit", "SUCCESS")
	contains(t, pr.awaitLabelReplies(1), "triggered : [gpu]")
	equal(t, "requests to merge", w.toGitHub.count("PUT", "/merge"), 0)
	w.finish("gpu", "SUCCESS")
	pr.awaitMerged()
}
