package github

import "time"

type href struct {
	Href string `json:"href"`
}

// topicJSON is what an issue and a pull request have in common.
type topicJSON struct {
	identity
	stamps
	Number      int          `json:"number"`
	State       string       `json:"state"`
	Title       string       `json:"title"`
	User        *userJSON    `json:"user"`
	Association string       `json:"author_association"`
	Draft       bool         `json:"draft"`
	Locked      bool         `json:"locked"`
	ClosedAt    *time.Time   `json:"closed_at"`
	URL         string       `json:"url"`
	HTMLURL     string       `json:"html_url"`
	CommentsURL string       `json:"comments_url"`
	Body        null         `json:"body"`
	LockReason  null         `json:"active_lock_reason"`
	Milestone   null         `json:"milestone"`
	Assignee    null         `json:"assignee"`
	Assignees   none         `json:"assignees"`
	Labels      []*labelJSON `json:"labels"`
}

func (s *Server) topicJSON(p *issue, url string) topicJSON {
	return topicJSON{
		identity: identify(p.id), stamps: p.stamps,
		Number: p.Number, State: p.state(), Title: p.Title, Draft: p.Draft, ClosedAt: p.closedAt,
		User: s.account(p.Author), Association: association, Labels: append([]*labelJSON{}, p.labels...),
		URL: url, HTMLURL: s.htmlURL(p), CommentsURL: s.api("/issues/%d/comments", p.Number),
	}
}

// htmlURL is the only thing in a listed comment that tells a pull request from
// a plain issue.
func (s *Server) htmlURL(p *issue) string {
	if p.isPull {
		return s.web("/pull/%d", p.Number)
	}
	return s.web("/issues/%d", p.Number)
}

// pullMarker is the part of a pull request that its issue shows too.
type pullMarker struct {
	DiffURL  string     `json:"diff_url"`
	PatchURL string     `json:"patch_url"`
	MergedAt *time.Time `json:"merged_at"`
}

func (s *Server) pullMarker(p *issue) pullMarker {
	m := pullMarker{DiffURL: s.htmlURL(p) + ".diff", PatchURL: s.htmlURL(p) + ".patch"}
	if p.Merged {
		m.MergedAt = p.closedAt
	}
	return m
}

type issuePullJSON struct {
	pullMarker
	URL     string `json:"url"`
	HTMLURL string `json:"html_url"`
}

type issueJSON struct {
	topicJSON
	RepositoryURL string         `json:"repository_url"`
	LabelsURL     string         `json:"labels_url"`
	EventsURL     string         `json:"events_url"`
	Comments      int            `json:"comments"`
	Pull          *issuePullJSON `json:"pull_request,omitempty"`
}

func (s *Server) issueJSON(p *issue) issueJSON {
	url := s.api("/issues/%d", p.Number)
	j := issueJSON{
		topicJSON: s.topicJSON(p, url), Comments: len(p.comments),
		RepositoryURL: s.repo(s.owner).URL, LabelsURL: url + "/labels{/name}", EventsURL: url + "/events",
	}
	if p.isPull {
		j.Pull = &issuePullJSON{s.pullMarker(p), s.api("/pulls/%d", p.Number), j.HTMLURL}
	}
	return j
}

type sideJSON struct {
	Label string    `json:"label"`
	Ref   string    `json:"ref"`
	SHA   string    `json:"sha"`
	User  *userJSON `json:"user"`
	Repo  *repoJSON `json:"repo"`
}

func (s *Server) sideJSON(owner, ref, sha string) sideJSON {
	return sideJSON{owner + ":" + ref, ref, sha, s.account(owner), s.repo(owner)}
}

type stackJSON struct {
	Base struct {
		Ref string `json:"ref"`
		SHA string `json:"sha"`
	} `json:"base"`
}

func (s *Server) stackJSON(p *issue) *stackJSON {
	if p.stackBase == "" {
		return nil
	}
	j := &stackJSON{}
	j.Base.Ref, j.Base.SHA = p.stackBase, s.branches[p.stackBase]
	return j
}

// pullJSON is the short form, used in lists and review events. It has no
// "merged": there, only merged_at tells.
type pullJSON struct {
	topicJSON
	pullMarker
	Head              sideJSON        `json:"head"`
	Base              sideJSON        `json:"base"`
	Stack             *stackJSON      `json:"stack,omitempty"`
	MergeSHA          *string         `json:"merge_commit_sha"`
	IssueURL          string          `json:"issue_url"`
	CommitsURL        string          `json:"commits_url"`
	StatusesURL       string          `json:"statuses_url"`
	ReviewCommentURL  string          `json:"review_comment_url"`
	ReviewCommentsURL string          `json:"review_comments_url"`
	Links             map[string]href `json:"_links"`
	AutoMerge         null            `json:"auto_merge"`
	Reviewers         none            `json:"requested_reviewers"`
	Teams             none            `json:"requested_teams"`
}

func (s *Server) pullJSON(p *issue) pullJSON {
	url, headOwner := s.api("/pulls/%d", p.Number), s.owner
	if p.Fork {
		headOwner = p.Author
	}
	j := pullJSON{
		Stack:     s.stackJSON(p),
		topicJSON: s.topicJSON(p, url), pullMarker: s.pullMarker(p), MergeSHA: orNull(p.mergeSHA),
		Head: s.sideJSON(headOwner, p.headRef(), p.SHA), Base: s.sideJSON(s.owner, p.Base, p.BaseSHA),
		IssueURL: s.api("/issues/%d", p.Number), CommitsURL: url + "/commits", StatusesURL: s.api("/statuses/%s", p.SHA),
		ReviewCommentURL: s.api("/pulls/comments{/number}"), ReviewCommentsURL: url + "/comments",
	}
	j.Links = map[string]href{
		"self": {url}, "html": {j.HTMLURL}, "issue": {j.IssueURL}, "comments": {j.CommentsURL},
		"commits": {j.CommitsURL}, "statuses": {j.StatusesURL},
		"review_comment": {j.ReviewCommentURL}, "review_comments": {j.ReviewCommentsURL},
	}
	return j
}

type fullPullJSON struct {
	pullJSON
	Merged         bool      `json:"merged"`
	MergedBy       *userJSON `json:"merged_by"`
	Mergeable      *bool     `json:"mergeable"`
	MergeableState string    `json:"mergeable_state"`
	CanModify      bool      `json:"maintainer_can_modify"`
	Comments       int       `json:"comments"`
	ReviewComments int       `json:"review_comments"`
	Commits        int       `json:"commits"`
	Additions      int       `json:"additions"`
	Deletions      int       `json:"deletions"`
	ChangedFiles   int       `json:"changed_files"`
}

func (s *Server) fullPullJSON(p *issue) fullPullJSON {
	j := fullPullJSON{
		pullJSON: s.pullJSON(p), Merged: p.Merged, MergeableState: "unknown",
		Comments: len(p.comments), ReviewComments: p.diffComments,
		Commits: 1, Additions: 1, ChangedFiles: len(p.files),
	}
	switch {
	case p.Merged:
		j.MergedBy = s.account(p.MergedBy)
	case p.Closed:
	case p.conflict:
		j.Mergeable, j.MergeableState = new(false), "dirty"
	case p.Draft:
		j.Mergeable, j.MergeableState = new(true), "draft"
	default:
		j.Mergeable, j.MergeableState = new(true), "clean"
	}
	return j
}
