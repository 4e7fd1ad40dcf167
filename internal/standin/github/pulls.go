package github

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// NewPR describes a pull request to open.
type NewPR struct {
	Author, Title string
	Base          string // master if empty; created if need be
	SHA           string // a fresh commit if empty
	Draft         bool
	Age           time.Duration // how long ago it was opened
	// Without Fork the head is the branch "change-N" of this repository, so it
	// is listed with the others and moving it also sends a push event.
	Fork bool
}

// PR is a snapshot of a pull request.
type PR struct {
	Number             int
	Author, Title, SHA string
	// BaseSHA is where Base stood when the pull request was last opened,
	// pushed to or retargeted. It does not follow the branch.
	Base, BaseSHA               string
	MergedBy, MergeMethod       string
	Draft, Fork, Closed, Merged bool
	Queued                      bool // it is in the merge queue
}

// issue is a plain issue or a pull request; they share one number space.
type issue struct {
	PR
	stamps
	id           int64
	isPull       bool
	closedAt     *time.Time
	mergeSHA     string
	headOnReopen string // pushed while closed
	comments     []*comment
	reviews      []*comment
	diffComments int
	refusal      refusal
	files        []File
	laggingFiles []File
	conflict     bool
	comparedWith string // the base's commit for which conflict is known
	stackBase    string
	removals     []removalJSON // from the merge queue
	labels       []*labelJSON
}

func (p *issue) headRef() string { return fmt.Sprintf("change-%d", p.Number) }

func (p *issue) state() string {
	if p.Closed {
		return "closed"
	}
	return "open"
}

// OpenPR opens a pull request and returns its number.
func (s *Server) OpenPR(pr NewPR) int {
	s.mu.Lock()
	defer s.unlock()
	p := s.addIssue(pr.Author)
	p.isPull, p.Draft, p.Fork = true, pr.Draft, pr.Fork
	p.stamps = stampsAt(s.now().Add(-pr.Age))
	p.Title = cmp.Or(pr.Title, p.Title)
	p.SHA = cmp.Or(pr.SHA, s.freshHex())
	s.setBase(p, cmp.Or(pr.Base, defaultBranch))
	s.addCommit(p.SHA, nil, p.BaseSHA)
	if !p.Fork {
		s.moveBranch(p.headRef(), p.SHA, p.Author)
	}
	s.emit("pull_request", s.pullEvent("opened", p, p.Author))
	return p.Number
}

// OpenIssue opens a plain issue and returns its number.
func (s *Server) OpenIssue(author string) int {
	s.mu.Lock()
	defer s.unlock()
	return s.addIssue(author).Number
}

// PR returns pull request n, or the zero PR if there is none.
func (s *Server) PR(n int) PR {
	s.mu.Lock()
	defer s.unlock()
	if p := s.findPull(n); p != nil {
		return p.PR
	}
	return PR{}
}

// PRs returns every pull request, closed ones included, by ascending number.
func (s *Server) PRs() []PR {
	s.mu.Lock()
	defer s.unlock()
	var all []PR
	for _, p := range s.issues {
		if p.isPull {
			all = append(all, p.PR)
		}
	}
	return all
}

// Push adds a commit that changes these files to pull request n, and returns it.
// A closed pull request keeps its head until it is reopened.
func (s *Server) Push(n int, files ...File) (sha string) {
	s.mu.Lock()
	defer s.unlock()
	p := s.mustPull(n)
	sha = s.newCommit(files, cmp.Or(p.headOnReopen, p.SHA))
	for _, file := range files {
		if !slices.Contains(p.files, file) {
			p.files = append(slices.Clip(p.files), file)
		}
	}
	s.moveHead(p, sha)
	return sha
}

// PushCommit is Push for a commit whose id the caller has, such as one in a real repository.
// A commit that the server knows keeps its parents, so this can be a force-push.
func (s *Server) PushCommit(n int, sha string) {
	s.mu.Lock()
	defer s.unlock()
	s.addCommit(sha, nil, s.mustPull(n).SHA)
	s.moveHead(s.mustPull(n), sha)
}

// Retarget gives pull request n another base branch, created if need be.
func (s *Server) Retarget(n int, base string) {
	s.mu.Lock()
	defer s.unlock()
	p := s.mustPull(n)
	if p.Base == base {
		return
	}
	was := &baseChange{Ref: change{p.Base}, SHA: change{p.BaseSHA}}
	s.setBase(p, base)
	p.UpdatedAt = s.now()
	e := s.pullEvent("edited", p, p.Author)
	e.Changes = &changes{Base: was}
	s.emit("pull_request", e)
}

// Stack makes pull request n a layer of a stack that is for the branch base.
func (s *Server) Stack(n int, base string) {
	s.mu.Lock()
	defer s.unlock()
	p := s.mustPull(n)
	p.stackBase, p.UpdatedAt = base, s.now()
	s.emit("pull_request", s.pullEvent("stacked", p, p.Author))
}

// MarkReady takes pull request n out of draft.
func (s *Server) MarkReady(n int) {
	s.mu.Lock()
	defer s.unlock()
	if p := s.mustPull(n); p.Draft {
		p.Draft, p.UpdatedAt = false, s.now()
		s.emit("pull_request", s.pullEvent("ready_for_review", p, p.Author))
	}
}

// Close closes pull request n without merging it.
func (s *Server) Close(n int) {
	s.mu.Lock()
	defer s.unlock()
	p := s.mustPull(n)
	s.closePull(p, p.Author)
}

// Reopen reopens pull request n, unless it is open or merged.
func (s *Server) Reopen(n int) {
	s.mu.Lock()
	defer s.unlock()
	p := s.mustPull(n)
	if !p.Closed || p.Merged {
		return
	}
	p.Closed, p.closedAt, p.UpdatedAt = false, nil, s.now()
	p.SHA, p.headOnReopen = cmp.Or(p.headOnReopen, p.SHA), ""
	s.setBase(p, p.Base)
	s.emit("pull_request", s.pullEvent("reopened", p, p.Author))
}

func (s *Server) addIssue(author string) *issue {
	n := len(s.issues) + 1
	p := &issue{
		PR:     PR{Number: n, Author: s.account(cmp.Or(author, "contributor")).Login, Title: fmt.Sprintf("Change %d", n)},
		stamps: stampsAt(s.now()),
		id:     s.nextID(),
	}
	s.issues = append(s.issues, p)
	return p
}

func (s *Server) setBase(p *issue, base string) {
	if s.branches[base] == "" {
		s.moveBranch(base, s.newCommit(nil, s.branches[defaultBranch]), s.owner)
	}
	p.Base, p.BaseSHA = base, s.branches[base]
}

func (s *Server) moveHead(p *issue, sha string) {
	if !p.Fork {
		s.moveBranch(p.headRef(), sha, p.Author)
	}
	if p.Closed {
		p.headOnReopen = sha
		return
	}
	before := p.SHA
	if before == sha {
		return
	}
	s.dequeue(p, "manual")
	p.SHA, p.UpdatedAt = sha, s.now()
	s.setBase(p, p.Base)
	e := s.pullEvent("synchronize", p, p.Author)
	e.Before, e.After = before, sha
	s.emit("pull_request", e)
}

func (s *Server) closePull(p *issue, by string) {
	if p.Closed {
		return
	}
	s.dequeue(p, "manual")
	now := s.now()
	p.Closed, p.closedAt, p.UpdatedAt = true, &now, now
	s.recordEvent(p, "closed", by, nil)
	s.emit("pull_request", s.pullEvent("closed", p, by))
}

func (s *Server) findIssue(n int) *issue {
	if n < 1 || n > len(s.issues) {
		return nil
	}
	return s.issues[n-1]
}

func (s *Server) findPull(n int) *issue {
	if p := s.findIssue(n); p != nil && p.isPull {
		return p
	}
	return nil
}

func (s *Server) mustPull(n int) *issue {
	p := s.findPull(n)
	if p == nil {
		panic(fmt.Sprintf("github stand-in: no pull request %d", n))
	}
	return p
}
