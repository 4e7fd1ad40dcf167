package github

import (
	"io"
	"net/http"
	"testing"
	"time"

	"ci-bot/internal/testenv"
)

func TestAnOldEventOutOfOrderHidesNoLabel(t *testing.T) {
	requests := 0
	c := connect(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests++; requests == 1 {
			w.Header().Set("Link", `<http://`+r.Host+r.URL.Path+`?page=2>; rel="next"`)
		}
		_, _ = io.WriteString(w, `[{"id": 3, "event": "closed", "created_at": "2020-01-01T00:00:00Z"},
			{"id": 2, "event": "labeled", "created_at": "2024-01-01T00:00:00Z", "actor": {"login": "x"}, "label": {"name": "request-ci"},
				"issue": {"number": 1, "pull_request": {}}},
			{"id": 1, "event": "closed", "created_at": "2020-01-01T00:00:00Z"}]`)
	}), &pauses{})
	events := testenv.Must(c.IssueEvents(t.Context(), "a/b", "", time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC)))(t).Items
	if len(events) != 1 || events[0].Labelling == nil || requests != 1 {
		t.Errorf("found %+v in %d requests", events, requests)
	}
}
