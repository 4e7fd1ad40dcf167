package web

import (
	"cmp"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
	"ci-bot/internal/view"
)

// cachedProjects bounds the memory that the cache takes.
const cachedProjects = 8

// pullCache keeps the open pull requests of the projects last looked at, so that
// a grid reads the runs of only those that have changed.
type pullCache struct {
	mu     sync.Mutex
	recent []projectPulls // the latest first
}

// projectPulls is one project's entry in the cache, and is never changed once it is there. A reload of the
// config makes new Project pointers, so older entries no longer match.
type projectPulls struct {
	project *matrix.Project
	pulls   map[store.SubjectRevision]*view.Pull
}

func (c *pullCache) get(p *matrix.Project) map[store.SubjectRevision]*view.Pull {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cached := range c.recent {
		if cached.project == p {
			return cached.pulls
		}
	}
	return nil
}

func (c *pullCache) put(fresh projectPulls) {
	c.mu.Lock()
	defer c.mu.Unlock()
	others := slices.DeleteFunc(c.recent, func(old projectPulls) bool { return old.project.Repository == fresh.project.Repository })
	c.recent = append([]projectPulls{fresh}, others[:min(len(others), cachedProjects-1)]...)
}

// openPulls lists the project's open pull requests: those that can merge first, and then the newest.
func (q *request) openPulls() ([]*view.Pull, error) {
	open, err := q.Store.OpenSubjects(q.ctx, q.repository)
	if err != nil {
		return nil, err
	}
	pulls, err := q.pullsAt(slices.DeleteFunc(open, func(r *store.SubjectRevision) bool { return r.Subject.IsBranch() }))
	if err != nil {
		return nil, err
	}
	atHead := map[string]int{}
	for _, pull := range pulls {
		atHead[pull.Commit]++
	}
	// The gate of a shared head depends on other subjects too, so it cannot come from the cache.
	pulls = slices.DeleteFunc(pulls, func(p *view.Pull) bool { return atHead[p.Commit] > 1 })
	for sha, count := range atHead {
		if count == 1 {
			continue
		}
		peers, err := q.peers(sha)
		if err != nil {
			return nil, err
		}
		for _, s := range peers {
			if s.Subject.IsPR() {
				pulls = append(pulls, new(q.Pull(s, peers)))
			}
		}
	}
	pulls = slices.DeleteFunc(pulls, func(p *view.Pull) bool { return !slices.Contains(view.OpenStandings, p.Standing) })
	slices.SortFunc(pulls, func(a, b *view.Pull) int {
		rank := func(p *view.Pull) int { return slices.Index(view.OpenStandings, p.Standing) }
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Number, a.Number))
	})
	return pulls, nil
}

// pullsAt shows each pull request as if it were alone at its head, and renews the cache.
func (q *request) pullsAt(editions []*store.SubjectRevision) ([]*view.Pull, error) {
	cached, pulls := q.pulls.get(q.Project), make([]*view.Pull, len(editions))
	var reading errgroup.Group
	reading.SetLimit(2)
	for i, edition := range editions {
		if pulls[i] = cached[*edition]; pulls[i] == nil || !pulls[i].Until.IsZero() && !q.Now.Before(pulls[i].Until) {
			reading.Go(func() error {
				state, err := q.Store.State(q.ctx, edition.Subject)
				pulls[i] = new(q.Pull(state, nil))
				return err
			})
		}
	}
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	fresh := projectPulls{q.Project, make(map[store.SubjectRevision]*view.Pull, len(pulls))}
	for i, edition := range editions {
		fresh.pulls[*edition] = pulls[i]
	}
	q.pulls.put(fresh)
	return pulls, nil
}

func (q *request) peers(sha string) ([]ci.State, error) {
	return q.Store.StatesAt(q.ctx, store.Commit{Repository: q.repository, SHA: sha})
}
