package main

import (
	"net/http/httptest"
	"testing"

	"github.com/spf13/pflag"

	standin "ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

func TestEachServiceIsReachedWithoutTheOther(t *testing.T) {
	server := httptest.NewServer(standin.New(standin.Options{Repository: "a/b", Token: "token", Login: "robot"}))
	defer server.Close()
	only := func(variable string) {
		for _, name := range []string{githubTokenVariable, githubKeyVariable, jenkinsTokenVariable} {
			t.Setenv(name, "")
			t.Setenv(name+"_FILE", "")
		}
		t.Setenv(variable, "token")
	}
	var services connection
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	services.githubFlags(flags)
	services.jenkinsFlags(flags)
	testenv.OK(t, flags.Parse([]string{"--github-url", server.URL, "--jenkins-url", server.URL, "--jenkins-user", "robot"}))

	only(githubTokenVariable)
	if login, err := testenv.Must(services.githubClient())(t).Login(t.Context()); login != "robot" {
		t.Error(login, err)
	}
	only(jenkinsTokenVariable)
	if link := testenv.Must(services.jenkinsClient())(t).Link("unit", 0); link != server.URL+"/job/unit/" {
		t.Error(link)
	}
}
