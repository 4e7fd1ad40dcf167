package simulation

import (
	"context"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/store"
)

type jenkins struct {
	*world
	builds     []*fakeBuild // queue items too
	nextID     int64
	nextBuild  map[string]int // a job exists once it is in here
	scanning   bool
	scanBuilds bool // a scan builds the jobs that it creates
	frozen     bool // no build ends

	lockedUntil  time.Time     // when the queue's lock is free again
	lockTime     time.Duration // how long each request holds it
	refusesUntil time.Time     // it answers 401 until then
	boots        int
	listingTime  time.Duration
}

// fakeBuild is a request that Jenkins accepted, from its queue item to its end.
type fakeBuild struct {
	build.Snapshot
	leftAt        time.Time
	gone          bool // deleted, or lost in a crash
	forgot        bool // its queue item is
	stopped       bool
	listedForever bool // an executor shows it even after its end
	hangs         int  // how many signals it ignores

	// What only the simulation knows.
	runs    []string // whose requests it answers
	sha     string
	base    string
	late    bool
	unsound bool // its artifact breaks a rule
	// skipsFlakyTest says that it succeeded without running the one test that is known to be flaky.
	skipsFlakyTest bool
}

func (b *fakeBuild) queued() bool  { return !b.gone && b.Number == 0 && !b.Cancelled }
func (b *fakeBuild) running() bool { return !b.gone && b.Number != 0 && !b.Finished }

var (
	errMissing = &call.Failure{Cause: call.Missing, Reason: "not found"}
	declared   = map[string][]build.Parameter{
		"plain":  {{Name: "HEAD_SHA"}, {Name: "BASE_REF"}},
		"unique": {{Name: "HEAD_SHA"}, {Name: "BASE_REF"}, {Name: "LINKAGE"}, {Name: "FLAG"}, {Name: "CI_BOT_RUN"}},
		"smoke":  {{Name: "HEAD_SHA"}, {Name: "BASE_REF"}, {Name: "CI_BOT_RUN"}},
		"full":   {{Name: "HEAD_SHA"}, {Name: "BASE_REF"}, {Name: "LINKAGE"}, {Name: "CI_BOT_RUN"}},
		"v8":     {{Name: "HEAD_SHA"}, {Name: "BASE_REF"}, {Name: "CI_BOT_RUN"}},
		"docs":   {{Name: "HEAD_SHA"}, {Name: "BASE_REF"}, {Name: "CI_BOT_RUN"}},
	}
)

func newJenkins(w *world) *jenkins {
	return &jenkins{world: w, nextBuild: map[string]int{"plain": 1, "unique": 1, "docs": 1, "multi/master": 1, "smoke": 1, "full": 1, "v8": 1},
		scanBuilds: w.chance(0.5),
		lockTime:   pick(w, 0, 0, 100*time.Millisecond, time.Second), listingTime: pick(w, 0, 0, 0, time.Second)}
}

func (j *jenkins) where(keep func(*fakeBuild) bool) []*fakeBuild {
	var found []*fakeBuild
	for _, b := range j.builds {
		if keep(b) {
			found = append(found, b)
		}
	}
	return found
}

// enqueue merges a request into an equal queued item, or makes a new one.
func (j *jenkins) enqueue(job string, parameters map[string]string) (b *fakeBuild, merged bool) {
	parameters = j.withDefaults(parameters)
	if equal := j.where(func(b *fakeBuild) bool { return b.queued() && b.Job == job && maps.Equal(b.Parameters, parameters) }); equal != nil {
		j.note("requests merged")
		return equal[0], true
	}
	j.nextID++
	b = &fakeBuild{Snapshot: build.Snapshot{Job: job, QueueID: j.nextID, Parameters: parameters}, hangs: pick(j.world, 0, 0, 0, 1, 2)}
	b.listedForever = j.chance(0.02)
	b.unsound = job == "unique" && parameters["LINKAGE"] == "static" && j.chance(0.2)
	j.builds = append(j.builds, b)
	j.after(pick(j.world, 0, j.upTo(2*time.Second), j.upTo(30*time.Second)), func() { j.begin(b) })
	return b, false
}

func (j *jenkins) begin(b *fakeBuild) {
	if !b.queued() {
		return
	}
	b.Number, b.StartedAt, b.leftAt = j.nextBuild[b.Job], j.now, j.now
	j.nextBuild[b.Job]++
	b.sha, b.base = b.Parameters["HEAD_SHA"], b.Parameters["BASE_REF"]
	if ref, ok := strings.CutPrefix(b.Job, "multi/PR-"); ok {
		number, _ := strconv.Atoi(ref)
		b.sha = j.github.prs[number-1].facts.SHA
	} else if b.Job == "multi/master" {
		b.sha = j.github.heads[len(j.github.heads)-1].facts.SHA
	}
	if strings.HasPrefix(b.Job, "multi/") {
		j.after(j.upTo(2*time.Second), func() { b.Revision = b.sha })
	}
	j.note("build", b.Job, b.Number, b.QueueID, b.sha, b.runs)
	j.after(2*time.Second+pick(j.world, j.upTo(3*time.Second), j.upTo(20*time.Second), j.upTo(20*time.Second), j.upTo(5*time.Minute)), func() {
		if !j.frozen && b.Job == "smoke" && j.chance(0.3) { // so that what replaces it matters more often
			j.end(b, "FAILURE")
		} else if !j.frozen {
			j.end(b, pick(j.world, "SUCCESS", "SUCCESS", "SUCCESS", "SUCCESS", "SUCCESS", "SUCCESS", "FAILURE", "UNSTABLE", "ABORTED"))
		}
	})
}

func (j *jenkins) end(b *fakeBuild, result string) {
	if b.running() {
		result = j.withFlakyTest(b, j.withBreakage(b, result))
		j.note("build ends", b.Job, b.Number, result)
		b.Finished, b.Result, b.Duration = true, result, j.now.Sub(b.StartedAt)+time.Millisecond
	}
}

// restart gives each running pipeline a new queue id. A crash also loses the
// queue, and has the latest ids given out again.
func (j *jenkins) restart(crash bool) {
	if j.boots++; crash {
		j.note("Jenkins crashes")
		j.nextID = max(j.nextID-j.random.Int64N(5), 0)
	}
	for _, b := range j.builds {
		b.gone = b.gone || crash && b.queued()
		if b.forgot = !b.queued(); b.running() {
			j.note("build renumbered", b.Job, b.Number)
			j.nextID++
			b.QueueID = j.nextID
		}
	}
}

// underLock has work wait its turn at the queue's lock, and reports when that
// is. It is done whether or not the client is still there, unless Jenkins restarts.
func (j *jenkins) underLock(work func()) (done time.Time) {
	if j.lockedUntil.Before(j.now) {
		j.lockedUntil = j.now
	}
	j.lockedUntil = j.lockedUntil.Add(j.lockTime)
	boots := j.boots
	j.after(j.lockedUntil.Sub(j.now), func() {
		if j.boots == boots {
			work()
		}
	})
	return j.lockedUntil
}

func (j *jenkins) job(name string) (build.Job, error) {
	if j.nextBuild[name] == 0 {
		return build.Job{}, errMissing
	}
	return build.Job{Buildable: true, NextBuild: j.nextBuild[name], Parameters: j.declaredBy(name)}, nil
}

func (j *jenkins) Job(_ context.Context, name string) (build.Job, error) {
	return ask(j, func() (build.Job, error) { return j.job(name) })
}

func (j *jenkins) Survey(ctx context.Context, name string) (build.Job, []build.Snapshot, error) {
	var job build.Job
	builds, err := ask(j, func() (_ []build.Snapshot, err error) {
		job, err = j.job(name)
		return j.list(name, 0), err
	})
	return job, builds, err
}

func (j *jenkins) list(name string, from int) (all []build.Snapshot) {
	for _, b := range j.where(func(b *fakeBuild) bool { return b.Job == name && !b.gone && b.Number != 0 && b.Number >= from }) {
		all = append(all, b.Snapshot)
	}
	slices.SortFunc(all, func(a, b build.Snapshot) int { return a.Number - b.Number })
	for _, b := range j.where(func(b *fakeBuild) bool { return b.Job == name && b.queued() }) {
		all = append(all, b.Snapshot)
	}
	return all
}

func (j *jenkins) Search(_ context.Context, name string, from int) ([]build.Snapshot, error) {
	return ask(j, func() ([]build.Snapshot, error) { return j.list(name, from), nil })
}

func (j *jenkins) Start(_ context.Context, name string, _ bool, parameters map[string]string) (id int64, joined bool, err error) {
	senders := j.senders(name, parameters)
	arrive := func() *fakeBuild {
		b, merged := j.enqueue(name, parameters)
		if !merged && name == "unique" && !j.calm && j.chance(0.03) {
			j.note("parameter blanked")
			b.Parameters = maps.Clone(b.Parameters)
			b.Parameters["LINKAGE"] = ""
		}
		b.Automatic = false
		b.Ours, b.runs, id, joined = true, append(b.runs, senders...), b.QueueID, merged && len(parameters) > 0
		return b
	}
	if j.denies() {
		return 0, false, errDenied
	}
	errNoAnswer := &call.Failure{Reason: "no answer", StillWaiting: true}
	if name == "unique" && !j.calm && j.chance(j.faulty) {
		j.note("request from a frozen replica")
		j.after(resendAfter+j.upTo(time.Minute), func() { b := arrive(); b.late = true })
		return 0, false, errNoAnswer
	}
	if j.lockTime == 0 && !j.now.Before(j.lockedUntil) {
		err = j.call(func() error { j.checkOnce(arrive()); return nil }, true)
		return id, joined, err
	}
	wait := j.underLock(func() { j.checkOnce(arrive()) }).Sub(j.now)
	defer j.between()
	if cutOff := pick(j.world, 5*time.Second, time.Minute, time.Hour); cutOff < wait {
		j.note("request cut off by a proxy")
		j.pass(cutOff)
		return 0, false, errNoAnswer
	}
	if j.pass(wait); id == 0 {
		return 0, false, errNoAnswer
	}
	return id, joined, nil
}

func (j *jenkins) find(keep func(*fakeBuild) bool) (build.Snapshot, error) {
	return ask(j, func() (build.Snapshot, error) {
		if found := j.where(keep); found != nil && !found[0].gone {
			return found[0].Snapshot, nil
		}
		return build.Snapshot{}, errMissing
	})
}

func (j *jenkins) Item(_ context.Context, name string, id int64) (build.Snapshot, error) {
	return j.find(func(b *fakeBuild) bool {
		return b.Job == name && b.QueueID == id && !b.forgot && (b.queued() || j.now.Sub(b.leftAt) < 5*time.Minute)
	})
}

func (j *jenkins) Build(_ context.Context, name string, number int) (build.Snapshot, error) {
	return j.find(func(b *fakeBuild) bool { return b.Job == name && b.Number == number })
}

func (j *jenkins) UnderWay(context.Context, bool) ([]build.Snapshot, time.Duration, error) {
	all, err := ask(j, func() (all []build.Snapshot, _ error) {
		for _, b := range j.where(func(b *fakeBuild) bool { return b.queued() || b.running() || b.listedForever && !b.gone }) {
			all = append(all, b.Snapshot)
		}
		return all, nil
	})
	return all, j.listingTime, err
}

// hidesEndOf reports whether the listing still shows a run's build after its end.
func (j *jenkins) hidesEndOf(r *ci.Run) bool {
	return j.where(func(b *fakeBuild) bool {
		return b.listedForever && b.Finished && b.Job == r.Job && b.Number == r.Number
	}) != nil
}

var errDenied = &call.Failure{Cause: call.Denied, Reason: "401"}

func (j *jenkins) denies() bool {
	if j.now.Before(j.refusesUntil) {
		j.note("request denied")
		return true
	}
	return false
}

// ask is a read of Jenkins.
func ask[T any](j *jenkins, get func() (T, error)) (T, error) {
	if j.denies() {
		j.between()
		return *new(T), errDenied
	}
	return read(j.world, get)
}

func (j *jenkins) Defaults(_ context.Context, name string) (map[string]string, error) {
	return ask(j, func() (map[string]string, error) {
		defaults := map[string]string{}
		for _, p := range j.declaredBy(name) {
			defaults[p.Name] = map[string]string{"BASE_REF": "master", "TESTS": defaultTests}[p.Name]
		}
		return defaults, nil
	})
}

func (j *jenkins) Stop(_ context.Context, target build.Snapshot, signal build.Signal) error {
	if j.denies() {
		return errDenied
	}
	return j.call(func() error {
		for _, b := range j.builds {
			switch {
			case signal == "" && b.queued() && b.QueueID == target.QueueID:
				b.Cancelled, b.leftAt = true, j.now
			case signal != "" && b.running() && b.Job == target.Job && b.Number == target.Number:
				if b.hangs--; b.hangs < 0 {
					j.end(b, "ABORTED")
				}
			default:
				continue
			}
			b.stopped = true
			j.note("stop", b.Job, b.QueueID, b.Number, signal)
			j.checkStop(b)
		}
		return nil
	}, false)
}

func (j *jenkins) Scanning(context.Context, string) (bool, error) {
	return ask(j, func() (bool, error) { return j.scanning, nil })
}

func (j *jenkins) Scan(context.Context, string) error {
	return j.call(func() error {
		j.note("scan")
		j.scanning = true
		found := slices.Clone(j.github.prs)
		j.after(j.upTo(4*time.Second), func() {
			for _, pr := range found {
				j.discover(pr)
			}
			j.scanning = false
		})
		return nil
	}, false)
}

// discover creates a pull request's job, on a scan or on GitHub's webhook.
func (j *jenkins) discover(pr *pullRequest) {
	if name := path.Join("multi", "PR-"+strconv.Itoa(pr.subject.Number)); j.nextBuild[name] == 0 && !pr.facts.Closed {
		if j.nextBuild[name] = 1; j.scanBuilds {
			b, _ := j.enqueue(name, nil)
			b.Automatic = true
		}
	}
}

// buildByItself starts most of a head's builds, as a Jenkins with triggers of its own does.
func (j *jenkins) buildByItself(pr *pullRequest) {
	j.discover(pr)
	for _, v := range j.project.Variants {
		target := (&ci.State{Subject: pr.subject, Facts: pr.facts}).Target()
		parameters, job := map[string]string{}, v.Path(target)
		for _, p := range declared[job] {
			parameters[p.Name] = v.Parameters(target)[p.Name]
		}
		if j.nextBuild[job] > 0 && j.chance(0.9) {
			b, merged := j.enqueue(job, parameters)
			b.Others, b.Automatic = b.Others || !v.Multibranch(), v.Multibranch() && (b.Automatic || !merged)
		}
	}
}

// examine stands for the examiner, which reads a log or checks an artifact.
func (w *world) examine(_ context.Context, lease store.Lease) (time.Time, error) {
	r := w.db.runs[slices.IndexFunc(w.db.runs, func(r *storedRun) bool { return r.ID == lease.Name })]
	return time.Time{}, w.call(func() error {
		b := w.jenkins.where(func(b *fakeBuild) bool { return b.Job == r.Job && b.Number == r.Number })[0]
		if r.report = (&ci.Report{Run: r.ID}); r.Examining == ci.OfArtifacts && b.unsound {
			w.note("artifact rule broken")
			r.report.Problems = []string{"too large"}
		} else if r.Examining == ci.OfLog && w.chance(0.4) {
			r.report.Infrastructure = "agent lost"
		}
		w.reportOnFlakyTest(r, b)
		w.reportOnBreakage(r, b)
		w.nameALine(r)
		w.db.wake(store.Drive, r.subject.String())
		return nil
	}, false)
}
