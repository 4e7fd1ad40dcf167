package doctor

import (
	"net/http/httptest"
	"strings"
	"testing"

	"ci-bot/internal/config"
	"ci-bot/internal/github"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
	hub "ci-bot/internal/standin/github"
	standin "ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

func TestTriggersAreExpectedWhereJenkinsStartsBuilds(t *testing.T) {
	service := standin.New(standin.Options{User: "robot", Token: "token"})
	service.SetMultibranch("unit", standin.Multibranch{ExtendedRead: true})
	server := httptest.NewServer(service)
	defer server.Close()
	client, err := jenkins.New(server.URL, "robot", "token")
	testenv.OK(t, err)

	for trigger, want := range map[string]Verdict{"auto": Problem, "jenkins": OK} {
		var last Finding
		v := checker{
			Doctor:  Doctor{Jenkins: client, Report: func(f Finding) { last = f }},
			project: matrix.Expand(&config.Project{Spec: config.Spec{Trigger: trigger}}),
		}
		v.triggers(t.Context(), jenkins.Entry{Path: "unit", Kind: jenkins.Multibranch}, "")
		if last.Verdict != want {
			t.Errorf("with trigger: %s, want %s: %s", trigger, want, last)
		}
	}
}

func TestAFindingIsOneLine(t *testing.T) {
	if line := (Finding{Problem, "job a\nok", "\x1b[2K", "b"}).String(); strings.ContainsAny(line, "\n\x1b") {
		t.Errorf("%q holds a control character", line)
	}
}

func TestStatusesAreExpectedWherePipelinesPostThem(t *testing.T) {
	service := hub.New(hub.Options{Repository: "owner/name", Token: "token"})
	sha := service.PR(service.OpenPR(hub.NewPR{Author: "author"})).SHA
	service.SetStatus(sha, hub.Status{Context: "continuous-integration/jenkins/pr-merge", State: "success"})
	server := httptest.NewServer(service)
	defer server.Close()
	client, err := github.New(github.Options{URL: server.URL, Token: "token"})
	testenv.OK(t, err)

	for statuses, want := range map[string]Verdict{"all": Problem, "gate": OK} {
		var last Finding
		v := checker{
			Doctor:  Doctor{GitHub: client, Report: func(f Finding) { last = f }},
			project: matrix.Expand(&config.Project{Spec: config.Spec{Repository: "owner/name", Statuses: statuses}}),
			login:   "ci-bot",
		}
		v.statuses(t.Context())
		if last.Verdict != want {
			t.Errorf("with statuses: %s, want %s: %s", statuses, want, last)
		}
	}
}

func TestPipelinesMayPostUnderTheVariantsOwnNames(t *testing.T) {
	service := hub.New(hub.Options{Repository: "owner/name", Token: "token"})
	service.SetStatus(service.PR(service.OpenPR(hub.NewPR{Author: "author"})).SHA, hub.Status{Context: "ci/jenkins/unit", State: "success"})
	server := httptest.NewServer(service)
	defer server.Close()
	client, err := github.New(github.Options{URL: server.URL, Token: "token"})
	testenv.OK(t, err)

	var last Finding
	v := checker{
		Doctor: Doctor{GitHub: client, Report: func(f Finding) { last = f }},
		project: matrix.Expand(&config.Project{Spec: config.Spec{Repository: "owner/name", Statuses: config.StatusesGate, StatusPrefix: "ci/jenkins",
			Jobs: []config.Job{{Name: "unit", Jenkins: config.Jenkins{Path: "unit"}}}}}),
		login: "another-account",
	}
	if v.statuses(t.Context()); last.Verdict != OK {
		t.Error(last)
	}
}

func TestTheWebhookIsKnownByItsAddressAsTyped(t *testing.T) {
	for address, want := range map[string]bool{
		"https://CI.example.org/hook": true, "ci.example.org/hook": true, "https://ci.example.org/hook/": true, " https://ci.example.org/hook\r": true,
		"https://ci.example.org/other": false, "example.org/hook": false,
	} {
		v := checker{Doctor: Doctor{WebhookURL: address}}
		if got := v.isOurs(github.Hook{Host: "ci.example.org", Path: "/hook"}); got != want {
			t.Errorf("%q: got %t", address, got)
		}
	}
}
