package ci

import (
	"fmt"
	"slices"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/commands"
)

// Directive is what a command does beyond the subject that it was written on. The store carries it out in the
// transaction that saves the comment as obeyed, so it takes effect exactly once. One of Pause and Errand is set.
type Directive struct {
	Pause *PauseChange
	// Errand is a comment with Comment.Errand set, to be stored for the subject To.
	Errand *Comment
	To     Subject
}

// Errand is what one subject is asked to do by a command that was judged and answered on another, or by a schedule.
// It travels as a comment, which is stored once under its id, has no commands of its own, and gets no reply.
type Errand struct {
	// Run is a run command, for the head of a branch.
	Run *commands.Command `json:"run,omitempty"`
	// Scheduled is the job whose time has come, for the head of a branch.
	Scheduled string `json:"scheduled,omitempty"`
	// Recover lists the ids of the runs to start again, if they still count.
	Recover []string `json:"recover,omitempty"`
	// NotBefore is when the new runs may be sent.
	NotBefore time.Time `json:"notBefore,omitzero"`
}

// Repository returns the subject for commands that were given on no issue or pull request. They are judged, obeyed and
// audited like those on an issue. No reply is posted, and the stored comment holds the answers.
func Repository(name string) Subject { return PR(name, 0) }

// IsRepository reports whether the subject is one that Repository returns.
func (s Subject) IsRepository() bool { return s.IsPR() && s.Number == 0 }

// isForRepository reports whether a command is not about the subject that it was written on. It may then be given on
// any issue or pull request, open or closed.
func (d commander) isForRepository(command commands.Command) bool {
	branch, _ := d.branchOf(command)
	return branch != "" || slices.Contains(outageVerbs, command.Verb) || slices.Contains(outageVerbs, command.Nearest)
}

var outageVerbs = []commands.Verb{commands.Pause, commands.Resume, commands.Recover}

// onlyOutageVerbs reports whether the commands can be obeyed without the subject's facts.
func onlyOutageVerbs(given []commands.Command) bool {
	return !slices.ContainsFunc(given, func(command commands.Command) bool { return !slices.Contains(outageVerbs, command.Verb) })
}

// sendErrand passes the command of c that is being obeyed on to another subject.
func (d commander) sendErrand(c *Comment, to Subject, errand Errand) {
	d.s.Directives = append(d.s.Directives, Directive{To: to, Errand: &Comment{
		ID: fmt.Sprint("errand/", d.s.Subject.Number, "/", c.ID, "/", len(c.Answers)), Author: c.Author, CreatedAt: c.CreatedAt, Role: c.Role, Errand: &errand,
	}})
}

// runErrand carries an errand out, once the facts have been read.
func (d commander) runErrand(c *Comment) {
	if d.s.Subject.IsBranch() && !d.s.Facts.Known() && d.s.Expected.HeardAt.IsZero() {
		// The sender found this commit to be the tip, and a reading may lag behind that as it may behind a delivery.
		d.head().expect(Expectation{Facts: Facts{SHA: d.s.Subject.SHA}})
	}
	if !d.head().hasFreshFacts(&c.Retry) {
		return
	}
	c.Stage, c.ObeyedAt, c.Retry = Done, d.Now, call.Retry{}
	if d.s.Subject.IsBranch() && d.s.Active && d.s.Facts.Open() { // an edit of the config may have voided some of a finished head's results
		d.s.BuildDue = true
		d.WakeAt(d.Now)
	}
	switch {
	case !d.s.Facts.Open():
	case c.Errand.Run != nil:
		d.runForErrand(c)
	case c.Errand.Scheduled != "":
		d.runScheduled(c)
	default:
		d.recoverRuns(c)
	}
}
