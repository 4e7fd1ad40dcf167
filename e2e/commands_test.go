package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"ci-bot/internal/standin/github"
)

const access = `
  access:
    admins: {users: [Boss]}
    committers: {teams: [apache/core], permission: maintain}
`

func TestWhoMay(t *testing.T) {
	w := running(t, manual+access+oneJob)
	w.github.SetMembership("apache/core", "member", "active")
	w.github.SetMembership("apache/core", "invited", "pending")
	w.github.SetPermission("maintainer", "maintain")
	w.github.SetPermission("writer", "write")
	w.jenkins.HoldQueue(true)
	for login, allowed := range map[string]bool{"AUTHOR": true, "boss": true, "member": true, "maintainer": true, "invited": false, "writer": false, "stranger": false} {
		before := len(w.jenkins.Queue())
		reply := w.openPR().say(login, "@bot run ci")
		if equal(t, login+" started a build", len(w.jenkins.Queue()) > before, allowed); !allowed {
			contains(t, reply, "may not", "author", "team `apache/core`", "maintain permission", "`Boss`")
		}
	}
}

func TestAStrangerGetsOneRefusalAndOneHelpOnEachPR(t *testing.T) {
	w := running(t, manual+oneJob)
	for first, second := range map[string]string{"@bot run ci": "@bot help", "@bot help": "@bot run ci"} {
		pr := w.openPR()
		contains(t, pr.say("stranger", first), "Who may")
		contains(t, pr.say("stranger", second), "Who may")
		later := []string{pr.comment("Stranger", "@bot run ci"), pr.comment("stranger", "@bot help"), pr.comment("stranger", "@bot cancel")}
		// One person's comments keep their order, so this shows that the others are done with.
		w.bot.Load().awaitLog(t, "comment="+later[2]+" ")
		pr.settle()
		for _, id := range later {
			equal(t, "replies", len(pr.marked(id)), 0)
		}
	}
	w.awaitBuilds(0)
}

func TestACommandWaitsWhileGitHubCannotBeAsked(t *testing.T) {
	w := running(t, manual+oneJob)
	pr := w.openPR()
	w.toGitHub.breaks("GET", "/permission", always, answers(http.StatusBadGateway))
	waiting := pr.comment("committer", "@bot run ci")
	await(t, "a second try", func() bool { return w.toGitHub.count("GET", "/permission") >= 2 })
	contains(t, pr.say("author", "@bot help"), "Who may")
	equal(t, "replies", len(pr.marked(waiting)), 0)
	w.awaitBuilds(0)

	w.toGitHub.mend()
	contains(t, pr.awaitReply(waiting), "triggered : [unit]")
}

func TestWhereCommandsStand(t *testing.T) {
	w := running(t, manual+twoJobs)
	pr := w.openPR()
	contains(t, pr.awaitReply(fmt.Sprintf("review/%d", w.github.Review(pr.number, "committer", "Looks fine. @bot run ci [unit]"))), "triggered : [unit]")
	contains(t, pr.awaitReply(fmt.Sprintf("diff/%d", w.github.DiffComment(pr.number, "author", "@"+bot+" run GPU/Shared"))), "triggered : [gpu/shared]")
	contains(t, pr.say("author", "@bot run ci [gpu/static, unitt, @everyone]\r\n\r\n@bot cancel unit"),
		"triggered : [gpu/static]", "Cancelled : [unit]", "`unitt` (nearest: `unit`)")
	contains(t, pr.say("author", "@bot run ci []"), "the list is empty")

	ignored := []string{pr.comment("author", "> @bot run ci\n\nWhy?"), pr.comment("author", "thanks @bot"), pr.comment("author", "@other run ci"), pr.comment(bot, "@bot run ci")}
	pr.settle()
	for _, id := range ignored {
		equal(t, "replies", len(pr.marked(id)), 0)
	}
	w.awaitBuilds(3)
}

func TestACommentCountsOnce(t *testing.T) {
	w := running(t, manual+oneJob)
	pr := w.openPR()
	id := w.github.Comment(pr.number, "author", "@bot run ci [unit] now")
	original := w.lastDelivery("[unit] now")
	pr.awaitStatus("unit", "pending", "Building")

	for _, deliveryID := range []string{original.ID, "another"} {
		original.ID = deliveryID
		equal(t, "status", send(original, w.bot.Load()), http.StatusAccepted)
	}
	w.github.EditComment(id, "author", "@bot run ci [all]")
	w.github.EditComment(w.github.Comment(pr.number, "committer", "hello"), "author", "@bot run ci")
	pr.settle()
	pr.awaitReply(fmt.Sprintf("comment/%d", id))
	w.awaitBuilds(1)
}

func TestCommandsOnIssuesAndClosedPRs(t *testing.T) {
	w := running(t, manual+oneJob)
	issue := pull{w, w.github.OpenIssue("author")}
	contains(t, issue.say("committer", "@bot run ci"), "pull requests only")
	closed := w.open(github.NewPR{})
	w.github.Close(closed.number)
	reply := closed.say("author", "@bot run ci\n@bot cancel")
	equal(t, "remarks", strings.Count(reply, "is closed"), 1)
	equal(t, "comments on the issue", len(w.github.Comments(issue.number)), 2)
	w.awaitBuilds(0)
}

func TestListsAsPeopleTypeThem(t *testing.T) {
	w := running(t, manual+twoJobs)
	pr := w.openPR()
	contains(t, pr.say("author", "@bot run ci [unit] with flags -DX=ON"), "Nothing was done", "`-DX=ON`", "`@bot run ci [unit]`")
	contains(t, pr.say("author", "@bot rnu ci [static]"), "`rnu` is not a command", "`@bot run ci`")
	contains(t, pr.say("author", "@bot test [static]"), "(nearest: `*/static`)")
	w.awaitBuilds(0)
	contains(t, pr.say("author", "@bot run ci:\r\n- unit\r\n- gpu / static\r\n- ~~gpu/shared~~"), "triggered : [unit, gpu/static]")
	contains(t, pr.say("author", "@bot cancel all but unit"), "Cancelled : [gpu/static]")
	pr.awaitStatus("unit", "pending", "Building")
	w.awaitBuilds(2)
}

func TestPlanShowsARefusal(t *testing.T) {
	t.Parallel()
	equal(t, "jobs", strings.Join(planOf(t, "@bot run ci [os=windows] except windows-gpu").jobs(), " "), "windows-cpu")
	out, _, _ := invocation{}.run(t, "plan", "@bot run ci [edge] on v9.9-gone\n\n@bot pause [edge] no machines")
	contains(t, out, "`on v9.9-gone` cannot be obeyed", "Would pause in the whole repository: edge", "Would start 0 of", "variants as runs of this pull request.")
}
