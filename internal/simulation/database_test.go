package simulation

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/store"
)

// database is the store's contract, in memory. Each method is one transaction.
type database struct {
	*world
	states      map[ci.Subject]ci.State
	runs        []*storedRun
	comments    map[ci.Subject][]*ci.Comment
	hints       map[ci.Subject][]*store.Hint
	statuses    map[string]map[string]store.StatusRecord
	posts       map[string]map[string]store.Post
	marks       map[string]time.Time
	audit       map[ci.Subject][]ci.Entry
	overwritten map[string][]*store.Hint
	rows        []*row
	pauses      ci.Pauses
	breakages   []*ci.Breakage
	tickets     []ci.TakeTicket // those that were granted
}

type storedRun struct {
	subject ci.Subject
	*ci.Run
	granted bool
	report  *ci.Report
}

type row struct {
	store.Lease
	due           time.Time
	leased, woken bool
	failures      int
}

func newDatabase(w *world) *database {
	return &database{world: w, states: map[ci.Subject]ci.State{}, comments: map[ci.Subject][]*ci.Comment{}, hints: map[ci.Subject][]*store.Hint{},
		statuses: map[string]map[string]store.StatusRecord{}, posts: map[string]map[string]store.Post{}, marks: map[string]time.Time{},
		audit: map[ci.Subject][]ci.Entry{}, overwritten: map[string][]*store.Hint{}}
}

func (db *database) wake(kind store.Kind, name string) {
	for _, r := range db.rows {
		if r.Kind == kind && r.Name == name {
			r.due, r.woken = db.now, true
			return
		}
	}
	db.rows = append(db.rows, &row{Lease: store.Lease{Kind: kind, Name: name}, due: db.now})
}

func (db *database) claim() *row {
	due := slices.DeleteFunc(slices.Clone(db.rows), func(r *row) bool { return r.leased || r.due.After(db.now) })
	if len(due) == 0 {
		return nil
	}
	r := pick(db.world, due...)
	r.leased, r.woken = true, false
	return r
}

func (db *database) finish(r *row, again time.Time, err error) {
	if r.leased = false; err != nil {
		r.failures++
		again = db.now.Add(call.Backoff(r.failures, r.Name))
	} else {
		r.failures = 0
	}
	if r.woken {
		return
	}
	if r.due = again; again.IsZero() {
		db.rows = slices.DeleteFunc(db.rows, func(other *row) bool { return other == r })
	}
}

func (db *database) untilDue() time.Duration {
	return slices.MinFunc(db.rows, func(a, b *row) int { return a.due.Compare(b.due) }).due.Sub(db.now)
}

// restart frees the leases, and puts the records through the form in which they are stored.
func (db *database) restart() {
	for _, r := range db.rows {
		r.leased = false
	}
	for _, r := range db.runs {
		r.Run = reread(r.Run)
	}
	for subject, state := range db.states {
		state = *reread(&state)
		state.Subject = subject
		db.states[subject] = state
	}
}

func reread[T any](value *T) *T {
	again := new(T)
	text, err := json.Marshal(value)
	if err != nil || json.Unmarshal(text, again) != nil {
		violate("cannot store %+v", value)
	}
	return again
}

func (db *database) state(subject ci.Subject) ci.State {
	state := db.states[subject]
	state.Subject = subject
	for _, r := range db.runs {
		if r.subject == subject && !r.Archived {
			state.Runs = append(state.Runs, r.Run)
		}
	}
	return state
}

func (db *database) State(_ context.Context, subject ci.Subject) (ci.State, error) {
	defer db.between()
	return db.state(subject), nil
}

func (db *database) atStage(subject ci.Subject, from, to ci.Stage) []*ci.Comment {
	return slices.DeleteFunc(slices.Clone(db.comments[subject]), func(c *ci.Comment) bool { return c.Stage < from || c.Stage > to })
}

func (db *database) Inbox(_ context.Context, subject ci.Subject) (store.Inbox, error) {
	defer db.between()
	inbox := store.Inbox{Hints: slices.Clone(db.hints[subject]), Comments: db.atStage(subject, ci.Received, ci.Obeyed), Pauses: db.pauses}
	for _, r := range db.runs {
		if r.subject == subject && r.Examining != "" && r.report != nil {
			inbox.Reports = append(inbox.Reports, r.report)
		}
	}
	return inbox, nil
}

func (db *database) addComment(subject ci.Subject, c ci.Comment) {
	if !slices.ContainsFunc(db.comments[subject], func(known *ci.Comment) bool { return known.ID == c.ID }) {
		db.comments[subject] = append(db.comments[subject], &c)
		slices.SortStableFunc(db.comments[subject], func(a, b *ci.Comment) int { return a.CreatedAt.Compare(b.CreatedAt) })
		db.wake(store.Drive, subject.String())
	}
}

func (db *database) AddComment(_ context.Context, subject ci.Subject, c *ci.Comment) (bool, error) {
	defer db.between()
	db.addComment(subject, *c)
	return true, nil
}

func (db *database) addHints(subject ci.Subject, hints ...ci.Hint) {
	for _, hint := range hints {
		db.hints[subject] = append(db.hints[subject], &store.Hint{Hint: hint})
	}
	db.wake(store.Drive, subject.String())
}

func (db *database) AddHints(_ context.Context, subject ci.Subject, hints ...ci.Hint) error {
	defer db.between()
	db.addHints(subject, hints...)
	return nil
}

func (db *database) Save(_ context.Context, _ store.Lease, before, after ci.State, used []*store.Hint) error {
	db.between()
	defer db.between()
	subject := after.Subject
	db.hints[subject] = slices.DeleteFunc(db.hints[subject], func(h *store.Hint) bool { return slices.Contains(used, h) })
	if reflect.DeepEqual(before, after) {
		return nil
	}
	for _, r := range after.Runs {
		i := slices.IndexFunc(db.runs, func(known *storedRun) bool { return known.ID == r.ID })
		if i < 0 {
			i, db.runs = len(db.runs), append(db.runs, &storedRun{subject: subject, Run: &ci.Run{}})
		}
		db.checkRun(subject, db.runs[i].Run, r)
		if db.runs[i].Run = r; r.Examining != "" && db.runs[i].report == nil {
			db.wake(store.Logs, r.ID)
		}
	}
	for _, c := range after.Comments {
		if i := slices.IndexFunc(db.comments[subject], func(known *ci.Comment) bool { return known.ID == c.ID }); i >= 0 {
			db.comments[subject][i] = c
		} else {
			db.comments[subject] = append(db.comments[subject], c)
		}
	}
	db.audit[subject] = append(db.audit[subject], after.Audit...)
	db.noteSeen(after)
	db.noteLabelSeen(after)
	db.carryOut(after.Directives)
	isNews := ci.IsNews(before, after)
	after.Runs, after.Comments, after.Audit, after.Directives = nil, nil, nil, nil
	db.states[subject] = after
	if isNews {
		db.wakePublishers(subject, before.Facts.SHA, after.Facts.SHA)
	}
	return nil
}

func (db *database) wakePublishers(subject ci.Subject, shas ...string) {
	for _, sha := range shas {
		if sha != "" {
			db.wake(store.Statuses, store.Commit{Repository: repository, SHA: sha}.String())
			for _, peer := range db.statesAt(sha) {
				db.wake(store.Posts, peer.Subject.String())
			}
		}
	}
	db.wake(store.Posts, subject.String())
}

func (db *database) Watched(context.Context) (watched []*store.Watched, _ error) {
	for _, r := range db.runs {
		if r.InJenkins() || r.ForbidsBuilds() || r.LostRequests > 0 && r.HasOwnID() && db.now.Sub(r.SentAt) < time.Hour {
			w := &store.Watched{Subject: r.subject, ID: r.ID, Job: r.Job, Run: r.Run}
			if r.Phase == build.Building && r.LostRequests == 0 && r.Outcome == "" {
				w.Build, w.Run = r.Number, nil
			}
			watched = append(watched, w)
		}
	}
	return watched, nil
}

func (db *database) Wanted(_ context.Context, b *build.Build) (bool, error) {
	return slices.ContainsFunc(db.runs, func(other *storedRun) bool { return b.SharesWith(&other.Build) }), nil
}

func (db *database) LastScan(context.Context, string) (time.Time, error) {
	return db.marks["scanned"], nil
}

func (db *database) ClaimScan(_ context.Context, _ string, now time.Time, gap time.Duration) (bool, error) {
	if now.Sub(db.marks["scanning"]) <= gap {
		return false, nil
	}
	db.marks["scanning"] = now
	return true, nil
}

func (db *database) Scanned(_ context.Context, _ string, at time.Time) error {
	db.marks["scanned"] = at
	return nil
}

func (db *database) statesAt(sha string) (states []ci.State) {
	for _, pr := range slices.Concat(db.github.prs, db.github.heads) {
		if db.states[pr.subject].Facts.SHA == sha {
			states = append(states, db.state(pr.subject))
		}
	}
	return states
}

func (db *database) CommitStatuses(_ context.Context, commit store.Commit) (store.CommitStatuses, error) {
	defer db.between()
	board, written := store.CommitStatuses{States: db.statesAt(commit.SHA), Overwritten: slices.Clone(db.overwritten[commit.String()])}, db.statuses[commit.String()]
	for _, name := range slices.Sorted(maps.Keys(written)) {
		board.Records = append(board.Records, new(written[name]))
	}
	board.CheckRuns = db.checkRuns.recordsOf(commit)
	return board, nil
}

func put[V any](into map[string]map[string]V, outer, inner string, value V) {
	if into[outer] == nil {
		into[outer] = map[string]V{}
	}
	into[outer][inner] = value
}

func (db *database) SaveStatuses(_ context.Context, lease store.Lease, statuses []store.StatusRecord, used []*store.Hint) error {
	defer db.between()
	db.overwritten[lease.Name] = slices.DeleteFunc(db.overwritten[lease.Name], func(h *store.Hint) bool { return slices.Contains(used, h) })
	for _, status := range statuses {
		put(db.statuses, lease.Name, status.Name, status)
	}
	return nil
}

func (db *database) Thread(_ context.Context, subject ci.Subject) (store.Thread, error) {
	defer db.between()
	return store.Thread{State: db.state(subject), Peers: db.statesAt(db.states[subject].Facts.SHA), Answered: db.atStage(subject, ci.Answered, ci.Answered), Posts: maps.Clone(db.posts[subject.String()])}, nil
}

// Cursor has nothing to tell, since the catch-up's listings are outside the simulation.
func (db *database) SavePost(_ context.Context, lease store.Lease, post store.Post) error {
	put(db.posts, lease.Name, post.Name, post)
	return nil
}

func (db *database) Replied(_ context.Context, lease store.Lease, id string) error {
	defer db.between()
	subject, err := ci.ParseSubject(lease.Name)
	for i, c := range db.comments[subject] {
		if c.ID == id {
			done := *c
			done.Stage = ci.Done
			db.comments[subject][i] = &done
		}
	}
	return err
}

func (db *database) Spend(context.Context, store.Spending, time.Time, func([]store.Spending) time.Time) (time.Time, error) {
	return time.Time{}, nil
}

func (db *database) PausedUntil(context.Context, string) (time.Time, error) { return time.Time{}, nil }

// line lists the runs in line, those with a slot first.
func (db *database) line() []*storedRun {
	line := slices.DeleteFunc(slices.Clone(db.runs), func(r *storedRun) bool { r.granted = (r.granted || r.Slot.Granted) && r.InLine(); return !r.InLine() })
	slices.SortStableFunc(line, func(a, b *storedRun) int {
		if a.granted != b.granted {
			return map[bool]int{true: -1, false: 1}[a.granted]
		}
		return a.PlaceInLine().Compare(b.PlaceInLine())
	})
	return line
}

func (db *database) Admissions(context.Context) (admitted []store.Admission, _ error) {
	for i, r := range db.line() {
		if !r.granted && i < r.Slot.Limit {
			admitted = append(admitted, store.Admission{Subject: r.subject, Run: r.ID})
		}
	}
	return admitted, nil
}

func (db *database) TakeSlot(_ context.Context, _ ci.Subject, run *ci.Run) (bool, error) {
	defer db.between()
	for i, r := range db.line() {
		if r.ID == run.ID {
			if r.granted = r.granted || i < r.Slot.Limit; !r.granted {
				db.note("wait for a slot")
			}
			return r.granted, nil
		}
	}
	return false, nil
}
