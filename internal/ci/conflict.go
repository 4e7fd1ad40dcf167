package ci

import "strings"

// Conflicted reports whether the run's build failed because it could not merge the commit into its base. That says
// nothing about the code or the machine, and another try would end alike.
func (r *Run) Conflicted() bool {
	return r.failed() && r.SHA != r.BaseSHA && r.Report != nil && r.Report.FailedTests == 0 &&
		strings.HasPrefix(strings.TrimPrefix(r.Report.Cause, "stdout: "), "CONFLICT (")
}
