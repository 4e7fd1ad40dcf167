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

// request is one HTTP request to the dashboard or the API. Viewer is set if its path names a project.
type request struct {
	*Site
	view.Viewer
	http       *http.Request
	ctx        context.Context
	query      url.Values
	visit      visit
	config     *Config // with only the projects that the visitor may see
	repository string
}

func (s *Site) newRequest(r *http.Request) (*request, error) {
	if len(r.URL.RawQuery) > maxQuery {
		return nil, refuse(http.StatusBadRequest, "The query is over the limit of %d bytes.", maxQuery)
	}
	q := &request{Site: s, http: r, ctx: r.Context(), query: r.URL.Query(), visit: s.visitOf(r)}
	q.config = q.visit.config
	if name := repositoryOf(r); name != "" {
		if q.config.Projects[name] == nil {
			return nil, refuse(http.StatusNotFound, "The config has no project for %s.", name)
		}
		q.selectProject(name)
	}
	return q, nil
}

func (q *request) selectProject(repository string) {
	q.repository, q.Viewer = repository, q.viewer(q.config.Projects[repository])
}

func (q *request) viewer(p *matrix.Project) view.Viewer {
	return view.Viewer{Writer: report.Writer{Project: p, Login: q.GitHub.KnownLogin(), Now: time.Now(), Link: q.Link}}
}

func (q *request) number(name string, fallback, most int) (int, error) {
	text := strings.TrimSpace(q.query.Get(name))
	if text == "" {
		return fallback, nil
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

// filter reads the query's filter. A variant that the project lacks is refused by the API, and pointed out by a page.
func (q *request) filter() (view.Filter, error) {
	get := func(name string) string { return strings.TrimSpace(q.query.Get(name)) }
	f := view.Filter{Text: get("q"), Standing: view.Standing(get("standing")), Base: get("base"), Failing: get("failing")}
	if f.Standing != "" && !slices.Contains(view.OpenStandings, f.Standing) {
		return f, refuse(http.StatusBadRequest, "standing must be one of %v.", view.OpenStandings)
	}
	if fault := q.variantFault(f.Failing); fault != "" && q.isAPI() {
		return f, refuse(http.StatusBadRequest, "%s", fault)
	}
	return f, nil
}

// variantFault says what is wrong with a variant's name, if one is given and the project lacks it.
func (q *request) variantFault(name string) string {
	if name == "" || q.Project.Variant(name) != nil {
		return ""
	}
	return "The project has no variant " + name + "."
}

func (q *request) isAPI() bool { return strings.HasPrefix(q.http.URL.Path, apiRoot+"/") }

// state reads the subject that the path names.
func (q *request) state() (ci.State, error) {
	subject, err := q.head()
	if err != nil {
		return ci.State{}, err
	}
	if subject.IsPR() {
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

// storable reports whether PostgreSQL accepts text as an argument of a query.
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

// paging names a list's query parameter for the page number, and its page size unless perPage is given.
type paging struct {
	parameter string
	fallback  int
}

var byPage = paging{"page", 50}

// paged reads the page that the request asks for. Past the end, the API gives no items. A reader gets the last page
// instead, since an empty list would claim that there is nothing.
func paged[T any](q *request, by paging, read func(store.Page) (items []T, total int, err error)) (l list[T], err error) {
	if l.Page, err = q.number(by.parameter, 1, maxPage); err != nil {
		return l, err
	}
	if l.PerPage, err = q.number("perPage", by.fallback, maxPerPage); err != nil {
		return l, err
	}
	l.Items, l.Total, err = read(store.Page{Skip: l.First() - 1, Size: l.PerPage})
	last := max((l.Total+l.PerPage-1)/l.PerPage, 1)
	if err == nil && l.Page > last && !q.isAPI() {
		l.Page = last
		l.Items, l.Total, err = read(store.Page{Skip: l.First() - 1, Size: l.PerPage})
	}
	if l.Items == nil {
		l.Items = []T{}
	}
	if l.Page*l.PerPage < l.Total {
		l.Next = q.queryWith(by.parameter, strconv.Itoa(l.Page+1))
	}
	if l.Page > 1 {
		l.Previous = q.queryWith(by.parameter, strconv.Itoa(min(l.Page-1, last)))
	}
	return l, err
}

// pageOf returns the requested page of a list that is already in memory.
func pageOf[T any](q *request, by paging, all []T) (list[T], error) {
	return paged(q, by, func(p store.Page) ([]T, int, error) { return store.Cut(all, p), len(all), nil })
}

// queryWith returns the request's query with these pairs of names and values changed. An empty value removes
// its name.
func (q *request) queryWith(changes ...string) string {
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
