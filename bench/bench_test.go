package main

import (
	"encoding/json"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestGeneratedDataIsWhatTheStoreWouldHave(t *testing.T) {
	b, s := &bench{scratch: t.TempDir()}, size{repositories: 2, open: 2, heads: 4, days: 3}
	database := filepath.Join(b.scratch, "ci-bot.db")
	testenv.OK(t, b.writeHistory(t.Context(), s, database))
	testenv.OK(t, b.withWorld(t.Context(), s, database, func(w *world) error {
		testenv.OK(t, w.writeOpenPulls())
		db := testenv.Must(store.Open(t.Context(), database))(t)
		for _, p := range w.pulls {
			checkPull(t, db, p)
		}
		for _, r := range w.fakeGitHub.repositories {
			checkFigures(t, db, database, r.Repository)
			same(t, "open subjects", len(testenv.Must(db.OpenSubjects(t.Context(), r.Repository))(t)), s.open)
			same(t, "the branch's results", len(testenv.Must(db.LatestResults(t.Context(), r.Repository, branch))(t)), variants)
		}
		return db.Close()
	}))
	count := func(query string) int {
		return testenv.Must(number(t.Context(), database, `SELECT count(*) FROM `+query))(t)
	}
	same(t, "runs that no command asked for", count(`runs WHERE data NOT LIKE '%"by"%'`), s.days*s.buildsADay()+s.repositories*s.open*variants)
	same(t, "runs without a subject, or yet to be tallied", count(`runs WHERE subject NOT IN (SELECT subject FROM subjects) OR progress <> ''`), 0)
	same(t, "runs whose record and columns differ", count(`runs WHERE id <> data->>'id' OR asked_at <> unixepoch(data->>'askedAt') * 1000`), 0)
	for _, table := range tables {
		same(t, table+" has rows", count(table) > 0, true)
	}
}

// checkPull compares what is on record with the stand-in, and with what ci-bot would publish.
func checkPull(t *testing.T, db *store.Store, p pull) {
	sha := p.github.PR(p.number).SHA
	thread := testenv.Must(db.Thread(t.Context(), ci.PR(p.Repository, p.number)))(t)
	same(t, "the summary", thread.Posts[report.SummaryName].ID, p.github.Comments(p.number)[0].ID)

	board := testenv.Must(db.CommitStatuses(t.Context(), store.Commit{Repository: p.Repository, SHA: sha}))(t)
	link := testenv.Must(jenkins.New(p.w.toJenkins.URL, jenkinsUser, jenkinsToken))(t).Link
	due := report.Writer{Project: p.Project, Login: botLogin, Link: link, Now: time.Now()}.Statuses(board.States, nil)
	same(t, "statuses", len(due), variants+1)
	for _, status := range due {
		shown := p.github.Statuses(sha)[status.Name]
		same(t, "the status shown", report.Status{Name: shown.Context, State: report.State(shown.State), Description: shown.Description, URL: shown.URL, Variant: status.Variant}, status)
		same(t, status.Name+" is on record", slices.ContainsFunc(board.Records, func(w *store.StatusRecord) bool { return w.Status == status }), true)
	}
}

// checkFigures compares the daily figures with the runs that they are said to sum up.
func checkFigures(t *testing.T, db *store.Store, database, repository string) {
	stored, summed := map[time.Time]ci.Tally{}, map[time.Time]ci.Tally{}
	for _, day := range testenv.Must(db.Tallies(t.Context(), repository, time.Time{}))(t) {
		day.Flaky = 0
		stored[day.Day] = stored[day.Day].Add(day.Tally)
	}
	var runs string
	testenv.OK(t, scan(t.Context(), database, `SELECT json_group_array(json(data)) FROM runs WHERE scope LIKE '`+repository+`%'`, &runs))
	var all []ci.Run
	testenv.OK(t, json.Unmarshal([]byte(runs), &all))
	for _, r := range all {
		day := r.EndedAt.Truncate(24 * time.Hour)
		summed[day] = summed[day].Add(r.Tally())
	}
	same(t, "tallies", stored, summed)
}

func TestTheLedgerListsWhatTheStandInWould(t *testing.T) {
	p := testenv.Must(newProject("org", "project"))(t)
	f := newFakeJenkins([]*project{p})
	connect := func(server *httptest.Server) *jenkins.Client {
		t.Cleanup(server.Close)
		return testenv.Must(jenkins.New(server.URL, jenkinsUser, jenkinsToken))(t)
	}
	ledger, standIn := connect(httptest.NewServer(f)), connect(httptest.NewServer(f.Server))
	for range 4 {
		_, _, err := ledger.Start(t.Context(), p.Variants[0].Path(matrix.Target{}), true, map[string]string{"HEAD_SHA": "head"})
		testenv.OK(t, err)
	}
	builds := f.of("head")
	testenv.OK(t, f.end(builds[1], "SUCCESS"))
	testenv.OK(t, ledger.Stop(t.Context(), build.Snapshot{Job: builds[2].job, Number: builds[2].number}, build.Interrupt))
	same(t, "builds that run", f.countRunning(), 2)
	activity := func(c *jenkins.Client) []build.Snapshot {
		all, _, err := c.UnderWay(t.Context(), false)
		testenv.OK(t, err)
		return all
	}
	same(t, "activity", activity(ledger), activity(standIn))
}
