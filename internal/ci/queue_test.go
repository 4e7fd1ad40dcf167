package ci_test

import (
	"strings"
	"testing"
	"time"

	"ci-bot/internal/ci"
)

// leaveQueue takes the pull request out of the merge queue, and sends no delivery.
func (s *story) leaveQueue(reason string) {
	if s.github.queue.Queued {
		s.github.queue = ci.QueuePlace{RemovedAt: s.now.Truncate(time.Second), Reason: reason}
	}
}

// readyForQueue is a green pull request whose base requires the merge queue.
func readyForQueue(t *testing.T) *story {
	s := newStory(t, "gate: {maxAge: 1h}\npullLabels: {block: [blocked]}\n"+oneJob).open()
	s.github.hasQueue = true
	s.pass()
	return s
}

func (s *story) askToMerge() *story {
	s.say("committer", "@bot merge "+s.github.pr.SHA)
	s.wait(time.Second)
	return s
}

func (s *story) wantQueued(queued bool) {
	s.t.Helper()
	want(s.t, "in the queue", s.github.queue.Queued, queued)
}

func TestAMergeGoesThroughTheQueue(t *testing.T) {
	s := readyForQueue(t).askToMerge()
	s.wait(10 * time.Minute)
	s.wantSummary("It is in GitHub's merge queue")
	s.leaveQueue("merged")
	s.hint(ci.HintFacts)
	s.mergeByHand("github-merge-queue[bot]")
	s.wait(time.Minute)
	want(t, "enqueued", strings.Join(s.github.enqueued, " "), sha(1))
	want(t, "who merged", s.audit[len(s.audit)-1].Who, "committer")
	want(t, "work left", s.state.Queue.Exists(), false)
	s.wantNoNotice()
}

func TestWhatClosesTheGateTakesItOutOfTheQueue(t *testing.T) {
	for name, happen := range map[string]func(*story){
		"hold":         func(s *story) { s.say("author", "@bot hold") },
		"merge cancel": func(s *story) { s.say("committer", "@bot merge cancel") },
		"a rerun":      func(s *story) { s.say("author", "@bot run ci") },
		"a label":      func(s *story) { s.label("blocked") },
		"a push":       func(s *story) { s.push(sha(2)) },
		"a new base":   func(s *story) { s.changeBase("v1") },
		"an old pass":  func(s *story) { s.wait(time.Hour) },
		"a peer":       func(s *story) { s.sharesHeadWith(newStory(s.t, oneJob).open()) },
		"a hold by someone whose rights cannot be read": func(s *story) { s.refuses("read role", unavailable); s.say("other", "@bot hold") },
	} {
		t.Run(name, func(t *testing.T) {
			s := readyForQueue(t).askToMerge()
			s.wantQueued(true)
			happen(s)
			s.wait(queuePause)
			s.wantQueued(false)
		})
	}
}

const queuePause = 15 * time.Second

func TestAHoldTakesItOutAcrossACrashAndUnholdPutsItBack(t *testing.T) {
	s := readyForQueue(t)
	s.answersAfter("enqueue", 8*time.Second)
	s.askToMerge().crash()
	s.recovers()
	s.refuses("dequeue", denied)
	s.say("author", "@bot hold")
	s.wait(time.Minute)
	s.wantNotice("@committer", "by hand")
	s.recovers()
	s.crash()
	s.wait(5 * time.Minute)
	s.wantQueued(false)
	s.say("author", "@bot unhold")
	s.wait(time.Second)
	s.wantQueued(true)
}

func TestARequestToEnqueueThatLandsAfterAHoldIsUndone(t *testing.T) {
	s := readyForQueue(t)
	s.refuses("enqueue", cutOff)
	s.askToMerge().say("author", "@bot hold")
	s.wait(time.Minute)
	s.github.queue.Queued = true
	s.wait(queuePause)
	s.wantQueued(false)
}

func TestALostRequestToEnqueueIsRepeated(t *testing.T) {
	s := readyForQueue(t)
	s.refuses("enqueue", cutOff)
	s.askToMerge().recovers()
	s.wait(3 * time.Minute)
	s.wantQueued(true)
	s.wantNoNotice()
}

func TestWhoeverAskedIsToldWhenTheQueueDropsIt(t *testing.T) {
	for _, answerLost := range []bool{false, true} {
		s := readyForQueue(t)
		if answerLost {
			s.losesAnswers("enqueue")
		}
		s.askToMerge().leaveQueue("failed_checks")
		s.wait(10 * time.Minute)
		s.wantNotice("@committer", "taken out of the merge queue", "failed checks")
		want(t, "requests to enqueue", s.count("enqueue"), 1)
	}
}

func TestAMergeAskedForAfterADropEnqueuesAgain(t *testing.T) {
	s := readyForQueue(t).askToMerge()
	s.leaveQueue("failed_checks")
	s.askToMerge().wait(time.Minute)
	s.wantQueued(true)
	s.wantNoNotice()
}

func TestAQueueThatMergesUnderAHoldIsPointedOut(t *testing.T) {
	s := readyForQueue(t).askToMerge()
	s.answersAfter("dequeue", 8*time.Second)
	s.say("author", "@bot hold")
	s.mergeByHand("robot")
	s.wantNotice("while the gate was closed", "Held by `author`")
}

func TestALayerOfAStackIsToldWhyItIsNotMerged(t *testing.T) {
	s := newStory(t, oneJob).open().askToMerge()
	s.change(ci.HintHead, func(pr *ci.Facts) { pr.StackBase = "master" })
	s.wantNotice("@committer", "part of a stack")
	s.pass()
	s.wantReply(s.say("committer", "@bot merge"), "part of a stack", "GitHub's button")
	s.wait(time.Minute)
	s.wantNotMerged()
}
