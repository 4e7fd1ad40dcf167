package ci_test

import (
	"testing"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/testenv"
)

// pressedOn makes a comment stand for a press on a page that showed this head.
func pressedOn(commit, base string) circumstance {
	return func(c *ci.Comment) { c.Pressed = &ci.Pressed{PageHead: ci.PageHead{Commit: commit, Base: base}} }
}

func TestAPressTakesACommandsWay(t *testing.T) {
	s := newStory(t, manual+"access: {commandsPerHour: 5}\n"+twoJobs).open()
	onHead := pressedOn(sha(1), "master")
	s.wantNoReply(s.say("stranger", "@bot run ci", onHead))
	s.wantNoReply(s.say("author", "@bot run ci", onHead, afterCommands(5)))
	s.wantBuilds(0)
	s.wantReply(s.say("author", "@bot run ci [unit]", onHead), "`author` pressed the dashboard's button for `run [unit]`", "triggered : [unit]")
	s.wantReply(s.say("stranger", "@bot cancel"), "may not use") // the press did not use up their one reply
	s.wantAudit("stranger: run REFUSED (needs the role author, and has stranger)", "author: run REFUSED (over the limit of commands in an hour)",
		"author: run (author of the pull request)", "stranger: cancel REFUSED (needs the role author, and has stranger)")
}

func TestAPressOnAPageOfAnOlderHeadDoesNothing(t *testing.T) {
	for name, change := range map[string]func(*story){
		"a push":     func(s *story) { s.push(sha(2)) },
		"a new base": func(s *story) { s.changeBase("v1") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, oneJob).open()
			change(s)
			s.say("author", "@bot cancel", pressedOn(sha(1), "master"))
			s.say("author", "@bot run ci", pressedOn(sha(1), "master"))
			s.wantBuilds(2)
			s.wantRunning("unit")
			s.wantAudit("author: cancel REFUSED (the button's page showed another head)", "author: run REFUSED (the button's page showed another head)")
		})
	}
}

func TestAPressForAnotherHeadIsNoDoubleClick(t *testing.T) {
	first := ci.Press{By: "author", Command: testenv.Must(commands.Example("run [all]"))(t), Head: ci.PageHead{Commit: sha(1), Base: "master"}}
	second := first
	want(t, "on the same head", second.Repeats(first.Comment(1)), true)
	second.Head.Commit = sha(2)
	want(t, "on another", second.Repeats(first.Comment(1)), false)
}

func TestACommentInTheSecondOfAPressIsNotOvertaken(t *testing.T) {
	s := newStory(t, manual+oneJob).open()
	s.wait(2 * time.Second)
	second := s.now.Truncate(time.Second)
	press := ci.Press{By: "author", At: second.Add(time.Millisecond), Command: testenv.Must(commands.Example("run [all]"))(t), Head: ci.PageHead{Commit: sha(1), Base: "master"}}
	s.github.undelivered = append(s.github.undelivered, press.Comment(1))
	s.deliver("press/1")
	s.wantReply(s.say("author", "@bot cancel", writtenAt(second)), "Cancelled : [unit]")
}
