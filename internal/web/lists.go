package web

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/github"
	"ci-bot/internal/store"
	"ci-bot/internal/view"
)

// The readers in this file serve both the pages and the API.

func (q *request) projects(by paging) (list[view.Project], error) {
	open, err := q.Store.OpenPRs(q.ctx)
	if err != nil {
		return list[view.Project]{}, err
	}
	names := slices.Sorted(maps.Keys(q.config.Projects))
	return paged(q, by, func(p store.Page) ([]view.Project, int, error) {
		return each(store.Cut(names, p), func(name string) view.Project { return q.viewer(q.config.Projects[name]).Describe(open[name]) }), len(names), nil
	})
}

func (q *request) filtered(pulls []*view.Pull, f view.Filter) (list[*view.Pull], error) {
	return pageOf(q, byPage, slices.DeleteFunc(slices.Clone(pulls), func(p *view.Pull) bool { return !f.Keeps(p) }))
}

// bases lists the branches that open pull requests go into, and those that the
// config builds by name; the one with the most pull requests first.
func (q *request) bases(pulls []*view.Pull) []string {
	count := map[string]int{}
	for _, name := range q.Project.Branches {
		if !strings.ContainsAny(name, `*?[{\`) {
			count[name] = 0
		}
	}
	for _, p := range pulls {
		count[p.Base]++
	}
	return slices.SortedFunc(maps.Keys(count), func(a, b string) int { return cmp.Or(count[b]-count[a], cmp.Compare(a, b)) })
}

// built returns those of the branches that the config builds.
func (q *request) built(branches []string) []string {
	return slices.DeleteFunc(slices.Clone(branches), func(name string) bool { return !storable(name) || !q.Project.Builds(name) })
}

// branches returns the health of each base branch that the config builds.
func (q *request) branches(bases []string, by paging) (list[view.Branch], error) {
	built := q.built(bases)
	return paged(q, by, func(p store.Page) (branches []view.Branch, total int, err error) {
		for _, name := range store.Cut(built, p) {
			latest, err := q.Store.LatestResults(q.ctx, q.repository, name)
			if err != nil {
				return nil, 0, err
			}
			branches = append(branches, q.Branch(name, latest))
		}
		return branches, len(built), nil
	})
}

func (q *request) breakages(by paging) (list[view.Breakage], error) {
	return paged(q, by, func(p store.Page) ([]view.Breakage, int, error) {
		listed, total, err := q.Store.ListBreakages(q.ctx, q.repository, p)
		return each(listed, func(l *store.ListedBreakage) view.Breakage { return q.Breakage(&l.Breakage, l.Victims) }), total, err
	})
}

func (q *request) commits(s ci.State) (list[view.Commit], error) {
	return paged(q, paging{"page", 5}, func(p store.Page) ([]view.Commit, int, error) {
		h, err := q.Store.History(q.ctx, s.Subject, p)
		return each(h.Heads, func(runs []*ci.Run) view.Commit { return q.Commit(s, runs, h.Evidence) }), h.Total, err
	})
}

func (q *request) comments(s ci.State, by paging) (list[view.Comment], error) {
	return paged(q, by, func(p store.Page) ([]view.Comment, int, error) {
		comments, total, err := q.Store.Comments(q.ctx, s.Subject, p)
		return each(comments, func(c *ci.Comment) view.Comment { return q.Comment(s, c) }), total, err
	})
}

func (q *request) flakes(period view.Period, by paging) (list[view.Flake], error) {
	return paged(q, by, func(p store.Page) ([]view.Flake, int, error) {
		flakes, err := q.Store.Flakes(q.ctx, q.repository, period.From)
		return each(store.Cut(flakes, p), q.Flake), len(flakes), err
	})
}

func (q *request) flakyTests(period view.Period, by paging) (list[view.FlakyTest], error) {
	tests, err := q.Store.FlakyTests(q.ctx, q.repository, period.From)
	if err != nil {
		return list[view.FlakyTest]{}, err
	}
	return pageOf(q, by, q.FlakyTests(tests))
}

func (q *request) agents(period view.Period, by paging) (list[view.Agent], error) {
	agents, err := q.Store.AgentFailures(q.ctx, q.repository, period.From)
	if err != nil {
		return list[view.Agent]{}, err
	}
	return pageOf(q, by, q.Agents(agents))
}

func (q *request) exceptions(by paging) (list[view.Exception], error) {
	return paged(q, by, func(p store.Page) ([]view.Exception, int, error) {
		exceptions, total, err := q.Store.Exceptions(q.ctx, q.repository, p)
		return each(exceptions, func(n *store.Exception) view.Exception { return view.ExceptionOf(n.Subject, n.Entry) }), total, err
	})
}

// loadedConfig is a project's config as this replica has it.
type loadedConfig struct {
	File     string    `json:"file"`
	Text     string    `json:"text"`
	LoadedAt time.Time `json:"loadedAt"`
	Faults   string    `json:"reloadError,omitempty"`
	FaultyAt time.Time `json:"reloadErrorAt,omitzero"`
}

func (q *request) loadedConfig() (loadedConfig, error) {
	source := q.Project.Source()
	return loadedConfig{source.File, source.Text, q.config.LoadedAt, q.config.Faults, q.config.FaultyAt}, nil
}

// quota is what is left of the GitHub quota that a project draws on.
type quota struct {
	Account     string    `json:"account"`
	Known       bool      `json:"known"`
	Limit       int64     `json:"limit"`
	Remaining   int64     `json:"remaining"`
	RenewedAt   time.Time `json:"renewedAt,omitzero"`
	PausedUntil time.Time `json:"pausedUntil,omitzero"`
}

func (q *request) quota() (quota, error) {
	account, told := q.GitHub.Account(q.repository), q.GitHub.Quota(q.repository)
	left := quota{Account: github.AccountName(account), Known: told.Limit > 0, Limit: told.Limit, Remaining: told.Remaining, RenewedAt: told.Reset.UTC().Truncate(time.Second)}
	until, err := q.Store.PausedUntil(q.ctx, account)
	if until.After(q.Now) {
		left.PausedUntil = until.UTC()
	}
	return left, err
}
