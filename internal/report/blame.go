package report

import (
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

var faults = map[ci.Fault]string{
	"":              "The trials are under way.",
	ci.FaultOfPull:  "**The failure is this pull request's.** The base commit passes alone, and the head fails again.",
	ci.FaultOfBase:  "**The failure is the base's.** The base commit fails alike without this pull request.",
	ci.FaultShared:  "**Some of the failures are the base's.** The base commit alone does not show the others, which may be this pull request's.",
	ci.FaultIsFlake: "**The failure is a flake.** The same head passed when it was built again. The change can still be what makes it flaky.",
	ci.FaultUnknown: "**The trials do not show whose failure it is.**",
}

var blameResults = map[ci.BlameResult]string{
	"": "under way", ci.TrialPassed: "passed", ci.FailedAlike: "failed alike", ci.FailedInPart: "failed, with some of the same failures",
	ci.FailedOtherwise: "failed, but not recognisably alike", ci.NoResult: "no result", ci.CalledOff: "not built to the end",
}

// blame gives the answer for one variant, with its trials as proof.
func (w Writer) blame(b ci.Blame) string {
	var text strings.Builder
	text.WriteString(code(b.Variant) + ": " + faults[b.Fault] + "\n")
	for _, proof := range b.Builds {
		if b.Fault == "" { // listing each step would cost an edit
			break
		}
		what := "The head, " + build.Short(proof.Commit)
		if proof.OfBase {
			what = "The base alone, " + build.Short(proof.Commit)
		}
		text.WriteString("\n- " + what + ": " + blameResults[proof.Result])
		if proof.Number != 0 {
			fmt.Fprintf(&text, " ([build %d](<%s>))", proof.Number, w.Link(proof.Job, proof.Number))
		}
		if proof.Reason != "" {
			text.WriteString(". " + escapeProse(proof.Reason))
		}
	}
	return text.String()
}

// blames returns the summary's section on blame commands, or "".
func (w Writer) blames(s ci.State) (text string) {
	for _, b := range s.Blames() {
		if len(text) > maxTrials {
			text += "The rest does not fit here. Each answer has a comment of its own.\n"
			break
		}
		text += w.blame(b) + "\n\n"
	}
	if text == "" {
		return ""
	}
	return "\n#### Whose failure it is\n\n" + text
}

func (w Writer) blameNotice(b ci.Blame) string {
	text := "@" + b.By + " " + w.blame(b) + "\n\nTrials do not count, so the gate is as it was."
	if b.Fault == ci.FaultIsFlake {
		text += " For a run that counts, comment " + w.typed("run ["+b.Variant+"]") + "."
	}
	return text
}

func (w Writer) blameReply(a ci.Answer) []string {
	switch {
	case slices.ContainsFunc(a.Items, func(item ci.Item) bool { return item.Effect == ci.Triggered || item.Effect == ci.StillWaits }):
		return w.withUnknown(a, "ci-bot builds the base commit alone and the head again, and then says here whose failure it is. That takes up to three builds of each variant.")
	case a.Unknown != nil:
		return []string{w.unknown(a)}
	case len(a.Items) == 0:
		return []string{"Nothing to blame: none of these has a failed build on this commit."}
	}
	return nil
}
