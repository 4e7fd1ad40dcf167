package simulation

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

var outageSayings = []string{"pause down", "pause [plain] down", "pause [unique/static, multi] down", "resume", "resume", "resume [unique]", "recover", "recover", "recover",
	"run ci on master", "run ci [plain, unique] on master", "blame", "blame"}

func TestHistoriesWithOutages(t *testing.T) {
	playAll(t, *histories/5, func(seed uint64) *world {
		w := newWorld(seed)
		w.outages = true
		w.open()
		w.merge(w.github.prs[0], "committer") // so that master has a head
		w.open()
		return w
	}, []string{"run paused", "run paced", "sent beside a pause", "run recovered", "branch built on command", "branch built on schedule", "trial for blame"})
}

func (db *database) Pauses(context.Context, string) (ci.Pauses, error) { return db.pauses, nil }

func (db *database) FailedPulls(context.Context, string, time.Time) (pulls []ci.FailedPull, _ error) {
	defer db.between()
	for _, pr := range db.github.prs {
		if s := db.state(pr.subject); s.Facts.Open() {
			pulls = append(pulls, ci.FailedPull{State: s})
		}
	}
	return pulls, nil
}

func (db *database) carryOut(directives []ci.Directive) {
	for _, d := range directives {
		if d.Pause == nil {
			db.addComment(d.To, *d.Errand)
			continue
		}
		var waiting []*ci.Run
		for _, r := range db.runs {
			if r.Blocked() {
				waiting = append(waiting, r.Run)
			}
		}
		db.pauses = db.pauses.With(*d.Pause, waiting)
		db.fanOut()
	}
}

// fanOut wakes the subjects that store.FanOut does.
func (db *database) fanOut() {
	for _, r := range db.rows {
		r.woken = r.woken || r.Kind == store.Drive && r.leased
	}
	for _, r := range db.runs {
		if r.Activity() == ci.Held || r.Activity() == ci.Starting {
			db.wake(store.Drive, r.subject.String())
		}
	}
}

// checkNotPaused holds that no build is sent while the latest of the obeyed commands that cover its variant is a
// pause. It goes by the comments, and not by the stored pauses.
func (w *world) checkNotPaused(r *storedRun) {
	var latest *ci.Comment
	for _, pr := range w.github.prs {
		for _, c := range w.db.comments[pr.subject] {
			if c.Author != "admin" || c.Answers == nil || c.Commands[0].Verb != commands.Pause && c.Commands[0].Verb != commands.Resume {
				continue
			}
			words := c.Commands[0].Words
			covers := words == nil || slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(r.Variant, word) })
			if !covers {
				w.note("sent beside a pause")
			} else if latest == nil || c.CreatedAt.After(latest.CreatedAt) {
				latest = c
			}
		}
	}
	if latest != nil && latest.Commands[0].Verb == commands.Pause {
		violate("run %s of %s is sent during the pause of %s", r.ID, r.Variant, latest.ID)
	}
}

// checkOutageRun holds that only a committer builds a branch, and that a recover starts only what had failed.
func (w *world) checkOutageRun(subject ci.Subject, was, r *ci.Run) {
	if w.outages && subject.IsPR() && was.Outcome == "" && r.FailedSince(time.Time{}) { // people react to a failure
		w.after(w.upTo(10*time.Second), func() {
			if !w.calm {
				w.say(w.github.pr(subject), pick(w, "blame", "recover"))
			}
		})
	}
	if r.BlockedBy.PausedBy != "" {
		w.note("run paused")
	} else if r.BlockedBy.Paced {
		w.note("run paced")
	}
	if was.ID == "" && subject.IsBranch() && r.By != "" {
		if w.note("branch built on command"); !slices.Contains(committers, r.By) {
			violate("%s has built %s", r.By, subject)
		}
	}
	if was.ID != "" || r.NotBefore.IsZero() {
		return
	}
	w.note("run recovered")
	if !slices.ContainsFunc(w.db.runs, func(old *storedRun) bool {
		return old.subject == subject && old.Variant == r.Variant && old.SHA == r.SHA && (old.Outcome == build.Failed || old.Outcome == build.Errored)
	}) {
		violate("run %s recovers nothing that failed", r.ID)
	}
}

// outageEvent is a command of outageSayings, or the time of a schedule for the job "plain".
func (w *world) outageEvent(pr *pullRequest) {
	if w.chance(0.9) {
		w.say(pr, pick(w, outageSayings...))
		return
	}
	scheduled := &matrix.Project{Project: &config.Project{Spec: config.Spec{Branches: []string{"master"}, Jobs: []config.Job{{Name: "plain", Schedule: "@hourly"}}}}}
	errands, _, _ := ci.Schedules{}.Due(scheduled, repository, map[string]string{"master": w.github.tip()}, w.now.Add(-time.Hour), w.now)
	w.db.carryOut(errands)
}

// checkBlameSent holds that a blame has three builds at most, each with its own id.
func (w *world) checkBlameSent(r *storedRun) {
	w.note("trial for blame")
	state := w.db.state(r.subject)
	trials := slices.DeleteFunc(state.Trials(ci.FindBlame), func(other *ci.Run) bool { return other.Variant != r.Variant })
	if len(trials) > 3 || !r.HasOwnID() {
		violate("trial %s is one of %d, and is sent with %v", r.ID, len(trials), r.Parameters)
	}
}

// checkErrands holds that no errand is lost, and that a schedule builds a head once.
func (w *world) checkErrands() {
	for _, pr := range slices.Concat(w.github.prs, w.github.heads) {
		if slices.ContainsFunc(w.db.comments[pr.subject], func(c *ci.Comment) bool { return c.Errand != nil && c.Stage != ci.Done }) {
			violate("%s is left with an errand", pr.subject)
		}
		switch scheduled := slices.DeleteFunc(slices.Clone(w.db.audit[pr.subject]), func(e ci.Entry) bool { return e.Kind != "schedule" }); {
		case len(scheduled) > 1:
			violate("the schedule has built %s %d times", pr.subject, len(scheduled))
		case len(scheduled) == 1:
			w.note("branch built on schedule")
		}
	}
}

// endOutage has an admin resume everything, after which all that waited must be built.
func (w *world) endOutage() {
	if !w.outages {
		return
	}
	w.pass(time.Second)
	pr := w.github.prs[0]
	c := ci.Comment{ID: "comment/resume", Author: "admin", CreatedAt: w.now, Commands: commands.Parse("@bot resume")}
	pr.writtenIn[c.ID], pr.comments = pr.eras[len(pr.eras)-1], append(pr.comments, c)
}
