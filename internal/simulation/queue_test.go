package simulation

import (
	"context"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/report"
)

// Enqueue is held to all that a merge is. The queue then merges the pull request, drops it, or keeps it to the end.
func (g *gitHub) Enqueue(_ context.Context, subject ci.Subject, sha string) error {
	pr := g.pr(subject)
	g.checkMerge(pr, sha)
	g.checkRecentBase(pr)
	if g.db.state(subject).Queue.Commit != sha {
		violate("%s is enqueued with no saved intent", subject)
	}
	return g.call(func() error {
		if pr.facts.SHA != sha || pr.facts.Closed {
			return &call.Failure{Cause: call.Outdated, Reason: "modified"}
		}
		g.note("enqueued", subject)
		pr.queue.Queued = true
		before := pr.queue
		g.after(g.upTo(20*time.Second), func() {
			switch roll := g.random.IntN(3); {
			case pr.queue != before || g.calm:
			case roll == 0:
				g.note("merge by the queue", subject)
				g.merge(pr, "robot")
			case roll == 1:
				g.note("dropped by the queue", subject)
				g.leaveQueue(pr, "failed_checks")
				g.deliver(func() { g.db.addHints(subject, ci.HintFacts) })
			}
		})
		return nil
	}, true)
}

func (g *gitHub) Dequeue(_ context.Context, subject ci.Subject) error {
	return g.call(func() error {
		if g.leaveQueue(g.pr(subject), "manual") {
			g.note("dequeued", subject)
		}
		return nil
	}, true)
}

func (g *gitHub) Queue(_ context.Context, subject ci.Subject) (ci.QueuePlace, error) {
	return read(g.world, func() (ci.QueuePlace, error) {
		place := g.pr(subject).queue
		place.Merged = g.pr(subject).facts.Merged
		return place, nil
	})
}

func (w *world) leaveQueue(pr *pullRequest, reason string) (wasQueued bool) {
	if wasQueued = pr.queue.Queued; wasQueued {
		pr.queue = ci.QueuePlace{RemovedAt: w.now.Truncate(time.Second), Reason: reason}
	}
	return wasQueued
}

// checkQueued holds that, once all is quiet, the queue has only what may merge, and that a drop was told of.
func (w *world) checkQueued(pr *pullRequest) {
	if !pr.queue.Queued {
		told := slices.ContainsFunc(w.github.posts, func(p *post) bool { return p.subject == pr.subject && strings.Contains(p.body, "was not merged") })
		if s := w.db.state(pr.subject); s.Queue.Exists() {
			violate("%s is followed in a queue that it has left", pr.subject)
		} else if dequeued := func(e ci.Entry) bool { return e.Kind == "dequeued" }; pr.queue.Reason == "failed_checks" && !told &&
			!pr.facts.Merged && !s.Merge.Wanted() && !slices.ContainsFunc(w.db.audit[pr.subject], dequeued) {
			violate("%s was dropped by the queue, and nobody was told", pr.subject)
		}
		return
	}
	w.note("left in the queue")
	if by := w.holder(pr, w.now); by != "" {
		violate("%s stays in the queue under the hold of %s", pr.subject, by)
	}
	if w.github.statuses[pr.facts.SHA][config.GateStatus].State != report.Success || !w.db.state(pr.subject).Merge.Wanted() {
		violate("%s stays in the queue with a closed gate, or with no request", pr.subject)
	}
}
