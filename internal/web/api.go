package web

import (
	"encoding/json"
	"net/http"

	"go.yaml.in/yaml/v4"

	"ci-bot/internal/ci"
	"ci-bot/internal/view"
)

const (
	apiRoot      = "/api/v1"
	projectRoute = "/projects/{owner}/{name}"
	pullRoute    = projectRoute + "/pulls/{number}"
	headRoute    = projectRoute + "/heads/{commit}/{branch...}"
)

// endpoints returns the handler for each route of the API, which openapi.yaml describes.
func (s *Site) endpoints() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"/openapi.json": asJSON(s, description),
		"/projects":     asJSON(s, func(q *request) (list[view.Project], error) { return q.projects(byPage) }),
		projectRoute: asJSON(s, func(q *request) (view.Project, error) {
			open, err := q.Store.OpenPRs(q.ctx)
			return q.Describe(open[q.repository]), err
		}),
		projectRoute + "/pulls": asJSON(s, withInput((*request).openPulls, func(q *request, pulls []*view.Pull) (l list[*view.Pull], err error) {
			filter, err := q.filter()
			if err != nil {
				return l, err
			}
			return q.filtered(pulls, filter)
		})),
		projectRoute + "/branches": asJSON(s, withInput((*request).openPulls, func(q *request, pulls []*view.Pull) (list[view.Branch], error) {
			return q.branches(q.bases(pulls), byPage)
		})),
		pullRoute: asJSON(s, withInput((*request).state, func(q *request, state ci.State) (view.Pull, error) {
			peers, err := q.peers(state.Facts.SHA)
			return q.Pull(state, peers), err
		})),
		pullRoute + "/commits":  asJSON(s, withInput((*request).state, (*request).commits)),
		pullRoute + "/comments": asJSON(s, withInput((*request).state, func(q *request, state ci.State) (list[view.Comment], error) { return q.comments(state, byPage) })),
		headRoute:               asJSON(s, withInput((*request).state, (*request).commits)),
		projectRoute + "/usage": asJSON(s, withInput((*request).period, (*request).usage)),
		projectRoute + "/flakes": asJSON(s, withInput((*request).period, func(q *request, period view.Period) (list[view.Flake], error) {
			return q.flakes(period, byPage)
		})),
		projectRoute + "/flaky-tests": asJSON(s, withInput((*request).period, func(q *request, period view.Period) (list[view.FlakyTest], error) {
			return q.flakyTests(period, byPage)
		})),
		projectRoute + "/agents": asJSON(s, withInput((*request).period, func(q *request, period view.Period) (list[view.Agent], error) {
			return q.agents(period, byPage)
		})),
		projectRoute + "/breakages":  asJSON(s, func(q *request) (list[view.Breakage], error) { return q.breakages(byPage) }),
		projectRoute + "/exceptions": asJSON(s, func(q *request) (list[view.Exception], error) { return q.exceptions(byPage) }),
		projectRoute + "/config":     asJSON(s, (*request).loadedConfig),
		projectRoute + "/quota":      asJSON(s, (*request).quota),
	}
}

func (s *Site) apiRoutes(mux *router) {
	for route, handler := range s.endpoints() {
		mux.Handle("GET "+apiRoot+route, handler)
	}
	mux.HandleFunc("GET /api/", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusNotFound, refusal{Message: "There is no such route. " + apiRoot + "/openapi.json lists them."})
	})
}

// withInput returns a handler that calls read and, unless that fails, passes its value to answer.
func withInput[A, T any](read func(*request) (A, error), answer func(*request, A) (T, error)) func(*request) (T, error) {
	return func(q *request) (none T, err error) {
		value, err := read(q)
		if err != nil {
			return none, err
		}
		return answer(q, value)
	}
}

func asJSON[T any](s *Site, answer func(*request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if value, refused := serveLimited(s, r, answer); refused != nil {
			writeJSON(w, refused.Status, refused)
		} else {
			writeJSON(w, http.StatusOK, value)
		}
	}
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // this fails only if the client has gone
}

func description(*request) (document any, err error) {
	text, err := files.ReadFile("openapi.yaml")
	if err != nil {
		return nil, err
	}
	err = yaml.Unmarshal(text, &document)
	return document, err
}
