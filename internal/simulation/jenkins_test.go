package simulation

import (
	"context"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/store"
)

type jenkins struct {
	*world
	builds     []*build // queue items too
	nextID     int64
	nextBuild  map[string]int // a job exists once it is in here
	scanning   bool
	scanBuilds bool // a scan builds the jobs that it creates
	frozen     bool // no build ends
}

// build is a request that Jenkins accepted, from its queue item to its end.
type build struct {
	ci.Build
	leftAt  time.Time
	gone    bool // deleted, or lost in a crash
	forgot  bool // its queue item is
	stopped bool
	hangs   int // how many signals it ignores

	// What only the simulation knows.
	runs    []string // whose requests it answers
	sha     string
	base    string
	late    bool
	unsound bool // its artifact breaks a rule
}

func (b *build) queued() bool  { return !b.gone && b.Number == 0 && !b.Cancelled }
func (b *build) running() bool { return !b.gone && b.Number != 0 && !b.Finished }

var (
	errMissing = &ci.Failure{Cause: ci.Missing, Reason: "not found"}
	declared   = map[string][]ci.Parameter{
		"plain":  {{Name: "HEAD_SHA"}, {Name: "BASE_REF"}},
		"unique": {{Name: "HEAD_SHA"}, {Name: "BASE_REF"}, {Name: "LINKAGE"}, {Name: "CI_BOT_RUN"}},
	}
)

func newJenkins(w *world) *jenkins {
	return &jenkins{world: w, nextBuild: map[string]int{"plain": 1, "unique": 1, "multi/master": 1}, scanBuilds: w.chance(0.5)}
}

func (j *jenkins) where(keep func(*build) bool) []*build {
	var found []*build
	for _, b := range j.builds {
		if keep(b) {
			found = append(found, b)
		}
	}
	return found
}

// enqueue merges a request into an equal queued item, or makes a new one.
func (j *jenkins) enqueue(job string, parameters map[string]string) (b *build, merged bool) {
	if equal := j.where(func(b *build) bool { return b.queued() && b.Job == job && maps.Equal(b.Parameters, parameters) }); equal != nil {
		j.note("requests merged")
		return equal[0], true
	}
	j.nextID++
	b = &build{Build: ci.Build{Job: job, QueueID: j.nextID, Parameters: parameters}, hangs: pick(j.world, 0, 0, 0, 1, 2)}
	b.unsound = parameters["LINKAGE"] == "static" && j.chance(0.2)
	j.builds = append(j.builds, b)
	j.after(pick(j.world, 0, j.upTo(2*time.Second), j.upTo(30*time.Second)), func() { j.begin(b) })
	return b, false
}

func (j *jenkins) begin(b *build) {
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
		if !j.frozen {
			j.end(b, pick(j.world, "SUCCESS", "SUCCESS", "SUCCESS", "SUCCESS", "SUCCESS", "SUCCESS", "FAILURE", "UNSTABLE", "ABORTED"))
		}
	})
}

func (j *jenkins) end(b *build, result string) {
	if b.running() {
		j.note("build ends", b.Job, b.Number, result)
		b.Finished, b.Result = true, result
	}
}

func (j *jenkins) crash() {
	j.note("Jenkins crashes")
	for _, b := range j.builds {
		b.gone, b.forgot = b.gone || b.queued(), true
	}
	j.nextID = max(j.nextID-j.random.Int64N(5), 0)
}

func (j *jenkins) job(name string) (ci.Job, error) {
	if j.nextBuild[name] == 0 {
		return ci.Job{}, errMissing
	}
	return ci.Job{Buildable: true, NextBuild: j.nextBuild[name], Parameters: declared[name]}, nil
}

func (j *jenkins) Job(_ context.Context, name string) (ci.Job, error) {
	return read(j.world, func() (ci.Job, error) { return j.job(name) })
}

func (j *jenkins) Survey(ctx context.Context, name string) (ci.Job, []ci.Build, error) {
	var job ci.Job
	builds, err := read(j.world, func() (_ []ci.Build, err error) {
		job, err = j.job(name)
		return j.list(name, 0), err
	})
	return job, builds, err
}

func (j *jenkins) list(name string, from int) (all []ci.Build) {
	for _, b := range j.where(func(b *build) bool { return b.Job == name && !b.gone && b.Number != 0 && b.Number >= from }) {
		all = append(all, b.Build)
	}
	slices.SortFunc(all, func(a, b ci.Build) int { return a.Number - b.Number })
	for _, b := range j.where(func(b *build) bool { return b.Job == name && b.queued() }) {
		all = append(all, b.Build)
	}
	return all
}

func (j *jenkins) Search(_ context.Context, name string, from int) ([]ci.Build, error) {
	return read(j.world, func() ([]ci.Build, error) { return j.list(name, from), nil })
}

func (j *jenkins) Start(_ context.Context, name string, _ bool, parameters map[string]string) (id int64, joined bool, err error) {
	senders := j.senders(name, parameters)
	arrive := func() *build {
		b, merged := j.enqueue(name, parameters)
		b.Ours, b.runs, id, joined = true, append(b.runs, senders...), b.QueueID, merged && len(parameters) > 0
		return b
	}
	if name == "unique" && !j.calm && j.chance(j.faulty) {
		j.note("request from a frozen replica")
		j.after(ci.CallTimeout+j.upTo(time.Minute), func() { b := arrive(); b.late = true })
		return 0, false, &ci.Failure{Reason: "no answer"}
	}
	err = j.call(func() error { j.checkOnce(arrive()); return nil }, true)
	return id, joined, err
}

func (j *jenkins) find(keep func(*build) bool) (ci.Build, error) {
	return read(j.world, func() (ci.Build, error) {
		if found := j.where(keep); found != nil && !found[0].gone {
			return found[0].Build, nil
		}
		return ci.Build{}, errMissing
	})
}

func (j *jenkins) Item(_ context.Context, name string, id int64) (ci.Build, error) {
	return j.find(func(b *build) bool {
		return b.Job == name && b.QueueID == id && !b.forgot && (b.queued() || j.now.Sub(b.leftAt) < 5*time.Minute)
	})
}

func (j *jenkins) Build(_ context.Context, name string, number int) (ci.Build, error) {
	return j.find(func(b *build) bool { return b.Job == name && b.Number == number })
}

func (j *jenkins) UnderWay(context.Context, bool) ([]ci.Build, error) {
	return read(j.world, func() (all []ci.Build, _ error) {
		for _, b := range j.where(func(b *build) bool { return b.queued() || b.running() }) {
			all = append(all, b.Build)
		}
		return all, nil
	})
}

func (j *jenkins) Stop(_ context.Context, target ci.Build, signal ci.Signal) error {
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
	return read(j.world, func() (bool, error) { return j.scanning, nil })
}

func (j *jenkins) Scan(context.Context, string) error {
	return j.call(func() error {
		j.note("scan")
		j.scanning = true
		found := slices.Clone(j.github.prs)
		j.after(j.upTo(4*time.Second), func() {
			for _, pr := range found {
				if name := path.Join("multi", "PR-"+strconv.Itoa(pr.subject.Number)); j.nextBuild[name] == 0 && !pr.facts.Closed {
					if j.nextBuild[name] = 1; j.scanBuilds {
						j.enqueue(name, nil)
					}
				}
			}
			j.scanning = false
		})
		return nil
	}, false)
}

// examine stands for the examiner, which reads a log or checks an artifact.
func (w *world) examine(_ context.Context, lease store.Lease) (time.Time, error) {
	r := w.db.runs[slices.IndexFunc(w.db.runs, func(r *storedRun) bool { return r.ID == lease.Name })]
	return time.Time{}, w.call(func() error {
		b := w.jenkins.where(func(b *build) bool { return b.Job == r.Job && b.Number == r.Number })[0]
		if r.report = (&ci.Report{Run: r.ID}); r.Examining == ci.OfArtifacts && b.unsound {
			w.note("artifact rule broken")
			r.report.Problems = []string{"too large"}
		} else if r.Examining == ci.OfLog && w.chance(0.4) {
			r.report.Infrastructure = "agent lost"
		}
		w.db.wake(store.Drive, r.subject.String())
		return nil
	}, false)
}
