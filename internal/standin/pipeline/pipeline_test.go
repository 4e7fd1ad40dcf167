package pipeline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ci-bot/internal/testenv"
)

// file has its stages from line 7 on.
func file(stages string) string {
	return `pipeline {
  agent { label 'linux' }
  options { skipDefaultCheckout() }
  parameters { string(name: 'FLAG', defaultValue: 'default') }
  environment { PLACE = 'here' }
  stages {
` + stages + "\n}\n}\n"
}

func oneStage(steps string) string { return file("stage('One') { steps { " + steps + " } }") }

func run(t *testing.T, source string, parameters map[string]string) Outcome {
	t.Helper()
	testenv.Programs(t, "sh", "printenv")
	agent := Agent{
		Workspace:   filepath.Join(t.TempDir(), "workspace"),
		Environment: map[string]string{"PATH": os.Getenv("PATH")},
		Credentials: map[string]Credential{"git": {"reader", "token-value"}},
	}
	return testenv.Must(testenv.Must(Parse(source))(t).Run(t.Context(), agent, parameters))(t)
}

func expect(t *testing.T, got Outcome, result string, parts ...string) {
	t.Helper()
	if got.Result != result {
		t.Errorf("got %s, want %s:\n%s", got.Result, result, got.Log)
	}
	for _, part := range parts {
		if !strings.Contains(got.Log, part) {
			t.Errorf("%q is not in:\n%s", part, got.Log)
		}
	}
}

func TestWhatIsNotKnownIsRefused(t *testing.T) {
	good := oneStage("sh 'true'")
	for source, want := range map[string]string{
		"":                               "the file needs pipeline",
		good + good:                      "the file has a second pipeline",
		strings.TrimSuffix(good, "}\n"):  "expected a name",
		oneStage(""):                     "a block that is not empty",
		oneStage("echo 'a'"):             "line 7: unknown step echo",
		oneStage(`sh "echo $FLAG"`):      "single quotes",
		oneStage(`sh '''echo \n'''`):     "without backslashes",
		oneStage("sh 'a' sh 'b'"):        `expected "\n"`,
		oneStage("sh = 'a'"):             "expected a call of sh",
		oneStage("sh('a') { sh 'b' }"):   "sh takes no block",
		oneStage("sh 'a', 'b'"):          "a second positional argument",
		oneStage("sh true"):              "must be a string",
		oneStage("sh '#!/bin/bash'"):     "interpreter",
		oneStage("sh 'a', quiet: true"):  "unknown argument quiet",
		oneStage("archiveArtifacts()"):   "needs the argument artifacts",
		oneStage("withCredentials([])"):  "one binding and a block",
		file("stage('One') { when {} }"): "unknown section when",
		strings.Replace(good, "skipDefaultCheckout()", "timestamps()", 1):                                  "unknown option timestamps",
		strings.Replace(good, "skipDefaultCheckout()", "disableRestartFromStage()", 1):                     "needs skipDefaultCheckout",
		strings.Replace(good, "skipDefaultCheckout()", "buildDiscarder(logRotator(numToKeepStr: '9'))", 1): "unknown argument numToKeepStr",
	} {
		if _, err := Parse(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, for:\n%s", err, want, source)
		}
	}
}

func TestAScriptStopsAtItsFirstFailure(t *testing.T) {
	source := file(`stage('One') {
  steps { sh '''
    (exit 3)
    echo too far
  ''' }
  post { always { sh 'exit 4' } }
}
stage('Two') {
  steps { sh 'echo too far' }
  post { always { sh 'echo too far' } }
}`)
	got := run(t, strings.ReplaceAll(source, "\n", "\r\n"), nil)
	expect(t, got, "FAILURE", "[Pipeline] sh\n+ exit 3\nPost stage\n", "Error when executing always post condition:",
		`Stage "Two" skipped due to earlier failure(s)`, "[Pipeline] End of Pipeline\nERROR: script returned exit code 3\n")
	if strings.Contains(got.Log, "too far") {
		t.Errorf("it went on:\n%s", got.Log)
	}
}

func TestAScriptsEnvironment(t *testing.T) {
	source := oneStage(`sh 'echo "<${FLAG-unset} ${OTHER-unset} $PLACE>"'`)
	expect(t, run(t, source, nil), "SUCCESS", "\n<default unset here>\n")
	expect(t, run(t, source, map[string]string{"FLAG": "a; b", "OTHER": "undeclared"}), "SUCCESS", "\n<a; b unset here>\n")
	expect(t, run(t, source, map[string]string{"FLAG": ""}), "SUCCESS", "\n<unset unset here>\n")
}

func TestCredentialsAreMaskedAndEndWithTheirBlock(t *testing.T) {
	source := oneStage(`withCredentials([gitUsernamePassword(credentialsId: 'git')]) { sh '"$GIT_ASKPASS" Password' }
		sh 'echo "<${GIT_PASSWORD-unset}>"'`)
	expect(t, run(t, source, nil), "SUCCESS", "+ **** Password\n****\n", "\n<unset>\n")
	expect(t, run(t, strings.Replace(source, "'git'", "'other'", 1), nil), "FAILURE", "ERROR: Could not find credentials entry with ID 'other'")
}

func TestJUnit(t *testing.T) {
	const junit = "junit testResults: '*.xml', skipPublishingChecks: true"
	got := run(t, oneStage(`sh '''echo '<testsuites><testsuite name="suite">
		<testcase name="a" status="fail"/>
		<testcase name="b" classname="b"><failure message=""/></testcase>
		<testcase name="c"><error/></testcase>
		<testcase name="d"><skipped/></testcase>
		</testsuite></testsuites>' > report.xml'''
		`+junit), nil)
	expect(t, got, "UNSTABLE")
	want := []TestCase{{"suite", "a", "PASSED"}, {"b", "b", "FAILED"}, {"suite", "c", "FAILED"}, {"suite", "d", "SKIPPED"}}
	if diff := cmp.Diff(want, got.Tests); diff != "" {
		t.Error(diff)
	}
	expect(t, run(t, oneStage(junit), nil), "FAILURE", "ERROR: No test report files were found")
	expect(t, run(t, oneStage(junit+", allowEmptyResults: true"), nil), "SUCCESS", "No test report files were found")
}

func TestArchiveArtifacts(t *testing.T) {
	const create, archive = "sh 'mkdir -p out/sub; echo a > out/a.so.1; ln -s a.so.1 out/a.so; echo b > out/sub/b.a'\n", "archiveArtifacts artifacts: 'out/**/*.so, out/**/*.a'"
	want := map[string][]byte{"out/a.so": []byte("a\n"), "out/sub/b.a": []byte("b\n")}
	if diff := cmp.Diff(want, run(t, oneStage(create+archive), nil).Artifacts); diff != "" {
		t.Error(diff)
	}
	expect(t, run(t, oneStage(create+"deleteDir()\n"+archive), nil), "FAILURE", "ERROR: No artifacts found")
}
