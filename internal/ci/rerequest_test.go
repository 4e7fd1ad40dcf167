package ci_test

import (
	"fmt"
	"testing"
	"time"

	"ci-bot/internal/ci"
)

func (s *story) press(login string, press ci.Rerequest) comment {
	s.wait(2 * time.Second)
	s.github.comments++
	c := press.Comment(fmt.Sprint(s.github.comments), login, s.now)
	s.github.undelivered = append(s.github.undelivered, c)
	return s.deliver(comment(c.ID))
}

func TestRerunIsARunCommandFromWhoeverPressed(t *testing.T) {
	s := newStory(t, "statuses: checks\njobs: [{name: unit}, {name: gpu, who: committer}]").open()
	s.pass()
	unit := ci.Rerequest{Commit: sha(1), Variant: "unit", Run: s.run("unit").ID}
	s.wantReply(s.press("stranger", unit), "`stranger` pressed Re-run", "may not")
	s.wantReply(s.press("author", ci.Rerequest{Commit: sha(1), Variant: "gpu"}), "Only for committers : [gpu]")
	s.wantBuilds(2)

	s.wantReply(s.press("author", unit), "triggered : [unit]")
	s.wantReply(s.press("author", unit), "`unit` is already running again")
	s.wantBuilds(3)

	s.pass()
	s.wantReply(s.press("committer", ci.Rerequest{Commit: sha(1)}), "triggered : [unit, gpu]")
	s.wantReply(s.press("committer", ci.Rerequest{Commit: sha(1)}), "all of these are already running")
	s.wantBuilds(5)
}

func TestRerunReplacesTheRunThatItsCheckRunShowed(t *testing.T) {
	s := newStory(t, withCheckRuns).open()
	unit := ci.Rerequest{Commit: sha(1), Variant: "unit", Run: s.run("unit").ID}
	s.wantReply(s.press("author", unit), "triggered : [unit]")
	s.wantReply(s.press("author", unit), "`unit` is already running again")
	s.wantBuilds(3)
}

func TestRerunOnAnOldHeadStartsNothing(t *testing.T) {
	s := newStory(t, withCheckRuns).open()
	s.push(sha(2))
	s.pass()
	builds := len(s.jenkins.builds)
	for _, variant := range []string{"unit", ""} {
		s.wantReply(s.press("committer", ci.Rerequest{Commit: sha(1), Variant: variant}), "Nothing started: that was on 1111111, and the head is now 2222222")
	}
	s.wantBuilds(builds)
}
