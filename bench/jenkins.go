package main

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ci-bot/internal/matrix"
	"ci-bot/internal/standin/jenkins"
)

const jenkinsUser, jenkinsToken = "robot", "jenkins-token"

// fakeJenkins is the Jenkins stand-in with every project's jobs, and a ledger of the builds that were requested.
type fakeJenkins struct {
	*jenkins.Server
	delay       atomic.Int64 // added to each request
	listingTime atomic.Int64 // added to each listing of the executors

	// These count what has been answered.
	requests, listings atomic.Int64
	busy               atomic.Int64 // the sum of the requests' durations
	listedAt           atomic.Pointer[time.Time]

	// starting is held over each request for a build, so that the ledger numbers them as Jenkins does.
	starting sync.Mutex
	held     map[string]bool // commits whose builds stay in the queue until released

	mu       sync.Mutex
	numbers  map[string]int             // by job
	byCommit map[string][]*trackedBuild // in the order of asking
	running  []*trackedBuild            // oldest first
}

type trackedBuild struct {
	job, variant, sha string
	parameters        map[string]string
	folder            string // the path of its job's page
	queued            time.Time
	// Once it has started.
	number int
	path   string
}

func newFakeJenkins(projects []*project) *fakeJenkins {
	f := &fakeJenkins{Server: jenkins.New(jenkins.Options{User: jenkinsUser, Token: jenkinsToken}),
		numbers: map[string]int{}, byCommit: map[string][]*trackedBuild{}, held: map[string]bool{}}
	for _, p := range projects {
		for _, v := range p.Variants {
			f.SetJob(v.Path(matrix.Target{}), jenkins.Job{Parameters: jenkins.Strings("CI_BOT_RUN", "CI_BOT_VARIANT", "HEAD_SHA", "CMAKE_ARGS")})
		}
	}
	return f
}

func (f *fakeJenkins) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began, path := time.Now(), r.URL.Path
	listing := strings.HasPrefix(path, "/computer/") && !strings.Contains(r.URL.RawQuery, "actions")
	time.Sleep(time.Duration(f.delay.Load()))
	switch {
	case strings.HasSuffix(path, "/buildWithParameters"):
		f.enqueue(w, r)
	case listing:
		time.Sleep(time.Duration(f.listingTime.Load()))
		f.listExecutors(w, r)
	default:
		f.Server.ServeHTTP(w, r)
		if stopped, ok := strings.CutSuffix(path, "stop"); ok {
			f.forget(stopped)
		}
	}
	ended := time.Now()
	f.requests.Add(1)
	f.busy.Add(int64(ended.Sub(began)))
	if listing {
		f.listedAt.Store(&ended)
		f.listings.Add(1)
	}
}

// enqueue handles a request for a build. The answer is small enough to stay buffered, so no network write happens
// under the lock.
func (f *fakeJenkins) enqueue(w http.ResponseWriter, r *http.Request) {
	b := &trackedBuild{folder: strings.TrimSuffix(r.URL.Path, "buildWithParameters"), variant: r.FormValue("CI_BOT_VARIANT"), sha: r.FormValue("HEAD_SHA"),
		parameters: map[string]string{}}
	b.job = strings.Trim(strings.ReplaceAll(b.folder, "/job/", "/"), "/")
	for name := range r.PostForm {
		b.parameters[name] = r.PostForm.Get(name)
	}
	f.starting.Lock()
	defer f.starting.Unlock()
	if f.held[b.sha] {
		r.Form.Set("delay", "3600sec")
	}
	if f.Server.ServeHTTP(w, r); !strings.Contains(w.Header().Get("Location"), "/queue/item/") {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	b.queued, f.byCommit[b.sha] = time.Now(), append(f.byCommit[b.sha], b)
	if !f.held[b.sha] {
		f.started(b)
	}
}

func (f *fakeJenkins) started(b *trackedBuild) {
	f.numbers[b.job]++
	b.number = f.numbers[b.job]
	b.path, f.running = b.folder+strconv.Itoa(b.number)+"/", append(f.running, b)
}

func (f *fakeJenkins) hold(sha string) {
	f.starting.Lock()
	defer f.starting.Unlock()
	f.held[sha] = true
}

// release starts builds that are held: an equal request merges with a queued one, and ends its delay.
func (f *fakeJenkins) release(builds ...*trackedBuild) {
	f.starting.Lock()
	defer f.starting.Unlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, b := range builds {
		f.Trigger(b.job, jenkinsUser, b.parameters)
		f.started(b)
		delete(f.held, b.sha)
	}
}

// listExecutors writes the same listing as the stand-in, but from the ledger. The stand-in's own is slow and holds its
// lock, which would delay each request for a build.
func (f *fakeJenkins) listExecutors(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	running := slices.Clone(f.running)
	f.mu.Unlock()
	var text bytes.Buffer
	list := func(opening, fields string) {
		for i, b := range running {
			if i > 0 {
				text.WriteByte(',')
			}
			for _, part := range []string{opening, `",`, fields, `"url":"http://`, r.Host, b.path, `"}}`} {
				text.WriteString(part)
			}
		}
	}
	text.WriteString(`{"_class":"hudson.model.ComputerSet","computer":[{"_class":"hudson.model.Hudson$MasterComputer","executors":[],"oneOffExecutors":[`)
	list(`{"_class":"hudson.model.OneOffExecutor","currentExecutable":{"_class":"org.jenkinsci.plugins.workflow.job.WorkflowRun`,
		`"building":true,"inProgress":true,`)
	text.WriteString(`]},{"_class":"hudson.slaves.SlaveComputer","executors":[`)
	list(`{"currentExecutable":{"_class":"org.jenkinsci.plugins.workflow.support.steps.ExecutorStepExecution$PlaceholderTask$PlaceholderExecutable`, "")
	text.WriteString(`],"oneOffExecutors":[]}]}`)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(text.Len()))
	_, _ = text.WriteTo(w) // the client may have hung up
}

func (f *fakeJenkins) forget(path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.running = slices.DeleteFunc(f.running, func(b *trackedBuild) bool { return b.path == path })
}

// of lists the builds that were asked for on a commit.
func (f *fakeJenkins) of(sha string) []*trackedBuild {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.byCommit[sha])
}

func (f *fakeJenkins) countRunning() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.running)
}

func (f *fakeJenkins) end(b *trackedBuild, result string) error {
	if !f.Finish(b.job, b.number, result) {
		return fmt.Errorf("build %d of %s was not running", b.number, b.job)
	}
	f.forget(b.path)
	return nil
}
