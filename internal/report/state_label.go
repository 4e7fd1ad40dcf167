package report

import "ci-bot/internal/ci"

// StateLabel returns the label that the config gives to the state of a commit's gate, or "". states holds the
// subjects whose head the commit is, of which at least one is open.
func (w Writer) StateLabel(states []ci.State) string {
	switch labels := w.Project.PullLabels.State; w.Gate(ci.Gatekeepers(states)).State {
	case Success:
		return labels.Success
	case Pending:
		return labels.Pending
	default:
		return labels.Failure
	}
}
