package jenkins

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	standin "ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

// The tests in this file run against the stand-in or, given its URL, a real
// Jenkins that has the two jobs that docs/testing.md describes.
const (
	slowJob   = "ci-bot-test/slow job" // a pipeline that runs until it is stopped
	queuedJob = "ci-bot-test/queued"   // a freestyle job for which there is no machine
)

func connect(t *testing.T, job string) *Client {
	if address := os.Getenv("CIBOT_TEST_JENKINS_URL"); address != "" {
		return testenv.Must(New(address, os.Getenv("CIBOT_TEST_JENKINS_USER"), os.Getenv("CIBOT_TEST_JENKINS_TOKEN")))(t)
	}
	jenkins := standin.New(standin.Options{User: "robot", Token: "token", ContextPath: "/ci", RootURL: "http://jenkins.invalid/"})
	jenkins.SetJob(job, standin.Job{Freestyle: job == queuedJob,
		Parameters: append(standin.Strings("CI_BOT_RUN"), standin.Parameter{Name: "FLAG", Type: "Boolean"})})
	jenkins.HoldQueue(job == queuedJob)
	return testenv.Must(New(host(t, jenkins)+"/ci/", "robot", "token"))(t)
}

func host(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func await(t *testing.T, what string, read func() (build.Snapshot, error), done func(build.Snapshot) bool) build.Snapshot {
	t.Helper()
	for giveUp := time.After(time.Minute); ; {
		b, err := read()
		if err == nil && done(b) {
			return b
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-giveUp:
			t.Fatalf("%s: still %+v, %v", what, b, err)
		}
	}
}

func underWay(t *testing.T, c *Client) []build.Snapshot {
	t.Helper()
	all, _, err := c.UnderWay(t.Context(), true)
	testenv.OK(t, err)
	return all
}

func TestABuildFromStartToStop(t *testing.T) {
	c, ctx := connect(t, slowJob), t.Context()
	job := testenv.Must(c.Job(ctx, slowJob))(t)
	if !job.Buildable || len(job.Parameters) != 2 || job.Parameters[0].Name != "CI_BOT_RUN" || !job.Parameters[1].Boolean {
		t.Fatalf("the job: %+v", job)
	}
	sent := map[string]string{"CI_BOT_RUN": rand.Text() + " &=+é", "FLAG": "True"}
	id, joined, err := c.Start(ctx, slowJob, true, sent)
	if err != nil || joined {
		t.Fatal(joined, err)
	}
	b := await(t, "to start", func() (build.Snapshot, error) { return c.Item(ctx, slowJob, id) }, func(b build.Snapshot) bool { return b.Number != 0 })
	if b.Number != job.NextBuild || b.QueueID != id || !b.Carries(sent) || !b.Ours || b.Others || b.Finished {
		t.Errorf("the build: %+v", b)
	}
	isIt := func(other build.Snapshot) bool {
		return other.Job == slowJob && other.Number == b.Number && other.Carries(sent)
	}
	if found := testenv.Must(c.Search(ctx, slowJob, b.Number))(t); len(found) != 1 || !isIt(found[0]) {
		t.Errorf("search: %+v", found)
	}
	if active := underWay(t, c); !slices.ContainsFunc(active, isIt) {
		t.Errorf("activity: %+v", active)
	}

	testenv.OK(t, c.Stop(ctx, b, build.Interrupt))
	b = await(t, "to end", func() (build.Snapshot, error) { return c.Build(ctx, slowJob, b.Number) }, func(b build.Snapshot) bool { return b.Finished })
	if b.Result != "ABORTED" {
		t.Errorf("the result: %+v", b)
	}
}

func TestAQueuedItem(t *testing.T) {
	c, ctx := connect(t, queuedJob), t.Context()
	start := func(run string) (int64, bool) {
		id, joined, err := c.Start(ctx, queuedJob, true, map[string]string{"CI_BOT_RUN": run})
		testenv.OK(t, err)
		return id, joined
	}
	run := rand.Text()
	first, _ := start(run)
	second, joined := start(run + "2")
	if second == first || joined {
		t.Error("a queued item kept another request out")
	}
	if again, joined := start(run); again != first || !joined {
		t.Errorf("an equal request: item %d, joined %v", again, joined)
	}
	if _, err := c.Item(ctx, slowJob, first); !call.Is(err, call.Missing) {
		t.Errorf("another job's item: %v", err)
	}
	for _, id := range []int64{first, second} {
		testenv.OK(t, c.Stop(ctx, build.Snapshot{Job: queuedJob, QueueID: id}, ""))
		if b := testenv.Must(c.Item(ctx, queuedJob, id))(t); !b.Cancelled {
			t.Errorf("not cancelled: %+v", b)
		}
	}
}

func TestRefusals(t *testing.T) {
	c, ctx := connect(t, slowJob), t.Context()
	if _, err := c.Job(ctx, "ci-bot-test/no#such?job"); !call.Is(err, call.Missing) {
		t.Errorf("a missing job: %v", err)
	}
	if _, _, err := c.Start(ctx, slowJob, false, nil); !call.Is(err, call.Outdated) {
		t.Errorf("no parameters for a job that has them: %v", err)
	}
	if _, err := testenv.Must(New(c.base, c.auth.Username, "wrong"))(t).Job(ctx, slowJob); !call.Is(err, call.Denied) {
		t.Errorf("a wrong token: %v", err)
	}
}
