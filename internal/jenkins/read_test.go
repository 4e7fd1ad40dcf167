package jenkins

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"ci-bot/internal/call"
	standin "ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

func TestAPipelineOnAMachineIsListedOnceWithItsCauses(t *testing.T) {
	jenkins, c := withJob(t, standin.Job{Parameters: standin.Strings("A")})
	jenkins.Trigger("x", "someone", map[string]string{"A": "1"})
	active := underWay(t, c)
	if len(active) != 1 || !active[0].Others || active[0].Parameters["A"] != "1" {
		t.Errorf("%+v", active)
	}
}

func TestAMatrixBuildWaitsWhileItsRunsDo(t *testing.T) {
	jenkins, c := withJob(t, standin.Job{Matrix: true})
	jenkins.Trigger("x", "someone", nil)
	jenkins.Trigger("x", "someone", nil)
	jenkins.Trigger("x", "someone", nil)
	jenkins.QueueConfiguration("x", 1, "os=mac", "mac")
	jenkins.QueueConfiguration("x", 2, "os=bsd", "bsd")
	jenkins.RunConfiguration("x", 2, "os=linux", "", standin.Output{})
	var got []string
	for _, b := range underWay(t, c) {
		got = append(got, fmt.Sprintf("%s #%d %q %t", b.Job, b.Number, b.Wait.Why, b.OnMachine))
	}
	want := []string{`x #1 "There are no nodes with the label ‘mac’" false`, `x #2 "There are no nodes with the label ‘bsd’" true`, `x #3 "" false`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhyABuildWasAbortedIsNoCauseOfIt(t *testing.T) {
	jenkins, c := withJob(t, standin.Job{})
	jenkins.SetJob("parent", standin.Job{})
	jenkins.Trigger("parent", "someone", nil)
	jenkins.Abort("x", jenkins.StartChild("parent", 1, "x"), standin.CancelledByParent)
	if got := testenv.Must(c.UnaskedCauses(t.Context(), "x"))(t); !slices.Equal(got, []string{ByUpstream}) {
		t.Errorf("got %q", got)
	}
}

func TestCallersShareOneListingOfTheQueue(t *testing.T) {
	jenkins := standin.New(standin.Options{User: "u", Token: "t"})
	jenkins.SetJob("x", standin.Job{})
	var listings atomic.Int64
	synctest.Test(t, func(t *testing.T) {
		c := testenv.Must(New("http://jenkins.invalid", "u", "t", Through(inProcess(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/queue/") {
				listings.Add(1)
			}
			jenkins.ServeHTTP(w, r)
		}))))(t)
		underWay(t, c)
		jenkins.HoldQueue(true)
		jenkins.Trigger("x", "someone", nil)
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() {
				if _, found, err := c.Survey(t.Context(), "x"); err != nil || len(found) != 1 {
					t.Errorf("an item queued before the survey: %+v, %v", found, err)
				}
			})
		}
		underWay(t, c)
		callers.Wait()
	})
	if listings.Load() != 2 {
		t.Errorf("%d listings, want 2", listings.Load())
	}
}

func TestSlowListingsOfTheQueueDoNotPileUp(t *testing.T) {
	var open, overlaps atomic.Int64
	synctest.Test(t, func(t *testing.T) {
		c := testenv.Must(New("http://jenkins.invalid", "u", "t", Through(inProcess(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/queue/") {
				if open.Add(1) > 1 {
					overlaps.Add(1)
				}
				time.Sleep(50 * time.Second)
				open.Add(-1)
			}
			_, _ = io.WriteString(w, "{}") // a recorder takes everything
		}))))(t)
		var callers sync.WaitGroup
		for range 40 {
			callers.Go(func() {
				if _, err := c.Search(t.Context(), "x", 1); err != nil {
					t.Error(err)
				}
			})
			time.Sleep(time.Second)
		}
		callers.Wait()
	})
	if overlaps.Load() != 0 {
		t.Errorf("%d listings began while another was under way", overlaps.Load())
	}
}

// inProcess serves requests without a network, so that a test can use a fake clock.
type inProcess http.HandlerFunc

func (serve inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	serve(answer, r)
	return answer.Result(), context.Cause(r.Context())
}

func TestOnlyReadsEndAtTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := testenv.Must(New("http://jenkins.invalid", "u", "t", Timeout(20*time.Second), Through(inProcess(func(w http.ResponseWriter, r *http.Request) {
			takes := map[string]time.Duration{"/job/slow/api/json": 11 * time.Second, "/job/stuck/api/json": 21 * time.Second, "/job/x/build": 5 * time.Minute}
			select {
			case <-time.After(takes[r.URL.Path]):
			case <-r.Context().Done():
			}
			if r.Method == http.MethodPost {
				w.Header().Set("Location", "http://jenkins.invalid/queue/item/7/")
				w.WriteHeader(http.StatusCreated)
			}
			_, _ = io.WriteString(w, "{}") // a recorder takes everything
		}))))(t)
		testenv.Must(c.Job(t.Context(), "slow"))(t)
		if _, err := c.Job(t.Context(), "stuck"); !call.Is(err, call.Unknown) || !strings.Contains(err.Error(), "--jenkins-timeout") {
			t.Errorf("a read past the timeout: %v", err)
		}
		if id, _, err := c.Start(t.Context(), "x", false, nil); id != 7 || err != nil {
			t.Errorf("a trigger that waits five minutes: item %d, %v", id, err)
		}
	})
}

func TestAnAnswerOverTheLimitIsRefused(t *testing.T) {
	padded := func(size int) string { return strings.Repeat(" ", size) + `{"nextBuildNumber": 3}` }
	if job, err := answering(t, 200, padded(2*smallAnswer)).Job(t.Context(), "x"); err != nil || job.NextBuild != 3 {
		t.Errorf("a large answer: %+v, %v", job, err)
	}
	if _, err := answering(t, 200, padded(maxJob)).Job(t.Context(), "x"); !call.Is(err, call.Refused) || !strings.Contains(err.Error(), "4 MiB") {
		t.Errorf("one over the limit: %v", err)
	}
}

func TestAJobSaysWhichParametersAreOfPlugins(t *testing.T) {
	_, c := withJob(t, standin.Job{Parameters: []standin.Parameter{{Name: "A"}, {Name: "B", Type: "Boolean"},
		{Name: "C", Type: "Choice", Choices: []string{"x"}}, {Name: "D", Type: "ExtendedChoice"}, {Name: "E", Type: "Git"}}})
	var ofPlugins string
	for _, p := range testenv.Must(c.Job(t.Context(), "x"))(t).Parameters {
		if p.OfPlugin {
			ofPlugins += p.Name
		}
	}
	if ofPlugins != "DE" {
		t.Errorf("got %q, want DE", ofPlugins)
	}
}
