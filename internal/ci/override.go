package ci

import (
	"maps"
	"slices"
	"strings"

	"ci-bot/internal/commands"
	"ci-bot/internal/matrix"
)

// overrideCancelTopic is the topic in State.LatestCommand for the latest override cancel of a variant or
// check.
func overrideCancelTopic(name string) string { return "override cancel of " + name }

func targetsOf(selection matrix.Selection) []string {
	targets := slices.Clone(selection.Checks)
	for _, v := range selection.Variants {
		targets = append(targets, v.Name)
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// override makes the selected variants and checks count as passed on this head. The command must give a
// reason.
func (d commander) override(c *Comment, command commands.Command, selection matrix.Selection, answer *Answer) Refusal {
	targets := targetsOf(selection)
	reason, setOff := command.Reason(selection.Names)
	if selection.Exceptions != nil {
		reason, setOff = command.Except.Reason, true
	}
	ambiguous := !setOff && mayRunIntoReason(selection, reason)
	if !command.Bracketed && len(selection.Names) > 0 {
		answer.Unknown = nil // it is the reason's first word
	}
	if refusal := d.checkTarget(c, command); refusal != "" {
		return refusal
	}
	switch {
	case reason == "" && (answer.Unknown == nil || len(targets) > 0):
		return NoReason
	case ambiguous:
		answer.Detail = selection.Names[0]
		return Ambiguous
	case len(targets) == 0:
		return Needless
	case slices.ContainsFunc(targets, func(name string) bool { return d.s.LatestCommand[overrideCancelTopic(name)].After(c.CreatedAt) }):
		return TooLate
	}
	overrides := map[string]Act{}
	maps.Copy(overrides, d.s.Overrides)
	for _, name := range targets {
		overrides[name] = d.act(c, reason)
		answer.Items = append(answer.Items, Item{Variant: name, Effect: Overridden})
	}
	d.s.Overrides, answer.Detail = overrides, reason
	return ""
}

// mayRunIntoReason reports whether it is unclear where an override's list ends and its reason starts. It is
// for a command with no punctuation between the two.
func mayRunIntoReason(selection matrix.Selection, reason string) bool {
	first, _, _ := strings.Cut(strings.ToLower(reason), " ")
	switch {
	case len(selection.Names) == 0:
		return false
	case len(selection.Names) > 1, selection.All: // "edge sanity check was done", "all machines are down"
		return true
	case selection.Failed: // "failed to reach the agent"
		return slices.Contains([]string{"to", "on", "in", "at", "with", "again"}, first)
	}
	// "edge and sanity are down"
	return len(selection.Unknown) > 0 && selection.Unknown[0].CutShort && slices.Contains([]string{"and", "&", "+", "plus"}, first)
}

// cancelOverride takes overrides back, but none that was given after the comment was written.
func (d commander) cancelOverride(c *Comment, selection matrix.Selection, answer *Answer) Refusal {
	if selection.All { // here that includes other systems' checks, and companions
		selection.Checks = slices.DeleteFunc(overridable(d.project), func(check string) bool { return selection.Excepted[check] })
	}
	refusal, overrides := Needless, maps.Clone(d.s.Overrides)
	for _, name := range targetsOf(selection) {
		d.claimLatest(c, overrideCancelTopic(name))
		switch act, overridden := overrides[name]; {
		case !overridden:
		case act.At.After(c.CreatedAt):
			refusal = TooLate
		default:
			delete(overrides, name)
			answer.Items = append(answer.Items, Item{Variant: name, Effect: TakenBack})
		}
	}
	if answer.Items == nil {
		return refusal
	}
	d.s.Overrides = overrides
	return ""
}
