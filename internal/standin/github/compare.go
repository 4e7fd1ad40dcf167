package github

import (
	"net/http"
	"strings"

	"ci-bot/internal/standin/git"
)

// A comparison lists this many files and, unless it is paged, this many commits.
const (
	comparedFiles   = 300
	comparedCommits = 250
)

type fullCommitJSON struct {
	URL         string `json:"url"`
	SHA         string `json:"sha"`
	NodeID      string `json:"node_id"`
	HTMLURL     string `json:"html_url"`
	CommentsURL string `json:"comments_url"`
	Commit      struct {
		URL       string     `json:"url"`
		Author    null       `json:"author"`
		Committer null       `json:"committer"`
		Message   string     `json:"message"`
		Comments  int        `json:"comment_count"`
		Tree      objectJSON `json:"tree"`
	} `json:"commit"`
	Author    null         `json:"author"`
	Committer null         `json:"committer"`
	Parents   []objectJSON `json:"parents"`
}

func (s *Server) fullCommitJSON(sha string) fullCommitJSON {
	address := s.api("/commits/%s", sha)
	j := fullCommitJSON{URL: address, SHA: sha, NodeID: "C_" + sha, HTMLURL: s.web("/commit/%s", sha), CommentsURL: address + "/comments"}
	j.Parents = convert(s.graph.Commit(sha).Parents, func(parent string) objectJSON { return objectJSON{SHA: parent, URL: s.api("/commits/%s", parent)} })
	j.Commit.URL, j.Commit.Tree = address, objectJSON{SHA: sha, URL: address}
	return j
}

type comparisonJSON struct {
	URL       string           `json:"url"`
	HTMLURL   string           `json:"html_url"`
	Permalink string           `json:"permalink_url"`
	DiffURL   string           `json:"diff_url"`
	PatchURL  string           `json:"patch_url"`
	Base      fullCommitJSON   `json:"base_commit"`
	MergeBase fullCommitJSON   `json:"merge_base_commit"`
	Status    string           `json:"status"`
	AheadBy   int              `json:"ahead_by"`
	BehindBy  int              `json:"behind_by"`
	Total     int              `json:"total_commits"`
	Commits   []fullCommitJSON `json:"commits"`
	Files     []fileJSON       `json:"files,omitzero"`
}

// compare lists all of BASE..HEAD, oldest first. Only the first page has the files.
func (s *Server) compare(r *http.Request) answer {
	from, to, _ := strings.Cut(r.PathValue("range"), "...")
	base, head := s.resolve(from), s.resolve(to)
	if base == nil || head == nil {
		return notFound()
	}
	c := s.graph.Compare(base.sha, head.sha)
	if c.MergeBase == "" {
		return failure(http.StatusNotFound, "No common ancestor between "+from+" and "+to+".")
	}
	query := r.URL.Query()
	shown, link := c.Ahead[max(len(c.Ahead)-comparedCommits, 0):], ""
	if query.Has("page") || query.Has("per_page") {
		shown, link = page(r, c.Ahead)
	}
	address := s.web("/compare/%s...%s", base.sha, head.sha)
	j := comparisonJSON{
		URL: s.api("/compare/%s...%s", base.sha, head.sha), HTMLURL: address, Permalink: address, DiffURL: address + ".diff", PatchURL: address + ".patch",
		Base: s.fullCommitJSON(base.sha), MergeBase: s.fullCommitJSON(c.MergeBase), Status: c.Status(), AheadBy: len(c.Ahead), BehindBy: c.BehindBy, Total: len(c.Ahead),
		Commits: convert(shown, func(c git.Commit) fullCommitJSON { return s.fullCommitJSON(c.SHA) }),
	}
	if positive(query.Get("page"), 1) == 1 {
		files := c.Files()
		j.Files = convert(files[:min(len(files), comparedFiles)], func(f File) fileJSON { return fileAsJSON(f, head.sha) })
	}
	return answer{status: http.StatusOK, body: j, link: link}
}

// listCommitPulls lists the merged pull requests that brought a commit in. For one that is not on the default
// branch, it also lists the open ones that have it.
func (s *Server) listCommitPulls(r *http.Request, ref string) answer {
	c := s.resolve(ref)
	if c == nil {
		return noCommit(ref)
	}
	onDefault := s.graph.Contains(s.branches[defaultBranch], c.sha)
	var found []*issue
	for _, p := range s.issues {
		if p.isPull && (p.Merged || !p.Closed && !onDefault) &&
			(p.mergeSHA == c.sha || s.graph.Contains(p.SHA, c.sha) && !s.graph.Contains(p.BaseSHA, c.sha)) {
			found = append(found, p)
		}
	}
	return list(r, found, s.pullJSON)
}
