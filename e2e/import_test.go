package e2e

import (
	"strings"
	"testing"

	"ci-bot/internal/standin/jenkins"
)

// admin runs a command that may only read, with no webhook secret, and keeps its secrets.
func (w *world) admin(env []string, args ...string) (stdout, stderr string, code int) {
	w.t.Helper()
	env = append([]string{"CI_BOT_GITHUB_URL=" + w.githubURL, "CI_BOT_JENKINS_URL=" + w.jenkinsURL, "CI_BOT_CONFIG=" + w.config,
		"CI_BOT_GITHUB_TOKEN=" + githubToken, "CI_BOT_JENKINS_TOKEN=" + jenkinsToken, "CI_BOT_JENKINS_USER=robot"}, env...)
	stdout, stderr, code = invocation{env: env}.run(w.t, args...)
	for _, service := range []*wire{w.toGitHub, w.toJenkins} {
		equal(w.t, "requests other than GET", service.count("", "")-service.count("GET", ""), 0)
	}
	equal(w.t, "requests for a build", w.toJenkins.count("", "/build"), 0)
	for _, never := range []string{githubToken, jenkinsToken, secret} {
		equal(w.t, never+" is shown", strings.Contains(stdout+stderr, never), false)
	}
	return stdout, stderr, code
}

func choice(name string, choices ...string) jenkins.Parameter {
	return jenkins.Parameter{Name: name, Type: "Choice", Choices: choices}
}

func TestImportedProjectBuilds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob)
	w.jenkins.SetJob("team/Linux (x86)/unit", jenkins.Job{Parameters: append(jenkins.Strings("GIT_REFERENCE"), choice("Link mode", "Shared", "static lib"))})
	out, errs, code := w.admin(nil, "import", "team", "--repository", repository)
	equal(t, "exit code; "+errs, code, 0)
	contains(t, out, `GIT_REFERENCE: "{sha}"`, "- name: Linux-x86-unit", "# matrix: {link-mode: [shared, static-lib]}")

	w.config = writeFile(t, "jobs.yaml", strings.Replace(out, "# matrix:", "matrix:", 1))
	w.start()
	pr := w.openPR()
	modes := map[string]bool{}
	for _, b := range w.awaitBuilds(2) {
		equal(t, "commit", b.Parameters["GIT_REFERENCE"], pr.sha())
		modes[b.Parameters["Link mode"]] = true
	}
	equal(t, "both choices are built", modes["Shared"] && modes["static lib"], true)
}

func TestImportOfAwkwardJobsIsValid(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob)
	for _, name := range []string{"all", "GPU", "a_b", "a-b", "构建", "null", "1.10", "x: #y", "{odd}", strings.Repeat("long", 40)} {
		w.jenkins.SetJob("ci/"+name, jenkins.Job{Parameters: standard})
	}
	w.jenkins.SetJob("ci/blind", jenkins.Job{Parameters: []jenkins.Parameter{
		choice("JOB", "", "ON", "on", "10.10", "a\nb"), choice("token", "a", "b"), choice("OS", "a", "b")}})
	w.jenkins.SetJob("ci/other", jenkins.Job{Parameters: append(jenkins.Strings("sha1"), choice("OS", "a", "c"))})
	w.jenkins.SetJob("ci/twice", jenkins.Job{Parameters: append(jenkins.Strings("sha1", "sha1"), choice("ISA", "a", "b"), choice("ISA", "a", "b"))})
	w.jenkins.SetJob("ci/old", jenkins.Job{Disabled: true})
	w.jenkins.SetMultibranch("ci/deep/mb", jenkins.Multibranch{})
	for _, folder := range []string{"ci/deep", "ci/deep/mb", "/", "ci"} {
		out, errs, code := w.admin(nil, "import", folder)
		equal(t, "exit code; "+errs, code, 0)
		for _, text := range []string{out, strings.ReplaceAll(out, "# matrix:", "matrix:")} {
			_, errs, code = w.admin(nil, "validate", writeFile(t, "jobs.yaml", text))
			equal(t, "validate; "+errs+text, code, 0)
		}
		if folder == "ci" {
			contains(t, out, "name: all-job", "name: a_b-2", `"ci/deep/mb/{ref}"`, "Left out: ci/old: it is disabled", "Left out: ci/{odd}",
				"job-choice:", "os-2:", "token cannot be an axis")
			equal(t, "jobs that lack the commit", strings.Count(out, "cannot be told the commit"), 1)
		}
	}
}

func TestImportRefuses(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob)
	w.jenkins.SetJob("idle/old", jenkins.Job{Disabled: true})
	w.toJenkins.breaks("GET", "/job/unit/", always, answers(503))
	for message, args := range map[string][]string{
		"nowhere is missing": {"nowhere"}, "no enabled job": {"idle"}, "503": {"ci"},
		"owner/name": {"ci", "--repository", "name"}, "full name": {w.jenkinsURL + "/job/ci"},
	} {
		out, errs, code := w.admin(nil, append([]string{"import"}, args...)...)
		equal(t, "exit code", code, 1)
		equal(t, "output", out, "")
		contains(t, errs, message)
	}
}
