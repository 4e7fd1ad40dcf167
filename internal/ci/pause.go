package ci

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/commands"
	"ci-bot/internal/matrix"
)

// ReleaseGap is the time that each build adds to the wait of the next, after a resume or a recover.
const ReleaseGap = 500 * time.Millisecond

// Pauses says which of a repository's builds may not be sent. It is stored as JSON, apart from any subject.
type Pauses struct {
	// Settings holds the latest pause or resume for each scope. A scope is a variant's name, a job's name, or "" for
	// all, so that a pause also holds for what the config gains meanwhile. The narrowest scope decides.
	Settings map[string]PauseSetting `json:"settings,omitempty"`
	// Releases holds the timetable of each resume that may still be releasing runs.
	Releases []Release `json:"releases,omitempty"`
}

// PauseSetting is a pause or a resume.
type PauseSetting struct {
	Paused bool      `json:"paused,omitempty"`
	By     string    `json:"by"`
	At     time.Time `json:"at"` // when the comment was written
	Reason string    `json:"reason,omitempty"`
}

// PauseChange is what a pause or resume command does to a repository's Pauses.
type PauseChange struct {
	Scopes []string
	PauseSetting
	ObeyedAt time.Time
}

// Release says when the runs that one resume freed may be sent.
type Release struct {
	Variants []string  `json:"variants"` // those that had runs waiting
	Turns    []Turn    `json:"turns"`    // oldest first
	Ends     time.Time `json:"ends"`     // the turn of any run that was asked for later
}

// Turn is when the runs that were asked for at one moment may be sent.
type Turn struct {
	AskedAt time.Time `json:"askedAt"`
	At      time.Time `json:"at"`
}

// covers reports whether a scope includes a variant, or another scope.
func covers(scope, name string) bool {
	return scope == "" || scope == name || strings.HasPrefix(name, scope+"/")
}

// Of returns the setting that decides for a variant or a scope.
func (p Pauses) Of(name string) PauseSetting {
	job, _, _ := strings.Cut(name, "/")
	return cmp.Or(p.Settings[name], p.Settings[job], p.Settings[""])
}

// With returns the pauses after a change. A command that is found late undoes none that was written after it. waiting
// holds the repository's runs that wait for something; those that the change frees get their turns, oldest first.
func (p Pauses) With(change PauseChange, waiting []*Run) Pauses {
	next := Pauses{Settings: map[string]PauseSetting{}}
	maps.Copy(next.Settings, p.Settings)
	for _, scope := range change.Scopes {
		if !next.Of(scope).At.After(change.At) {
			maps.DeleteFunc(next.Settings, func(name string, s PauseSetting) bool { return covers(scope, name) && !s.At.After(change.At) })
			next.Settings[scope] = change.PauseSetting
		}
	}
	next.Releases = slices.DeleteFunc(slices.Clone(p.Releases), func(r Release) bool { return r.Ends.Before(change.ObeyedAt) })
	freed := slices.DeleteFunc(slices.Clone(waiting), func(r *Run) bool {
		return !p.Of(r.Variant).Paused || next.Of(r.Variant).Paused || r.BlockedBy.Need != "" || r.BlockedBy.Approval
	})
	if len(freed) > 0 {
		next.Releases = append(next.Releases, newRelease(freed, change.ObeyedAt))
	}
	return next
}

func newRelease(runs []*Run, begins time.Time) Release {
	slices.SortFunc(runs, func(a, b *Run) int { return a.AskedAt.Compare(b.AskedAt) })
	release := Release{Ends: begins}
	for i, r := range runs {
		if i == 0 || !r.AskedAt.Equal(runs[i-1].AskedAt) {
			release.Turns = append(release.Turns, Turn{AskedAt: r.AskedAt, At: release.Ends})
		}
		release.Variants, release.Ends = append(release.Variants, r.Variant), release.Ends.Add(ReleaseGap)
	}
	release.Variants = slices.Compact(slices.Sorted(slices.Values(release.Variants)))
	return release
}

// turnOf says when a run that is not paused may be sent.
func (p Pauses) turnOf(r *Run) time.Time {
	turn := r.NotBefore
	for _, release := range p.Releases {
		at := release.Ends
		if i, _ := slices.BinarySearchFunc(release.Turns, r.AskedAt, func(t Turn, asked time.Time) int { return t.AskedAt.Compare(asked) }); i < len(release.Turns) {
			at = release.Turns[i].At
		}
		if slices.Contains(release.Variants, r.Variant) && at.After(turn) {
			turn = at
		}
	}
	return turn
}

// isReleasing reports whether a resume is still releasing a variant's runs.
func (p Pauses) isReleasing(variant string, now time.Time) bool {
	return slices.ContainsFunc(p.Releases, func(r Release) bool { return r.Ends.After(now) && slices.Contains(r.Variants, variant) })
}

// Pause is a pause command that still holds for some variants.
type Pause struct {
	PauseSetting
	Variants []string
	All      bool // they are all that the project has
}

// InForce lists the pauses that hold for any of a project's variants, oldest first.
func (p Pauses) InForce(project *matrix.Project) (pauses []Pause) {
	for _, v := range project.Variants {
		setting := p.Of(v.Name)
		if !setting.Paused {
			continue
		}
		i := slices.IndexFunc(pauses, func(known Pause) bool {
			return known.By == setting.By && known.At.Equal(setting.At) && known.Reason == setting.Reason
		})
		if i < 0 {
			i, pauses = len(pauses), append(pauses, Pause{PauseSetting: setting})
		}
		pauses[i].Variants = append(pauses[i].Variants, v.Name)
		pauses[i].All = len(pauses[i].Variants) == len(project.Variants)
	}
	slices.SortStableFunc(pauses, func(a, b Pause) int { return a.At.Compare(b.At) })
	return pauses
}

// scopesOf returns the fewest scopes that stand for exactly these variants.
func scopesOf(p *matrix.Project, variants []*matrix.Variant) (scopes []string) {
	if len(variants) == len(p.Variants) {
		return []string{""}
	}
	left := map[string]int{} // how many of each job's variants are not among them
	for _, v := range p.Variants {
		left[v.Job.Name]++
	}
	for _, v := range variants {
		left[v.Job.Name]--
	}
	for _, v := range variants {
		if left[v.Job.Name] == 0 {
			scopes = append(scopes, v.Job.Name)
		} else {
			scopes = append(scopes, v.Name)
		}
	}
	return slices.Compact(scopes)
}

// setPause obeys pause and resume. Even a resume that finds nothing paused is recorded, in case an earlier pause has
// yet to be found.
func (d commander) setPause(c *Comment, command commands.Command, selection matrix.Selection, answer *Answer) {
	change := PauseChange{Scopes: scopesOf(d.project, selection.Variants), ObeyedAt: d.Now,
		PauseSetting: PauseSetting{Paused: command.Verb == commands.Pause, By: c.Author, At: c.CreatedAt, Reason: command.Text}}
	for _, v := range selection.Variants {
		switch was := d.pauses.Of(v.Name); {
		case was.At.After(c.CreatedAt):
			answer.Items = append(answer.Items, Item{Variant: v.Name, Effect: Overtaken})
		case change.Paused:
			answer.Items = append(answer.Items, Item{Variant: v.Name, Effect: Paused})
		case was.Paused:
			answer.Items = append(answer.Items, Item{Variant: v.Name, Effect: Resumed})
		}
	}
	d.s.Directives = append(d.s.Directives, Directive{Pause: &change})
	d.pauses = d.pauses.With(change, nil)
	for _, pause := range d.pauses.InForce(d.project) {
		if !change.Paused {
			answer.StillPaused = append(answer.StillPaused, pause.Variants...)
		}
	}
}

// heedPauses adds a pause, or the wait for its turn, to what blocks a run. Unlike a need, these also hold for a run that
// would be sent a second time, or that waits for a scan.
func (d scheduler) heedPauses(r *Run) {
	setting := d.pauses.Of(r.Variant)
	if !setting.Paused { // a resume counts only once it is stored, since that is when the runs get their turns
		setting = d.observed.Pauses.Of(r.Variant)
	}
	r.BlockedBy.PausedBy, r.BlockedBy.PausedFor, r.BlockedBy.Paced = "", "", false
	if setting.Paused {
		r.BlockedBy.PausedBy, r.BlockedBy.PausedFor = setting.By, setting.Reason
	} else {
		r.BlockedBy.Paced = !d.WaitUntil(d.observed.Pauses.turnOf(r))
	}
}
