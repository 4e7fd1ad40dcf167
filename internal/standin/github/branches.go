package github

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

type commit struct {
	sha       string
	at        time.Time
	statuses  []*status      // oldest first
	posted    map[string]int // statuses per lower-case context
	checkRuns []*checkRun
	appSuite  int64 // the id of the App's check suite, once it has one
}

// PushBranch adds a commit that changes these files to branch. A new branch starts from master.
func (s *Server) PushBranch(branch string, files ...File) (sha string) {
	s.mu.Lock()
	defer s.unlock()
	sha = s.newCommit(files, s.tipOrDefault(branch))
	s.pushBranch(branch, sha)
	return sha
}

// PushBranchCommit is PushBranch for a commit whose id the caller has, such as one in a real repository.
// A commit that the server knows keeps its parents, so pushing an earlier one is a force-push.
func (s *Server) PushBranchCommit(branch, sha string) {
	s.mu.Lock()
	defer s.unlock()
	s.addCommit(sha, nil, s.tipOrDefault(branch))
	s.pushBranch(branch, sha)
}

func (s *Server) pushBranch(branch, sha string) {
	for _, p := range s.issues {
		if p.hasHead(branch) {
			s.moveHead(p, sha)
			return
		}
	}
	s.moveBranch(branch, sha, s.owner)
}

// DeleteBranch deletes branch, which closes the pull requests from or into it.
func (s *Server) DeleteBranch(branch string) {
	s.mu.Lock()
	defer s.unlock()
	s.moveBranch(branch, "", s.owner)
	for _, p := range s.issues {
		if p.hasHead(branch) || p.isPull && p.Base == branch {
			s.closePull(p, s.owner)
		}
	}
}

// Branch returns the tip of a branch, or "" if there is no such branch.
func (s *Server) Branch(name string) (sha string) {
	s.mu.Lock()
	defer s.unlock()
	return s.branches[name]
}

const queueLogin = "github-merge-queue[bot]"

// QueueGroup has the merge queue build a group for pull request n and ask for
// checks on it. The SHA in the branch name is the base's, not the group's.
func (s *Server) QueueGroup(n int) (branch, sha string) {
	s.mu.Lock()
	defer s.unlock()
	p := s.mustPull(n)
	baseSHA := s.branches[p.Base]
	branch, sha = fmt.Sprintf("gh-readonly-queue/%s/pr-%d-%s", p.Base, n, baseSHA), s.newCommit(nil, baseSHA, p.SHA)
	s.groups[branch] = mergeGroupJSON{
		HeadSHA: sha, HeadRef: "refs/heads/" + branch,
		BaseSHA: baseSHA, BaseRef: "refs/heads/" + p.Base,
		HeadCommit: s.commitJSON(sha, p.Author),
	}
	s.moveBranch(branch, sha, queueLogin)
	s.emit("merge_group", mergeGroupEvent{envelope: s.envelope("checks_requested", p.Author), Group: s.groups[branch]})
	return branch, sha
}

// DropGroup takes a group made by QueueGroup out of the queue unmerged.
func (s *Server) DropGroup(branch string) {
	s.mu.Lock()
	defer s.unlock()
	group, found := s.groups[branch]
	if !found {
		panic("github stand-in: no merge group " + branch)
	}
	delete(s.groups, branch)
	s.emit("merge_group", mergeGroupEvent{envelope: s.envelope("destroyed", queueLogin), Reason: "dequeued", Group: group})
	s.moveBranch(branch, "", queueLogin)
}

func (p *issue) hasHead(branch string) bool {
	return p.isPull && !p.Fork && p.headRef() == branch
}

// moveBranch deletes the branch if sha is empty.
func (s *Server) moveBranch(branch, sha, by string) {
	before := s.branches[branch]
	if before == sha {
		return
	}
	if sha == "" {
		delete(s.branches, branch)
	} else {
		s.branches[branch] = sha
	}
	s.emit("push", s.pushEvent(branch, before, sha, by))
}

// Commit makes a commit that is on no branch. PushCommit and PushBranchCommit can then push or force-push it.
func (s *Server) Commit(parents []string, files ...File) (sha string) {
	s.mu.Lock()
	defer s.unlock()
	return s.newCommit(files, parents...)
}

// Contains reports whether head is this commit or descends from it.
func (s *Server) Contains(head, sha string) bool {
	s.mu.Lock()
	defer s.unlock()
	return s.graph.Contains(head, sha)
}

func (s *Server) tipOrDefault(branch string) string {
	return cmp.Or(s.branches[branch], s.branches[defaultBranch])
}

func (s *Server) newCommit(files []File, parents ...string) string {
	return s.addCommit(s.freshHex(), files, parents...)
}

// addCommit leaves a commit that is already in the graph as it is.
func (s *Server) addCommit(sha string, files []File, parents ...string) string {
	s.graph.Add(sha, parents, files...)
	return s.ensureCommit(sha).sha
}

func (s *Server) ensureCommit(sha string) *commit {
	if s.commits[sha] == nil {
		s.commits[sha] = &commit{sha: sha, at: s.now(), posted: map[string]int{}}
	}
	return s.commits[sha]
}

// resolve takes a full SHA, BRANCH, heads/BRANCH or refs/heads/BRANCH.
func (s *Server) resolve(ref string) *commit {
	if c := s.commits[ref]; c != nil {
		return c
	}
	for _, prefix := range []string{"", "heads/", "refs/heads/"} {
		if name, found := strings.CutPrefix(ref, prefix); found && s.branches[name] != "" {
			return s.commits[s.branches[name]]
		}
	}
	return nil
}

type objectJSON struct {
	Type string `json:"type,omitempty"`
	SHA  string `json:"sha"`
	URL  string `json:"url"`
}

type branchJSON struct {
	Name      string     `json:"name"`
	Commit    objectJSON `json:"commit"`
	Protected bool       `json:"protected"`
}

func (s *Server) branchJSON(name string) branchJSON {
	sha := s.branches[name]
	return branchJSON{Name: name, Commit: objectJSON{SHA: sha, URL: s.api("/commits/%s", sha)}}
}

func (s *Server) listBranches(r *http.Request) answer {
	return list(r, slices.Sorted(maps.Keys(s.branches)), s.branchJSON)
}

func (s *Server) getRef(r *http.Request) answer {
	branch := r.PathValue("branch")
	sha := s.branches[branch]
	if s.replica != nil {
		sha = s.replica.branches[branch]
	}
	if sha == "" {
		return notFound()
	}
	return ok(struct {
		Ref    string     `json:"ref"`
		NodeID string     `json:"node_id"`
		URL    string     `json:"url"`
		Object objectJSON `json:"object"`
	}{
		"refs/heads/" + branch, "REF_" + branch, s.api("/git/refs/heads/%s", branch),
		objectJSON{"commit", sha, s.api("/git/commits/%s", sha)},
	})
}
