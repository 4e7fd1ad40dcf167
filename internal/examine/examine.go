// Package examine fetches a finished build's log or artifacts, and reports on them.
//
// Both are streamed, and neither is trusted: they come from the subject's code.
// While Jenkins cannot be asked, the work waits; it never guesses.
package examine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

// Examiner examines the runs of its projects.
type Examiner struct {
	projects matrix.Projects
	patterns map[*matrix.Project][]*regexp.Regexp
	store    *store.Store
	jenkins  *jenkins.Client
}

// New returns an examiner.
func New(projects matrix.Projects, s *store.Store, j *jenkins.Client) *Examiner {
	e := &Examiner{projects: projects, patterns: map[*matrix.Project][]*regexp.Regexp{}, store: s, jenkins: j}
	for _, p := range projects {
		for _, pattern := range p.Failures.Infrastructure {
			e.patterns[p] = append(e.patterns[p], regexp.MustCompile(pattern)) // the config has checked it
		}
	}
	return e
}

// patience is how long after a build's end its output is tried for.
const patience = 6 * time.Hour

// Examine is the handler of a Logs or an Artifacts row.
func (e *Examiner) Examine(ctx context.Context, lease store.Lease) (again time.Time, err error) {
	c, err := e.store.Case(ctx, lease.Name)
	if err != nil || c == nil {
		return again, err
	}
	project := e.projects[c.State.Subject.Repository]
	if project == nil {
		return time.Now().Add(store.Elsewhere), nil
	}
	var report ci.Report
	switch {
	case c.Run.Examining == ci.OfLog:
		report, err = e.readLog(ctx, project, &c.Run)
	case c.Run.Outcome == "":
		report, err = e.checkArtifacts(ctx, project, c)
	}
	if err != nil {
		lasting := ci.Is(err, ci.Missing) || ci.Is(err, ci.Refused)
		if ctx.Err() != nil || !lasting && (lease.Failures() < 10 || time.Since(c.Run.EndedAt) < patience) {
			return again, err
		}
		report.Unread = ci.Explain(err).Reason
	}
	report.Run = c.Run.ID
	return again, e.store.SaveReport(ctx, c.State.Subject, report)
}

func signature(of ...any) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", of)))
}
