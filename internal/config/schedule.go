package config

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// The values of a job's runOn.
const (
	RunOnPulls  = "pulls"
	RunOnPushes = "pushes"
)

// RunsOnPushes reports whether a push to a branch starts the job. Trigger says the same for pull requests and the
// merge queue.
func (j *Job) RunsOnPushes() bool {
	if j.RunOn == nil {
		return j.Trigger != TriggerManual
	}
	return slices.Contains(j.RunOn, RunOnPushes)
}

// BuildsOnRequest reports whether a command or a schedule may build a branch: it is among the project's branches, and
// is no group of the merge queue.
func (s *Spec) BuildsOnRequest(branch string) bool {
	return s.Builds(branch) && !IsQueueBranch(branch)
}

// NextScheduled returns the first time of the job's schedule after t, or zero if it has none.
func (j *Job) NextScheduled(t time.Time) time.Time {
	schedule, err := parseSchedule(j.Schedule)
	if err != nil {
		return time.Time{}
	}
	return schedule.Next(t.UTC())
}

// jenkinsHash matches the H of Jenkins's own schedules, in lower case.
var jenkinsHash = regexp.MustCompile(`\bh\b`)

func parseSchedule(text string) (cron.Schedule, error) {
	if text = strings.ToLower(strings.TrimSpace(text)); strings.Contains(text, "=") || strings.HasPrefix(text, "@every") {
		return nil, errors.New("it can name neither a time zone nor an interval")
	}
	if jenkinsHash.MatchString(text) {
		return nil, errors.New("only Jenkins understands H, so put a number in its place")
	}
	return cron.ParseStandard(text)
}

// runOn checks the keys that say what starts a job unasked. It makes a job that pull requests do not start manual
// there, and for committers.
func (r *reader) runOn(job *Job) {
	onPulls := slices.Contains(job.RunOn, RunOnPulls)
	switch {
	case job.RunOn == nil:
	case onPulls && job.Required == RequiredWhenRun:
		r.fault(at(&job.RunOn), "required: whenRun is for a job that pull requests do not start; take pulls out of runOn")
	case len(job.RunOn) > 0 && job.Trigger == TriggerManual && job.Required == "":
		r.fault(at(&job.RunOn), "nothing starts a manual job unasked; remove trigger: manual, or runOn")
	case !onPulls:
		if job.Trigger = TriggerManual; job.Who != "admin" {
			job.Who = "committer"
		}
	}
}

func (r *reader) schedule(p *Project, job *Job) {
	if job.Schedule == "" {
		return
	}
	switch schedule, err := parseSchedule(job.Schedule); {
	case err != nil:
		r.fault(at(&job.Schedule), `%.80q is no schedule: %.200v; write five fields for UTC, such as "0 2 * * *"`, job.Schedule, err)
	case schedule.Next(time.Unix(0, 0).UTC()).IsZero():
		r.fault(at(&job.Schedule), "%.80q names a day that never comes", job.Schedule)
	case !slices.ContainsFunc(p.Branches, func(pattern string) bool { return !IsQueueBranch(pattern) }):
		r.fault(at(&job.Schedule), "a schedule builds the tips of spec.branches, and that lists no branch")
	}
}
