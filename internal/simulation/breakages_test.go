package simulation

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ci-bot/internal/bisect"
	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

// This file plays histories in which a merge breaks master and a later one mends it, among all the usual faults.

const breakageSignature = "cuda.h is missing"

var breakageProjects = sync.OnceValue(func() (all [][2]matrix.Projects) {
	for _, budget := range []string{"100", "100", "3"} {
		settings := "access: {admins: {users: [admin]}}\n  breakages: {find: true, rerun: true, buildsPerDay: " + budget + "}"
		all = append(all, [2]matrix.Projects{edition(settings, "0"), edition(settings, "1")})
	}
	return all
})

func TestHistoriesWithABrokenMaster(t *testing.T) {
	playAll(t, *histories/6, newBrokenWorld, []string{"crash", "search build sent", "culprit told", "victim rerun", "ticket delayed: budget", "ticket delayed: people",
		"range given", "failure left to another head"})
}

// brokenMaster is the truth about a history's breakage.
type brokenMaster struct {
	job     string // the start of the names of the jobs that it fails
	culprit *pullRequest
	mend    string
}

func newBrokenWorld(seed uint64) *world {
	w := newWorld(seed)
	w.editions, w.lasts = pick(w, breakageProjects()...), 10*time.Minute
	w.broken = &brokenMaster{job: pick(w, "unique", "unique", "unique", "docs", "plain", "multi")}
	w.serve()
	mergeOne := func() *pullRequest {
		w.open()
		pr := w.github.prs[len(w.github.prs)-1]
		w.merge(pr, "committer")
		return pr
	}
	w.after(0, func() { mergeOne() })
	w.after(90*time.Second, func() {
		count := 1 + w.random.IntN(3)
		culprit := w.random.IntN(count)
		for i := range count {
			if pr := mergeOne(); i == culprit {
				w.broken.culprit = pr
			}
		}
		w.open()
	})
	w.after(4*time.Minute+w.upTo(6*time.Minute), func() { w.broken.mend = mergeOne().mergedAs })
	for range 10 {
		w.after(w.upTo(w.lasts), w.somethingHappens)
	}
	return w
}

// isBroken reports whether a build has the culprit and lacks the mend. A pull request's is merged with its base.
func (w *world) isBroken(b *fakeBuild) bool {
	if w.broken == nil || w.broken.culprit == nil || !strings.HasPrefix(b.Job, w.broken.job) {
		return false
	}
	commit := b.sha
	for _, r := range w.db.runs {
		if r.subject.IsPR() && slices.Contains(b.runs, r.ID) {
			commit = r.BaseSHA
		}
	}
	return w.github.graph.Contains(commit, w.broken.culprit.mergedAs) && (w.broken.mend == "" || !w.github.graph.Contains(commit, w.broken.mend))
}

// withBreakage also makes other failures rarer, so that master has passes to search from.
func (w *world) withBreakage(b *fakeBuild, result string) string {
	switch {
	case w.broken == nil || b.hangs < 0: // it was stopped
	case w.isBroken(b):
		return "FAILURE"
	case w.chance(0.8):
		return "SUCCESS"
	}
	return result
}

func (w *world) reportOnBreakage(r *storedRun, b *fakeBuild) {
	if r.Examining == ci.OfLog && b.Result == "FAILURE" && w.isBroken(b) {
		r.report = &ci.Report{Run: r.ID, Signature: breakageSignature, Cause: breakageSignature}
	}
}

// checkUnaskedSent holds that each unasked build had a ticket of its own, and that a search builds only master's commits.
func (w *world) checkUnaskedSent(r *storedRun) {
	if !r.Unasked {
		return
	}
	if !slices.ContainsFunc(w.db.tickets, func(ticket ci.TakeTicket) bool { return ticket.Run == r.ID }) {
		violate("run %s is sent outside the budget", r.ID)
	}
	if !slices.ContainsFunc(w.db.audit[r.subject], func(e ci.Entry) bool { return e.Who == "ci-bot" && e.Commit == r.SHA && e.About[0] == r.Variant }) {
		violate("run %s is not in the audit record", r.ID)
	}
	if r.subject.IsBranch() {
		w.note("search build sent")
		if !r.IsTrial() || !r.HasOwnID() || !slices.ContainsFunc(w.github.heads, func(head *pullRequest) bool { return head.facts.SHA == r.SHA }) {
			violate("a search sends run %s with %v", r.ID, r.Parameters)
		}
	}
}

// checkVictimRerun holds that a victim is rerun once for a mend, and only after it has failed.
func (w *world) checkVictimRerun(subject ci.Subject, was, r *ci.Run) {
	if was.ID != "" || r.MendedIn == "" {
		return
	}
	w.note("victim rerun")
	var last *storedRun
	for _, other := range w.db.runs {
		if other.subject != subject || other.Variant != r.Variant || other.SHA != r.SHA || other.Base != r.Base {
			continue
		}
		if last = other; other.MendedIn == r.MendedIn {
			violate("run %s is a second rerun for one mend", r.ID)
		}
	}
	if last == nil || last.Outcome != build.Failed {
		violate("run %s reruns what had not failed", r.ID)
	}
}

// checkBreakages holds that only the culprit is blamed for the breakage, and that a pull request is told at most once.
func (w *world) checkBreakages() {
	if w.broken == nil {
		return
	}
	if len(w.db.tickets) > w.project.Breakages.BuildsPerDay {
		violate("there were %d unasked builds", len(w.db.tickets))
	}
	for _, b := range w.db.breakages {
		if len(b.Builds) > bisect.Limit(len(b.Commits)-1) {
			violate("a search among %d commits took %d builds", len(b.Commits)-1, len(b.Builds))
		}
		if b.State == ci.RangeFound {
			w.note("range given")
		}
		if b.State != ci.CulpritFound {
			continue
		}
		if b.Failures[0].Signature == breakageSignature && b.Suspects().Until != w.broken.culprit.mergedAs {
			violate("the innocent commit %s is blamed", b.Suspects().Until)
		}
		if told := w.github.marked(ci.PR(repository, b.Pull), "notice/culprit"); len(told) != 1 {
			violate("#%d is told %d times that it broke master", b.Pull, len(told))
		}
		w.note("culprit told")
	}
}

// awaitsUnaskedBuild reports whether a search or a victim still has builds to come today.
func (w *world) awaitsUnaskedBuild() bool {
	return w.broken != nil && slices.ContainsFunc(slices.Concat(w.github.prs, w.github.heads), func(pr *pullRequest) bool {
		s := w.db.state(pr.subject)
		return s.Victims.Due && s.Victims.Ticket.Delay != ci.BudgetSpent ||
			slices.ContainsFunc(s.Runs, func(r *ci.Run) bool { return r.Activity() != "" && !r.BlockedBy.Failed }) ||
			slices.ContainsFunc(s.Investigation.Searches, func(search ci.Search) bool {
				hasPassed := w.db.passesAfter(search.Variant, search.Red)
				return (search.State == ci.Confirming || search.State == ci.Searching) && search.WaitsFor != ci.BudgetSpent || search.Open() && hasPassed
			})
	})
}

// followsBreakage reports whether a row rightly goes on, for a mend or for tomorrow's budget.
func (w *world) followsBreakage(r *row) bool {
	subject, _ := ci.ParseSubject(r.Name) // a commit's row is no subject's
	s := w.db.state(subject)
	return r.Kind == store.Drive && (s.Victims.Ticket.Delay == ci.BudgetSpent ||
		slices.ContainsFunc(s.Investigation.Searches, func(search ci.Search) bool { return search.Open() || search.WaitsFor == ci.BudgetSpent }))
}

// The methods below are the store's part.

func (db *database) passes(variant string) (passes []ci.BranchBuild) {
	for _, r := range db.runs {
		if r.subject.IsBranch() && r.Variant == variant && r.IsEvidence() && r.Outcome == build.Passed {
			passes = append(passes, new(db.states[r.subject]).BranchBuild(r.Run))
		}
	}
	return passes
}

func (db *database) passesAfter(variant string, red ci.BranchBuild) bool {
	return slices.ContainsFunc(db.passes(variant), func(pass ci.BranchBuild) bool { return pass.HeadSeenAt.After(red.HeadSeenAt) })
}

func (db *database) Passes(_ context.Context, _ ci.Subject, variant string, _ time.Time) ([]ci.BranchBuild, error) {
	defer db.between()
	return db.passes(variant), nil
}

func (db *database) Evidence(context.Context, ci.Subject, *ci.Run) (ci.Evidence, error) {
	defer db.between()
	return ci.Evidence{}, nil
}

func (db *database) Breakages(context.Context, string, string) ([]*ci.Breakage, error) {
	defer db.between()
	return slices.Clone(db.breakages), nil
}

func (db *database) indexOfBreakage(id string) int {
	return slices.IndexFunc(db.breakages, func(known *ci.Breakage) bool { return known.ID == id })
}

func (db *database) ClaimBreakage(_ context.Context, _ ci.Subject, b ci.Breakage) (ci.Breakage, error) {
	defer db.between()
	if i := db.indexOfBreakage(b.ID); i >= 0 {
		return *db.breakages[i], nil
	}
	if b.Failures = b.Unclaimed(db.breakages); len(b.Failures) > 0 {
		db.breakages = append(db.breakages, reread(&b))
	} else {
		db.note("failure left to another head")
	}
	return b, nil
}

func (db *database) RecordBreakage(_ context.Context, _ ci.Subject, b ci.Breakage) error {
	defer db.between()
	i := db.indexOfBreakage(b.ID)
	if db.breakages[i].Revision >= b.Revision {
		return nil
	}
	db.note("breakage", b.ID, b.Variant, b.State, b.Obstacle, b.WaitsFor, b.Mend.SHA)
	db.breakages[i] = reread(&b)
	for _, r := range db.runs {
		if r.subject.IsPR() && b.Mended() && b.HoldsUp(r.Run) {
			db.addHints(r.subject, ci.HintMended)
		}
	}
	if c := b.CulpritNotice(db.now); c != nil {
		db.addComment(ci.PR(repository, b.Pull), *c)
		db.wake(store.Posts, ci.PR(repository, b.Pull).String())
	}
	return nil
}

// TakeTicket counts every ticket towards today, since a history is shorter than a day.
func (db *database) TakeTicket(_ context.Context, _ string, ticket ci.TakeTicket, _ time.Time) (ci.TicketDelay, error) {
	defer db.between()
	if slices.Contains(db.tickets, ticket) {
		return "", nil
	}
	load := ci.Load{Today: len(db.tickets)}
	for _, r := range db.runs {
		doing := r.Activity()
		if doing == ci.Starting || doing == ci.InQueue || doing == ci.Held && r.InLine() {
			load.Waiting = append(load.Waiting, r.Variant)
		}
		if doing != "" && (doing != ci.Held || r.InLine()) && r.MendedIn != "" {
			load.Reruns++
		}
	}
	delay := ticket.Delay(load)
	if delay != "" {
		db.note("ticket delayed: " + string(delay))
	} else if !ticket.Scheduled {
		db.tickets = append(db.tickets, ticket)
	}
	return delay, nil
}
