package simulation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
)

const omr = "o/omr"

// In these, PULL stands for the other repository's latest pull request, and HEAD for its head.
var companionSayings = []string{"run ci with PULL", "run ci with PULL@HEAD", "run ci with PULL@HEAD", "run ci [plain] with PULL@HEAD",
	"run ci [failed] without o/omr", "override SHA [o/omr] they need each other"}

// saying picks a command. Where the config allows them, a third are about trials and companions.
func (w *world) saying() string {
	if !w.project.Options.Any() || w.chance(0.65) {
		return pick(w, sayings...)
	}
	return w.withCompanion(pick(w, slices.Concat(trialSayings, companionSayings)...))
}

// withCompanion fills in a saying's PULL and HEAD.
func (w *world) withCompanion(saying string) string {
	head := w.openCompanion().Head
	return strings.NewReplacer("PULL", fmt.Sprint(omr, "#", len(w.github.companions)), "HEAD", head).Replace(saying)
}

// openCompanion returns the other repository's latest pull request. It opens a new one after a merge.
func (w *world) openCompanion() *ci.CompanionFacts {
	g := w.github
	if len(g.companions) == 0 || g.companions[len(g.companions)-1].Merged {
		g.companions = append(g.companions, &ci.CompanionFacts{Head: w.companionCommit()})
	}
	return g.companions[len(g.companions)-1]
}

func (w *world) companionCommit() string { return fmt.Sprintf("c%039x", w.random.Uint64()) }

// changeCompanion is a deed in the other repository, of which no delivery tells.
func (w *world) changeCompanion() {
	switch c, roll := w.openCompanion(), w.random.IntN(6); {
	case c.Closed || roll == 0:
		c.Closed = !c.Closed
	case roll < 3:
		c.Head = w.companionCommit()
		fallthrough
	default:
		c.Merged = roll > 1
		c.Closed = c.Merged
	}
	w.note("companion changes", *w.github.companions[len(w.github.companions)-1])
}

func (g *gitHub) Companion(_ context.Context, _, _ string, number int, _ ci.CompanionFacts) (ci.CompanionFacts, error) {
	return read(g.world, func() (ci.CompanionFacts, error) { return *g.companions[number-1], nil })
}

func (g *gitHub) MayRead(context.Context, string, string) (bool, error) { return true, nil }

// companionAllows reports whether a pull request may merge on builds with this commit of the other repository: there
// is none, it has merged, or an admin has said so.
func (w *world) companionAllows(subject ci.Subject, sha, base, commit string) bool {
	if commit == "" {
		return true
	}
	if slices.ContainsFunc(w.github.companions, func(c *ci.CompanionFacts) bool { return c.Merged && c.Head == commit }) {
		w.note("pass with a merged companion")
		return true
	}
	return w.said(w.github.pr(subject), commands.Override, sha, base, []string{"admin"}, func(c commands.Command) bool { return c.Words[0] == omr })
}

// checkCompanions holds that a pull request which is green or being merged waits for no companion.
func (w *world) checkCompanions(pr *pullRequest, head ci.Facts) {
	for _, c := range w.db.state(pr.subject).Companions {
		if !w.companionAllows(pr.subject, head.SHA, head.Base, c.Commit) {
			violate("%s goes ahead of its companion %s", pr.subject, c.Name())
		}
	}
}

// checkCompanionSent holds that, where forks need approval, so does a companion's commit.
func (w *world) checkCompanionSent(r *storedRun) {
	commit := r.Parameters["OMR_SHA"]
	if commit == "" || w.project.Access.Forks != config.ForksApprove {
		return
	}
	if !slices.ContainsFunc(w.github.pr(r.subject).comments, func(c ci.Comment) bool {
		pulls := c.Commands[0].Pulls
		return slices.Contains(committers, c.Author) && pulls != nil && pulls[0].Commit == commit
	}) {
		violate("%s builds the companion's %s with no approval", r.subject, commit)
	}
}

// checkCompanionsOfRun holds that a run's record says which companion its build has.
func (w *world) checkCompanionsOfRun(was, r *ci.Run) {
	if r.Superseded && !was.Superseded && was.Outcome == build.Passed && r.Companions != nil {
		w.note("pass with a companion ended")
	}
	if was.Outcome != "" || r.Outcome != build.Passed {
		return
	}
	for _, b := range w.jenkins.where(func(b *fakeBuild) bool { return b.Job == r.Job && b.Number == r.Number }) {
		if got := b.Parameters["OMR_SHA"]; got != strings.TrimPrefix(r.CompanionsKey(), "+"+omr+"@") {
			violate("run %s has the companions %v, and passed on a build with %q", r.ID, r.Companions, got)
		}
	}
}

// hadCompanion reports whether anyone has asked for a companion, whose end takes runs with it.
func (pr *pullRequest) hadCompanion() bool {
	return slices.ContainsFunc(pr.comments, func(c ci.Comment) bool { return c.Commands[0].Pulls != nil || c.Commands[0].Without != nil })
}

// pinAndAskToMerge has everything built with a companion, so that only the companion may be left to keep the gate closed.
func (w *world) pinAndAskToMerge(pr *pullRequest) {
	w.jenkins.frozen = true // from here on, builds only pass
	for at := time.Duration(0); at < 3*time.Minute; at += 10 * time.Second {
		w.after(at, func() {
			for _, b := range w.jenkins.builds {
				w.jenkins.end(b, "SUCCESS")
			}
		})
	}
	for i, saying := range []string{"ok SHA", w.withCompanion("run ci with PULL@HEAD"), "unhold", "merge SHA"} {
		w.after(time.Duration(i)*10*time.Second, func() { w.sayAs(pr, "admin", pr.facts.SHA, saying) })
	}
	if w.chance(0.5) {
		w.after(50*time.Second, w.changeCompanion)
	}
}
