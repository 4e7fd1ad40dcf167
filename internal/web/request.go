package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
	"ci-bot/internal/view"
)

// Limits on what one request may ask for.
const (
	maxPerPage = 100
	maxPage    = 1_000_000
	maxDays    = 366
	maxQuery   = 2000 // bytes
)

// request is one reader's question. Viewer is set if its path names a project.
type request struct {
	*Site
	view.Viewer
	http       *http.Request
	ctx        context.Context
	query      url.Values
	config     *Config
	repository string
}

func (s *Site) newRequest(r *http.Request) (*request, error) {
	if len(r.URL.RawQuery) > maxQuery {
		return nil, refuse(http.StatusBadRequest, "The query is over the limit of %d bytes.", maxQuery)
	}
	q := &request{Site: s, http: r, ctx: r.Context(), query: r.URL.Query(), config: s.Config()}
	if owner := r.PathValue("owner"); owner != "" {
		name := strings.ToLower(owner + "/" + r.PathValue("name"))
		if q.config.Projects[name] == nil {
			return nil, refuse(http.StatusNotFound, "The config has no project for %s.", name)
		}
		q.turnTo(name)
	}
	return q, nil
}

func (q *request) turnTo(repository string) {
	q.repository, q.Viewer = repository, q.viewer(q.config.Projects[repository])
}

func (q *request) viewer(p *matrix.Project) view.Viewer {
	return view.Viewer{Writer: report.Writer{Project: p, Login: q.GitHub.KnownLogin(), Now: time.Now(), Link: q.Link}}
}

func (q *request) number(name string, usual, most int) (int, error) {
	text := strings.TrimSpace(q.query.Get(name))
	if text == "" {
		return usual, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, refuse(http.StatusBadRequest, "%s must be a whole number from 1 to %d.", name, most)
	}
	return n, nil
}

func (q *request) period() (view.Period, error) {
	days, err := q.number("days", 30, maxDays)
	return q.Last(days), err
}

func (q *request) filter() (view.Filter, error) {
	get := func(name string) string { return strings.TrimSpace(q.query.Get(name)) }
	f := view.Filter{Text: get("q"), Standing: view.Standing(get("standing")), Base: get("base"), Failing: get("failing")}
	if f.Standing != "" && !slices.Contains(view.OpenStandings, f.Standing) {
		return f, refuse(http.StatusBadRequest, "standing must be one of %v.", view.OpenStandings)
	}
	if f.Failing != "" && q.Project.Variant(f.Failing) == nil {
		return f, refuse(http.StatusBadRequest, "The project has no variant %s.", f.Failing)
	}
	return f, nil
}

// state reads the subject that the path names.
func (q *request) state() (ci.State, error) {
	subject := ci.Branch(q.repository, q.http.PathValue("branch"), q.http.PathValue("commit"))
	if subject.Branch == "" {
		number, _ := strconv.Atoi(q.http.PathValue("number")) // there is no number 0
		subject = ci.PR(q.repository, number)
	}
	if storable(subject.String()) {
		if state, err := q.Store.State(q.ctx, subject); err != nil || state.Facts.Known() {
			return state, err
		}
	}
	return ci.State{}, refuse(http.StatusNotFound, "ci-bot has no record of this. It has not seen it, or has kept it for as long as --retention says.")
}

// storable is false for text that PostgreSQL would refuse to look for.
func storable(text string) bool {
	return text == strings.ToValidUTF8(text, "") && !strings.Contains(text, "\x00")
}

// list is one page of a list.
type list[T any] struct {
	Items   []T `json:"items"`
	Total   int `json:"total"`
	Page    int `json:"page"`
	PerPage int `json:"perPage"`
	// Next and Previous are references relative to the request's address.
	Next     string `json:"next,omitempty"`
	Previous string `json:"previous,omitempty"`
}

// First and Last count from 1.
func (l list[T]) First() int { return (l.Page-1)*l.PerPage + 1 }
func (l list[T]) Last() int  { return l.First() + len(l.Items) - 1 }

// paging says how a list is paged: by which parameter, and how finely unless perPage says.
type paging struct {
	parameter string
	usual     int
}

var byPage = paging{"page", 50}

// paged reads the page that the request asks for.
func paged[T any](q *request, by paging, read func(store.Page) (items []T, total int, err error)) (l list[T], err error) {
	if l.Page, err = q.number(by.parameter, 1, maxPage); err != nil {
		return l, err
	}
	if l.PerPage, err = q.number("perPage", by.usual, maxPerPage); err != nil {
		return l, err
	}
	if l.Items, l.Total, err = read(store.Page{Skip: l.First() - 1, Size: l.PerPage}); l.Items == nil {
		l.Items = []T{}
	}
	if l.Page*l.PerPage < l.Total {
		l.Next = q.with(by.parameter, strconv.Itoa(l.Page+1))
	}
	if l.Page > 1 {
		l.Previous = q.with(by.parameter, strconv.Itoa(l.Page-1))
	}
	return l, err
}

// pageOf pages a list that is at hand.
func pageOf[T any](q *request, by paging, all []T) (list[T], error) {
	return paged(q, by, func(p store.Page) ([]T, int, error) { return store.Cut(all, p), len(all), nil })
}

// with is the request's query with these names and values changed. An empty value removes its name.
func (q *request) with(changes ...string) string {
	query := q.http.URL.Query()
	for change := range slices.Chunk(changes, 2) {
		if query.Set(change[0], change[1]); change[1] == "" {
			query.Del(change[0])
		}
	}
	return "?" + query.Encode()
}

func each[A, B any](items []A, show func(A) B) []B {
	shown := make([]B, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return shown
}
