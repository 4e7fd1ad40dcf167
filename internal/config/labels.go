package config

import (
	"slices"
	"strings"

	"ci-bot/internal/commands"
)

// PullLabels says what the labels of a pull request mean to ci-bot. As on GitHub, letter case does not tell
// labels apart.
type PullLabels struct {
	// Commands gives, for each label, the command that applying it stands for.
	Commands Map[string] `yaml:"commands"`
	// Block lists the labels that keep the gate closed.
	Block []string    `yaml:"block"`
	State StateLabels `yaml:"state"`
}

// StateLabels names the label that a pull request has in each state of its gate.
type StateLabels struct {
	Pending string `yaml:"pending"`
	Failure string `yaml:"failure"`
	Success string `yaml:"success"`
}

// All lists the labels that are set.
func (s StateLabels) All() []string {
	return slices.DeleteFunc([]string{s.Pending, s.Failure, s.Success}, func(label string) bool { return label == "" })
}

// GateLabels lists the labels on which the gate depends. A change to one of them causes a fresh read of the
// pull request.
func (s *Spec) GateLabels() []string {
	labels := slices.Clone(s.PullLabels.Block)
	for i := range s.Jobs {
		labels = append(labels, s.Jobs[i].PullLabels...)
	}
	return labels
}

// HasLabel reports whether a label is among labels, in any letter case.
func HasLabel(labels []string, label string) bool {
	return slices.ContainsFunc(labels, func(other string) bool { return strings.EqualFold(other, label) })
}

// Command returns the command that applying a label gives, and the label as the config spells it.
func (l PullLabels) Command(label string) (spelt string, command commands.Command, ok bool) {
	for _, entry := range l.Commands {
		if strings.EqualFold(entry.Key, label) {
			command, _ = commands.Example(entry.Value) // a checked project has no faults
			return entry.Key, command, true
		}
	}
	return "", command, false
}

// Among returns those of the state labels that are among labels, each once.
func (s StateLabels) Among(labels []string) (found []string) {
	for _, label := range s.All() {
		if HasLabel(labels, label) && !HasLabel(found, label) {
			found = append(found, label)
		}
	}
	return found
}
