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
	Again  <-chan os.Signal // asks for a reload at once
}

// reading is what the source held at one time.
type reading struct {
	files   []config.File
	problem string
}

// nextConfig waits for a sound edit of the config, or returns nil once ctx is
// done. It compares contents, which also sees Kubernetes swap a mounted folder.
// An edit counts when two readings agree, since half a file can be valid, and
// would stop the builds of the jobs that it lacks.
func (s *service) nextConfig(ctx context.Context) matrix.Projects {
	if s.Source.Path == "" {
		<-ctx.Done()
		return nil
	}
	ticks := time.NewTicker(500 * time.Millisecond)
	defer ticks.Stop()
	for last := s.tried; ; {
		asked := false
		select {
		case <-ctx.Done():
			return nil
		case <-s.Source.Again:
			asked = true
		case <-ticks.C:
		}
		files, err := config.Read(s.Source.Path)
		now := reading{files: files}
		if err != nil {
			now.problem = err.Error()
		}
		settled := reflect.DeepEqual(now, last) && !reflect.DeepEqual(now, s.tried)
		if last = now; !settled && !asked {
			continue
		}
		var projects []*config.Project
		if s.tried = now; err == nil {
			projects, err = config.Parse(files...)
		}
		if err == nil {
			return matrix.ExpandAll(projects)
		}
		shown := *s.shown.Load()
		shown.Faults, shown.FaultyAt = err.Error(), time.Now().UTC()
		s.shown.Store(&shown)
		s.metrics.Reloaded(err)
		s.Log.Error("the config has faults, so the last good one stays in use", "faults", err)
	}
}
