package app

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// checkCredentials refuses a config that asks for check runs, unless ci-bot is an App.
func (s *Settings) checkCredentials(projects matrix.Projects) error {
	var faults []error
	for _, repository := range slices.Sorted(maps.Keys(projects)) {
		if projects[repository].Statuses == config.StatusesChecks && s.GitHubApp == nil {
			faults = append(faults, fmt.Errorf("%s has statuses: checks, but GitHub takes check runs only from an App, and ci-bot has a token: "+
				"give --github-app-id and CI_BOT_GITHUB_APP_KEY in its place, or set statuses: all", repository))
		}
	}
	return errors.Join(faults...)
}
