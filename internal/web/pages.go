package web

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
	"ci-bot/internal/view"
)

var templates = template.Must(template.New("").Funcs(formats).ParseFS(files, "pages/*.html"))

// page is what a template is given. Each has its own Body.
type page struct {
	Template, Title string
	Root            string // leads from the page to the dashboard's root
	Repository      string // of the project that it is in, if any
	Projects        int
	Faulty          bool // the config on disk is
	Demo            string
	Body            any
}

// Project leads to the project's grid.
func (p page) Project() string { return p.Root + report.ProjectPath(p.Repository) }

// Pull leads to a pull request of the project.
func (p page) Pull(number int) string {
	return p.Root + report.SubjectPath(ci.PR(p.Repository, number))
}

// Head leads to a head of one of its branches.
func (p page) Head(branch, sha string) string {
	return p.Root + report.SubjectPath(ci.Branch(p.Repository, branch, sha))
}

func (s *Site) pageRoutes(mux *http.ServeMux) {
	mux.Handle("GET /{$}", s.asHTML(home))
	mux.Handle("GET "+projectRoute, s.asHTML(grid))
	mux.Handle("GET "+projectRoute+"/admin", s.asHTML(given((*request).period, admin)))
	mux.Handle("GET "+pullRoute, s.asHTML(given((*request).state, subject)))
	mux.Handle("GET "+headRoute, s.asHTML(given((*request).state, subject)))
	mux.Handle("GET /", s.asHTML(func(*request) (page, error) { return page{}, refuse(http.StatusNotFound, "There is no such page.") }))
}

func (s *Site) asHTML(show func(*request) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		render := func(p page) ([]byte, error) {
			config := s.Config()
			p.Root, p.Demo = "./"+strings.Repeat("../", strings.Count(r.URL.EscapedPath(), "/")-1), s.Demo
			p.Projects, p.Faulty = len(config.Projects), config.Faults != ""
			var text bytes.Buffer
			err := templates.ExecuteTemplate(&text, p.Template+".html", p)
			return text.Bytes(), err
		}
		text, refused := inTurn(s, r, given(show, func(q *request, p page) ([]byte, error) {
			p.Repository = q.repository
			return render(p)
		}))
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if refused != nil {
			w.WriteHeader(refused.Status)
			text, _ = render(page{Template: "refusal", Title: http.StatusText(refused.Status), Body: refused.Message}) // the status tells enough
		}
		_, _ = w.Write(text) // the reader has gone
	}
}

// home lists the projects, unless there is only one.
func home(q *request) (page, error) {
	if len(q.config.Projects) == 1 {
		for repository := range q.config.Projects {
			q.turnTo(repository)
		}
		return grid(q)
	}
	projects, err := q.projects(paging{"page", maxPerPage})
	return page{Template: "projects", Title: "Projects", Body: projects}, err
}

// gridPage is for a committer: what can merge?
type gridPage struct {
	Filter   view.Filter
	Picked   string // the columns, as a command's list
	Tabs     []tab
	Bases    []string
	Variants []view.Variant
	Columns  []column
	Branches list[view.Branch]
	Pulls    list[*view.Pull]
}

type tab struct {
	Standing view.Standing // none for all
	Count    int
	Link     string
}

type column struct {
	view.Variant
	Index int  // among the project's variants
	Opens bool // it is its job's first
}

func grid(q *request) (p page, err error) {
	g := gridPage{Picked: q.query.Get("variants"), Variants: q.Describe(0).Variants}
	if g.Filter, err = q.filter(); err != nil {
		return p, err
	}
	pulls, err := q.openPulls()
	if err != nil {
		return p, err
	}
	for _, standing := range slices.Concat([]view.Standing{""}, view.OpenStandings) {
		t, filter := tab{Standing: standing, Link: q.with("standing", string(standing), "page", "")}, g.Filter
		filter.Standing = standing
		for _, pull := range pulls {
			if filter.Keeps(pull) {
				t.Count++
			}
		}
		g.Tabs = append(g.Tabs, t)
	}
	g.Bases = q.bases(pulls)
	shown := g.Bases
	if slices.Contains(shown, g.Filter.Base) {
		shown = []string{g.Filter.Base}
	}
	var failures [3]error
	g.Columns, failures[0] = q.columns(g.Picked, g.Variants)
	g.Branches, failures[1] = q.branches(shown, paging{"branchPage", 3})
	g.Pulls, failures[2] = q.filtered(pulls, g.Filter)
	return page{Template: "grid", Title: q.repository, Body: g}, errors.Join(failures[:]...)
}

// columns picks variants as the list of a command does.
func (q *request) columns(picked string, variants []view.Variant) (columns []column, err error) {
	words := strings.FieldsFunc(picked, func(r rune) bool { return strings.ContainsRune(", \t[]", r) })
	selection := q.Project.Select(words, len(words) > 0, func(*matrix.Variant) bool { return true })
	if len(selection.Unknown) > 0 {
		return nil, refuse(http.StatusBadRequest, "No job or variant matches %s.", selection.Unknown[0].Name)
	}
	for i, v := range q.Project.Variants {
		if slices.Contains(selection.Variants, v) {
			columns = append(columns, column{variants[i], i, len(columns) == 0 || columns[len(columns)-1].Job != v.Job.Name})
		}
	}
	return columns, nil
}

// subjectPage is for an author: what happened to my pull request? A head of a branch has only its runs.
type subjectPage struct {
	Branch      string
	Pull        view.Pull
	Explanation string // of the gate, in Markdown
	Commits     list[view.Commit]
	Comments    list[view.Comment]
}

func subject(q *request, s ci.State) (p page, err error) {
	b := subjectPage{Branch: s.Subject.Branch}
	if b.Commits, err = q.commits(s); err != nil || b.Branch != "" {
		return page{Template: "subject", Title: b.Branch + " at " + ci.Short(s.Facts.SHA), Body: b}, err
	}
	peers, err := q.peers(s.Facts.SHA)
	if err != nil {
		return p, err
	}
	b.Pull, b.Explanation = q.Pull(s, peers), q.Explanation(s, peers)
	b.Comments, err = q.comments(s, paging{"commentPage", 20})
	return page{Template: "subject", Title: fmt.Sprintf("#%d %s", s.Subject.Number, cmp.Or(s.Facts.Title, q.repository)), Body: b}, err
}

// adminPage is for an admin: where do the machine hours go?
type adminPage struct {
	Days       int
	Periods    []int
	Usage      usage
	Flakes     list[view.Flake]
	Exceptions list[view.Exception]
	Config     loaded
	Quota      quota
}

func admin(q *request, period view.Period) (page, error) {
	b := adminPage{Days: period.Days, Periods: []int{7, 30, 90}}
	var failures [5]error
	b.Usage, failures[0] = q.usage(period)
	b.Flakes, failures[1] = q.flakes(period, paging{"flakePage", 10})
	b.Exceptions, failures[2] = q.exceptions(paging{"exceptionPage", 10})
	b.Config, failures[3] = q.loaded()
	b.Quota, failures[4] = q.quota()
	return page{Template: "admin", Title: "Admin · " + q.repository, Body: b}, errors.Join(failures[:]...)
}
