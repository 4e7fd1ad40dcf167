package e2e

import (
	"regexp"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
)

const withTeam = "  access: {committers: {teams: [apache/committers]}}\n"

// doctor runs it, and looks for a line for each pattern.
func (w *world) doctor(wantCode int, env []string, patterns ...string) {
	w.t.Helper()
	out, errs, code := w.admin(env, "doctor")
	equal(w.t, "exit code; "+out+errs, code, wantCode)
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^" + pattern).MatchString(out) {
			w.t.Errorf("no line matches %q in:\n%s", pattern, out)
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
