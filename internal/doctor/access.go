package doctor

import (
	"context"
	"slices"
	"strings"

	"ci-bot/internal/authz"
	"ci-bot/internal/config"
	"ci-bot/internal/github"
)

// reachGitHub checks the credentials by reading the repository, and reports whether that worked.
func (v *checker) reachGitHub(ctx context.Context) bool {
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

func (v *checker) isApp() bool { return strings.HasSuffix(v.login, "[bot]") }

const neededPermissions = "see that it may write Commit statuses, Pull requests and Issues, and read Contents; to merge, it must write Contents and Workflows"

func (v *checker) account(ctx context.Context) {
	const topic = "GitHub rights"
	var err error
	switch v.login, err = v.GitHub.Login(ctx); {
	case err != nil:
		v.unchecked(topic, err.Error(), "in the settings of the token or the App, "+neededPermissions)
	case v.isApp():
		v.appPermissions(ctx)
	default:
		v.userRole(ctx)
		v.userScopes()
		if v.project.Statuses == config.StatusesChecks {
			v.problem("statuses: checks", "GitHub takes check runs only from an App, and these credentials are a token, with which serve refuses this config",
				"give --github-app-id and CI_BOT_GITHUB_APP_KEY in its place, or set statuses: all")
		}
	}
}

func (v *checker) userRole(ctx context.Context) {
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

// userScopes checks the token's scopes, since a token may be allowed less than its account.
func (v *checker) userScopes() {
	const topic = "GitHub token"
	r := v.repository
	switch {
	case !r.Classic:
		v.unchecked(topic, "GitHub does not tell what a fine-grained token may write", "in the token's settings, "+neededPermissions)
	case slices.Contains(r.Scopes, "repo"), !r.Private && slices.Contains(r.Scopes, "public_repo"):
		text := "its scopes are " + list(r.Scopes)
		if !slices.Contains(r.Scopes, "workflow") {
			text += "; without the scope workflow, GitHub can refuse to merge a change of a workflow"
		}
		v.ok(topic, text)
	default:
		v.problem(topic, "it has no scope to write to the repository", "add the scope repo (public_repo for a public repository)")
	}
}

// checkRuns checks that check runs can be read. A refusal is not reported as a problem, as the required names
// may all be statuses.
func (v *checker) checkRuns(ctx context.Context) {
	const topic = "gate.require"
	if len(v.project.Gate.Require) == 0 {
		return
	}
	switch err := v.GitHub.TryCheckRuns(ctx, v.project.Repository, v.repository.DefaultBranch); {
	case github.Withheld(err):
		v.unchecked(topic, "these credentials may not read check runs, so only statuses count for "+list(v.project.Gate.Require),
			"see that none of these is a check run, or use a classic token or an App that may read Checks")
	case err != nil:
		v.unchecked(topic, err.Error(), tryAgain)
	default:
		v.ok(topic, "check runs can be read")
	}
}

func (v *checker) teams(ctx context.Context) {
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

func (v *checker) reachJenkins(ctx context.Context) bool {
	const topic = "Jenkins credentials"
	if _, _, err := v.Jenkins.UnderWay(ctx, false); err != nil {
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
