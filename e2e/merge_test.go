package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

func itoa(n int64) string { return strconv.FormatInt(n, 10) }

func (p pull) awaitMerged() github.PR {
	p.t.Helper()
	p.awaitSummary("is merged")
	return p.github.PR(p.number)
}

func (w *world) audit(args ...string) string {
	w.t.Helper()
	out, errs, code := invocation{}.run(w.t, append([]string{"audit", "--database", w.database}, args...)...)
	equal(w.t, "exit code; "+errs, code, 0)
	return out
}

func TestMergeWaitsForTheGate(t *testing.T) {
	w := running(t, "  merge: {method: squash}\n"+oneJob)
	pr := w.openPR()
	sha := pr.sha()
	w.toGitHub.breaks("PUT", "/merge", always, func(rw http.ResponseWriter, r *http.Request, service http.Handler) {
		body, _ := io.ReadAll(r.Body) // a broken one fails the check below
		contains(t, string(body), `"sha":"`+sha+`"`)
		equal(t, "the gate at the time of the merge", pr.status(gate).State, "success")
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		service.ServeHTTP(rw, r)
	})
	contains(t, pr.say("author", "@bot merge "+sha), "may not use `merge`")
	contains(t, pr.say("committer", "@bot merge"), "a push may have slipped in", "`@bot merge "+sha+"`")
	contains(t, pr.say("committer", "@bot merge "+sha+" cancle"), "not understood")
	contains(t, pr.say("committer", "@bot merge "+sha), "will be merged")
	contains(t, pr.say("committer", "@bot merge cancel"), "withdrawn")
	pr.passAll()
	pr.say("author", "@bot hold")
	contains(t, pr.say("committer", "LGTM, @bot merge please."), "will be merged")
	equal(t, "merge calls", w.toGitHub.count("PUT", "/merge"), 0)

	pr.say("author", "@bot unhold")
	merged := pr.awaitMerged()
	equal(t, "by, and how", merged.MergedBy+" "+merged.MergeMethod, bot+" squash")
	equal(t, "merge calls", w.toGitHub.count("PUT", "/merge"), 1)
	equal(t, "notices", len(pr.marked("notice/1")), 0)
	contains(t, w.audit("Apache/MXNet#1"), sha[:7]+" author: merge REFUSED (needs the role committer, and has author)",
		"committer: merge (committer by permission write)", "committer: merged (the gate was open; committer by permission write)")
}

func TestMergeReadsEverythingAgain(t *testing.T) {
	t.Parallel()
	for name, unseen := range map[string]func(pull){
		"newer commit":          func(p pull) { p.github.Push(p.number) },
		"base branch changed":   func(p pull) { p.github.Retarget(p.number, "v1") },
		"was closed":            func(p pull) { p.github.Close(p.number) },
		"no longer a committer": func(p pull) { p.github.SetPermission("committer", "read") },
	} {
		t.Run(name, func(t *testing.T) {
			w := running(t, manual+oneJob)
			pr := w.openPR()
			pr.say("committer", "@bot run ci\n@bot merge "+pr.sha())
			w.deaf.Store(true)
			unseen(pr)
			w.finish("", "SUCCESS")
			contains(t, pr.awaitReply("notice/1"), "not merged", name)
			equal(t, "merge calls", w.toGitHub.count("PUT", "/merge"), 0)
		})
	}
}

func TestGitHubsRefusalsToMerge(t *testing.T) {
	t.Parallel()
	for message, passing := range map[string]bool{
		"Base branch was modified. Review and try the merge again.":               true,
		"Pull Request is not mergeable":                                           true,
		`Required status check "ci-bot/gate" is expected.`:                        true,
		"At least 1 approving review is required by reviewers with write access.": false,
		"Pull Request has merge conflicts":                                        false,
	} {
		t.Run(message, func(t *testing.T) {
			w := running(t, oneJob)
			pr := w.green()
			w.github.RefuseMerge(pr.number, http.StatusMethodNotAllowed, message, 2)
			pr.say("committer", "@bot merge")
			if passing {
				pr.awaitMerged()
				return
			}
			contains(t, pr.awaitReply("notice/1"), message)
			pr.settle()
			equal(t, "merge calls", w.toGitHub.count("PUT", "/merge"), 1)
		})
	}
}

func TestMergingThroughTheQueue(t *testing.T) {
	w := running(t, oneJob)
	w.github.Configure(github.Settings{Rules: map[string]github.Rules{"master": {MergeQueue: true}}})
	pr := w.green()
	awaitQueued := func(want bool) {
		t.Helper()
		await(t, "its place in the queue", func() bool { return w.github.PR(pr.number).Queued == want })
	}
	pr.say("committer", "@bot merge")
	awaitQueued(true)
	pr.say("committer", "@bot hold")
	awaitQueued(false)
	pr.say("committer", "@bot unhold")
	awaitQueued(true)
	pr.awaitSummary("It is in GitHub's merge queue")
	w.github.MergeBy(pr.number, "github-merge-queue[bot]")
	pr.awaitSummary(": merged")
	contains(t, w.audit(), "committer: enqueued (", "committer: dequeued (", "committer: merged (")
}

func TestAConflictIsExplained(t *testing.T) {
	w := running(t, oneJob)
	pr := w.green()
	w.github.Conflict(pr.number)
	pr.say("committer", "@bot merge")
	contains(t, pr.awaitReply("notice/1"), "conflicts with the base branch")
}

func TestAMergesAnswerIsLost(t *testing.T) {
	w := running(t, oneJob)
	pr := w.green()
	w.toGitHub.breaks("PUT", "/merge", 1, losesAnswer)
	pr.say("committer", "@bot merge")
	pr.awaitMerged()
	equal(t, "notices", len(pr.marked("notice/1")), 0)
	contains(t, w.audit(), "committer: merged (")
}

func TestAMergeAroundTheGateIsPointedOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t, admins+twoJobs)
	w.flags = []string{"--resync", "1s"}
	w.start()
	proper, around := w.green(), w.openPR()
	w.awaitBuilds(6)
	w.finish("unit", "SUCCESS")
	around.awaitStatus("unit", "success", "")
	around.say("admin", "@bot override [gpu/shared] no machine\n@bot hold")

	w.deaf.Store(true)
	w.github.MergeBy(proper.number, "committer")
	w.github.MergeBy(around.number, "owner")
	contains(t, around.awaitReply("notice/1"), "`owner` merged commit "+around.sha()[:7], "Not passed: `gpu/static`.", "Held by `admin`")
	proper.awaitMerged()
	equal(t, "notices", len(proper.marked("notice/1")), 0)

	type entry struct{ Subject, Kind, Who, Commit, Rule, Reason string }
	var got []entry
	for line := range strings.Lines(w.audit("--output", "json", repository+"#2")) {
		got = append(got, entry{})
		testenv.OK(t, json.Unmarshal([]byte(line), &got[len(got)-1]))
	}
	if equal(t, "entries", len(got), 3); len(got) == 3 {
		equal(t, "the override", got[0], entry{repository + "#2", "override", "admin", around.sha(), "admin by login", "no machine"})
		equal(t, "the merge", got[2], entry{repository + "#2", "merged around the gate", "owner", around.sha(), "the gate was closed", ""})
	}
}
