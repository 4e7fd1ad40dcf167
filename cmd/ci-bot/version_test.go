package main

import (
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"ci-bot/internal/testenv"
)

func TestVersionTellsWhatGoRecorded(t *testing.T) {
	recorded := func(version, modified string) *debug.BuildInfo {
		return &debug.BuildInfo{Main: debug.Module{Version: version},
			Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "abc123"}, {Key: "vcs.modified", Value: modified}}}
	}
	for want, info := range map[string]*debug.BuildInfo{
		"ci-bot v1.2.0\ncommit abc123\n":                  recorded("v1.2.0", "false"),
		"ci-bot (no version)\ncommit abc123 (modified)\n": recorded("(devel)", "true"),
		"ci-bot (no version)\ncommit unknown":             {},
	} {
		if got := recordedOrigin(info).String(); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want it to start with %q", got, want)
		}
	}
}

func TestVersionIsACommandAndAFlag(t *testing.T) {
	releaseVersion, releaseCommit, releaseModified = "1.2.0", "abc123", "true"
	t.Cleanup(func() { releaseVersion, releaseCommit, releaseModified = "", "", "" })
	want := "ci-bot 1.2.0\ncommit abc123 (modified)\n" + runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH + "\n"
	for _, argument := range []string{"version", "--version"} {
		var out strings.Builder
		cmd := root()
		cmd.SetOut(&out)
		cmd.SetArgs([]string{argument})
		testenv.OK(t, cmd.Execute())
		if out.String() != want {
			t.Errorf("%s: got %q, want %q", argument, out.String(), want)
		}
	}
}
