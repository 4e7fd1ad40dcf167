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
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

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
}

func newSite(t testing.TB) *site {
	text := "apiVersion: ci-bot/v1\nkind: Project\nspec:\n  repository: a/b\n  branches: [master]\n  gate: {maxAge: 24h}\n  jenkins: {path: \"{job}\"}\n" +
		"  axes: {linkage: {shared: {}, static: {}}, isa: {avx2: {}, noavx: {}}}\n  jobs:\n"
	for i := range 10 {
		text += fmt.Sprintf("    - {name: unix-gpu%d, matrix: {linkage: [shared, static], isa: [avx2, noavx]}}\n", i)
	}
	shown := &Config{Projects: matrix.ExpandAll(testenv.Must(config.Parse(config.File{Name: "jobs.yaml", Text: []byte(text)}))(t)), LoadedAt: time.Now()}
	db := testenv.Must(store.Open(t.Context(), filepath.Join(t.TempDir(), "ci-bot.db")))(t)
	t.Cleanup(func() { testenv.OK(t, db.Close()) })
	s := &site{t: t, project: shown.Projects["a/b"], Site: &Site{Config: func() *Config { return shown }, Store: db, Metrics: http.NotFoundHandler(),
		GitHub: testenv.Must(github.New(github.Options{URL: "http://github.invalid"}))(t), Log: slog.New(slog.DiscardHandler),
		Link: func(job string, number int) string { return fmt.Sprint("http://jenkins.invalid/", job, "/", number) }}}
	testenv.OK(t, db.Wake(t.Context(), store.Drive, "test"))
	s.lease, _, _ = db.Claim(t.Context(), store.Drive) // without it, nothing can be saved
	s.handler = s.Handler()
	return s
}

// pull is a pull request on which all has passed, but for every so many variants.
func (s *site) pull(number, failingEvery int) ci.State {
	sha, now := fmt.Sprintf("%040x", number*0x9e3779b9), time.Now()
	state := ci.State{Subject: ci.PR("a/b", number), Active: true, Facts: ci.Facts{SHA: sha, Base: "master", Author: "author", Title: hostile, Page: "javascript:alert(1)"}}
	for i, v := range s.project.Variants {
		r := &ci.Run{ID: fmt.Sprint(number, " ", i), Serial: i, Variant: v.Name, Definition: v.Definition, SHA: sha, Base: "master", Phase: ci.Ended,
			Outcome: ci.Passed, Job: v.Job.Name, Number: number, AskedAt: now, EndedAt: now, Duration: time.Hour}
		if failingEvery > 0 && (i+number)%failingEvery == 0 {
			r.Outcome, r.Reason, r.Report = ci.Failed, hostile, &ci.Report{Excerpt: []string{strings.Repeat(hostile, 4)}, Tests: []string{hostile}, Infrastructure: hostile}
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

	first.Runs[0].Outcome = ci.Failed
	s.save(first)
	s.wantStandings(view.Failing)

	// A pass expires though nothing is saved.
	first.Runs[0].Outcome, first.Runs[0].EndedAt = ci.Passed, time.Now().Add(-23*time.Hour)
	s.save(first)
	s.wantStandings(view.Ready)
	later := testenv.Must(s.newRequest(httptest.NewRequest(http.MethodGet, "/", nil)))(t)
	later.turnTo("a/b")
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
		"/nowhere": "404 There is no such page", "/?variants=unix-cpu": "400 No job or variant matches unix-cpu", "/?failing=%3Cb%3E": "400 The project has no variant &lt;b&gt;",
		"/?q=" + strings.Repeat("a", maxQuery): "400 The query is over the limit", "/api/v2": `404 {"error":"There is no such route`,
	} {
		status, words, _ := strings.Cut(want, " ")
		if answer := s.get(path); fmt.Sprint(answer.Code) != status || !strings.Contains(answer.Body.String(), words) {
			t.Errorf("%.40s: %d %s", path, answer.Code, answer.Body)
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
