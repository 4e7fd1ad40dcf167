package ci_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// fakeJenkins is the Jenkins of a story, with the watcher that lists it and the store's count of slots.
// Unless a story sets these fields, each job exists, and a build starts at once and obeys the first signal.
type fakeJenkins struct {
	machinesBusy   bool // new builds stay in the queue
	ignoresSignals bool
	jobsMissing    bool
	jobsDisabled   bool
	scanFindsJobs  bool
	scanBuilds     bool              // a scan that creates a job also starts its first build
	rewrites       map[string]string // parameters that a plugin changes
	defaults       map[string]string // of parameters
	redefining     bool              // the defaults are read just as a pipeline replaces its job's parameters
	watcherBlind   bool              // no hint tells of a build's start or end

	declared    []build.Parameter // nil for all that ci-bot offers, or none in a multibranch job
	builds      []*fakeBuild
	lastQueueID int64
	lastNumber  int
	lastRequest *build.Build
	scanEnds    time.Time
	scans       []time.Duration // when each began, since the story did
	signals     []string        // each with the time since the story began
	moved       bool            // the watcher has something to tell

	slotsElsewhere int
	slots          map[string]bool // by run
}

func newFakeJenkins() fakeJenkins { return fakeJenkins{lastQueueID: 100, slots: map[string]bool{}} }

const scanTakes = 20 * time.Second

// fakeBuild is a build or a queue item.
type fakeBuild struct {
	story   *story
	variant string
	shown   build.Snapshot
	deleted bool
}

func (s *story) askJenkins(request call.Request) (any, error) {
	j := &s.jenkins
	s.finishScan()
	switch r := request.(type) {
	case build.ReadJob:
		return s.job(r.Job)
	case build.SurveyJob:
		job, err := s.job(r.Job)
		return build.Survey{Job: job, Builds: s.list(r.Job, func(build.Snapshot) bool { return true })}, err
	case build.ReadDefaults:
		return j.readDefaults(), nil
	case build.ScanProject:
		if len(j.scans) == 0 || beginning.Add(j.scans[len(j.scans)-1]).Before(r.Build.Scan.Since) {
			j.scans, j.scanEnds = append(j.scans, s.now.Sub(beginning)), s.now.Add(scanTakes)
		}
		return s.now.Before(j.scanEnds), nil
	case build.CheckScan:
		return s.now.Before(j.scanEnds), nil
	case ci.TakeSlot:
		if j.slotsElsewhere+len(j.slots) >= r.Run.Slot.Limit {
			return false, nil
		}
		j.slots[r.Run.ID] = true
		return true, nil
	case build.Start:
		before := len(j.builds)
		id := s.accept(r.Build).shown.QueueID
		return build.QueueItem{ID: id, Joined: len(j.builds) == before}, nil
	case build.Look:
		return s.look(r)
	case build.Stop:
		s.signal(s.addressedBy(r.Build), r.Signal)
		return nil, nil
	}
	s.t.Fatalf("the story has no answer to %+v", request)
	return nil, nil
}

// readDefaults gives each declared parameter a default, which is empty unless the story sets one.
func (j *fakeJenkins) readDefaults() map[string]string {
	defaults := map[string]string{}
	if j.redefining {
		return defaults
	}
	for _, p := range j.declared {
		defaults[p.Name] = ""
	}
	maps.Copy(defaults, j.defaults)
	return defaults
}

func (s *story) look(r build.Look) (build.Found, error) {
	switch b := s.addressedBy(r.Build); {
	case s.jenkins.jobsMissing:
		return build.Found{JobMissing: true}, notFound
	case r.Search:
		return build.Found{Builds: s.list(r.Build.Job, func(b build.Snapshot) bool { return b.Number == 0 || b.Number >= r.Build.FromBuild })}, nil
	case b == nil:
		return build.Found{}, notFound
	default:
		return build.Found{Builds: []build.Snapshot{b.shown}}, nil
	}
}

func (s *story) job(path string) (build.Job, error) {
	j := &s.jenkins
	if j.jobsMissing {
		return build.Job{}, notFound
	}
	job := build.Job{Buildable: !j.jobsDisabled, NextBuild: j.lastNumber + 1, Parameters: j.declared}
	i := slices.IndexFunc(s.project.Variants, func(v *matrix.Variant) bool { return v.Path(s.state.Target()) == path })
	if v := s.project.Variants[i]; j.declared == nil && !v.Multibranch() {
		for _, name := range append(slices.Sorted(maps.Keys(v.Parameters(s.state.Target()))), config.ParamRun) {
			job.Parameters = append(job.Parameters, build.Parameter{Name: name})
		}
	}
	return job, nil
}

// list gives a job's builds, oldest first, and then its queue items.
func (s *story) list(job string, wanted func(build.Snapshot) bool) []build.Snapshot {
	var started, queued []build.Snapshot
	for _, b := range s.jenkins.builds {
		switch {
		case b.deleted || b.shown.Cancelled || b.shown.Job != job || !wanted(b.shown):
		case b.shown.Number == 0:
			queued = append(queued, b.shown)
		default:
			started = append(started, b.shown)
		}
	}
	slices.SortStableFunc(started, func(a, b build.Snapshot) int { return a.Number - b.Number })
	return append(started, queued...)
}

// addressedBy finds the build that has a run's number or, before it has one, its queue id.
func (s *story) addressedBy(r *build.Build) *fakeBuild {
	for _, b := range s.jenkins.builds {
		if !b.deleted && b.shown.Job == r.Job && (r.Number != 0 && b.shown.Number == r.Number || r.Number == 0 && b.shown.QueueID == r.QueueID) {
			return b
		}
	}
	return nil
}

func (s *story) signal(b *fakeBuild, signal build.Signal) {
	switch {
	case b == nil:
	case signal == "":
		b.shown.Cancelled, s.jenkins.moved = b.shown.Number == 0, true
	default:
		s.jenkins.signals = append(s.jenkins.signals, fmt.Sprint(signal, " at ", build.Span(s.now.Sub(beginning))))
		if !s.jenkins.ignoresSignals {
			b.finish("ABORTED")
		}
	}
}

func (s *story) finishScan() {
	j := &s.jenkins
	if j.scanFindsJobs && j.jobsMissing && len(j.scans) > 0 && !s.now.Before(j.scanEnds) {
		if j.jobsMissing = false; j.scanBuilds {
			s.enqueue(s.project.Variants[0].Name, build.Snapshot{Automatic: true})
		}
	}
}

// accept acts on ci-bot's request for a run's build. Jenkins merges it into a queued item with equal parameters.
func (s *story) accept(r *build.Build) *fakeBuild {
	parameters := map[string]string{}
	maps.Copy(parameters, s.jenkins.defaults)
	maps.Copy(parameters, r.Parameters)
	maps.Copy(parameters, s.jenkins.rewrites)
	for _, b := range s.jenkins.builds {
		if b.state() == inQueue && b.shown.Job == r.Job && maps.Equal(b.shown.Parameters, parameters) {
			b.shown.Ours, b.shown.Automatic = true, false
			return b
		}
	}
	variant := s.runs[slices.IndexFunc(s.runs, func(run *ci.Run) bool { return run.ID == r.ID })].Variant
	return s.enqueue(variant, build.Snapshot{Parameters: parameters, Ours: true})
}

func (s *story) enqueue(variant string, shown build.Snapshot) *fakeBuild {
	j := &s.jenkins
	j.lastQueueID++
	shown.Job, shown.QueueID = s.variant(variant).Path(s.state.Target()), j.lastQueueID
	b := &fakeBuild{story: s, variant: variant, shown: shown}
	if j.builds = append(j.builds, b); !j.machinesBusy {
		b.begin()
	}
	return b
}

// watcherHints has each run looked at once something has moved in Jenkins.
func (s *story) watcherHints() (hints []ci.Hint) {
	if s.jenkins.moved && !s.jenkins.watcherBlind {
		s.jenkins.moved = false
		for _, r := range s.state.Runs {
			hints = append(hints, ci.Hint(r.ID))
		}
	}
	return hints
}

func (s *story) releaseSlots() {
	for _, r := range s.state.Runs {
		if s.jenkins.slots[r.ID] && !r.InLine() {
			delete(s.jenkins.slots, r.ID)
			s.jenkins.moved = true
		}
	}
}

// othersHoldSlots says how many of a job's slots the runs of other subjects hold.
func (s *story) othersHoldSlots(count int) {
	s.jenkins.slotsElsewhere, s.jenkins.moved = count, true
	s.decide()
}

// declares makes each job declare these string parameters, and no others.
func (s *story) declares(names ...string) {
	s.jenkins.declared = []build.Parameter{}
	for _, name := range names {
		s.jenkins.declared = append(s.jenkins.declared, build.Parameter{Name: name})
	}
}

func (s *story) alsoDeclaresBoolean(name string) {
	s.jenkins.declared = append(s.jenkins.declared, build.Parameter{Name: name, Boolean: true})
}

func (s *story) alsoDeclaresOfPlugin(name string) {
	s.jenkins.declared = append(s.jenkins.declared, build.Parameter{Name: name, OfPlugin: true})
}

func (s *story) alsoDeclaresChoice(name string, choices ...string) {
	s.jenkins.declared = append(s.jenkins.declared, build.Parameter{Name: name, Choices: choices})
}

// requestLands makes ci-bot's last request for a build take effect now.
func (s *story) requestLands() *fakeBuild { return s.accept(s.jenkins.lastRequest) }

// jenkinsRestarts gives each running pipeline a new queue id.
func (s *story) jenkinsRestarts() {
	for _, b := range s.jenkins.builds {
		if b.shown.Number != 0 && !b.shown.Finished {
			s.jenkins.lastQueueID++
			b.shown.QueueID, s.jenkins.moved = s.jenkins.lastQueueID, true
		}
	}
	s.decide()
}

// jenkinsForgetsAll loses every build, and gives out the same queue ids and numbers again.
func (s *story) jenkinsForgetsAll() {
	for _, b := range s.jenkins.builds {
		b.deleted = true
	}
	s.jenkins.lastQueueID, s.jenkins.lastNumber, s.jenkins.moved = 100, 0, true
}

// deleteJobs makes Jenkins answer 404 for every job.
func (s *story) deleteJobs() {
	s.jenkins.jobsMissing, s.jenkins.moved = true, true
	s.decide()
}

// trait is something about a build that ci-bot did not ask for.
type trait func(*build.Snapshot)

func byAPerson(b *build.Snapshot) { b.Automatic, b.Others = false, true }
func asAReplay(b *build.Snapshot) { b.Automatic, b.Others, b.Replay = false, true, true }

func forAnotherPull(b *build.Snapshot) { b.Others, b.Ours = false, true }

func ofCommit(commit string) trait { return func(b *build.Snapshot) { b.Revision = commit } }

func withParameter(name, value string) trait {
	return func(b *build.Snapshot) { b.Parameters[name] = value }
}

// jenkinsBuilds starts a build of the head that ci-bot did not ask for, and has yet to notice.
// A job that is not multibranch gets the parameters that ci-bot would send, but for CI_BOT_RUN.
func (s *story) jenkinsBuilds(variant string, traits ...trait) *fakeBuild {
	shown := build.Snapshot{Automatic: true, Parameters: map[string]string{}}
	if v := s.variant(variant); !v.Multibranch() {
		state := ci.State{Subject: s.state.Subject, Facts: s.github.pr}
		shown = build.Snapshot{Others: true, Parameters: v.Parameters(state.Target())}
	}
	for _, apply := range traits {
		apply(&shown)
	}
	return s.enqueue(variant, shown)
}

// sighted has the watcher tell of a build that no run follows.
func (b *fakeBuild) sighted() *fakeBuild {
	b.story.hint(ci.HintUnfollowed(b.variant))
	return b
}

// build is the variant's latest build.
func (s *story) build(variant string) *fakeBuild {
	s.t.Helper()
	for _, b := range slices.Backward(s.jenkins.builds) {
		if b.variant == variant {
			return b
		}
	}
	s.t.Fatalf("%s has no build", variant)
	return nil
}

// end ends the variant's latest build a moment from now.
func (s *story) end(variant, result string) {
	s.t.Helper()
	s.build(variant).end(result)
}

// pass ends every running build with success, a moment from now.
func (s *story) pass() {
	s.wait(2 * time.Second)
	for _, b := range s.jenkins.builds {
		if b.state() == running {
			b.finish("SUCCESS")
		}
	}
	s.decide()
}

func (b *fakeBuild) begin() {
	s := b.story
	s.jenkins.lastNumber++
	b.shown.Number, b.shown.StartedAt, s.jenkins.moved = s.jenkins.lastNumber, s.now, true
	if b.shown.Revision == "" && s.variant(b.variant).Multibranch() {
		b.shown.Revision = s.github.pr.SHA
	}
}

func (b *fakeBuild) finish(result string) {
	b.shown.Finished, b.shown.Result, b.shown.Duration = true, result, b.story.now.Sub(b.shown.StartedAt)
	b.story.jenkins.moved = true
}

// changed lets the watcher tell of a change to the build.
func (b *fakeBuild) changed() {
	b.story.jenkins.moved = true
	b.story.decide()
}

func (b *fakeBuild) leaveQueue()    { b.begin(); b.changed() }
func (b *fakeBuild) cancelInQueue() { b.shown.Cancelled = true; b.changed() }
func (b *fakeBuild) delete()        { b.deleted = true; b.changed() }
func (b *fakeBuild) hideRevision()  { b.shown.Revision = "" }

// share records that a person asked for the same build, and that Jenkins merged the two requests.
func (b *fakeBuild) share() { b.shown.Others = true }

func (b *fakeBuild) end(result string) {
	b.story.wait(2 * time.Second)
	b.finish(result)
	b.changed()
}

func (b *fakeBuild) abort(why string) {
	b.shown.Interruption = why
	b.end("ABORTED")
}

// setOwnResult shows the build as a pipeline looks between the end of its script and its true result.
func (b *fakeBuild) setOwnResult(result string) {
	b.shown.Finished, b.shown.Result = true, result
	b.changed()
}

func (b *fakeBuild) parameter(name string) string { return b.shown.Parameters[name] }

func (b *fakeBuild) parameterNames() string {
	return strings.Join(slices.Sorted(maps.Keys(b.shown.Parameters)), " ")
}

// machineWait is what Jenkins's queue says of a build, or a pipeline's step, that waits for a machine.
type machineWait struct {
	why       string
	since     time.Time
	stuck     bool // no machine can take it
	onMachine bool // another step of the pipeline has one
}

// listedAs has the watcher list the build with this wait.
func (b *fakeBuild) listedAs(wait machineWait) {
	s, listed := b.story, b.shown
	listed.Wait, listed.OnMachine = build.QueueWait{Why: wait.why, Since: wait.since, Stuck: wait.stuck}, wait.onMachine
	if r, delay := s.run(b.variant), listed.Delay(s.now); delay.Outdates(r.Delay) {
		s.hint(ci.HintDelay(r.ID, r.Phase, delay))
	}
}

// isSecondBuild reports whether the watcher would stop the build as a second one of its variant's run.
func (b *fakeBuild) isSecondBuild() bool { return b.story.run(b.variant).IsTwin(b.shown) }

// buildState is where a build is, as Jenkins has it.
type buildState string

const (
	inQueue  buildState = "in the queue"
	running  buildState = "running"
	stopped  buildState = "stopped"
	finished buildState = "finished"
)

func (b *fakeBuild) state() buildState {
	switch {
	case b.shown.Cancelled || b.shown.Result == "ABORTED":
		return stopped
	case b.shown.Finished || b.deleted:
		return finished
	case b.shown.Number == 0:
		return inQueue
	}
	return running
}
