package simulation

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// somethingHappens is one random deed of a person, or one mishap in Jenkins.
func (w *world) somethingHappens() {
	if len(w.github.prs) == 0 || len(w.github.prs) < 3 && w.chance(0.1) {
		w.open()
		return
	}
	pr := pick(w, w.github.prs...)
	if w.reuses() && !pr.facts.Closed && w.chance(0.75) {
		w.workOn(pr)
		return
	}
	if w.checkRuns.pressed && w.chance(0.2) {
		w.pressRerun()
		return
	}
	if w.outages && w.chance(0.3) {
		w.outageEvent(pr)
		return
	}
	if w.buttons && w.chance(0.3) {
		w.press(pr)
		return
	}
	if len(w.project.GateLabels()) > 0 && w.chance(0.08) {
		w.toggleGateLabel(pr)
		return
	}
	if len(w.project.PullLabels.Commands) > 0 && w.chance(0.25) {
		w.applyLabel(pr)
		return
	}
	if len(w.github.companions) > 0 && w.chance(0.1) {
		w.changeCompanion()
		return
	}
	if w.hasRequirements() && w.chance(0.5) {
		w.say(pr, pick(w, requirementSayings...))
		return
	}
	switch roll := w.random.IntN(106); {
	case roll >= 104:
		w.editDue = true
	case roll >= 102:
		w.note("downtime")
		w.downUntil = w.now.Add(w.upTo(4 * time.Minute))
	case roll >= 100 && !pr.facts.Closed:
		w.change(pr, "stack", func(f *ci.Facts) { f.StackBase = "master" })
	case roll < 52:
		w.comment(pr)
	case roll < 58:
		w.otherSystem(pr.facts.SHA)
	case roll < 60:
		w.forge(pr.facts.SHA)
	case roll < 61 && !pr.facts.Closed:
		w.merge(pr, "committer")
	case pr.facts.Merged:
		w.open()
	case pr.facts.Closed && roll < 88:
		w.change(pr, "reopen", func(f *ci.Facts) { f.Closed = false })
	case roll < 73:
		w.change(pr, "push", func(f *ci.Facts) { f.SHA = w.commit() })
	case roll < 78:
		w.change(pr, "retarget", func(f *ci.Facts) { f.Base = pick(w, "master", "v1") })
	case roll < 82:
		w.change(pr, "close", func(f *ci.Facts) { f.Closed = true })
	case roll < 86:
		w.catchUp()
	case roll < 87:
		w.jenkins.refusesUntil = w.now.Add(w.upTo(time.Minute))
	case roll < 89:
		w.note("queue locked")
		w.jenkins.lockedUntil = w.now.Add(w.upTo(3 * time.Minute))
	case roll < 92:
		b, _ := w.jenkins.enqueue("plain", map[string]string{"HEAD_SHA": pr.facts.SHA, "BASE_REF": pr.facts.Base})
		b.Others = true
	case roll < 96:
		w.jenkins.restart(w.chance(0.5))
	default:
		if running := w.jenkins.where((*fakeBuild).running); running != nil {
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
	pr := &pullRequest{subject: ci.PR(repository, len(w.github.prs)+1), writtenIn: map[string]*era{}}
	w.github.prs = append(w.github.prs, pr)
	w.change(pr, "open", func(f *ci.Facts) {
		*f = ci.Facts{SHA: w.commit(), Base: "master", BaseSHA: w.github.tip(), Author: "author", Fork: w.chance(0.5), CreatedAt: w.now}
	})
	if w.chance(0.5) {
		w.after(5*time.Second+w.upTo(5*time.Second), func() { w.jenkins.discover(pr) })
	}
}

func (w *world) change(pr *pullRequest, what string, change func(*ci.Facts)) {
	before := pr.facts.SHA
	change(&pr.facts)
	w.leaveQueue(pr, "manual")
	w.github.addCommit(pr.facts.SHA, cmp.Or(before, w.github.tip()))
	pr.changed, pr.facts.UpdatedAt = w.now, w.now.Truncate(time.Second)
	pr.eras = append(pr.eras, &era{Facts: pr.facts, began: w.now})
	w.note(what, pr.subject, pr.facts.SHA, pr.facts.Base)
	hint := ci.HintHead
	if pr.facts.Closed {
		hint = ci.HintFacts
	}
	if before == pr.facts.SHA {
		before = ""
	}
	expected := ci.HintExpect(pr.facts, before)
	w.deliver(func() { w.db.addHints(pr.subject, hint, expected) })
	if w.project.Trigger == config.TriggerJenkins && hint == ci.HintHead {
		w.after(w.upTo(6*time.Second), func() { w.jenkins.buildByItself(pr) })
	}
}

func (w *world) merge(pr *pullRequest, by string) {
	w.change(pr, "merge by "+by, func(f *ci.Facts) { f.Closed, f.Merged, f.MergedBy, f.MergedAt = true, true, by, w.now })
	sha := fmt.Sprintf("%07dff%031d", len(w.github.heads), 0)
	head := &pullRequest{subject: ci.Branch(repository, "master", sha), facts: ci.Facts{SHA: sha, Base: "master", BaseSHA: sha}, changed: w.now}
	expected := ci.HintExpect(ci.Facts{SHA: sha}, w.github.tip())
	w.github.graph.Add(sha, []string{w.github.tip(), pr.facts.SHA})
	pr.mergedAs = sha
	w.github.heads = append(w.github.heads, head)
	w.deliver(func() { w.db.addHints(head.subject, ci.HintHead, expected) })
	for _, other := range w.github.prs {
		w.deliver(func() { w.db.addHints(other.subject, ci.HintBaseMoved) })
	}
}

func (w *world) otherSystem(sha string) {
	w.github.macos[sha] = pick(w, ci.CheckPassed, ci.CheckPassed, ci.CheckPassed, ci.CheckPending, ci.CheckFailed)
	w.github.everPassed[sha] = w.github.everPassed[sha] || w.github.macos[sha] == ci.CheckPassed
	w.deliver(func() {
		for _, s := range w.db.statesAt(sha) {
			w.db.addHints(s.Subject, ci.HintChecks)
		}
	})
}

// forge has somebody else turn the gate green. Only a delivery tells of that.
func (w *world) forge(sha string) {
	w.note("gate forged", sha)
	put(w.github.statuses, sha, config.GateStatus, report.Status{Name: config.GateStatus, State: report.Success, Description: "forged"})
	w.after(w.upTo(3*time.Second), func() {
		name := store.Commit{Repository: repository, SHA: sha}.String()
		w.db.overwritten[name] = append(w.db.overwritten[name], &store.Hint{Hint: config.GateStatus})
		w.db.wake(store.Statuses, name)
	})
}

var sayings = []string{"run ci", "run ci", "run ci [failed]", "run ci [failed]", "run ci [plain]", "run ci [unique/static, multi]", "run multi",
	"cancel", "cancel [plain]", "help", "ok SHA", "ok SHA", "ok SHA", "hold", "unhold", "unhold", "merge", "merge SHA", "merge SHA", "merge cancel",
	"override [multi] broken", "override SHA [failed] flaky", "override SHA [all, macos] urgent"}

func (w *world) comment(pr *pullRequest) { w.say(pr, w.saying()) }

func (w *world) say(pr *pullRequest, saying string) {
	sha := pr.facts.SHA
	if w.chance(0.2) {
		sha = pick(w, pr.eras...).SHA
	}
	w.sayAs(pr, pick(w, "author", "committer", "admin", "admin", "stranger"), sha, saying)
}

func (w *world) sayAs(pr *pullRequest, author, sha, saying string) {
	body := "@bot " + strings.Replace(saying, "SHA", sha, 1)
	c := ci.Comment{ID: fmt.Sprint("comment/", len(pr.comments)), Author: author,
		CreatedAt: w.now, Commands: commands.Parse(body)}
	pr.writtenIn[c.ID] = pr.eras[len(pr.eras)-1]
	pr.comments = append(pr.comments, c)
	w.note("comment", pr.subject, c.ID, c.Author, body)
	w.deliver(func() { w.db.addComment(pr.subject, c) })
}

// deliver sends a webhook, which may be lost, repeated, or overtaken by later ones.
func (w *world) deliver(arrive func()) {
	for range pick(w, 0, 1, 1, 1, 1, 1, 2) {
		w.after(pick(w, 0, 0, 0, w.upTo(time.Second), w.upTo(30*time.Second)), func() {
			if !w.now.Before(w.downUntil) {
				arrive()
			}
		})
	}
}

// catchUp brings what webhooks missed, as watch.Resync does.
func (w *world) catchUp() {
	if heads := w.github.heads; heads != nil && !w.db.states[heads[len(heads)-1].subject].Active {
		w.db.addHints(heads[len(heads)-1].subject, ci.HintHead, ci.HintExpect(ci.Facts{SHA: w.github.tip()}, ""))
	}
	for _, pr := range w.github.prs {
		if known := w.db.states[pr.subject].Facts; !known.Known() && !pr.facts.Closed {
			w.db.addHints(pr.subject, ci.HintHead, ci.HintExpect(pr.facts, ""))
		} else if (!known.Agrees(pr.facts) || !known.AgreesOnLabels(pr.facts, w.project.GateLabels())) && (known.Known() || pr.facts.Merged) {
			w.db.addHints(pr.subject, ci.HintFacts, ci.HintExpect(pr.facts, ""))
		}
		w.noteStateLabels(pr)
		for _, c := range pr.comments {
			w.db.addComment(pr.subject, c)
		}
	}
}
