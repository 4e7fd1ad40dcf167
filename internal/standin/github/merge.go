package github

import (
	"cmp"
	"net/http"
	"slices"
)

type refusal struct {
	status  int
	message string
	times   int
}

// RefuseMerge gives this answer to the next times merge calls for pull request
// n: all of them if times is -1, none if it is 0.
func (s *Server) RefuseMerge(n, status int, message string, times int) {
	s.mu.Lock()
	defer s.unlock()
	s.mustPull(n).refusal = refusal{status, message, times}
}

// Conflict makes pull request n conflict with its base.
func (s *Server) Conflict(n int) {
	s.mu.Lock()
	defer s.unlock()
	s.mustPull(n).conflict = true
}

// MergeBy has login press the merge button of pull request n, if it is open.
func (s *Server) MergeBy(n int, login string) {
	s.mu.Lock()
	defer s.unlock()
	if p := s.mustPull(n); !p.Closed {
		s.merge(p, login, "merge")
	}
}

func (s *Server) merge(p *issue, by, method string) {
	s.dequeue(p, "merged")
	p.Merged, p.MergedBy, p.MergeMethod = true, s.account(by).Login, method
	if tip := s.branches[p.Base]; method == "merge" {
		p.mergeSHA = s.newCommit(nil, tip, p.SHA)
	} else {
		p.mergeSHA = s.newCommit(s.graph.Compare(tip, p.SHA).Files(), tip)
	}
	s.closePull(p, by)
	s.moveBranch(p.Base, p.mergeSHA, by)
}

// putMerge looks at no statuses, as for an account exempt from branch
// protection: keeping the gates is the client's job.
func (s *Server) putMerge(r *http.Request, p *issue) answer {
	var in struct {
		SHA    string `json:"sha"`
		Method string `json:"merge_method"`
	}
	if !decode(r, &in) {
		return badJSON()
	}
	method := cmp.Or(in.Method, "merge")
	switch {
	case !slices.Contains([]string{"merge", "squash", "rebase"}, method):
		return invalid("PullRequest", "merge_method", "merge_method is not one of merge, squash, rebase")
	case p.refusal.times != 0:
		if p.refusal.times > 0 {
			p.refusal.times--
		}
		return failure(p.refusal.status, p.refusal.message)
	case p.Closed || p.conflict:
		return failure(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	case p.Draft:
		return failure(http.StatusMethodNotAllowed, "Pull Request is still a draft")
	case s.settings.Rules[p.Base].MergeQueue:
		return failure(http.StatusMethodNotAllowed, "Changes must be made through the merge queue")
	case in.SHA != "" && in.SHA != p.SHA:
		return failure(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	}
	s.merge(p, s.opts.Login, method)
	return ok(struct {
		SHA     string `json:"sha"`
		Merged  bool   `json:"merged"`
		Message string `json:"message"`
	}{p.mergeSHA, true, "Pull Request successfully merged"})
}
