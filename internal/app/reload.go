package app

import (
	"context"
	"os"
	"reflect"
	"time"

	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// Source is the config's place on disk, to be followed while ci-bot runs.
type Source struct {
	Path   string
	Loaded []config.File    // what the service starts with
	Reload <-chan os.Signal // asks for a reload at once
}

// configSnapshot is the result of reading the config's files once.
type configSnapshot struct {
	files   []config.File
	problem string
}

// nextConfig waits for a valid edit of the config. It returns nil once ctx is done, or when a repository's records
// have moved. It compares contents, so it also notices when Kubernetes swaps a mounted folder. An edit counts only
// when two readings agree, because a half-written file can be valid and would stop the builds of the jobs that it
// lacks.
func (s *service) nextConfig(ctx context.Context, moved <-chan struct{}) matrix.Projects {
	var ticks <-chan time.Time // with no file to follow, there are none
	if s.Source.Path != "" {
		ticks = time.Tick(500 * time.Millisecond)
	}
	for last := s.lastChecked; ; {
		requested := false
		select {
		case <-ctx.Done():
			return nil
		case <-moved:
			return nil
		case <-s.Source.Reload:
			requested = true
		case <-ticks:
		}
		files, err := config.Read(s.Source.Path)
		now := configSnapshot{files: files}
		if err != nil {
			now.problem = err.Error()
		}
		stable := reflect.DeepEqual(now, last) && !reflect.DeepEqual(now, s.lastChecked)
		if last = now; !stable && !requested {
			continue
		}
		var projects []*config.Project
		if s.lastChecked = now; err == nil {
			projects, err = config.Parse(files...)
		}
		if err == nil {
			next := matrix.ExpandAll(projects)
			if err = s.checkCredentials(next); err == nil {
				return next
			}
		}
		dashboardConfig := *s.dashboardConfig.Load()
		dashboardConfig.Faults, dashboardConfig.FaultyAt = err.Error(), time.Now().UTC()
		s.dashboardConfig.Store(&dashboardConfig)
		s.metrics.Reloaded(err)
		s.Log.Error("the config has faults, so the last good one stays in use", "faults", err)
	}
}
