package web

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/github"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
	"ci-bot/internal/view"
)

const hostile = `"><script>window.hacked=1</script><img src=x onerror="window.hacked=1">`

// site is a dashboard on a real database, with a project of 40 variants.
type site struct {
	*Site
	t       testing.TB
	handler http.Handler
	project *matrix.Project
	lease   store.Lease
	config  atomic.Pointer[Config]
}

func newSite(t testing.TB) *site { return newSiteOn(t, filepath.Join(t.TempDir(), "ci-bot.db")) }

func newSiteOn(t testing.TB, database string) *site {
	db := testenv.Must(store.Open(t.Context(), database))(t)
	t.Cleanup(func() { testenv.OK(t, db.Close()) })
	s := &site{t: t, Site: &Site{Store: db, Metrics: http.NotFoundHandler(),
		GitHub: testenv.Must(github.New(github.Options{URL: "http://github.invalid"}))(t), Log: slog.New(slog.DiscardHandler),
		Link: func(job string, number int) string { return fmt.Sprint("http://jenkins.invalid/", job, "/", number) }}}
	s.configure("a/b")
	s.Config, s.project = s.config.Load, s.config.Load().Projects["a/b"]
	testenv.OK(t, db.Wake(t.Context(), store.Drive, "test"))
	s.lease, _, _ = db.Claim(t.Context(), store.Drive) // without it, nothing can be saved
	s.handler = s.Handler()
	return s
}

// configure loads a config with a project for each of these repositories.
func (s *site) configure(repositories ...string) {
	loaded := &Config{Projects: matrix.Projects{}, LoadedAt: time.Now()}
	for _, repository := range repositories {
		text := "apiVersion: ci-bot/v1\nkind: Project\nspec:\n  repository: " + repository + "\n  branches: [master]\n  gate: {maxAge: 24h}\n  jenkins: {path: \"{job}\"}\n" +
			"  axes: {linkage: {shared: {}, static: {}}, isa: {avx2: {}, noavx: {}}}\n  jobs:\n"
		for i := range 10 {
			text += fmt.Sprintf("    - {name: unix-gpu%d, matrix: {linkage: [shared, static], isa: [avx2, noavx]}, artifacts: [{path: lib.so}]}\n", i)
		}
		maps.Copy(loaded.Projects, matrix.ExpandAll(testenv.Must(config.Parse(config.File{Name: "jobs.yaml", Text: []byte(text)}))(s.t)))
	}
	s.config.Store(loaded)
}

// tally adds all the runs to the daily figures.
func (s *site) tally() {
	testenv.OK(s.t, s.Store.Wake(s.t.Context(), store.Tally, "runs"))
	lease, _, _ := s.Store.Claim(s.t.Context(), store.Tally)
	for testenv.Must(s.Store.TallyRuns(s.t.Context(), lease))(s.t) {
	}
}

// pull is a pull request on which all has passed, but for every so many variants.
func (s *site) pull(number, failingEvery int) ci.State {
	sha, now := fmt.Sprintf("%040x", number*0x9e3779b9), time.Now()
	state := ci.State{Subject: ci.PR("a/b", number), Active: true, Facts: ci.Facts{SHA: sha, Base: "master", Author: "author", Title: hostile, Page: "javascript:alert(1)"}}
	for i, v := range s.project.Variants {
		r := &ci.Run{Build: build.Build{ID: fmt.Sprint(number, " ", i), SHA: sha, Phase: build.Ended, Outcome: build.Passed, Job: v.Job.Name,
			Progress: build.Progress{Number: number, EndedAt: now, Duration: time.Hour}, AskedAt: now},
			Serial: i, Variant: v.Name, Definition: v.Definition, Base: "master"}
		if failingEvery > 0 && (i+number)%failingEvery == 0 {
			r.Outcome, r.Reason, r.Report = build.Failed, hostile, &ci.Report{Excerpt: []string{strings.Repeat(hostile, 4)}, Tests: []string{hostile}, Infrastructure: hostile}
			r.Report.Stage, r.Report.Agent, r.Report.TestFailures = hostile, hostile, []ci.TestFailure{{Name: hostile, Cause: hostile, Signature: "s"}}
			r.Report.Children = []ci.ChildBuild{{Job: "child", Number: 1, Report: new(*r.Report)}}
		}
		state.Runs = append(state.Runs, r)
	}
	return state
}

func (s *site) save(state ci.State) {
	testenv.OK(s.t, s.Store.Save(s.t.Context(), s.lease, ci.State{}, state, nil))
}

func (s *site) get(path string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	s.handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
	return answer
}

func (s *site) wantStandings(want ...view.Standing) {
	s.t.Helper()
	var pulls list[view.Pull]
	testenv.OK(s.t, json.Unmarshal(s.get("/api/v1/projects/a/b/pulls").Body.Bytes(), &pulls))
	if diff := cmp.Diff(want, each(pulls.Items, func(p view.Pull) view.Standing { return p.Standing })); diff != "" {
		s.t.Error(diff)
	}
}

func TestTheGridNeverShowsAStaleGreen(t *testing.T) {
	s := newSite(t)
	first := s.pull(1, 0)
	s.save(first)
	s.wantStandings(view.Ready)

	twin := ci.State{Subject: ci.PR("a/b", 2), Facts: first.Facts}
	s.save(twin)
	s.wantStandings(view.Blocked, view.Blocked)
	twin.Facts.Closed = true
	s.save(twin)
	s.wantStandings(view.Ready)

	first.Runs[0].Outcome = build.Failed
	s.save(first)
	s.wantStandings(view.Failing)

	// A pass expires though nothing is saved.
	first.Runs[0].Outcome, first.Runs[0].EndedAt = build.Passed, time.Now().Add(-23*time.Hour)
	s.save(first)
	s.wantStandings(view.Ready)
	later := testenv.Must(s.newRequest(httptest.NewRequest(http.MethodGet, "/", nil)))(t)
	later.selectProject("a/b")
	later.Now = later.Now.Add(2 * time.Hour)
	if pulls := testenv.Must(later.openPulls())(t); pulls[0].Standing != view.Blocked {
		t.Error(pulls[0].Standing)
	}
}

func TestEachRouteIsDescribed(t *testing.T) {
	s := newSite(t)
	var described struct{ Paths map[string]json.RawMessage }
	testenv.OK(t, json.Unmarshal(s.get("/api/v1/openapi.json").Body.Bytes(), &described))
	served := each(slices.Sorted(maps.Keys(s.endpoints())), func(route string) string { return strings.ReplaceAll(route, "...", "") })
	if diff := cmp.Diff(served, slices.Sorted(maps.Keys(described.Paths))); diff != "" {
		t.Error(diff)
	}
}

func TestNoTwoStatesShareAGlyph(t *testing.T) {
	glyphs := each(states, func(s sign) string { return s.Glyph })
	if slices.Sort(glyphs); len(slices.Compact(glyphs)) != len(states) {
		t.Error(glyphs)
	}
}

func TestPagesRefuseInWords(t *testing.T) {
	s := newSite(t)
	for path, want := range map[string]string{
		"/nowhere": "404 There is no such page", "/?variants=unix-cpu": "200 No job or variant matches unix-cpu", "/?failing=%3Cb%3E": "200 The project has no variant &lt;b&gt;",
		"/?q=" + strings.Repeat("a", maxQuery): "400 The query is over the limit", "/api/v2": `404 {"error":"There is no such route`,
		"/api/v1/projects/a/b/pulls?failing=x": "400 The project has no variant x", "/projects/a/b/admin?sort=x": "400 sort must be one of",
		"/?base=%00%ff": "200 No open pull request matches", "/projects/a/b/admin?base=%00": "400 The config does not build",
	} {
		status, words, _ := strings.Cut(want, " ")
		if answer := s.get(path); fmt.Sprint(answer.Code) != status || !strings.Contains(answer.Body.String(), words) {
			t.Errorf("%.40s: %d %.2000s", path, answer.Code, answer.Body)
		}
	}
}

// BenchmarkLargeGrid shows 500 pull requests of 40 variants.
func BenchmarkLargeGrid(b *testing.B) {
	s := newSite(b)
	for number := range 500 {
		s.save(s.pull(number+1, 50))
	}
	for _, visit := range []string{"first", "later"} {
		b.Run(visit, func(b *testing.B) {
			for b.Loop() {
				if visit == "first" {
					s.pulls.recent = nil
				}
				if answer := s.get("/"); answer.Code != http.StatusOK {
					b.Fatal(answer.Body)
				}
			}
		})
	}
}
