package doctor

import (
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"ci-bot/internal/config"
	"ci-bot/internal/github"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
	standin "ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

// Configs that use the Jenkins job "unit", or the multibranch project "org/unit".
const (
	plain          = "jenkins: {path: unit}, jobs: [{name: a}]"
	withArtifacts  = "jenkins: {path: unit}, jobs: [{name: a, artifacts: [{path: a.so, maxSize: 1MB}]}]"
	oneAtATime     = "jenkins: {path: unit}, jobs: [{name: a, maxConcurrent: 1}]"
	oneVariant     = `jenkins: {path: "org/unit/{ref}"}, jobs: [{name: a}]`
	buildsBranches = oneVariant + ", branches: [master, \"release/*\", \"gh-readonly-queue/**\"]"
)

// A jobCase is a config, the state of Jenkins, and a line that doctor must print.
type jobCase struct {
	name  string
	spec  string
	setUp func(*standin.Server)
	want  string
}

// checkJobs also demands that no line but the wanted one reports a problem.
func checkJobs(t *testing.T, cases []jobCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			service := standin.New(standin.Options{User: "robot", Token: "token"})
			c.setUp(service)
			server := httptest.NewServer(service)
			defer server.Close()
			projects := testenv.Must(config.Parse(config.File{Name: "jobs.yaml", Text: []byte("spec: {repository: owner/name, " + c.spec + "}")}))(t)

			want := regexp.MustCompile("^" + c.want)
			var lines []string
			found := false
			v := checker{project: matrix.Expand(projects[0]), repository: github.Repository{DefaultBranch: "master"}}
			v.Jenkins = testenv.Must(jenkins.New(server.URL, "robot", "token"))(t)
			v.Report = func(f Finding) {
				lines = append(lines, f.String())
				if want.MatchString(f.String()) {
					found = true
				} else if f.Verdict == Problem {
					t.Errorf("false alarm: %s", f)
				}
			}
			if v.jobs(t.Context()); !found {
				t.Errorf("no line matches %q in:\n%s", c.want, strings.Join(lines, "\n"))
			}
		})
	}
}

// unreadableJob sets up the job "unit", whose config.xml ci-bot may not read.
func unreadableJob(j standin.Job) func(*standin.Server) {
	if j.Parameters == nil {
		j.Parameters = standin.Strings("HEAD_SHA", "CI_BOT_VARIANT")
	}
	return func(s *standin.Server) { s.SetJob("unit", j) }
}

func readableJob(j standin.Job) func(*standin.Server) {
	j.ExtendedRead = true
	return unreadableJob(j)
}

// jenkinsfiles holds, for each job that has run, what its Jenkinsfile set.
type jenkinsfiles map[string]standin.Job

// project sets up "org/unit" with the given jobs.
func project(m standin.Multibranch, built jenkinsfiles) func(*standin.Server) {
	m.Parameters = standin.Strings("CI_BOT_VARIANT")
	return func(s *standin.Server) {
		s.SetMultibranch("org/unit", m)
		for name, j := range built {
			s.SetJob("org/unit/"+name, j)
			s.Trigger("org/unit/"+name, "robot", nil)
		}
	}
}

// quietProject is a project that starts no builds, and whose settings can be read.
func quietProject(m standin.Multibranch, built jenkinsfiles) func(*standin.Server) {
	m.ExtendedRead, m.SuppressTriggers = true, true
	return project(m, built)
}

func TestDiscardingByCount(t *testing.T) {
	type job = standin.Job
	type settings = standin.Multibranch
	checkJobs(t, []jobCase{
		{"a shared pipeline", plain, readableJob(job{NumToKeep: 500}), `problem +job unit: .*numToKeep: 500.*To mend: .*daysToKeep`},
		{"a shared freestyle job", plain, readableJob(job{Freestyle: true, NumToKeep: 5, DaysToKeep: 30}), `problem +job unit: .*numToKeep: 5`},
		{"by age alone", plain, readableJob(job{DaysToKeep: 30}), `ok +job unit: it discards no builds by count`},
		{"artifacts that are checked", withArtifacts, readableJob(job{ArtifactNumToKeep: 3}), `problem +job unit: .*artifactNumToKeep: 3.*To mend: .*artifactDaysToKeep`},
		{"artifacts that are not checked", plain, readableJob(job{ArtifactNumToKeep: 3}), `ok +job unit: .*artifactNumToKeep: 3`},
		{"unreadable", plain, unreadableJob(job{NumToKeep: 5}), `not checked +job unit: whether it discards.*Job/ExtendedRead`},
		{"one at a time", oneAtATime, readableJob(job{NumToKeep: 1}), `ok +job unit: .*numToKeep: 1`},
		{"two at a time", "jenkins: {path: unit}, jobs: [{name: a, maxConcurrent: 2}]", readableJob(job{NumToKeep: 50}), `problem +job unit: .*numToKeep: 50`},

		{"a pull request's own job", oneVariant, quietProject(settings{}, jenkinsfiles{"PR-1": {NumToKeep: 1}}), `ok +job org/unit/PR-1: .*numToKeep: 1`},
		{"no limit before any build", oneVariant, quietProject(settings{}, nil), `not checked +job org/unit: whether its Jenkinsfile discards`},
		{"an unreadable project", oneVariant, project(settings{NumToKeep: 2}, nil), `not checked +job org/unit, for PR-1: whether it discards`},
		{"a Jenkinsfile's limit on a branch", buildsBranches, quietProject(settings{}, jenkinsfiles{"PR-1": {NumToKeep: 4}, "master": {NumToKeep: 4}}), `problem +job org/unit/master: .*numToKeep: 4`},
		{"the project's limit on a branch", buildsBranches, quietProject(settings{NumToKeep: 9}, jenkinsfiles{"PR-1": {}, "master": {}}), `problem +job org/unit/master: .*numToKeep: 9`},
		{"the project's limit before any build", buildsBranches, quietProject(settings{NumToKeep: 2}, nil), `problem +job org/unit, for master: .*numToKeep: 2`},
		{"the Jenkinsfile replaces the project's limit", buildsBranches, quietProject(settings{NumToKeep: 2}, jenkinsfiles{"master": {DaysToKeep: 9}}), `ok +job org/unit/master: it discards no`},
		{"a limit for pull requests by name", buildsBranches, quietProject(settings{NumToKeep: 2, PropertiesFor: "PR-*"}, nil), `not checked +job org/unit/master: whether its Jenkinsfile`},
		{"a branch that is not built", oneVariant, quietProject(settings{NumToKeep: 9}, jenkinsfiles{"PR-1": {}, "master": {}}), `ok +job org/unit/PR-1: .*numToKeep: 9`},
	})
}

// Jenkins starts the next queued build before it discards, so one kept build is too few.
func TestDiscardingWhereJenkinsRunsOneBuildAtATime(t *testing.T) {
	for _, concurrency := range []jenkins.Concurrency{jenkins.OneAtATime, jenkins.AbortsPrevious} {
		use := sharing{by: "pull requests", overtakers: unbounded}.under(concurrency)
		if !use.exceeds(1) || use.exceeds(2) {
			t.Errorf("concurrency %d allows for %d later builds, want 1", concurrency, use.overtakers)
		}
	}
}

func TestConcurrentBuilds(t *testing.T) {
	type job = standin.Job
	type settings = standin.Multibranch
	const twoJobs = "jenkins: {path: unit}, jobs: [{name: a, maxConcurrent: 1}, {name: b, maxConcurrent: 1}]"
	const matrixOfTwo = "jenkins: {path: unit}, axes: {os: {x: {}, z: {}}}, jobs: [{name: a, maxConcurrent: 1, matrix: {os: [x, z]}}]"
	checkJobs(t, []jobCase{
		{"allowed", plain, unreadableJob(job{}), `ok +job unit: it allows concurrent builds`},
		{"freestyle", plain, unreadableJob(job{Freestyle: true, NoConcurrentBuilds: true}), `problem +job unit: it forbids concurrent builds.*maxConcurrent: 1`},
		{"pipeline", plain, unreadableJob(job{NoConcurrentBuilds: true}), `problem +job unit: it forbids concurrent builds`},
		{"abortPrevious", plain, unreadableJob(job{AbortPrevious: true}), `problem +job unit: each build aborts the one before.*pull requests`},
		{"one at a time", oneAtATime, unreadableJob(job{AbortPrevious: true}), `ok +job unit: ci-bot has one build in it at a time`},
		{"variants, one at a time", matrixOfTwo, unreadableJob(job{NoConcurrentBuilds: true}), `ok +job unit: ci-bot has one build in it at a time`},
		{"two jobs, each one at a time", twoJobs, unreadableJob(job{AbortPrevious: true}), `problem +job unit: each build aborts`},
		{"Jenkins ignores maxConcurrent", oneAtATime + ", trigger: jenkins", unreadableJob(job{AbortPrevious: true}), `problem +job unit: each build aborts`},

		{"a pull request's own job", oneVariant, quietProject(settings{}, jenkinsfiles{"PR-1": {AbortPrevious: true}}), `ok +job org/unit/PR-1: ci-bot has one build`},
		{"a branch's commits", buildsBranches, quietProject(settings{}, jenkinsfiles{"PR-1": {}, "master": {AbortPrevious: true}}), `problem +job org/unit/master: each build aborts.*commits of master`},
		{"aborts on pull requests only", buildsBranches, quietProject(settings{}, jenkinsfiles{"PR-1": {AbortPrevious: true}, "master": {}}), `ok +job org/unit/master: it allows concurrent`},
		{"a release branch", buildsBranches, quietProject(settings{}, jenkinsfiles{"release%2F1": {NoConcurrentBuilds: true}}), `problem +job org/unit/release%2F1: it forbids.*commits of release/1`},
		{"branches that do not count", buildsBranches, quietProject(settings{}, jenkinsfiles{"master": {}, "topic": {AbortPrevious: true},
			"gh-readonly-queue%2Fmaster%2Fpr-1-abc": {AbortPrevious: true}, "release%2F0": {AbortPrevious: true, Disabled: true}}), `ok +job org/unit/master: it allows`},
		{"more branches than are read", oneVariant + `, branches: ["**"]`, quietProject(settings{}, jenkinsfiles{"PR-1": {AbortPrevious: true}, "a": {}, "b": {}, "c": {}, "d": {}, "e": {}}),
			`not checked +job org/unit: the jobs of the branches e\.`},
		{"a branch without a job", buildsBranches, quietProject(settings{}, jenkinsfiles{"PR-1": {}}), `not checked +job org/unit/master: `},
	})
}

func TestSuppressedTriggers(t *testing.T) {
	type rule = standin.Suppression
	const quiet, starts = `ok +job org/unit: it has no trigger`, `problem +job org/unit: Jenkins also starts it.*organisation folder`
	const unknown = `not checked +job org/unit: whether Jenkins starts it`
	inFolder := func(onFolder, onProject *rule) func(*standin.Server) {
		return func(s *standin.Server) {
			s.SetOrganization("org", standin.Organization{ExtendedRead: true, Suppression: onFolder})
			project(standin.Multibranch{ExtendedRead: true, Suppression: onProject}, nil)(s)
		}
	}
	unreadableFolder := func(m standin.Multibranch) func(*standin.Server) {
		return func(s *standin.Server) {
			s.SetOrganization("org", standin.Organization{Suppression: &rule{}})
			project(m, nil)(s)
		}
	}
	checkJobs(t, []jobCase{
		{"nowhere", oneVariant, inFolder(nil, nil), starts},
		{"an empty pattern on the folder", oneVariant, inFolder(&rule{}, nil), quiet},
		{"the folder builds branches only", oneVariant, inFolder(&rule{Regex: "master|v1.*", Strategy: "INDEXING"}, nil), quiet},
		{"the pattern must match the whole name", oneVariant, inFolder(&rule{Regex: "PR|R-.*"}, nil), quiet},
		{"the folder builds everything", oneVariant, inFolder(&rule{Regex: ".*", Strategy: "NONE"}, nil), starts},
		{"the folder builds later pull requests", oneVariant, inFolder(&rule{Regex: `PR-\d{3,}`}, nil), starts},
		{"events still build", oneVariant, inFolder(&rule{Regex: `PR-\d+`, Strategy: "INDEXING"}, nil), starts},
		{"scans still build", oneVariant, inFolder(&rule{Regex: ".*", Strategy: "EVENTS"}, nil), starts},
		{"each suppresses one half", oneVariant, inFolder(&rule{Regex: ".*", Strategy: "EVENTS"}, &rule{Regex: ".*", Strategy: "INDEXING"}), quiet},
		{"a strategy beside a pattern that matches nothing", oneVariant, inFolder(nil, &rule{Regex: "^$", Strategy: "INDEXING"}), quiet},
		{"a pattern that only Java reads", oneVariant, inFolder(&rule{Regex: "(?!PR-).*"}, nil), unknown},
		{"such a pattern, and one that settles it", oneVariant, inFolder(&rule{}, &rule{Regex: "(?!PR-).*"}), quiet},
		{"an unreadable folder", oneVariant, unreadableFolder(standin.Multibranch{ExtendedRead: true}), unknown + ".*organisation folder org"},
		{"an unreadable folder that does not matter", oneVariant, unreadableFolder(standin.Multibranch{ExtendedRead: true, SuppressTriggers: true}), quiet},
		{"an ordinary folder", oneVariant, project(standin.Multibranch{ExtendedRead: true}, nil), starts},
		{"for pull requests by name", oneVariant, quietProject(standin.Multibranch{PropertiesFor: "pr-*"}, nil), quiet},
		{"for another branch by name", oneVariant, quietProject(standin.Multibranch{PropertiesFor: "master"}, nil), starts},
		{"the Jenkinsfile overrides it", oneVariant, quietProject(standin.Multibranch{}, jenkinsfiles{"PR-1": {OverrideIndexTriggers: true}}),
			`problem +job org/unit: .*To mend: remove overrideIndexTriggers`},
	})
}

func TestParametersFromPlugins(t *testing.T) {
	declares := func(name, kind string) func(*standin.Server) {
		parameters := []standin.Parameter{{Name: name, Type: kind}}
		if name != "HEAD_SHA" {
			parameters = append(parameters, standin.Parameter{Name: "HEAD_SHA"})
		}
		return unreadableJob(standin.Job{Parameters: parameters})
	}
	const passes = `ok +job unit: the types of its parameters`
	checkJobs(t, []jobCase{
		{"a list for the commit", plain, declares("HEAD_SHA", "ExtendedChoice"), `problem +job unit: .*HEAD_SHA.*Extended Choice.*To mend: .*string`},
		{"a list for the run's id", plain, declares("CI_BOT_RUN", "ExtendedChoice"), `problem +job unit: .*CI_BOT_RUN`},
		{"a list for the pull request", plain + `, parameters: {ID: "pr-{pr}"}`, declares("ID", "ExtendedChoice"), `problem +job unit: .*ID`},
		{"a list for a fixed value", plain + ", parameters: {MODE: fast}", declares("MODE", "ExtendedChoice"), `not checked +job unit: .*MODE takes "fast".*Extended Choice`},
		{"Git Parameter", plain, declares("HEAD_SHA", "Git"), `not checked +job unit: .*HEAD_SHA.*Git Parameter.*refuses`},
		{"another plugin", plain, declares("HEAD_SHA", "ValidatingString"), `not checked +job unit: .*HEAD_SHA.*ValidatingStringParameterDefinition`},
		{"Extended Choice's text box", plain, declares("HEAD_SHA", "ExtendedChoiceTextBox"), passes},
		{"Active Choices", plain, declares("HEAD_SHA", "ActiveChoice"), passes},
		{"one that is not sent", plain, declares("OTHER", "ExtendedChoice"), passes},
	})
}

func TestTheParametersOfTrialsAndCompanions(t *testing.T) {
	const spec = plain + ", companions: {o/omr: OMR_SHA}, options: {cmake: [USE_X], parameters: {tests: TESTS}}"
	all := standin.Strings("HEAD_SHA", "CI_BOT_RUN", "CMAKE_ARGS", "OMR_SHA", "TESTS")
	checkJobs(t, []jobCase{
		{"missing", spec, readableJob(standin.Job{}), `problem +job unit: its trials.*declare CI_BOT_RUN, CMAKE_ARGS, OMR_SHA, TESTS`},
		{"declared", spec, readableJob(standin.Job{Parameters: all}), `ok +variant a`},
	})
}

func TestBuildStrategiesDecideWhatAScanBuilds(t *testing.T) {
	onlyBranches := standin.Multibranch{ExtendedRead: true, BuildStrategies: []string{"jenkins.branch.buildstrategies.basic.BranchBuildStrategyImpl"}}
	pullRequests := standin.Multibranch{ExtendedRead: true, BuildStrategies: []string{"jenkins.branch.buildstrategies.basic.ChangeRequestBuildStrategyImpl"}}
	checkJobs(t, []jobCase{
		{"alone", oneVariant, project(onlyBranches, nil), `not checked +job org/unit: whether Jenkins starts it by itself: .*build strategies`},
		{"one for pull requests", oneVariant, project(pullRequests, nil), `problem +job org/unit: Jenkins also starts it`},
		{"with suppression", oneVariant, quietProject(onlyBranches, nil), `ok +job org/unit: it has no trigger of its own`},
	})
}
