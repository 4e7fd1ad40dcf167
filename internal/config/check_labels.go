package config

import (
	"strings"
	"unicode/utf8"

	"ci-bot/internal/commands"
)

// maxLabel is GitHub's limit on the characters of a label's name.
const maxLabel = 50

// writtenLabels checks the labels that ci-bot applies or removes. Since it does, nothing else may depend on them.
func (r *reader) writtenLabels(p *Project) {
	const gateDepends = "the gate depends on it, under block or a job's pullLabels"
	gate, given := p.GateLabels(), []string{}
	for i := range p.PullLabels.Commands {
		label, meaning := &p.PullLabels.Commands[i].Key, &p.PullLabels.Commands[i].Value
		switch r.labelName(label); {
		case HasLabel(given, *label):
			r.fault(at(label), "the label %q has a command already: letter case does not tell labels apart", *label)
		case HasLabel(gate, *label):
			r.fault(at(label), "the label %q cannot be a command, which ci-bot removes: %s", *label, gateDepends)
		}
		given = append(given, *label)
		switch command, err := commands.Example(*meaning); {
		case err != nil:
			r.fault(at(meaning), "label %q: %v", *label, err)
		case command.Verb != commands.Run && command.Verb != commands.Cancel:
			r.fault(at(meaning), "label %q: a label can stand only for run or cancel, since it names no commit", *label)
		case strings.ContainsAny(*meaning, "{}"):
			r.fault(at(meaning), "label %q: a label's command takes no placeholder", *label)
		default:
			r.namedJobs(p, label, command)
		}
	}
	state := &p.PullLabels.State
	for _, label := range []*string{&state.Pending, &state.Failure, &state.Success} {
		if *label == "" {
			continue
		}
		switch r.labelName(label); {
		case HasLabel(given, *label):
			r.fault(at(label), "the state label %q may have no other use, but it is a command", *label)
		case HasLabel(gate, *label):
			r.fault(at(label), "the state label %q may have no other use, but %s", *label, gateDepends)
		}
	}
}

// labelName checks a label's name, which becomes part of an address when the label is removed.
func (r *reader) labelName(label *string) {
	if *label = strings.TrimSpace(*label); strings.Trim(*label, ".") == "" || utf8.RuneCountInString(*label) > maxLabel {
		r.fault(at(label), "%.80q is no label: a label has 1 to %d characters, and not only full stops", *label, maxLabel)
	}
}
