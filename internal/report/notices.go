package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

// notice words a comment that ci-bot makes unasked.
func (w Writer) notice(n ci.Notice) string {
	commit, to := build.Short(n.Commit), strings.Join(each(append(slices.Clip(n.Others), n.By), mention), " ")
	reason := strings.TrimSuffix(escapeProse(n.Reason), ".") + "."
	switch n.Kind {
	case ci.NotMerged:
		return to + " Commit " + commit + " was not merged, and the request by " + code(n.By) + " has ended. " + reason
	case ci.StillQueued:
		return to + " ⚠️ Commit " + commit + " must not be merged now, but may still be in the merge queue. " + reason + " ci-bot keeps trying. Please take it out of the queue by hand."
	case ci.CompanionDropped:
		return to + " " + reason + " Builds no longer include it, and what passed with it no longer counts. The summary says what to run again."
	case ci.MergeBlocked:
		text := to + " Commit " + commit + " cannot be merged as it is."
		if n.Reason != "" {
			return text + " " + reason + " The request stands, and ci-bot keeps trying."
		}
		return text + w.notPassed(n) + otherObstacles(n) + "\n\nThe request stands: the commit will be merged once the gate is green, unless you comment " + w.typed("merge cancel") + "."
	case ci.Broke:
		return w.culpritNotice(n)
	case ci.HeadFailed:
		return to + " ❌ CI has failed on commit " + commit + "." + w.notPassed(n) + "\n\nThe summary comment above has the details, and says what to do."
	case ci.HeadPassed:
		text := to + " ✅ CI has passed on commit " + commit
		if n.Overridden > 0 {
			text += fmt.Sprintf(", apart from %d that an admin overrode", n.Overridden)
		}
		return text + "." + otherObstacles(n)
	}
	who := "Someone"
	if n.By != "" {
		who = code(n.By)
	}
	return "⚠️ " + who + " merged commit " + commit + " while the gate was closed." + w.notPassed(n) + otherObstacles(n)
}

func (w Writer) notPassed(n ci.Notice) (text string) {
	if n.NotPassed != nil {
		text += "\n\nNot passed: " + joinAtMost(each(n.NotPassed, code), maxListed) + "."
	}
	if n.Causes != nil && w.Project.Failures.Excerpts {
		text += "\n"
		for _, cause := range n.Causes {
			text += "\n- " + code(cause.Variant) + ": " + code(cause.Line)
		}
	}
	if n.Expired != nil {
		text += "\n\nPassed too long ago, and to be run again: " + joinAtMost(each(n.Expired, code), maxListed) + "."
	}
	return text
}

// otherObstacles says what keeps the gate closed, apart from builds and checks.
func otherObstacles(n ci.Notice) (text string) {
	if n.HeldBy != nil {
		text += "\n\nHeld by " + joinAtMost(each(n.HeldBy, code), 10) + "."
	}
	if n.BlockingLabels != nil {
		text += "\n\nBlocked by the label " + joinAtMost(each(n.BlockingLabels, code), 10) + "."
	}
	if n.LostCompanions != nil {
		text += "\n\nWaiting for a companion that is closed, or that ci-bot can no longer read: " + joinAtMost(each(n.LostCompanions, code), 10) + "."
	}
	if n.TooYoung {
		text += "\n\nThe pull request had not been open for long enough."
	}
	return text
}

var personsLogin = regexp.MustCompile(`^[A-Za-z0-9][\w-]*$`)

// mention makes GitHub notify a person. An app, whose login ends in "[bot]", is only named: it may take a mention for
// a command.
func mention(login string) string {
	if !personsLogin.MatchString(login) {
		return code(login)
	}
	return "@" + login
}
