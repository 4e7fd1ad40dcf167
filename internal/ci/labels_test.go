package ci_test

import (
	"testing"
	"time"
)

func TestAReadingThatLacksALabelIsRepeated(t *testing.T) {
	s := newStory(t, "pullLabels: {block: [blocked]}\njobs: [{name: a}]").open()
	s.githubLags(20 * time.Second)
	s.label("Blocked")
	s.wait(time.Minute)
	if !s.state.Facts.HasLabel("blocked") {
		t.Errorf("the labels are %q, want Blocked", s.state.Facts.Labels)
	}
	s.githubLags(20 * time.Second)
	s.unlabel("blocked")
	s.wait(time.Minute)
	if s.state.Facts.HasLabel("blocked") {
		t.Error("the label is still there")
	}
}
