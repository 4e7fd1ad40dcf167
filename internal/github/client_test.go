package github

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	standin "ci-bot/internal/standin/github"
	"ci-bot/internal/standin/openapi"
	"ci-bot/internal/testenv"
)

type pauses struct{ until time.Time }

func (p *pauses) PausedUntil(context.Context, string) (time.Time, error) { return p.until, nil }

func (p *pauses) Pause(_ context.Context, _ string, until time.Time) error {
	p.until = until
	return nil
}

func connect(t testing.TB, handler http.Handler, p *pauses) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return testenv.Must(New(Options{URL: server.URL, Token: "token", Pauses: p}))(t)
}

func setUp(t *testing.T) (*standin.Server, *Client, *pauses) {
	github, p := standin.New(standin.Options{Repository: "a/b", Token: "token", Login: "robot"}), &pauses{}
	return github, connect(t, openapi.Check(t, github), p), p
}

func TestALimitStopsAllRequestsUntilItEnds(t *testing.T) {
	for _, limit := range []standin.Limit{{Status: 403}, {Status: 429}, {Status: 403, Secondary: true}, {Status: 429, Secondary: true}} {
		github, c, p := setUp(t)
		subject := ci.PR("a/b", github.OpenPR(standin.NewPR{Author: "x"}))
		limit.Until = time.Now().Add(20 * time.Minute)
		github.Limit(limit)
		for range 3 {
			_, err := c.Comment(t.Context(), subject, "hello")
			if ends := call.AsFailure(err).NotBefore; !call.Is(err, call.NotDone) || ends.Sub(limit.Until).Abs() > time.Minute || ends.Before(limit.Until) {
				t.Errorf("%+v: %v, until %v", limit, err, ends)
			}
		}
		if sent := github.Usage().Requests; sent != 1 {
			t.Errorf("%+v: %d requests", limit, sent)
		}

		// The library must keep no limit of its own.
		p.until = time.Time{}
		if _, _ = c.Facts(t.Context(), subject); github.Usage().Requests != 2 {
			t.Errorf("%+v: no request after the pause", limit)
		}
	}
}

func TestTheQuotaRunningLow(t *testing.T) {
	github, c, p := setUp(t)
	subject := ci.PR("a/b", github.OpenPR(standin.NewPR{Author: "x"}))
	for _, step := range []struct {
		left           int
		scarce, paused bool
	}{{600, false, false}, {400, true, false}, {1, true, true}} {
		github.SetRemaining(step.left)
		testenv.Must(c.Facts(t.Context(), subject))(t)
		if scarce, paused := c.ScarceUntil("a/b").After(time.Now()), p.until.After(time.Now()); scarce != step.scarce || paused != step.paused {
			t.Errorf("%+v: scarce %v, paused %v", step, scarce, paused)
		}
	}
}

func TestLimitsThatNameNoEnd(t *testing.T) {
	for status, message := range map[int]string{403: "You have exceeded a secondary rate limit", 422: "was submitted too quickly", 429: ""} {
		p := &pauses{}
		c := connect(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, message, status) }), p)
		if _, err := c.Comment(t.Context(), ci.PR("a/b", 1), "hello"); !call.Is(err, call.NotDone) || time.Until(p.until) < 30*time.Second {
			t.Error(status, err, p.until)
		}
	}
}

func TestAPlain403IsNoLimit(t *testing.T) {
	p := &pauses{}
	c := connect(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"message": "Resource not accessible"}`, http.StatusForbidden)
	}), p)
	if _, err := c.Login(t.Context()); !call.Is(err, call.Denied) || !p.until.IsZero() {
		t.Error(err, p.until)
	}
}

func TestTheTokenFollowsNoRedirectToAnotherHost(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	if _, err := connect(t, http.RedirectHandler(elsewhere.URL, http.StatusFound), &pauses{}).Login(t.Context()); err == nil {
		t.Error("no error")
	}
}

func TestListingsPageAndThenCostNothing(t *testing.T) {
	github, c, _ := setUp(t)
	number := github.OpenPR(standin.NewPR{Author: "x"})
	own := github.Comment(number, "robot", "marker")
	for range 2 * perPage {
		github.Comment(number, "x", "marker")
	}
	first := testenv.Must(c.ChangedComments(t.Context(), "a/b", "", time.Time{}))(t)
	charged := github.Usage().Charged
	second := testenv.Must(c.ChangedComments(t.Context(), "a/b", first.ETag, time.Time{}))(t)
	if len(first.Items) != 2*perPage+1 || len(second.Items) != 0 || second.ETag != first.ETag || github.Usage().Charged != charged {
		t.Errorf("%d items, then %d for %d requests", len(first.Items), len(second.Items), github.Usage().Charged-charged)
	}
	if id := testenv.Must(c.FindComment(t.Context(), ci.PR("a/b", number), "marker", time.Now().Add(-time.Hour)))(t); id != own {
		t.Errorf("found comment %d, not ci-bot's own %d", id, own)
	}
}
