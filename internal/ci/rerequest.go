package ci

import (
	"time"

	"ci-bot/internal/commands"
)

// The refusals of a press of Re-run.
const (
	OldCheckRun  Refusal = "old check run" // it is on a commit that is no longer the head
	AlreadyRerun Refusal = "already rerun"
)

// Rerequest is a press of GitHub's Re-run button, on one check run or on all of a commit's.
type Rerequest struct {
	Commit string `json:"commit"`
	// Variant is the check run's, and Run the id of the run that it showed, if any. Both are empty for all check runs.
	Variant string `json:"variant,omitempty"`
	Run     string `json:"run,omitempty"`
}

// Comment returns the press as a run command by whoever pressed. The comment's id is the delivery's, which a
// redelivery keeps, so it is obeyed once.
func (r Rerequest) Comment(deliveryID, by string, now time.Time) *Comment {
	command := commands.Command{To: commands.Own, Verb: commands.Run}
	if r.Variant != "" {
		command.Words, command.Bracketed = []string{r.Variant}, true
	}
	// GitHub does not say when the button was pressed. Its times are whole seconds, and a finer one would overtake the
	// comments of the same second.
	return &Comment{ID: "rerequest/" + deliveryID, Author: by, CreatedAt: now.UTC().Truncate(time.Second), Commands: []commands.Command{command},
		Delivered: true, Rerequest: &r}
}

// rerequestRefusal says why a press starts nothing. A check run offers the button until the next one has taken its
// place, so a second click must not stop the builds that the first has started.
func (d commander) rerequestRefusal(press Rerequest) Refusal {
	if press.Commit != d.s.Facts.SHA {
		return OldCheckRun
	}
	refusal := Refusal("")
	for _, v := range d.project.Variants {
		switch r := d.s.Current(v); {
		case r == nil, press.Variant != "" && press.Variant != v.Name:
		case r.Outcome != "", r.ID == press.Run:
			return ""
		default:
			refusal = AlreadyRerun
		}
	}
	return refusal
}
