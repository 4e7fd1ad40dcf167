package simulation

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/config"
	"ci-bot/internal/controller"
	"ci-bot/internal/matrix"
	"ci-bot/internal/publish"
	"ci-bot/internal/store"
	"ci-bot/internal/watch"
)

const (
	repository  = "a/b"
	resendAfter = 5 * time.Minute
)

// projects has two editions of each config, which differ in a parameter of one job.
// There is a job of each kind that Jenkins can have: see declared.
var projects = sync.OnceValue(func() (all [][2]matrix.Projects) {
	for _, settings := range []string{
		"access: {admins: {users: [admin]}}",
		"access: {admins: {users: [admin]}}\n  trigger: manual",
		"access: {admins: {users: [admin]}}\n  trigger: jenkins",
		"access: {admins: {users: [admin]}, forks: approve}\n  gate: {require: [macos]}",
		"access: {admins: {users: [admin]}, forks: approve}\n  gate: {maxAge: 4m}",
		labelSettings,
		"access: {admins: {users: [admin]}}" + withExtras,
		"access: {admins: {users: [admin]}}\n  trigger: jenkins" + withExtras,
		"access: {admins: {users: [admin]}, forks: approve}" + withExtras,
	} {
		all = append(all, [2]matrix.Projects{edition(settings, "0"), edition(settings, "1")})
	}
	return all
})

func edition(settings, flag string) matrix.Projects {
	parsed, err := config.Parse(config.File{Text: []byte(`spec:
  repository: a/b
  ` + settings + `
  branches: [master]
  failures: {retries: 2, retryOn: [infrastructure, flaky]}
  jenkins: {path: "{job}"}
  axes: {linkage: {shared: {}, static: {}}}
  jobs:
    - {name: plain, timeout: 3m, maxConcurrent: 2}
    - name: unique
      matrix: {linkage: [shared, static]}
      parameters: {FLAG: "` + flag + `"}
      needs: [plain]
      artifacts: [{when: {linkage: static}, path: lib}]
    - {name: multi, jenkins: {path: "multi/{ref}"}}
    - {name: docs, branches: [master], paths: {include: ["docs/**"]}}
`)})
	if err != nil {
		panic(err)
	}
	return matrix.ExpandAll(parsed)
}

// world is one history.
type world struct {
	random  *rand.Rand
	now     time.Time
	project *matrix.Project
	github  *gitHub
	jenkins *jenkins
	db      *database
	work    map[store.Kind]store.Handler

	editions  [2]matrix.Projects // the one in force comes first
	editDue   bool               // an admin has saved the other
	editedAt  time.Time
	downUntil time.Time // ci-bot does nothing until then, and deliveries are lost

	outages bool // people also give outageSayings
	buttons bool // people press the dashboard's buttons

	mergeQueue bool // GitHub merges only through its queue
	lookalikes bool // two variants are built in the job "plain"

	broken *brokenMaster // nil unless the history is about breakages
	lasts  time.Duration // the faults go on for at least this long

	checkRuns checkRuns

	calm   bool    // the faults have stopped
	faulty float64 // the share of calls that fail
	later  []event
	depth  int // workers that are in the middle of their work

	trace func(format string, args ...any)
	seen  map[string]int
}

type event struct {
	at     time.Time
	happen func()
}

type (
	crash     struct{}
	violation string
)

func newWorld(seed uint64) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), seen: map[string]int{}}
	w.editions, w.faulty = pick(w, projects()...), pick(w, 0, 0.03, 0.1, 0.25)
	w.github, w.jenkins, w.db = newGitHub(w), newJenkins(w), newDatabase(w)
	w.serve()
	return w
}

// serve sets up the loops for the config that is in force.
func (w *world) serve() {
	all := w.editions[0]
	w.project = all[repository]
	log, now := slog.New(slog.DiscardHandler), func() time.Time { return w.now }
	drive := &controller.Controller{Projects: all, Since: map[string]time.Time{repository: w.now.Add(-time.Hour)}, Resync: time.Minute, Retention: 24 * time.Hour,
		ResendAfter: resendAfter, Store: w.db, GitHub: w.github,
		Jenkins: w.jenkins, Log: log, Now: now, NewCalls: func() controller.Calls { return &calls{world: w} }}
	publisher := &publish.Publisher{Projects: all, Store: w.db, GitHub: w.github, Log: log, Now: now,
		Link: func(job string, number int) string { return fmt.Sprint(job, "/", number) }}
	watcher := &watch.Builds{Projects: all, Store: w.db, Jenkins: w.jenkins, Log: log, Now: now}
	w.work = map[store.Kind]store.Handler{store.Drive: drive.Drive, store.Statuses: publisher.Statuses, store.Posts: publisher.Posts, store.Watch: watcher.Tick,
		store.Logs: w.examine}
	w.db.wake(store.Watch, watch.ListingRow)
	w.db.wake(store.Watch, watch.SlotsRow)
}

// reload changes over to the other edition, between two pieces of work, as app does.
func (w *world) reload() {
	w.note("config edited")
	w.editions[0], w.editions[1] = w.editions[1], w.editions[0]
	w.editDue, w.editedAt = false, w.now
	w.serve()
	for _, pr := range slices.Concat(w.github.prs, w.github.heads) {
		if s := w.db.state(pr.subject); !s.Finished() {
			w.db.wake(store.Drive, pr.subject.String())
			w.db.wakePublishers(pr.subject, s.Facts.SHA)
		}
	}
}

func pick[T any](w *world, among ...T) T { return among[w.random.IntN(len(among))] }

func (w *world) chance(p float64) bool { return w.random.Float64() < p }

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(w.random.Int64N(int64(d))) }

// note counts an event, and tells of it when one history is being shown.
func (w *world) note(event string, details ...any) {
	w.seen[event]++
	if w.trace != nil {
		w.trace("%s %s %+v", w.now.Format("15:04:05.000"), event, details)
	}
}

func violate(format string, args ...any) { panic(violation(fmt.Sprintf(format, args...))) }

func (w *world) after(d time.Duration, happen func()) {
	w.later = append(w.later, event{w.now.Add(d), happen})
}

// pass lets time go by, and what is due in it happen.
func (w *world) pass(d time.Duration) {
	end := w.now.Add(d)
	for len(w.later) > 0 {
		next := 0
		for i, e := range w.later {
			if e.at.Before(w.later[next].at) {
				next = i
			}
		}
		e := w.later[next]
		if e.at.After(end) {
			break
		}
		w.later, w.now = slices.Delete(w.later, next, next+1), e.at
		e.happen()
	}
	w.now = end
}

// between is called between any two effects.
func (w *world) between() {
	w.pass(time.Millisecond + w.upTo(10*time.Millisecond))
	if !w.calm && w.chance(w.faulty/10) || w.now.Before(w.downUntil) {
		panic(crash{})
	}
	if w.depth < 3 && w.chance(0.1) {
		w.runWorker()
	}
}

// call runs a request's effect, or fails in one of the ways that a network can.
// Only an effect that changes something is ever delayed.
func (w *world) call(effect func() error, changes bool) error {
	started := w.now
	defer w.between()
	if w.calm || !w.chance(w.faulty) {
		return effect()
	}
	switch w.random.IntN(4) {
	case 0:
		return &call.Failure{Cause: call.NotDone, Reason: "refused connection"}
	case 1:
		w.note("answer lost")
		_ = effect()
	case 2:
		if changes {
			w.note("request delayed")
			w.after(w.upTo(call.Timeout/2), func() { _ = effect() })
		}
	}
	if w.chance(0.2) {
		w.pass(started.Add(call.Timeout).Sub(w.now))
	}
	return &call.Failure{Reason: "no answer"}
}

func read[T any](w *world, get func() (T, error)) (value T, err error) {
	err = w.call(func() (err error) {
		value, err = get()
		return err
	}, false)
	if err != nil {
		return *new(T), err
	}
	return value, nil
}

// calls runs a turn's calls in any order, a few at a time.
type calls struct {
	*world
	waiting []func() call.Completed
}

func (c *calls) Go(perform func() call.Completed) { c.waiting = append(c.waiting, perform) }

func (c *calls) Wait(_ context.Context, patience time.Duration) (results []call.Completed) {
	if c.chance(0.05) {
		c.pass(patience)
		return nil
	}
	for len(c.waiting) > 0 && (results == nil || c.chance(0.7)) {
		i := c.random.IntN(len(c.waiting))
		perform := c.waiting[i]
		c.waiting = slices.Delete(c.waiting, i, i+1)
		results = append(results, perform())
	}
	return results
}

// runWorker works on one due row, and reports whether there was any.
func (w *world) runWorker() bool {
	row := w.db.claim()
	if row == nil {
		return false
	}
	w.depth++
	again, err := w.work[row.Kind](context.Background(), row.Lease)
	w.depth--
	if row.Kind == store.Drive && again.IsZero() && err == nil {
		w.checkNothingToFollow(row.Name)
	}
	w.db.finish(row, again, err)
	return true
}

// run lets ci-bot work for a time, through any crashes.
func (w *world) run(d time.Duration) {
	for end, turns := w.now.Add(d), 0; w.now.Before(end); turns++ {
		if turns > 20_000 {
			violate("a worker spins")
		}
		if w.editDue {
			w.reload()
		}
		w.survive(func() {
			if w.now.Before(w.downUntil) {
				w.pass(w.downUntil.Sub(w.now))
			}
			if !w.runWorker() {
				w.pass(min(w.db.untilDue(), end.Sub(w.now)))
			}
		})
	}
}

func (w *world) survive(work func()) {
	defer func() {
		if cause := recover(); cause == (crash{}) {
			w.note("crash")
			w.depth = 0
			w.db.restart()
			w.pass(pick(w, time.Millisecond, time.Second, 20*time.Second, 6*time.Minute))
		} else if _, known := cause.(violation); cause != nil && !known {
			violate("panic: %v\n%s", cause, debug.Stack())
		} else if known {
			panic(cause)
		}
	}()
	work()
}

// play runs the history, and says which promise it broke, if any.
func (w *world) play() (problem violation) {
	defer func() {
		if cause := recover(); cause != nil {
			problem = violation(fmt.Sprint(cause))
		}
	}()
	at := time.Duration(0)
	for range 10 + w.random.IntN(40) {
		at += pick(w, w.upTo(100*time.Millisecond), w.upTo(3*time.Second), w.upTo(40*time.Second))
		w.after(at, w.somethingHappens)
	}
	w.run(max(at, w.lasts) + time.Second)
	w.run(w.lastDeeds())
	if w.mergeQueue { // the queue does nothing once the faults have stopped
		w.run(time.Minute)
	}
	w.settle()
	return ""
}
