package ci

import (
	"maps"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/commands"
	"ci-bot/internal/names"
)

// Act is a hold, an override, an approval or a request to merge.
type Act struct {
	By     string    `json:"by"`
	At     time.Time `json:"at"` // when the comment was written
	Commit string    `json:"commit"`
	Reason string    `json:"reason,omitempty"`
}

func (d *decider) act(c *Comment, reason string) Act {
	return Act{By: c.Author, At: c.CreatedAt, Commit: d.s.Facts.SHA, Reason: reason}
}

// names checks that a command names the head by its full id.
func (d *decider) names(command commands.Command) Refusal {
	switch {
	case command.Commit == d.s.Facts.SHA:
		return ""
	case len(command.Commit) < len(d.s.Facts.SHA):
		return NoCommit
	}
	return NotHead
}

// means checks that an override or a merge is meant for the head and its base.
// With no id that is taken for sure if one of the head's builds had ended before
// the comment was written: no push can have slipped in.
func (d *decider) means(c *Comment, command commands.Command) Refusal {
	switch {
	case d.s.Retargeted && c.CreatedAt.Before(d.s.PushedBy):
		return TooLate
	case command.Commit != "":
		return d.names(command)
	case d.s.FirstEnded.IsZero() || !d.s.FirstEnded.Before(c.CreatedAt.Add(time.Second)): // GitHub's times are cut to seconds
		return NoCommit
	}
	return ""
}

const allHolds = "all holds"

func holdOf(login string) string { return "hold of " + strings.ToLower(login) }

func (d *decider) placeHold(c *Comment, command commands.Command) Refusal {
	if d.s.Commanded[allHolds].After(c.CreatedAt) || !d.lastWord(c, holdOf(c.Author)) {
		return TooLate
	}
	others := slices.DeleteFunc(slices.Clone(d.s.Holds), func(h Act) bool { return strings.EqualFold(h.By, c.Author) })
	d.s.Holds = append(others, d.act(c, command.Text))
	return ""
}

// unhold lifts the commenter's own hold or, for a committer, all; but none that
// was placed after the comment was written.
func (d *decider) unhold(c *Comment, answer *Answer) Refusal {
	if d.lastWord(c, holdOf(c.Author)); c.Role >= authz.Committer {
		d.lastWord(c, allHolds)
	}
	before := len(d.s.Holds)
	d.s.Holds = slices.DeleteFunc(slices.Clone(d.s.Holds), func(h Act) bool {
		return !h.At.After(c.CreatedAt) && (c.Role >= authz.Committer || strings.EqualFold(h.By, c.Author))
	})
	answer.Detail = strings.Join(Holders(d.s.Holds), ", ")
	if len(d.s.Holds) == before {
		return Needless
	}
	return ""
}

// Holders lists whose holds these are.
func Holders(holds []Act) (logins []string) {
	for _, h := range holds {
		logins = append(logins, h.By)
	}
	return logins
}

func (d *decider) override(c *Comment, command commands.Command, answer *Answer) Refusal {
	targets, reason := d.overrideTargets(command, answer)
	if refusal := d.means(c, command); refusal != "" {
		return refusal
	}
	switch {
	case reason == "" && (answer.Unknown == nil || len(targets) > 0):
		return NoReason
	case len(targets) == 0:
		return Needless
	}
	overrides := map[string]Act{}
	maps.Copy(overrides, d.s.Overrides)
	for _, name := range targets {
		overrides[name] = d.act(c, reason)
		answer.Items = append(answer.Items, Item{Variant: name, Fate: Overridden})
	}
	d.s.Overrides, answer.Detail = overrides, reason
	return ""
}

// overrideTargets resolves the list, in which a required check may stand too.
func (d *decider) overrideTargets(command commands.Command, answer *Answer) (targets []string, reason string) {
	listed := 0
	for _, word := range command.Words {
		check := slices.IndexFunc(d.project.Gate.Require, func(name string) bool { return names.Fold(name) == names.Fold(word) })
		selection, _ := d.selection(commands.Command{Words: []string{word}, Bracketed: true})
		unknown := check < 0 && selection.Unknown != nil
		// In "override edge all machines are down", the list is "edge".
		if !command.Bracketed && listed > 0 && (unknown || names.Fold(word) == "all" || names.Fold(word) == "failed") {
			break
		}
		if unknown {
			if answer.Unknown = append(answer.Unknown, selection.Unknown...); !command.Bracketed {
				break
			}
		}
		if listed++; check >= 0 {
			targets = append(targets, d.project.Gate.Require[check])
		}
		for _, v := range selection.Variants {
			targets = append(targets, v.Name)
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets), command.Reason(listed)
}
