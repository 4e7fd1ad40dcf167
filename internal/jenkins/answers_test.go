package jenkins

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	standin "ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

func answering(t *testing.T, status int, body string, header ...string) *Client {
	return testenv.Must(New(host(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body)) // the client tells if it went wrong
	})), "alice", "token"))(t)
}

// first is the first build of the job "x".
var first = BuildID{Job: "x", Number: 1}

// withJob is a stand-in that has the job "x", and its client.
func withJob(t *testing.T, job standin.Job) (*standin.Server, *Client) {
	jenkins := standin.New(standin.Options{User: "u", Token: "t"})
	jenkins.SetJob("x", job)
	return jenkins, testenv.Must(New(host(t, jenkins), "u", "t"))(t)
}

func TestAnswersRecordedFromRealServers(t *testing.T) {
	ctx := t.Context()
	brief := func(b build.Snapshot, err error) string {
		return fmt.Sprintf("#%d q%d %v %q cancelled=%v ours=%v %v", b.Number, b.QueueID, b.Finished, b.Result, b.Cancelled, b.Ours, err)
	}
	build := func(c *Client) string { return brief(c.Build(ctx, "x", 1)) }
	queued := func(c *Client) string { return brief(c.Item(ctx, "test", 143)) }
	cases := map[string]struct {
		read func(*Client) string
		want string
	}{
		"build-freestyle-finished.json": {func(c *Client) string {
			b, err := c.Build(ctx, "x", 1)
			return fmt.Sprint(brief(b, err), b.Parameters, b.Duration)
		}, `#10 q73 true "SUCCESS" cancelled=false ours=false <nil>map[bear:true fish:salmon] 1m0.75s`},
		"build-multibranch-pr-aborted.json": {build, `#1 q0 true "ABORTED" cancelled=false ours=false <nil>`},
		// BuildData names a commit here, but not reliably the head.
		"build-multibranch-pr-success.json": {func(c *Client) string {
			b, err := c.Build(ctx, "x", 1)
			return fmt.Sprintf("%s %q %v", b.Result, b.Revision, err)
		}, `SUCCESS "" <nil>`},
		"build-running.json": {func(c *Client) string {
			b, err := c.Build(ctx, "x", 1)
			return fmt.Sprint(b.Number, b.Finished, b.Ours, b.Parameters["PR_ID"], err)
		}, "32777 false true34761<nil>"},
		"job-freestyle-parameterised.json": {func(c *Client) string {
			return fmt.Sprint(c.Job(ctx, "fish")) + fmt.Sprint(c.Defaults(ctx, "fish"))
		}, "{true 8 [{bear true [] false} {fish false [] false}]} <nil>map[bear:true fish:salmon] <nil>"},
		"queue-item-blocked.json":   {queued, `#0 q143 false "" cancelled=false ours=true <nil>`},
		"queue-item-cancelled.json": {queued, `#0 q143 false "" cancelled=true ours=true <nil>`},
		"queue-item-started.json": {func(c *Client) string {
			var i item
			return fmt.Sprint(c.get(ctx, "/", "", "", &i), i.ID, i.Executable.Number)
		}, "<nil> 143 14"},
		"testreport-matrix.json": {func(c *Client) string {
			var failed []string
			err := c.TestResults(ctx, first, func(test TestCase) {
				if test.Status == TestFailed {
					failed = append(failed, test.Name+" on "+test.Configuration)
				}
			})
			return fmt.Sprint(failed, err)
		}, "[ember-cli-v3.18.0 on nodes=centos7-ppcle torrent-stream-v1.2.0 on nodes=centos7-ppcle] <nil>"},
	}
	paths := testenv.Must(filepath.Glob(filepath.Join(testenv.Shared(t, "jenkins-responses"), "*.json")))(t)
	if len(paths) != len(cases) {
		t.Fatalf("%d recordings for %d cases", len(paths), len(cases))
	}
	for _, path := range paths {
		c := cases[filepath.Base(path)]
		if got := c.read(answering(t, 200, string(testenv.Must(os.ReadFile(path))(t)))); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", filepath.Base(path), got, c.want)
		}
	}
}

func TestWhatAFailedStartMeans(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	for name, c := range map[string]struct {
		client *Client
		want   call.Cause
	}{
		"no connection":        {testenv.Must(New(closed.URL, "", ""))(t), call.NotDone},
		"a proxy's 504":        {answering(t, 504, ""), call.Unknown},
		"a login page":         {answering(t, 200, "<html>"), call.Unknown},
		"no queue item":        {answering(t, 201, "", "Location", "/job/x/"), call.Unknown},
		"a veto":               {answering(t, 302, "", "Location", "/job/x/"), call.Refused},
		"a status and X-Error": {answering(t, 403, "", "X-Error", "no: http://127.0.0.1/x"), call.Denied},
	} {
		_, _, err := c.client.Start(t.Context(), "x", false, nil)
		if !call.Is(err, c.want) || strings.Contains(call.AsFailure(err).Reason, "127.0.0.1") {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := answering(t, 200, "<html>").Job(t.Context(), "x"); !call.Is(err, call.Denied) {
		t.Errorf("a page in place of JSON: %v", err)
	}
	if _, err := answering(t, 404, "").Build(t.Context(), "x", 1); !call.Is(err, call.NotDone) {
		t.Errorf("a proxy's 404 must not say that there is no build: %v", err)
	}
}

func TestACancelledContextEndsTheRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := testenv.Must(New(host(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})), "", ""))(t)
	if _, err := c.Job(ctx, "x"); err == nil || !strings.Contains(err.Error(), "canceled") {
		t.Error(err)
	}
}

func TestSearchReachesPastTheNewestHundred(t *testing.T) {
	jenkins := standin.New(standin.Options{User: "u", Token: "t"})
	jenkins.SetJob("a/feature%2Fx", standin.Job{})
	for range 130 {
		jenkins.Trigger("a/feature%2Fx", "someone", nil)
	}
	jenkins.Replay("a/feature%2Fx", 130)
	found := testenv.Must(testenv.Must(New(host(t, jenkins), "u", "t"))(t).Search(t.Context(), "a/feature%2Fx", 7))(t)
	if len(found) != 125 || found[0].Number != 7 || !found[0].Others || found[0].Replay || !found[124].Replay {
		t.Errorf("%d builds, from %+v to %+v", len(found), found[0], found[len(found)-1])
	}
}

func TestACauseWithNoUserIsSomebodyElses(t *testing.T) {
	for class, want := range map[string]bool{"hudson.model.Cause$UpstreamCause": true, "hudson.triggers.TimerTrigger$TimerTriggerCause": true, "jenkins.branch.BranchIndexingCause": false} {
		b, err := answering(t, 200, `{"actions": [{"causes": [{"userId": "alice"}, {"_class": "`+class+`"}]}]}`).Build(t.Context(), "x", 1)
		if err != nil || !b.Ours || b.Others != want {
			t.Errorf("%s: %+v, %v", class, b, err)
		}
	}
}

func TestLocate(t *testing.T) {
	for address, want := range map[string]string{
		"https://h/ci/job/a/job/b%20c/7/": "a/b c 7", "job/a/12/": "a 12", "http://job/job/job/job/x": "job/x 0",
		"http://h/view/v/job/p/job/f%252Fx/": "p/f%2Fx 0", "http://h/job/2024/": "2024 0", "": " 0",
	} {
		if job, number := locate(address); fmt.Sprint(job, " ", number) != want {
			t.Errorf("%s: got %s %d, want %s", address, job, number, want)
		}
	}
}
