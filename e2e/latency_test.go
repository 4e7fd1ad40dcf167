package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

// shipped is a world on the shipped config, with its 20 variants, that builds on command.
func shipped(t testing.TB) *world {
	w := newWorld(t, "")
	text := testenv.Must(os.ReadFile(filepath.Join(testenv.Root(t), "config", "jobs.yaml")))(t)
	w.config = writeFile(t, "jobs.yaml", strings.Replace(string(text), "trigger: auto", "trigger: manual", 1))
	for _, job := range mxnetJobs {
		w.jenkins.SetJob("mxnet-validation/"+job, jenkins.Job{Parameters: standard})
	}
	w.jenkins.HoldQueue(true)
	return w
}

// The proof of two round trips that needs no clock: no read is answered until
// all have been asked, and then no start is answered until all have been.
func TestAllBuildsStartOnTheSecondRoundTrip(t *testing.T) {
	t.Parallel()
	w := shipped(t)
	w.start()
	w.awaitFirstRound()
	pr := w.openPR()
	pr.awaitSummary("To start CI")

	together := func(count int64) func(*http.Request) {
		var arrived atomic.Int64
		all := make(chan struct{})
		return func(r *http.Request) {
			if arrived.Add(1) == count {
				close(all)
			}
			select {
			case <-all:
			case <-r.Context().Done():
				t.Errorf("%s waited in vain for the others", line(r))
			}
		}
	}
	// The pull request, the permission, two teams and eleven jobs; then twenty builds.
	reads, starts := together(15), together(20)
	barrier := fault(func(rw http.ResponseWriter, r *http.Request, service http.Handler) {
		switch request := line(r); {
		case matches(request, "POST", "buildWithParameters"):
			starts(r)
		case matches(request, "GET", "/job/"), matches(request, "GET", "/pulls/1") && !strings.HasSuffix(request, "reviews"), matches(request, "GET", "/committer"):
			reads(r)
		}
		service.ServeHTTP(rw, r)
	})
	w.toGitHub.fault.Store(&barrier)
	w.toJenkins.fault.Store(&barrier)
	contains(t, pr.say("committer", "@bot run ci [all]"), "triggered")
	equal(t, "queued items", len(w.jenkins.Queue()), 20)
}
