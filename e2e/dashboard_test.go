package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
	"ci-bot/internal/view"
)

func (w *world) dashboard() string {
	return "http://" + w.bot.Load().awaitLog(w.t, `webListen=(\S+)\n`)
}

func (w *world) page(path string) string {
	w.t.Helper()
	status, body := get(w.t, w.dashboard()+path)
	equal(w.t, "the status of "+path, status, http.StatusOK)
	return body
}

// api reads the API, and holds each answer to the description that the service gives.
type api struct {
	*world
	router routers.Router
	unused map[string]bool
}

func (w *world) api() *api {
	description := testenv.Must(openapi3.NewLoader().LoadFromData([]byte(w.page("/api/v1/openapi.json"))))(w.t)
	a := &api{world: w, router: testenv.Must(legacy.NewRouter(description))(w.t), unused: map[string]bool{}}
	for path := range description.Paths.Map() {
		a.unused[path] = true
	}
	return a
}

type items[T any] struct {
	Items []T
	Total int
	Next  string
}

const ofProject = "/projects/" + repository

func read[T any](a *api, path string, status int) (value T) {
	a.t.Helper()
	request := testenv.Must(http.NewRequest(http.MethodGet, "/api/v1"+path, nil))(a.t)
	route, parameters, err := a.router.FindRoute(request)
	testenv.OK(a.t, err)
	delete(a.unused, route.Path)
	response, err := http.Get(a.dashboard() + "/api/v1" + path)
	testenv.OK(a.t, err)
	defer response.Body.Close()
	body := testenv.Must(io.ReadAll(response.Body))(a.t)
	equal(a.t, "the status of "+path, response.StatusCode, status)
	asked := &openapi3filter.RequestValidationInput{Request: request, PathParams: parameters, Route: route}
	if status == http.StatusOK {
		testenv.OK(a.t, openapi3filter.ValidateRequest(a.t.Context(), asked))
	}
	answered := &openapi3filter.ResponseValidationInput{RequestValidationInput: asked, Status: response.StatusCode, Header: response.Header}
	testenv.OK(a.t, openapi3filter.ValidateResponse(a.t.Context(), answered.SetBodyBytes(body)))
	testenv.OK(a.t, json.Unmarshal(body, &value))
	return value
}

func (a *api) standings(query string) (all string) {
	a.t.Helper()
	for _, p := range read[items[view.Pull]](a, ofProject+"/pulls"+query, 200).Items {
		all += fmt.Sprintf("#%d %s ", p.Number, p.Standing)
	}
	return strings.TrimSpace(all)
}

const markup = `<img src=x onerror=alert(1)> [x](javascript:alert(1))`

func TestTheDashboardAndTheAPITellWhatHappened(t *testing.T) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, database string) {
		t.Parallel()
		w := newWorld(t, "  branches: [master]\n  access: {admins: {users: [admin]}}\n  jenkins: {path: \"ci/{job}\"}\n"+
			"  jobs: [{name: unit, artifacts: [{path: lib.so}]}]\n")
		w.database, w.flags = database, []string{"--public-url", "https://ci.example.org/bot/"}
		w.start()
		w.awaitFirstRound()
		await(t, "the branches to be listed", func() bool { return w.toGitHub.count("GET", "/branches") > 0 })
		library := jenkins.Output{Artifacts: map[string][]byte{"lib.so": make([]byte, 1000)}}

		master := w.github.PushBranch("master")
		flaky := w.open(github.NewPR{Title: "Flaky " + markup})
		first := flaky.sha()
		flaky.awaitStatus("unit", "pending", "Building")
		w.github.Push(flaky.number)
		overridden, around, held := w.open(github.NewPR{Author: "other"}), w.openPR(), w.openPR()
		w.end(master, "unit", "FAILURE", jenkins.Output{Log: missingHeader("base.h", "a.cc:1:1")})
		flaky.fails("unit", missingHeader("cuda.h", "a.cc:1:1")+"\n"+markup)
		overridden.fails("unit", missingHeader("base.h", "a.cc:1:1"))
		flaky.awaitSummary("cuda.h", "(<https://ci.example.org/bot/projects/apache/mxnet/pulls/1>)")
		equal(t, "the gate's link", flaky.awaitStatus(gate, "failure", "").URL, "https://ci.example.org/bot/projects/apache/mxnet/pulls/1")
		overridden.awaitSummary("Also fails on the base branch")

		a := w.api()
		await(t, "all to be known", func() bool { return a.standings("") == "#4 underWay #3 underWay #2 failing #1 failing" })
		flaky.say("stranger", "@bot cancel")
		flaky.say("author", "@bot run ci [failed]")
		w.end(flaky.sha(), "unit", "SUCCESS", library)
		overridden.say("admin", "@bot override [unit] "+markup)
		held.say("author", "@bot hold "+markup)
		w.github.MergeBy(around.number, "committer")
		around.awaitReply("notice/1")
		flaky.awaitStatus(gate, "success", "")

		equal(t, "open", a.standings(""), "#2 ready #1 ready #4 blocked")
		equal(t, "by standing", a.standings("?standing=blocked"), "#4 blocked")
		equal(t, "by words", a.standings("?q=FLAKY+author"), "#1 ready")
		equal(t, "by base", a.standings("?base=other"), "")
		next := read[items[view.Pull]](a, ofProject+"/pulls?perPage=2", 200).Next
		equal(t, "the next page", a.standings(next), "#4 blocked")
		equal(t, "open pull requests", read[items[view.Project]](a, "/projects", 200).Items[0].OpenPulls, 3)
		equal(t, "in any letter case", read[view.Project](a, "/projects/Apache/MXNet", 200).Repository, repository)
		equal(t, "merged", read[view.Pull](a, ofProject+"/pulls/3", 200).Standing, view.Merged)
		equal(t, "master", read[items[view.Branch]](a, ofProject+"/branches", 200).Items[0].Variants[0].State, view.Failed)
		contains(t, read[items[view.Commit]](a, ofProject+"/heads/"+master+"/master", 200).Items[0].Runs[0].Failure.Excerpt[0], "base.h")

		commits := read[items[view.Commit]](a, ofProject+"/pulls/1/commits", 200).Items
		var runs []string
		for _, c := range commits {
			for _, r := range c.Runs {
				runs = append(runs, fmt.Sprint(c.Commit == first, c.Head, " ", r.State, " ", r.By))
			}
		}
		equal(t, "runs", strings.Join(runs, "; "), "false true passed author; false true failed ; true false dropped ")
		contains(t, commits[0].Runs[1].Failure.Verdict, "Comes and goes")
		comments := read[items[view.Comment]](a, ofProject+"/pulls/1/comments", 200).Items
		equal(t, "the latest command", comments[0].Commands[0], view.Command{Verb: "run", Text: "run [failed]", Outcome: "obeyed"})
		equal(t, "the one before", comments[1].Commands[0], view.Command{Verb: "cancel", Text: "cancel", Outcome: "refused", Refusal: "forbidden"})

		var usage view.Usage
		await(t, "the figures", func() bool {
			usage = read[items[view.Usage]](a, ofProject+"/usage?days=2", 200).Items[0]
			return usage.Results == 4
		})
		equal(t, "pass rate, flake rate and size", [3]float64{*usage.PassRate, *usage.FlakeRate, *usage.Bytes}, [3]float64{0.25, 0.25, 1000})
		contains(t, read[items[view.Flake]](a, ofProject+"/flakes", 200).Items[0].Cause, "cuda.h")
		equal(t, "flaky tests", len(read[items[view.FlakyTest]](a, ofProject+"/flaky-tests", 200).Items), 0)
		equal(t, "agents", len(read[items[view.Agent]](a, ofProject+"/agents", 200).Items), 0)
		equal(t, "breakages", read[items[view.Breakage]](a, ofProject+"/breakages", 200).Total, 0)
		exceptions := read[items[view.Exception]](a, ofProject+"/exceptions", 200).Items
		equal(t, "exceptions", fmt.Sprint(len(exceptions), exceptions[0].Kind, exceptions[0].Pull, exceptions[1].Reason), "2merged around the gate3"+markup)
		contains(t, read[struct{ Text string }](a, ofProject+"/config", 200).Text, "lib.so")
		equal(t, "the quota", read[struct{ Limit int }](a, ofProject+"/quota", 200).Limit, 5000)
		equal(t, "the description's version", read[struct{ OpenAPI string }](a, "/openapi.json", 200).OpenAPI, "3.0.3")
		equal(t, "routes not tried", fmt.Sprint(slices.Collect(maps.Keys(a.unused))), "[]")

		for path, status := range map[string]int{"/projects/a/b": 404, ofProject + "/pulls/99": 404, ofProject + "/pulls/x": 404, ofProject + "/heads/%00/%ff": 404,
			"/projects?page=0": 400, "/projects?perPage=101": 400, ofProject + "/usage?days=x": 400, ofProject + "/pulls?standing=x": 400} {
			equal(t, path+" says why", read[struct{ Error string }](a, path, status).Error != "", true)
		}
		for _, path := range []string{"/", ofProject + "/admin", ofProject + "/pulls/1", ofProject + "/pulls/2", ofProject + "/pulls/4"} {
			page := w.page(path)
			contains(t, page, "&lt;img src=x")
			equal(t, "markup reaches "+path, strings.Contains(page, "<img src=x") || strings.Contains(page, `href="javascript`), false)
		}
		for _, line := range []string{`ci_bot_commands_total{outcome="forbidden",verb="cancel"} 1`, `ci_bot_commands_total{outcome="obeyed",verb="run"} 1`,
			`ci_bot_comment_to_build_seconds_count 1`, `ci_bot_runs{state="building"} 2`, `ci_bot_runs_ended_total{outcome="failed"} 3`,
			`ci_bot_github_quota_limit{account="token"} 5000`, `ci_bot_oldest_unanswered_command_seconds 0`} {
			w.awaitMetric(line)
		}
	})
}

func TestABranchThatEndsInErrorsIsNotShownAsPassed(t *testing.T) {
	w := running(t, "  branches: [master]\n"+oneJob)
	await(t, "the branches to be listed", func() bool { return w.toGitHub.count("GET", "/branches") > 0 })
	a := w.api()
	health := func() view.State { return read[items[view.Branch]](a, ofProject+"/branches", 200).Items[0].State }
	equal(t, "at first", health(), view.NotRun)
	for _, step := range []struct {
		result, status string
		want           view.State
	}{{"SUCCESS", "success", view.Passed}, {"ABORTED", "error", view.Failed}} {
		sha := w.github.PushBranch("master")
		w.end(sha, "unit", step.result, jenkins.Output{})
		w.awaitStatusOn(sha, "unit", step.status, "")
		equal(t, "after "+step.result, health(), step.want)
	}

	draft := w.open(github.NewPR{Draft: true})
	draft.say("author", "@bot run ci [nope]\n@bot run ci")
	equal(t, "a draft that builds", a.standings(""), "#1 blocked")
	equal(t, "a list that matches nothing", read[items[view.Comment]](a, ofProject+"/pulls/1/comments", 200).Items[0].Commands[0].Outcome, "refused")
	w.awaitMetric(`ci_bot_commands_total{outcome="refused",verb="run"} 1`)
}

func TestPrivateLogsStayOffTheDashboard(t *testing.T) {
	w := running(t, "  failures: {excerpts: false}\n"+oneJob)
	pr := w.openPR()
	pr.fails("unit", missingHeader("private.h", "a.cc:1:1"))
	pr.awaitSummary("**Unknown**")
	pr.say("author", "@bot run ci")
	pr.end(pr.sha(), "unit", "SUCCESS", jenkins.Output{})
	await(t, "a flake", func() bool { return strings.Contains(w.page("/api/v1"+ofProject+"/flakes"), `"total":1`) })
	for _, path := range []string{ofProject + "/pulls/1", ofProject + "/admin", "/api/v1" + ofProject + "/pulls/1/commits", "/api/v1" + ofProject + "/flakes"} {
		equal(t, path+" quotes the log", strings.Contains(w.page(path), "private.h"), false)
	}
}

func TestEachPortServesItsOwnRoutes(t *testing.T) {
	w := running(t, oneJob)
	for _, path := range []string{"/", "/metrics", "/api/v1/projects", "/static/site.css"} {
		status, _ := get(t, w.bot.Load().url+path)
		equal(t, path+" on the public port", status, http.StatusNotFound)
		w.page(path)
		status, _ = fetch(t, testenv.Must(http.NewRequest(http.MethodPost, w.dashboard()+path, nil))(t))
		equal(t, "a POST to "+path, status, http.StatusMethodNotAllowed)
	}
}

func TestAMisspeltTeamIsPointedOut(t *testing.T) {
	w := running(t, "  access: {committers: {teams: [apache/comitters]}}\n"+oneJob)
	w.bot.Load().awaitLog(t, `misspelt or hidden.*team=apache/com`)
}
