package doctor

import (
	"context"
	"slices"
	"strings"

	"ci-bot/internal/config"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
)

// sampled is how many pull requests are looked at.
const sampled = 5

// statuses checks whether Jenkins posts statuses of its own. It reads them from GitHub, since a Jenkinsfile
// can post without a trace in Jenkins's settings.
func (v *checker) statuses(ctx context.Context) {
	const topic = "statuses"
	posted, err := v.GitHub.RecentStatuses(ctx, v.project.Repository, sampled)
	var theirs []string
	for _, s := range posted {
		ofAVariant := slices.ContainsFunc(v.project.Variants, func(variant *matrix.Variant) bool {
			return strings.EqualFold(s.Name, variant.Status) || jenkins.Mentions(s.Link, v.jobOrProject(variant))
		})
		switch {
		case isGate(s.Name), v.project.Requires(s.Name):
		// ci-bot's own, also for a variant that is now gone.
		case strings.EqualFold(s.Creator, v.login) && strings.HasPrefix(strings.ToLower(s.Name), strings.ToLower(v.project.StatusPrefix)+"/"):
		case ofAVariant, strings.HasPrefix(s.Name, "continuous-integration/jenkins/"):
			theirs = append(theirs, s.Name+" (as "+s.Creator+")")
		}
	}
	const later = "run this again once Jenkins has built a pull request"
	switch {
	case err != nil:
		v.unchecked(topic, err.Error(), tryAgain)
	case v.project.Statuses == config.StatusesGate && len(theirs) > 0:
		v.ok(topic, "Jenkins posts its own, as statuses: gate expects")
	case v.project.Statuses == config.StatusesGate, len(posted) == 0:
		v.unchecked(topic, "whether Jenkins posts its own: the latest pull requests show none", later)
	case len(theirs) == 0:
		v.ok(topic, "Jenkins has posted none by itself on the latest pull requests")
	case v.login == "":
		v.unchecked(topic, "whether these are ci-bot's or Jenkins's: "+list(theirs), "see that GitHub tells ci-bot its own account")
	default:
		v.problem(topic, "Jenkins, or another account than this one, posts for these jobs on the latest pull requests: "+list(theirs),
			"set statuses: gate, or stop the pipelines and their GitHub plugin from posting")
	}
}
