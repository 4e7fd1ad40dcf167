package ci

import (
	"strings"

	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// Exemption is why the gate does not wait for a variant.
type Exemption string

// The exemptions. The first three also keep the variant from being built unless a command names it.
const (
	OtherBranch Exemption = "otherBranch" // its job is not for the branch that the head will end up on
	Unlabelled  Exemption = "unlabelled"  // the pull request has had none of its job's labels
	Untouched   Exemption = "untouched"   // no file that its job is for has changed
	Optional    Exemption = "optional"
	Manual      Exemption = "manual"
	NotAskedFor Exemption = "notAskedFor" // its job is required when run, and nobody has asked for it
)

// Requirement says whether a subject's gate waits for a variant.
type Requirement struct {
	// Exemption is empty for a variant that is required.
	Exemption Exemption
	// Request is set for a variant that is required only because it was asked for.
	Request Request
}

// Required reports whether the gate waits for the variant.
func (r Requirement) Required() bool { return r.Exemption == "" }

// Requirement is the one place that decides whether a variant is required on the subject and, if not, why.
// Gate says whether a required variant has passed.
func (s *State) Requirement(p *matrix.Project, v *matrix.Variant) Requirement {
	job := v.Job
	request, requested := s.request(v)
	// Only a pull request has labels. A branch builds such a job, as it does one with paths.
	needsLabel := len(job.PullLabels) > 0 && s.Subject.IsPR()
	switch {
	case !job.IsFor(s.Facts.Destination()):
		return Requirement{Exemption: OtherBranch}
	case needsLabel && !requested:
		return Requirement{Exemption: Unlabelled}
	case s.untouched(p, v):
		return Requirement{Exemption: Untouched}
	case job.Optional:
		return Requirement{Exemption: Optional}
	case job.GatesOnRequest() && requested:
		return Requirement{Request: request}
	case job.Required == config.RequiredWhenRun && s.IsManual(job):
		return Requirement{Exemption: NotAskedFor}
	case s.IsManual(job):
		return Requirement{Exemption: Manual}
	}
	return Requirement{}
}

// Skipped says why a variant is not built for this head, or returns "".
func (s *State) Skipped(p *matrix.Project, v *matrix.Variant) string {
	switch s.Requirement(p, v).Exemption {
	case OtherBranch:
		return "Skipped: not for the branch " + s.Facts.Destination()
	case Unlabelled:
		if s.wasWithdrawn(v) {
			return "Skipped: a committer cancelled it by name"
		}
		return "Skipped: only for pull requests with the label " + strings.Join(v.Job.PullLabels, " or ")
	case Untouched:
		return "Skipped: no file that it is for has changed"
	}
	return ""
}
