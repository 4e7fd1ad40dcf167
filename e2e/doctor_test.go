package e2e

import (
	"regexp"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/standin/openapi"
	"ci-bot/internal/testenv"
)

const withTeam = "  access: {committers: {teams: [apache/committers]}}\n"

// doctor runs it, and looks for a line for each pattern.
func (w *world) doctor(wantCode int, env []string, patterns ...string) {
	w.t.Helper()
	out, errs, code := w.admin(env, "doctor")
	equal(w.t, "exit code; "+out+errs, code, wantCode)
	hasLines(w.t, out, patterns...)
}

func hasLines(t testing.TB, out string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^" + pattern).MatchString(out) {
			t.Errorf("no line matches %q in:\n%s", pattern, out)
		}
	}
}

func soundSettings() github.Settings {
	return github.Settings{
		Scopes: []string{"repo", "read:org"}, Protected: map[string][]string{"master": {gate, "lint"}}, Reviews: 2,
		Hooks: []github.Hook{{URL: "https://ci.example.org/github-webhook/"}, {URL: "https://bot.example.org/webhook?key=" + secret, LastCode: 202,
			Events: []string{"issue_comment", "pull_request", "pull_request_review", "pull_request_review_comment", "status"}}},
	}
}

func TestDoctorOnASoundSetUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoJobs+withTeam)
	w.github.Configure(soundSettings())
	w.github.SetPermission(bot, "admin")
	w.github.SetMembership("apache/committers", "committer", "active")
	w.github.SetStatus(w.openPR().sha(), github.Status{Context: "ci/jenkins/unit", State: "success", Creator: bot})
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: standard, ExtendedRead: true})
	w.jenkins.SetJob("ci/gpu", jenkins.Job{Parameters: standard, ExtendedRead: true, Freestyle: true})
	w.doctor(0, nil, `ok +team apache/committers`, `ok +webhook to bot.example.org: it has the events`, `ok +branch master: it requires ci-bot/gate`,
		`ok +branch master: it also requires approving reviews \(2\), the check lint`, `ok +variant gpu/static`, `ok +statuses`,
		`not checked +Jenkins rights`, `ok: \d+, problems: 0, not checked: 1$`)
}

func TestDoctorSaysHowToMend(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoJobs+"    - name: gone\n    - name: idle\n    - name: mb\n"+withTeam+"  branches: [master, \"release/*\"]\n")
	w.github.PushBranch("release/1.0")
	settings := soundSettings()
	settings.Scopes, settings.AdminsExempt, settings.Hooks[1].LastCode = []string{"gist"}, true, 401
	settings.Rulesets = map[string][]string{"release/1.0": {"ci/jenkins/unit"}}
	w.github.Configure(settings)
	w.github.SetPermission(bot, "admin")
	w.github.SetStatus(w.openPR().sha(), github.Status{Context: "ci/jenkins/unit", State: "success", Creator: "jenkins"})
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: standard, ExtendedRead: true, Triggers: []string{"hudson.triggers.SCMTrigger"}})
	w.jenkins.SetJob("ci/gpu", jenkins.Job{Parameters: jenkins.Strings("HEAD_SHA")})
	w.jenkins.SetJob("ci/idle", jenkins.Job{Disabled: true})
	w.jenkins.SetMultibranch("ci/mb", jenkins.Multibranch{})
	w.doctor(1, nil, `problem +GitHub token: .*To mend: add the scope`, `problem +team apache/committers`,
		`problem +webhook .*lacks the events push\.`, `problem +webhook .*delivery failed \(401`, `problem +branch master: repository admins`,
		`problem +branch release/1.0: it does not require`, `problem +branch release/1.0: .*own statuses`, `problem +statuses: .*unit \(as jenkins\)`,
		`problem +job ci/unit: .*SCMTrigger`, `problem +variant gpu/shared: .*Declare the parameter CMAKE_ARGS`, `problem +job ci/gone: Not found`,
		`problem +job ci/idle: it is disabled`, `problem +job ci/mb: .*/\{ref\}`)
}

func TestDoctorDoesNotCallTheUnseenFine(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob)
	w.github.Configure(github.Settings{Protected: map[string][]string{"master": {"lint"}}})
	w.github.SetPermission(bot, "write")
	w.toGitHub.breaks("GET", "/rules/", always, answers(403))
	w.doctor(0, nil, `not checked +GitHub token`, `not checked +webhook`, `not checked +branch master: whether it requires`,
		`not checked +branch master: what else`, `not checked +statuses`, `not checked +job ci/unit: whether Jenkins starts`)
	w.github.SetPermission(bot, "read")
	w.doctor(1, nil, `problem +GitHub rights: ci-robot has the permission read`)
	w.doctor(1, []string{"CI_BOT_GITHUB_TOKEN=wrong", "CI_BOT_JENKINS_TOKEN=wrong"},
		`problem +GitHub credentials: .*401`, `problem +Jenkins credentials: .*401`, `ok: 0, problems: 2, not checked: 2$`)
}

func TestDoctorOnWhatBlocksEveryMerge(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob+"  branches: [queued, classic, squashed, linear]\n  gate: {require: [lint]}\n")
	for _, branch := range []string{"queued", "squashed", "linear"} {
		w.github.PushBranch(branch)
	}
	w.github.QueueGroup(w.open(github.NewPR{Base: "classic"}).number)
	settings := soundSettings()
	settings.Properties, settings.ForbiddenMethods, settings.LinearHistory = map[string][]string{"teams": {"a", "b"}}, []string{"merge"}, true
	settings.Rulesets, settings.Pinned = map[string][]string{"queued": {gate}}, map[string]int64{gate: 15368}
	settings.Rules = map[string]github.Rules{"queued": {MergeQueue: true}, "squashed": {MergeMethods: []string{"squash"}}, "linear": {LinearHistory: true}}
	w.github.Configure(settings)
	w.github.SetPermission(bot, "admin")
	w.github.DenyCheckRuns(true)
	w.doctor(1, nil, `ok +GitHub credentials`, `problem +merge.method: the repository does not allow merge.*rebase, squash`,
		`problem +branch master: it takes ci-bot/gate only from the App with the id 15368`, `problem +branch queued: it takes ci-bot/gate only from`,
		`problem +branch queued: .*merge queue.*gh-readonly-queue/\*\*`, `problem +branch classic: .*merge queue`,
		`problem +branch master: .*merge.method`, `problem +branch squashed: .*merge.method`, `problem +branch linear: .*merge.method`,
		`not checked +gate.require: .*only statuses count for lint`)
}

func TestDoctorOnAMergeQueueThatIsBuilt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob+"  branches: [\"gh-readonly-queue/**\"]\n  merge: {method: squash}\n  gate: {require: [lint]}\n")
	settings := soundSettings()
	settings.Hooks[1].Events, settings.ForbiddenMethods = []string{"*"}, []string{"merge"}
	settings.Rules, settings.Pinned = map[string]github.Rules{"master": {MergeQueue: true}}, map[string]int64{gate: -1, "lint": 15368}
	w.github.Configure(settings)
	w.github.SetPermission(bot, "admin")
	w.doctor(0, nil, `ok +branch master: the groups in its merge queue are built`, `ok +merge.method: the repository allows squash`, `ok +gate.require`)
}

func TestDoctorOnAnApp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob+"  branches: [master]\n")
	check := func(app github.App, wantCode int, patterns ...string) {
		t.Helper()
		app.ID, app.Slug, app.Key, app.Installation = 7, "robot", &testenv.Must(appKey())(t).PublicKey, 1
		server := github.New(github.Options{Repository: repository, App: app})
		server.Configure(github.Settings{Protected: map[string][]string{"master": {gate}}, Pinned: map[string]int64{gate: 7 + int64(wantCode)}})
		out, errs, code := invocation{env: append(w.environment(), "CI_BOT_GITHUB_TOKEN=", "CI_BOT_GITHUB_APP_ID=7", "CI_BOT_GITHUB_APP_KEY="+appKeyText(t))}.
			run(t, "doctor", "--config", w.config, "--github-url", w.host(openapi.Check(t, server)), "--jenkins-url", w.jenkinsURL)
		equal(t, "exit code; "+out+errs, code, wantCode)
		hasLines(t, out, patterns...)
	}
	check(github.App{}, 0, `ok +GitHub rights: robot\[bot\] has the permissions that this project needs$`, `ok +webhook: the App has the events`,
		`ok +branch master: .*the id 7, which is ci-bot`)
	check(github.App{Permissions: map[string]string{"statuses": "write", "issues": "write", "pull_requests": "write", "contents": "read"}}, 0,
		`ok +GitHub rights: .*cannot merge`, `not checked +merge.method`)
	check(github.App{Permissions: map[string]string{"statuses": "read", "issues": "write", "pull_requests": "write"}, Events: []string{"issue_comment", "pull_request"}}, 1,
		`problem +GitHub rights: .*lacks .*Commit statuses \(write\), Contents \(read\)\.`, `problem +webhook: .*lacks the events .*push, status`,
		`problem +branch master: .*the id 8, and so not from robot`)
	w.config = writeFile(t, "jobs.yaml", header+asCheckRuns+oneJob)
	check(github.App{Permissions: map[string]string{"statuses": "write", "issues": "write", "pull_requests": "write", "contents": "read", "checks": "read"}}, 1,
		`problem +GitHub rights: .*lacks the permissions Checks \(write\)\.`)
}

func TestDoctorOnMultibranch(t *testing.T) {
	t.Parallel()
	w := newWorld(t, multibranch+"  parameters: {MODE: fast}\n")
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{ExtendedRead: true})
	w.github.SetStatus(w.openPR().sha(), github.Status{Context: "continuous-integration/jenkins/pr-merge", State: "pending", Creator: bot})
	w.doctor(1, nil, `problem +job mb/unit: .*Suppress automatic`, `not checked +variant unit`, `problem +statuses: .*pr-merge`)

	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{Parameters: jenkins.Strings("MODE")})
	w.jenkins.Trigger("mb/unit/PR-1", "", nil)
	w.doctor(1, nil, `problem +job mb/unit: .*BranchIndexingCause`, `ok +variant unit: mb/unit/PR-1 declares`)

	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{ExtendedRead: true, SuppressTriggers: true})
	w.doctor(1, nil, `ok +job mb/unit: it has no trigger`)
}

func TestDoctorOnSettingsThatLoseBuilds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoJobs+"    - {name: docs, jenkins: {path: \"org/docs/{ref}\"}}\n")
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: standard, ExtendedRead: true, NumToKeep: 10})
	w.jenkins.SetJob("ci/gpu", jenkins.Job{AbortPrevious: true,
		Parameters: append(jenkins.Strings("CMAKE_ARGS"), jenkins.Parameter{Name: "HEAD_SHA", Type: "ExtendedChoice"})})
	w.jenkins.SetOrganization("org", jenkins.Organization{ExtendedRead: true, Suppression: &jenkins.Suppression{Regex: "master"}})
	w.jenkins.SetMultibranch("org/docs", jenkins.Multibranch{ExtendedRead: true})
	w.doctor(1, nil, `problem +job ci/unit: .*numToKeep: 10.*use daysToKeep`, `problem +job ci/gpu: each build aborts`,
		`problem +job ci/gpu: parameter HEAD_SHA .*Extended Choice`, `not checked +job ci/gpu: whether it discards`, `ok +job org/docs: it has no trigger`)
}
