package simulation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// checkRuns is what a history knows of check runs, on GitHub and in the database.
type checkRuns struct {
	pressed bool // people press Re-run
	all     []*checkRun
	records map[string]map[string]store.CheckRunRecord // by Statuses row and name
	presses []press                                    // those whose delivery has arrived
}

type checkRun struct {
	report.CheckRun
	sha         string
	annotations []ci.Location
}

type press struct {
	pr      *pullRequest
	comment ci.Comment
	eras    int // how many the pull request had had
	late    bool
}

// checkRunEditions move between check runs and each of the other settings.
var checkRunEditions = sync.OnceValue(func() (all [][2]matrix.Projects) {
	const admins = "access: {admins: {users: [admin]}}\n  "
	for _, other := range []string{"statuses: checks\n  gate: {maxAge: 4m}", "statuses: all"} {
		a, b := edition(admins+strings.Replace(other, "all", "checks", 1), "0"), edition(admins+other, "1")
		all = append(all, [2]matrix.Projects{a, b}, [2]matrix.Projects{b, a})
	}
	return all
})

func TestHistoriesWithCheckRuns(t *testing.T) {
	playAll(t, *histories/5, func(seed uint64) *world {
		w := newWorld(seed)
		w.editions, w.checkRuns.pressed = pick(w, checkRunEditions()...), true
		w.serve()
		return w
	}, []string{"check run replaced", "check run annotated", "check run checked", "check runs listed", "Re-run obeyed", "Re-run on an old head"})
}

func (db *database) Wake(_ context.Context, kind store.Kind, name string) error {
	defer db.between()
	db.wake(kind, name)
	return nil
}

func (db *database) SaveCheckRuns(_ context.Context, lease store.Lease, records []store.CheckRunRecord, _ []*store.Hint) error {
	db.between()
	defer db.between()
	if db.checkRuns.records == nil {
		db.checkRuns.records = map[string]map[string]store.CheckRunRecord{}
	}
	for _, record := range records {
		put(db.checkRuns.records, lease.Name, record.Name, record)
	}
	return nil
}

func (c *checkRuns) recordsOf(commit store.Commit) (all []*store.CheckRunRecord) {
	for _, name := range slices.Sorted(maps.Keys(c.records[commit.String()])) {
		all = append(all, new(c.records[commit.String()][name]))
	}
	return all
}

// latest returns the check runs that a commit shows, by name.
func (c *checkRuns) latest(sha string) map[string]*checkRun {
	found := map[string]*checkRun{}
	for _, run := range c.all {
		if run.sha == sha {
			found[run.Name] = run
		}
	}
	return found
}

func (g *gitHub) ListCheckRuns(_ context.Context, _, sha, _ string) (report.CheckRunListing, error) {
	return read(g.world, func() (report.CheckRunListing, error) {
		g.note("check runs listed")
		listing := report.CheckRunListing{Latest: map[string]report.CheckRun{}}
		for name, run := range g.checkRuns.latest(sha) {
			listed := run.CheckRun
			listed.Variant, listed.Annotated = "", len(run.annotations) > 0
			listing.Latest[name] = listed
		}
		return listing, nil
	})
}

// WriteCheckRun holds that neither a check run nor an annotation is written twice.
func (g *gitHub) WriteCheckRun(ctx context.Context, _, sha string, change report.CheckRunContent) (report.CheckRun, error) {
	if ctx.Err() != nil {
		return report.CheckRun{}, &call.Failure{Reason: "too late"}
	}
	var written report.CheckRun
	err := g.call(func() error {
		g.note("check run", sha, change.CheckRun)
		last := g.checkRuns.latest(sha)[change.Name]
		run := last
		if change.ID == 0 {
			if last != nil && (!last.State.Completed() || last.Digest == change.Digest) {
				violate("%s got a second check run %+v after %+v", sha, change.CheckRun, last.CheckRun)
			} else if last != nil {
				g.note("check run replaced")
			}
			run = &checkRun{sha: sha}
			g.checkRuns.all = append(g.checkRuns.all, run)
			run.ID, run.State = int64(len(g.checkRuns.all)), change.State
		} else if change.ID != last.ID {
			violate("%s: the check run %d was updated, which %d has replaced", sha, change.ID, last.ID)
		}
		if len(change.Annotations) > 0 {
			if g.note("check run annotated"); len(run.annotations) > 0 {
				violate("%s: %s got its annotations twice", sha, change.Name)
			}
			run.annotations = change.Annotations
		}
		if written = change.CheckRun; run.State.Completed() {
			written.State = run.State
		}
		written.ID = run.ID
		run.CheckRun = written
		return nil
	}, true)
	return written, err
}

// pressRerun has somebody press Re-run on any completed check run, of whichever commit.
func (w *world) pressRerun() {
	offered := slices.DeleteFunc(slices.Clone(w.checkRuns.all), func(run *checkRun) bool { return !run.State.Completed() || run.Pull == 0 })
	if len(offered) == 0 {
		return
	}
	run := pick(w, offered...)
	pr, id, by := w.github.prs[run.Pull-1], fmt.Sprint(w.now.UnixNano()), pick(w, "author", "committer")
	rerequest := ci.Rerequest{Commit: run.sha, Variant: strings.TrimPrefix(run.Name, w.project.StatusPrefix+"/"), Run: run.Run}
	w.deliver(func() {
		c := *rerequest.Comment(id, by, w.now)
		w.note("Re-run", pr.subject, c.ID, rerequest)
		if !slices.ContainsFunc(w.checkRuns.presses, func(p press) bool { return p.comment.ID == c.ID }) {
			w.checkRuns.presses = append(w.checkRuns.presses, press{pr, c, len(pr.eras), pr.facts.SHA != run.sha && w.now.Sub(pr.changed) > maxLag})
		}
		w.db.addComment(pr.subject, c)
	})
}

// checkCheckRuns holds that each press has one reply, that one on an old head starts nothing, and that no check run
// is left stale.
func (w *world) checkCheckRuns() {
	for _, p := range w.checkRuns.presses {
		replies := w.github.marked(p.pr.subject, p.comment.ID)
		if len(replies) != 1 {
			violate("%s %s has %d replies", p.pr.subject, p.comment.ID, len(replies))
		}
		cameBack := slices.ContainsFunc(p.pr.eras[p.eras:], func(e *era) bool { return e.SHA == p.comment.Rerequest.Commit })
		if body := replies[0].body; p.late && !cameBack {
			if w.note("Re-run on an old head"); !strings.Contains(body, "Nothing started") && !strings.Contains(body, "is closed") {
				violate("%s %s was on an old head, and got: %s", p.pr.subject, p.comment.ID, body)
			}
		} else if strings.Contains(body, "triggered") {
			w.note("Re-run obeyed")
		}
	}
	for _, run := range w.checkRuns.all {
		open := ci.Gatekeepers(w.db.statesAt(run.sha))
		if !run.State.Completed() && (len(open) == 0 || w.checkRuns.latest(run.sha)[run.Name] != run) {
			violate("%s is left with %+v", run.sha, run.CheckRun)
		}
	}
	for _, pr := range w.github.prs {
		if open := ci.Gatekeepers(w.db.statesAt(pr.facts.SHA)); !pr.facts.Closed && len(open) == 1 {
			w.checkCheckRunsOf(open[0])
		}
	}
}

func (w *world) checkCheckRunsOf(s ci.State) {
	writer, shown := report.Writer{Project: w.project, Now: w.now}, w.checkRuns.latest(s.Facts.SHA)
	for _, v := range w.project.Variants {
		state, _ := writer.VariantState(s, v)
		switch run := shown[v.Status]; {
		case run == nil && state != "" && w.project.Statuses == config.StatusesChecks:
			violate("%s has no check run of %s", s.Subject, v.Name)
		case run == nil:
		case (run.State.AsStatus() == report.Success) != (state == report.Success), run.State.Completed() != (state != "" && state != report.Pending):
			violate("%s shows %+v, though %s is %q", s.Subject, run.CheckRun, v.Name, state)
		case len(run.annotations) > 0 && (s.Current(v) == nil || s.Current(v).ID != run.Run || state == report.Success):
			violate("%s shows the annotations of an earlier run of %s", s.Subject, v.Name)
		default:
			w.note("check run checked")
		}
		if status, posted := w.github.statuses[s.Facts.SHA][v.Status]; posted && (status.State == report.Success) != (state == report.Success) {
			violate("%s is left with the status %+v", s.Subject, status)
		}
	}
}

// nameALine adds a line of source to a report on a log, in a history with check runs.
func (w *world) nameALine(r *storedRun) {
	if w.checkRuns.pressed && r.Examining == ci.OfLog {
		r.report.Locations = []ci.Location{{Path: "../src/a.cc", Line: r.Serial, Message: "error"}}
	}
}
