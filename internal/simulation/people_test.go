package simulation

import (
	"fmt"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
)

// somethingHappens is one random deed of a person, or one mishap in Jenkins.
func (w *world) somethingHappens() {
	if len(w.github.prs) == 0 || len(w.github.prs) < 3 && w.chance(0.1) {
		w.open()
		return
	}
	pr := pick(w, w.github.prs...)
	switch roll := w.random.IntN(100); {
	case roll < 60:
		w.comment(pr)
	case pr.facts.Closed && roll < 88:
		w.change(pr, "reopen", func(f *ci.Facts) { f.Closed = f.Merged })
	case roll < 73:
		w.change(pr, "push", func(f *ci.Facts) { f.SHA = w.commit() })
	case roll < 78:
		w.change(pr, "retarget", func(f *ci.Facts) { f.Base = pick(w, "master", "v1") })
	case roll < 82:
		w.change(pr, "close", func(f *ci.Facts) { f.Closed = true })
	case roll < 86:
		w.catchUp()
	case roll < 92:
		b, _ := w.jenkins.enqueue("plain", map[string]string{"HEAD_SHA": pr.facts.SHA, "BASE_REF": pr.facts.Base})
		b.Others = true
	case roll < 96:
		w.jenkins.crash()
	default:
		if running := w.jenkins.where((*build).running); running != nil {
			w.note("build deleted")
			pick(w, running...).gone = true
		}
	}
}

// commit is a new commit or, now and then, one that a pull request has had.
func (w *world) commit() string {
	if w.github.commits > 0 && w.chance(0.2) {
		return fmt.Sprintf("%07d%033d", 1+w.random.IntN(w.github.commits), 0)
	}
	w.github.commits++
	return fmt.Sprintf("%07d%033d", w.github.commits, 0)
}

func (w *world) open() {
	pr := &pullRequest{subject: ci.PR(repository, len(w.github.prs)+1)}
	w.github.prs = append(w.github.prs, pr)
	w.change(pr, "open", func(f *ci.Facts) {
		*f = ci.Facts{SHA: w.commit(), Base: "master", Author: "author", Fork: w.chance(0.5), CreatedAt: w.now}
	})
}

func (w *world) change(pr *pullRequest, what string, change func(*ci.Facts)) {
	change(&pr.facts)
	pr.changed, pr.facts.UpdatedAt = w.now, w.now.Truncate(time.Second)
	w.note(what, pr.subject, pr.facts.SHA, pr.facts.Base)
	hint := ci.HintHead
	if pr.facts.Closed {
		hint = ci.HintFacts
	}
	w.deliver(func() { w.db.addHints(pr.subject, hint) })
}

var sayings = []string{"run ci", "run ci", "run ci [failed]", "run ci [failed]", "run ci [plain]", "run ci [unique/static, multi]", "run multi", "cancel", "cancel [plain]", "help"}

func (w *world) comment(pr *pullRequest) {
	body := "@bot " + pick(w, sayings...)
	c := ci.Comment{ID: fmt.Sprint("comment/", len(pr.comments)), Author: pick(w, "author", "author", "committer", "admin", "stranger"),
		CreatedAt: w.now, Commands: commands.Parse(body)}
	pr.comments = append(pr.comments, c)
	w.note("comment", pr.subject, c.ID, c.Author, body)
	w.deliver(func() { w.db.addComment(pr.subject, c) })
}

// deliver sends a webhook, which may be lost, repeated, or overtaken by later ones.
func (w *world) deliver(arrive func()) {
	for range pick(w, 0, 1, 1, 1, 1, 1, 2) {
		w.after(pick(w, 0, 0, 0, w.upTo(time.Second), w.upTo(30*time.Second)), arrive)
	}
}

// catchUp brings what webhooks missed, as watch.Resync does.
func (w *world) catchUp() {
	for _, pr := range w.github.prs {
		if known := w.db.states[pr.subject].Facts; !known.Known() && !pr.facts.Closed {
			w.db.addHints(pr.subject, ci.HintHead)
		} else if known.Known() && !known.Agrees(pr.facts) {
			w.db.addHints(pr.subject, ci.HintFacts)
		}
		for _, c := range pr.comments {
			w.db.addComment(pr.subject, c)
		}
	}
}
