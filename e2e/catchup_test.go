package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"syscall"
	"testing"
	"time"

	"ci-bot/internal/standin/github"
)

// deafWorld gets no webhooks, and catches up often.
func deafWorld(t *testing.T, spec string) *world {
	t.Parallel()
	w := newWorld(t, spec)
	w.flags = []string{"--resync", "100ms"}
	w.deaf.Store(true)
	return w
}

// awaitRounds waits until this many more rounds of the catch-up have begun. None
// counts until one has read the pull requests and saved its place.
func (w *world) awaitRounds(rounds int) {
	w.t.Helper()
	begun := func() int { return w.toGitHub.count("GET", "/pulls"+conditional) }
	want := begun() + rounds
	// A round may read the reviews of over a hundred pull requests, one by one.
	awaitFor(w.t, 5*patience, "the catch-up", func() bool { return begun() >= want })
}

func (w *world) awaitFirstRound() {
	w.t.Helper()
	await(w.t, "the first catch-up", func() bool { return w.toGitHub.count("GET", "/pulls/comments") > 0 })
}

// awaitNextSecond is for telling things apart by GitHub's times, which are whole seconds.
func awaitNextSecond(t testing.TB) {
	second := time.Now().Unix()
	await(t, "the next second", func() bool { return time.Now().Unix() > second })
}

func TestEverythingWorksWithNoWebhooks(t *testing.T) {
	w := deafWorld(t, oneJob)
	w.start()
	w.awaitRounds(2)
	awaitNextSecond(t) // a review from the first start's own second is history
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.github.Push(pr.number)
	w.awaitBuilds(2)

	contains(t, pr.say("author", "@bot cancel"), "Cancelled")
	contains(t, pr.awaitReply(fmt.Sprint("review/", w.github.Review(pr.number, "committer", "@bot run ci"))), "triggered")
	contains(t, pr.awaitReply(fmt.Sprint("diff/", w.github.DiffComment(pr.number, "committer", "@bot help"))), "Who may")
	contains(t, pull{w, w.github.OpenIssue("author")}.say("author", "@bot run ci"), "pull requests only")
	w.github.Close(pr.number)
	w.awaitBuilds(3)
	w.awaitAborted(2)
}

func TestAFirstStartReplaysNothing(t *testing.T) {
	w := deafWorld(t, twoJobs)
	var old []pull
	for range 120 {
		old = append(old, w.openPR())
	}
	old[0].comment("author", "@bot run ci")
	w.github.Review(old[1].number, "committer", "@bot run ci")
	w.github.DiffComment(old[2].number, "committer", "@bot run ci")
	w.start()
	w.awaitRounds(2)
	old[3].comment("committer", "Any news?")
	w.awaitRounds(2)
	usage := w.github.Usage()
	equal(t, "comments and statuses", usage.NewComments+usage.Statuses, 0)
	w.awaitBuilds(0)

	contains(t, old[0].say("author", "@bot run ci unit"), "triggered : [unit]")
	old[0].awaitSummary("Not run")
	w.awaitBuilds(1)
	w.github.Push(old[1].number)
	old[1].awaitSummary("Building")
	w.awaitBuilds(4)
}

func TestAnIdleRepositoryCostsNoQuota(t *testing.T) {
	w := deafWorld(t, manual+oneJob)
	for range 150 {
		w.openPR()
	}
	awaitNextSecond(t)
	w.start()
	w.awaitRounds(3)
	before := w.github.Usage()
	w.awaitRounds(5)
	equal(t, "requests charged", w.github.Usage().Charged, before.Charged)
	equal(t, "requests to Jenkins", w.toJenkins.count("", ""), 0)
}

func TestWhatHappenedWhileStopped(t *testing.T) {
	w := running(t, oneJob)
	awaitNextSecond(t) // a review from the first start's own second is history
	edited, reordered, pushed := w.openPR(), w.openPR(), w.openPR()
	for _, pr := range []pull{edited, reordered, pushed} {
		pr.awaitStatus("unit", "pending", "Building")
	}
	w.bot.Load().end(syscall.SIGTERM)

	id := w.github.Comment(edited.number, "committer", "Looks good")
	review := w.github.Review(reordered.number, "author", "@bot cancel")
	cancel := pushed.comment("author", "@bot cancel")
	awaitNextSecond(t)
	w.github.EditComment(id, "author", "@bot cancel")
	rerun := reordered.comment("author", "@bot run ci")
	w.github.Push(pushed.number)

	w.start()
	contains(t, edited.awaitReply(fmt.Sprint("comment/", id)), "edited", "again")
	contains(t, reordered.awaitReply(rerun), "triggered")
	reordered.awaitReply(fmt.Sprint("review/", review))
	pushed.awaitReply(cancel)
	w.awaitBuilds(5)
	w.finish("", "SUCCESS")
	for _, pr := range []pull{edited, reordered, pushed} {
		pr.awaitStatus(gate, "success", "")
	}
}

// limitFromNextRequest begins a limit as ci-bot's next request arrives, so that
// it cannot be over before ci-bot has met it.
func (w *world) limitFromNextRequest(limit github.Limit, length time.Duration) {
	begin := sync.OnceFunc(func() {
		limit.Until = time.Now().Add(length)
		w.github.Limit(limit)
	})
	w.toGitHub.breaks("", "", always, func(rw http.ResponseWriter, r *http.Request, service http.Handler) {
		begin()
		service.ServeHTTP(rw, r)
	})
}

func TestALimitIsWaitedOut(t *testing.T) {
	t.Parallel()
	for _, limit := range []github.Limit{{Status: 403}, {Status: 429, Secondary: true}} {
		t.Run(fmt.Sprint(limit.Status), func(t *testing.T) {
			w := running(t, twoJobs)
			pr := w.openPR()
			for _, variant := range []string{"unit", "gpu/shared", "gpu/static"} {
				pr.awaitStatus(variant, "pending", "Building")
			}
			pr.awaitSummary("`unit` | ⏳ Building", "`gpu/shared` | ⏳ Building", "`gpu/static` | ⏳ Building")
			w.limitFromNextRequest(limit, 6*time.Second)
			rerun := pr.comment("author", "@bot run ci unit")
			w.bot.Load().awaitLog(t, "rate limit")

			other := pr.comment("committer", "@bot help")
			w.finish("gpu/static", "FAILURE")
			w.bot.Load().awaitLog(t, "outcome=failed")
			contains(t, pr.awaitReply(rerun), "triggered")
			pr.awaitReply(other)
			pr.awaitStatus("gpu/static", "failure", "")
			// A command's first two reads, of the pull request and of its base, go out together.
			if requests := w.github.Usage().WhileLimited; requests < 1 || requests > 2 {
				t.Errorf("%d requests during the limit", requests)
			}
		})
	}
}

func TestAnAuthorsCancelNeedsNoGitHub(t *testing.T) {
	w := running(t, oneJob)
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.github.Limit(github.Limit{Until: time.Now().Add(time.Hour)})
	pr.comment("author", "@bot cancel")
	w.awaitAborted(0)
}

func TestWithLittleQuotaOnlyTheGateAndRepliesGo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob)
	w.github.SetRemaining(300)
	w.start()
	pr := w.openPR()
	w.awaitBuilds(1)
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "")
	pr.settle()
	equal(t, "statuses", len(w.github.Statuses(pr.sha())), 1)
	equal(t, "summaries", len(pr.marked("summary")), 0)
}

func TestStrangersGetATenthOfTheBudget(t *testing.T) {
	w := running(t, manual+oneJob)
	pr := w.openPR()
	var last string
	for i := range 20 {
		last = pr.comment(fmt.Sprint("stranger", i), "@bot run ci")
	}
	w.bot.Load().awaitLog(t, "comment="+last+" ")
	await(t, "eight refusals", func() bool { return w.github.Usage().NewComments >= 9 })
	pr.settle()
	equal(t, "comments: the greeting, the refusals and one reply", w.github.Usage().NewComments, 10)
}
