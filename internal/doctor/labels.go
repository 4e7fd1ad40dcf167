package doctor

import (
	"context"
	"time"

	"ci-bot/internal/config"
	"ci-bot/internal/github"
)

// labels checks what pullLabels needs beside the event pull_request and the right to write Pull requests, which
// every project needs.
func (v *checker) labels(ctx context.Context) {
	const topic = "pullLabels"
	labels := v.project.PullLabels
	if len(labels.Commands) > 0 {
		switch _, err := v.GitHub.IssueEvents(ctx, v.project.Repository, "", time.Now()); {
		case github.Withheld(err):
			v.problem(topic, "these credentials may not read issue events, so no label is obeyed as a command", "let ci-bot read Issues and Pull requests")
		case err != nil:
			v.unchecked(topic, err.Error(), tryAgain)
		default:
			v.ok(topic, "issue events can be read, which tell who applied "+list(labels.Commands.Keys())+"; the event pull_request makes that prompt")
		}
		if access := v.project.Access; !isSet(access.Triagers) && access.Committers.Permission != "triage" && access.Committers.Permission != "read" {
			v.unchecked(topic, "GitHub lets people with triage permission apply labels, and ci-bot refuses their commands on others' pull requests",
				"if they are meant to start builds, set access.triagers to {permission: triage}")
		}
	}
	if len(labels.Commands)+len(labels.State.All()) > 0 {
		v.unchecked(topic, "the right to apply and remove labels shows only when it is used", "see that ci-bot may write Pull requests")
	}
}

func isSet(g config.Group) bool { return len(g.Users)+len(g.Teams) > 0 || g.Permission != "" }
