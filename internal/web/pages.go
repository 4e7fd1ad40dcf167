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

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/report"
	"ci-bot/internal/view"
)

var templates = template.Must(template.New("").Funcs(formats).ParseFS(files, "pages/*.html"))

// page is the data for a template. Each template has its own type of Body.
type page struct {
	Template, Title string
	Root            string // the relative path from the page to the dashboard's root
	Repository      string // the repository that the page is about, if any
	Projects        int
	Faulty          bool // the config on disk has faults, and is not in use
	Demo            string
	Pauses          []ci.Pause // of the repository
	Account         *account   // nil if the dashboard has no sign-in
	Buttons         *buttons   // nil unless somebody is signed in, on a page that has buttons
	Body            any
}

// Project returns the link to the project's grid.
func (p page) Project() string { return p.Root + report.ProjectPath(p.Repository) }

// Pull returns the link to a pull request of the project.
func (p page) Pull(number int) string {
	return p.Root + report.SubjectPath(ci.PR(p.Repository, number))
}

// Head returns the link to a head of one of the project's branches.
func (p page) Head(branch, sha string) string {
	return p.Root + report.SubjectPath(ci.Branch(p.Repository, branch, sha))
}

func (s *Site) pageRoutes(mux *router) {
	mux.Handle("GET /{$}", s.asHTML(home))
	mux.Handle("GET "+projectRoute, s.asHTML(grid))
	mux.Handle("GET "+projectRoute+"/admin", s.asHTML(withInput((*request).period, admin)))
	mux.Handle("GET "+pullRoute, s.asHTML(withInput((*request).state, subject)))
	mux.Handle("GET "+headRoute, s.asHTML(withInput((*request).state, subject)))
	mux.Handle("GET /", s.asHTML(func(*request) (page, error) { return page{}, refuse(http.StatusNotFound, "There is no such page.") }))
}

func (s *Site) asHTML(show func(*request) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		text, refused := serveLimited(s, r, withInput(show, func(q *request, p page) ([]byte, error) {
			if p.Repository = q.repository; q.repository != "" {
				pauses, err := s.Store.Pauses(q.ctx, q.repository)
				if err != nil {
					return nil, err
				}
				p.Pauses = pauses.InForce(q.Project)
			}
			return s.render(r, p)
		}))
		if refused != nil {
			s.writeRefusal(w, r, refused)
			return
		}
		writeHTML(w, http.StatusOK, text)
	}
}

// render fills in what all pages have, and executes the page's template.
func (s *Site) render(r *http.Request, p page) ([]byte, error) {
	config := s.visitOf(r).config
	p.Root, p.Demo = "./"+strings.Repeat("../", strings.Count(r.URL.EscapedPath(), "/")-1), s.Demo
	p.Projects, p.Faulty, p.Account = len(config.Projects), config.Faults != "", s.accountOf(r)
	var text bytes.Buffer
	err := templates.ExecuteTemplate(&text, p.Template+".html", p)
	return text.Bytes(), err
}

func (s *Site) writeRefusal(w http.ResponseWriter, r *http.Request, refused *refusal) {
	text, _ := s.render(r, page{Template: "refusal", Title: http.StatusText(refused.Status), Body: refused.Message}) // the status tells enough
	writeHTML(w, refused.Status, text)
}

func writeHTML(w http.ResponseWriter, status int, text []byte) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(text) // this fails only if the client has gone
}

// home lists the projects, unless there is only one.
func home(q *request) (page, error) {
	if len(q.config.Projects) == 1 {
		for repository := range q.config.Projects {
			q.selectProject(repository)
		}
		return grid(q)
	}
	projects, err := q.projects(paging{"page", maxPerPage})
	return page{Template: "projects", Title: "Projects", Body: projects}, err
}

// gridPage is the grid of open pull requests and variants, which shows a committer what can merge.
type gridPage struct {
	Filter    view.Filter
	Picked    string // the variants to show as columns, written as a command's list
	Tabs      []tab
	Bases     []string
	Variants  []view.Variant
	Columns   []column
	Branches  list[view.Branch]
	Breakages list[view.Breakage]
	Pulls     list[*view.Pull]

	Open                      int    // how many pull requests are open, whatever the filter
	PickedFault, FailingFault string // what is wrong with those two fields of the form
}

type tab struct {
	Standing view.Standing // empty for the tab of all pull requests
	Count    int
	Link     string
}

type column struct {
	view.Variant
	Index int  // among the project's variants
	Opens bool // it is the first column of its job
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
		t, filter := tab{Standing: standing, Link: q.queryWith("standing", string(standing), "page", "")}, g.Filter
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
	if g.Filter.Base != "" {
		shown = []string{g.Filter.Base}
	}
	g.Open, g.FailingFault = len(pulls), q.variantFault(g.Filter.Failing)
	g.Columns, g.PickedFault = q.columns(g.Picked, g.Variants)
	var failures [3]error
	g.Branches, failures[0] = q.branches(shown, paging{"branchPage", 3})
	g.Pulls, failures[1] = q.search(pulls, g.Filter)
	g.Breakages, failures[2] = q.breakages(paging{"breakagePage", 3})
	return page{Template: "grid", Title: q.repository, Body: g}, errors.Join(failures[:]...)
}

// subjectPage shows an author what happened to a pull request. For a head of a branch it shows only the runs.
type subjectPage struct {
	Branch      string
	Pull        view.Pull
	Explanation string // of the gate, in Markdown
	Commits     list[view.Commit]
	Comments    list[view.Comment]
	Invented    bool // it belongs to the demo's history, and so has no page on GitHub and can take no command
}

// Head returns the place of the present head among the page's commits, or -1 if it is not among them.
func (p subjectPage) Head() int {
	return slices.IndexFunc(p.Commits.Items, func(c view.Commit) bool { return c.Head })
}

// WithoutRuns lists the variants that have no run on the head, so that each cell of the grid leads to something.
func (p subjectPage) WithoutRuns() []view.Cell {
	hasRun := map[string]bool{}
	if head := p.Head(); head >= 0 {
		for _, r := range p.Commits.Items[head].Runs {
			hasRun[r.Variant] = hasRun[r.Variant] || r.Latest
		}
	}
	return slices.DeleteFunc(slices.Clone(p.Pull.Variants), func(c view.Cell) bool { return hasRun[c.Variant] })
}

func subject(q *request, s ci.State) (p page, err error) {
	b := subjectPage{Branch: s.Subject.Branch}
	if b.Commits, err = q.commits(s); err != nil || b.Branch != "" {
		return page{Template: "subject", Title: b.Branch + " at " + build.Short(s.Facts.SHA), Body: b}, err
	}
	peers, err := q.peers(s.Facts.SHA)
	if err != nil {
		return p, err
	}
	b.Pull, b.Explanation = q.Pull(s, peers), q.Explanation(s, peers)
	buttons, err := q.pullButtons(s)
	if err != nil {
		return p, err
	}
	if b.Invented = q.Demo != "" && s.Facts.Page == ""; b.Invented {
		buttons = nil
	}
	b.Comments, err = q.comments(s, paging{"commentPage", 20})
	return page{Template: "subject", Title: fmt.Sprintf("#%d %s", s.Subject.Number, cmp.Or(s.Facts.Title, q.repository)), Buttons: buttons, Body: b}, err
}

// adminPage shows an admin where the machine hours go, and the config and the quota.
type adminPage struct {
	Days       int
	Periods    []choice
	Orders     []choice // of the variants
	Bases      []choice // whose artifact sizes can be shown
	Usage      usage
	Private    bool // nothing from a log is shown
	FlakyTests list[view.FlakyTest]
	Agents     list[view.Agent]
	Flakes     list[view.Flake]
	Exceptions list[view.Exception]
	Config     loadedConfig
	Quota      quota
}

func admin(q *request, period view.Period) (page, error) {
	b := adminPage{Days: period.Days, Private: !q.Project.Failures.Excerpts}
	var failures [7]error
	b.Usage, failures[0] = q.usage(period)
	b.Periods, b.Orders, b.Bases = q.usageChoices(period, b.Usage)
	b.Flakes, failures[1] = q.flakes(period, paging{"flakePage", 10})
	b.Exceptions, failures[2] = q.exceptions(paging{"exceptionPage", 10})
	b.Config, failures[3] = q.loadedConfig()
	b.Quota, failures[4] = q.quota()
	b.FlakyTests, failures[5] = q.flakyTests(period, paging{"testPage", 10})
	b.Agents, failures[6] = q.agents(period, paging{"agentPage", 10})
	buttons, err := q.repositoryButtons()
	return page{Template: "admin", Title: "Admin · " + q.repository, Buttons: buttons, Body: b}, errors.Join(append(failures[:], err)...)
}
