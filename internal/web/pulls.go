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

// projectPulls is never changed once it is in the cache. A reloaded project has another address.
type projectPulls struct {
	project *matrix.Project
	pulls   map[store.Revision]*view.Pull
}

func (c *pullCache) get(p *matrix.Project) map[store.Revision]*view.Pull {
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
	pulls, err := q.pullsAt(slices.DeleteFunc(open, func(r *store.Revision) bool { return r.Subject.Branch != "" }))
	if err != nil {
		return nil, err
	}
	atHead := map[string]int{}
	for _, pull := range pulls {
		atHead[pull.Commit]++
	}
	for i, pull := range pulls {
		if atHead[pull.Commit] > 1 { // its gate is also the others', which its own revision does not follow
			if pulls[i], err = q.sharedPull(pull); err != nil {
				return nil, err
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
func (q *request) pullsAt(revisions []*store.Revision) ([]*view.Pull, error) {
	cached, pulls := q.pulls.get(q.Project), make([]*view.Pull, len(revisions))
	var reading errgroup.Group
	reading.SetLimit(2)
	for i, revision := range revisions {
		if pulls[i] = cached[*revision]; pulls[i] == nil || !pulls[i].Until.IsZero() && !q.Now.Before(pulls[i].Until) {
			reading.Go(func() error {
				state, err := q.Store.State(q.ctx, revision.Subject)
				pulls[i] = new(q.Pull(state, nil))
				return err
			})
		}
	}
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	fresh := projectPulls{q.Project, make(map[store.Revision]*view.Pull, len(pulls))}
	for i, revision := range revisions {
		fresh.pulls[*revision] = pulls[i]
	}
	q.pulls.put(fresh)
	return pulls, nil
}

func (q *request) sharedPull(alone *view.Pull) (*view.Pull, error) {
	peers, err := q.peers(alone.Commit)
	if i := slices.IndexFunc(peers, func(s ci.State) bool { return s.Subject.Number == alone.Number }); i >= 0 {
		return new(q.Pull(peers[i], peers)), err
	}
	return alone, err
}

func (q *request) peers(sha string) ([]ci.State, error) {
	board, err := q.Store.Board(q.ctx, store.Commit{Repository: q.repository, SHA: sha})
	return board.States, err
}
