package doctor

import (
	"context"
	"slices"
	"strings"

	"ci-bot/internal/authz"
	"ci-bot/internal/github"
)

// reachGitHub reads the repository, which every kind of credentials can.
func (v *visit) reachGitHub(ctx context.Context) bool {
	const topic = "GitHub credentials"
	var err error
	switch v.repository, err = v.GitHub.Repository(ctx, v.project.Repository); {
	case github.Unauthorised(err):
		v.problem(topic, "GitHub refuses them (401)", "give ci-bot credentials that are valid and have not expired")
	case github.Withheld(err):
		v.problem(topic, err.Error(), "correct spec.repository or --github-url, or give ci-bot access to the repository")
	case err != nil:
		v.problem(topic, err.Error(), "correct --github-url, or "+tryAgain)
	case v.repository.Archived:
		v.problem(topic, "the repository is archived, so nothing can be posted", "unarchive it, or remove its Project")
	default:
		v.ok(topic, "they can read "+v.project.Repository)
	}
	return err == nil
}

func (v *visit) isApp() bool { return strings.HasSuffix(v.login, "[bot]") }

const neededPermissions = "see that it may write Commit statuses, Pull requests, Issues and, to merge, Contents"

func (v *visit) account(ctx context.Context) {
	const topic = "GitHub rights"
	var err error
	switch v.login, err = v.GitHub.Login(ctx); {
	case err != nil:
		v.unchecked(topic, err.Error(), "in the settings of the token or the App, "+neededPermissions)
	case v.isApp():
		v.unchecked(topic, v.login+" is an App, whose permissions are not read", "in its installation's settings, "+neededPermissions)
	default:
		v.userRole(ctx)
		v.userScopes()
	}
}

func (v *visit) userRole(ctx context.Context) {
	const topic = "GitHub rights"
	const advice = "give that account write access to the repository"
	switch answer, err := v.GitHub.Ask(ctx, v.project.Repository, authz.Question{Login: v.login}); {
	case github.Withheld(err):
		v.problem(topic, v.login+" may not ask for people's permissions", advice)
	case err != nil:
		v.unchecked(topic, err.Error(), tryAgain)
	case slices.Contains([]string{"write", "maintain", "admin"}, answer.Permission):
		v.ok(topic, v.login+" has the permission "+answer.Permission)
	default:
		v.problem(topic, v.login+" has the permission "+answer.Permission+", so it cannot post statuses", advice)
	}
}

// userScopes matters because a token can do less than its account.
func (v *visit) userScopes() {
	const topic = "GitHub token"
	r := v.repository
	switch {
	case !r.Classic:
		v.unchecked(topic, "GitHub does not tell what a fine-grained token may write", "in the token's settings, "+neededPermissions)
	case slices.Contains(r.Scopes, "repo"), !r.Private && slices.Contains(r.Scopes, "public_repo"):
		v.ok(topic, "its scopes are "+list(r.Scopes))
	default:
		v.problem(topic, "it has no scope to write to the repository", "add the scope repo (public_repo for a public repository)")
	}
}

func (v *visit) teams(ctx context.Context) {
	teams := v.project.Access.Teams()
	slices.Sort(teams)
	for _, team := range slices.Compact(teams) {
		topic := "team " + team
		switch members, err := v.GitHub.TeamHasMembers(ctx, v.project.Repository, team); {
		case github.Withheld(err):
			v.problem(topic, "it does not exist or ci-bot cannot see it, so it gives nobody a right",
				"correct its slug, or let ci-bot read the organisation's members (read:org, or Members); an account must also belong to the organisation")
		case err != nil:
			v.unchecked(topic, err.Error(), tryAgain)
		case !members:
			v.problem(topic, "it has no members", "add some, or take it out of spec.access")
		default:
			v.ok(topic, "visible")
		}
	}
}

func (v *visit) reachJenkins(ctx context.Context) bool {
	const topic = "Jenkins credentials"
	if _, err := v.Jenkins.UnderWay(ctx, false); err != nil {
		v.problem(topic, err.Error(), "see that --jenkins-url is Jenkins's root, that --jenkins-user is the id of a user with Overall/Read, "+
			"and that CI_BOT_JENKINS_TOKEN is that user's API token")
		return false
	}
	v.ok(topic, "they can read the queue and the executors")
	// With an API token even a GET of a job's build address starts one, so there is no harmless probe.
	v.unchecked("Jenkins rights", "Job/Build and Job/Cancel show only when they are used",
		"see in Jenkins's security settings that the user has both, and that the secret is an API token, not a password")
	return true
}
