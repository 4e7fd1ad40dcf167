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

// farm is a Jenkins with every project's jobs, and a ledger of what it was asked to build.
type farm struct {
	*jenkins.Server
	delay    atomic.Int64 // added to each request
	requests atomic.Int64

	// mu is held over each request for a build, so that the ledger numbers them as Jenkins does.
	mu       sync.Mutex
	numbers  map[string]int      // by job
	byCommit map[string][]*build // in the order of asking
	running  []*build            // oldest first
	held     map[string]bool     // commits whose builds stay in the queue until released
}

type build struct {
	job, variant, sha string
	parameters        map[string]string
	folder            string // the path of its job's page
	queued            time.Time
	// Once it has started.
	number int
	path   string
}

func newFarm(projects []*project) *farm {
	f := &farm{Server: jenkins.New(jenkins.Options{User: jenkinsUser, Token: jenkinsToken}),
		numbers: map[string]int{}, byCommit: map[string][]*build{}, held: map[string]bool{}}
	for _, p := range projects {
		for _, v := range p.Variants {
			f.SetJob(v.Path(matrix.Target{}), jenkins.Job{Parameters: jenkins.Strings("CI_BOT_RUN", "CI_BOT_VARIANT", "HEAD_SHA", "CMAKE_ARGS")})
		}
	}
	return f
}

func (f *farm) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.requests.Add(1)
	time.Sleep(time.Duration(f.delay.Load()))
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/buildWithParameters"):
		f.enqueue(w, r)
	case strings.HasPrefix(path, "/computer/") && !strings.Contains(r.URL.RawQuery, "actions"):
		f.listExecutors(w, r)
	default:
		f.Server.ServeHTTP(w, r)
		if stopped, ok := strings.CutSuffix(path, "stop"); ok {
			f.forget(stopped)
		}
	}
}

// enqueue's answer is small, and so is not sent while the lock is held.
func (f *farm) enqueue(w http.ResponseWriter, r *http.Request) {
	b := &build{folder: strings.TrimSuffix(r.URL.Path, "buildWithParameters"), variant: r.FormValue("CI_BOT_VARIANT"), sha: r.FormValue("HEAD_SHA"),
		parameters: map[string]string{}}
	b.job = strings.Trim(strings.ReplaceAll(b.folder, "/job/", "/"), "/")
	for name := range r.PostForm {
		b.parameters[name] = r.PostForm.Get(name)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.held[b.sha] {
		r.Form.Set("delay", "3600sec")
	}
	if f.Server.ServeHTTP(w, r); !strings.Contains(w.Header().Get("Location"), "/queue/item/") {
		return
	}
	b.queued, f.byCommit[b.sha] = time.Now(), append(f.byCommit[b.sha], b)
	if !f.held[b.sha] {
		f.started(b)
	}
}

func (f *farm) started(b *build) {
	f.numbers[b.job]++
	b.number = f.numbers[b.job]
	b.path, f.running = b.folder+strconv.Itoa(b.number)+"/", append(f.running, b)
}

func (f *farm) hold(sha string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.held[sha] = true
}

// release starts builds that are held: an equal request merges with a queued one, and ends its delay.
func (f *farm) release(builds ...*build) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, b := range builds {
		f.Trigger(b.job, jenkinsUser, b.parameters)
		f.started(b)
		delete(f.held, b.sha)
	}
}

// listExecutors writes what the stand-in would, from the ledger. The stand-in
// does it by reflection under its one lock, for which each start would wait.
func (f *farm) listExecutors(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	running := slices.Clone(f.running)
	f.mu.Unlock()
	var text bytes.Buffer
	list := func(opening string) {
		for i, b := range running {
			if i > 0 {
				text.WriteByte(',')
			}
			for _, part := range []string{opening, `","url":"http://`, r.Host, b.path, `"}}`} {
				text.WriteString(part)
			}
		}
	}
	text.WriteString(`{"_class":"hudson.model.ComputerSet","computer":[{"_class":"hudson.model.Hudson$MasterComputer","executors":[],"oneOffExecutors":[`)
	list(`{"_class":"hudson.model.OneOffExecutor","currentExecutable":{"_class":"org.jenkinsci.plugins.workflow.job.WorkflowRun`)
	text.WriteString(`]},{"_class":"hudson.slaves.SlaveComputer","executors":[`)
	list(`{"currentExecutable":{"_class":"org.jenkinsci.plugins.workflow.support.steps.ExecutorStepExecution$PlaceholderTask$PlaceholderExecutable`)
	text.WriteString(`],"oneOffExecutors":[]}]}`)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(text.Len()))
	_, _ = text.WriteTo(w) // the client may have hung up
}

func (f *farm) forget(path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.running = slices.DeleteFunc(f.running, func(b *build) bool { return b.path == path })
}

// of lists the builds that were asked for on a commit.
func (f *farm) of(sha string) []*build {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.byCommit[sha])
}

func (f *farm) countRunning() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.running)
}

func (f *farm) end(b *build, result string) error {
	if !f.Finish(b.job, b.number, result) {
		return fmt.Errorf("build %d of %s was not running", b.number, b.job)
	}
	f.forget(b.path)
	return nil
}
