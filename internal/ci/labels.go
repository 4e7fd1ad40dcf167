package ci

import (
	"slices"

	"ci-bot/internal/config"
)

// HasLabel reports whether the pull request has a label, in any letter case.
func (f Facts) HasLabel(label string) bool { return config.HasLabel(f.Labels, label) }

// AgreesOnLabels reports whether each of these labels is in both readings, or in neither.
func (f Facts) AgreesOnLabels(other Facts, labels []string) bool {
	return !slices.ContainsFunc(labels, func(label string) bool { return f.HasLabel(label) != other.HasLabel(label) })
}

// agree reports whether two readings call for the same builds and the same gate.
func (d headTracker) agree(a, b Facts) bool {
	return a.Agrees(b) && a.AgreesOnLabels(b, d.s.WatchedLabels)
}

// watchLabels has the facts read again when the config names other labels than before, since changes to those
// went unheeded until now.
func (d headTracker) watchLabels() {
	if labels := d.project.GateLabels(); d.s.Subject.IsPR() && !slices.Equal(labels, d.s.WatchedLabels) {
		d.s.WatchedLabels = labels
		d.s.Stale = d.s.Stale || len(labels) > 0 && d.s.Facts.Open()
	}
}
