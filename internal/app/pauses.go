package app

import (
	"context"
	"time"
)

// longestPause says how long the oldest pause has lasted that holds for any variant in the config.
func (s *service) longestPause(ctx context.Context) (longest time.Duration, err error) {
	for repository, project := range s.dashboardConfig.Load().Projects {
		pauses, err := s.store.Pauses(ctx, repository)
		if err != nil {
			return 0, err
		}
		if inForce := pauses.InForce(project); len(inForce) > 0 {
			longest = max(longest, time.Since(inForce[0].At))
		}
	}
	return longest, nil
}
