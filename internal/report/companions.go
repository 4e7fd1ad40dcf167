package report

import (
	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
)

// pinnedAt names a companion and, unless its repository is private, its commit.
func pinnedAt(c ci.Companion) string {
	if c.Private {
		return code(c.Name())
	}
	return code(c.Name()) + " at " + build.Short(c.Commit)
}

// awaitedCompanions returns a line for each companion that keeps the gate closed, with the command that would help.
func (w Writer) awaitedCompanions(s ci.State) (lines []string) {
	for _, c := range s.Companions {
		if _, overridden := s.Overrides[c.Repository]; overridden || c.Landed() {
			continue
		}
		line, drop := "- The companion "+pinnedAt(c)+" has to merge first.", w.typed("run without "+c.Repository)
		switch {
		case c.Unreadable:
			line += " GitHub no longer shows it to ci-bot. To go on without it, comment " + drop + "."
		case c.Private: // what becomes of it is not for everyone to know
		case c.Facts.Closed:
			line += " It was closed without merging. Reopen it, or comment " + drop + "."
		case c.Facts.Head != c.Commit:
			line += " It has had a push since, so comment " + w.typed("run with "+w.toPin(c.Name())) + " to test with its new head."
		}
		lines = append(lines, line)
	}
	return lines
}

// settledCompanions names the companions that builds are still sent with, though the gate does not wait for them.
func settledCompanions(s ci.State) (lines []string) {
	for _, c := range s.Companions {
		if _, overridden := s.Overrides[c.Repository]; c.Landed() {
			lines = append(lines, "", "The companion "+pinnedAt(c)+" has merged.")
		} else if overridden {
			lines = append(lines, "", "The companion "+pinnedAt(c)+" has not merged.")
		}
	}
	return lines
}

// toPin spells a pull request as this project needs it typed.
func (w Writer) toPin(name string) string {
	if w.Project.Access.Forks == config.ForksApprove {
		return name + "@FULLSHA"
	}
	return name
}

// pinReply says what a run command did to the companions.
func (w Writer) pinReply(a ci.Answer) (paragraphs []string) {
	for _, c := range a.Pinned {
		paragraphs = append(paragraphs, "Builds now include "+pinnedAt(c)+", also after a push here. The gate stays closed until it has merged at that commit. "+
			"To undo this, comment "+w.typed("run without "+c.Repository)+".")
	}
	for _, name := range a.Unpinned {
		paragraphs = append(paragraphs, "Builds no longer include "+code(name)+", and what passed with it no longer counts.")
	}
	return paragraphs
}

// badCompanion says why a run command's companion was refused, and what is allowed. It is empty for any other answer.
func (w Writer) badCompanion(a ci.Answer) string {
	nothing := "Nothing was started: " + code(a.Detail)
	switch a.Refusal {
	case ci.UnlistedCompanion:
		return nothing + " cannot be a companion. " + w.allowedCompanions()
	case ci.RepeatedCompanion:
		return nothing + " is named twice. Each repository can have one companion."
	case ci.ClosedCompanion:
		return nothing + " is closed or merged, and only an open pull request can be a companion."
	case ci.HiddenCompanion:
		return nothing + " does not exist, or cannot be used. ci-bot must be able to read it, and a private one takes a committer who may read it."
	case ci.UnapprovedCompanion:
		return nothing + " is code that runs on this project's machines. A committer who has read it must name its head's full id, as in " +
			w.typed("run with "+w.toPin(a.Detail)) + "."
	case ci.NotCompanionsHead:
		return nothing + " has another head than the commit that was named."
	}
	return ""
}

func (w Writer) allowedCompanions() string {
	return "A companion is an open pull request of " + joinAtMost(each(w.Project.Companions.Keys(), code), 20) + "."
}

// companionUsage returns the help's rows for companions, if the project allows any.
func (w Writer) companionUsage() [][2]string {
	if len(w.Project.Companions) == 0 {
		return nil
	}
	first := w.Project.Companions[0].Key
	return [][2]string{
		{"run ci with " + w.toPin(first+"#12"), "test with a companion, and merge only after it. " + w.allowedCompanions()},
		{"run ci without " + first, "drop that companion"},
	}
}
