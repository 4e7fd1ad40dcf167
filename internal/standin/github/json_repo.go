package github

import "time"

type repoURLs struct {
	Archive       string `json:"archive_url"`
	Assignees     string `json:"assignees_url"`
	Blobs         string `json:"blobs_url"`
	Branches      string `json:"branches_url"`
	Clone         string `json:"clone_url"`
	Collaborators string `json:"collaborators_url"`
	Comments      string `json:"comments_url"`
	Commits       string `json:"commits_url"`
	Compare       string `json:"compare_url"`
	Contents      string `json:"contents_url"`
	Contributors  string `json:"contributors_url"`
	Deployments   string `json:"deployments_url"`
	Downloads     string `json:"downloads_url"`
	Events        string `json:"events_url"`
	Forks         string `json:"forks_url"`
	Git           string `json:"git_url"`
	GitCommits    string `json:"git_commits_url"`
	GitRefs       string `json:"git_refs_url"`
	GitTags       string `json:"git_tags_url"`
	Hooks         string `json:"hooks_url"`
	IssueComment  string `json:"issue_comment_url"`
	IssueEvents   string `json:"issue_events_url"`
	Issues        string `json:"issues_url"`
	Keys          string `json:"keys_url"`
	Labels        string `json:"labels_url"`
	Languages     string `json:"languages_url"`
	Merges        string `json:"merges_url"`
	Milestones    string `json:"milestones_url"`
	Notifications string `json:"notifications_url"`
	Pulls         string `json:"pulls_url"`
	Releases      string `json:"releases_url"`
	SSH           string `json:"ssh_url"`
	Stargazers    string `json:"stargazers_url"`
	Statuses      string `json:"statuses_url"`
	Subscribers   string `json:"subscribers_url"`
	Subscription  string `json:"subscription_url"`
	SVN           string `json:"svn_url"`
	Tags          string `json:"tags_url"`
	Teams         string `json:"teams_url"`
	Trees         string `json:"trees_url"`
}

// repoBlanks are required fields whose zero values will do.
type repoBlanks struct {
	Description     null `json:"description"`
	Homepage        null `json:"homepage"`
	Language        null `json:"language"`
	License         null `json:"license"`
	MirrorURL       null `json:"mirror_url"`
	Private         bool `json:"private"`
	Archived        bool `json:"archived"`
	Disabled        bool `json:"disabled"`
	HasDownloads    bool `json:"has_downloads"`
	HasPages        bool `json:"has_pages"`
	HasProjects     bool `json:"has_projects"`
	HasWiki         bool `json:"has_wiki"`
	Forks           int  `json:"forks"`
	ForksCount      int  `json:"forks_count"`
	OpenIssues      int  `json:"open_issues"`
	OpenIssuesCount int  `json:"open_issues_count"`
	Size            int  `json:"size"`
	StargazersCount int  `json:"stargazers_count"`
	Watchers        int  `json:"watchers"`
	WatchersCount   int  `json:"watchers_count"`
}

type repoJSON struct {
	identity
	stamps
	repoURLs
	repoBlanks
	Name          string    `json:"name"`
	FullName      string    `json:"full_name"`
	Owner         *userJSON `json:"owner"`
	URL           string    `json:"url"`
	HTMLURL       string    `json:"html_url"`
	DefaultBranch string    `json:"default_branch"`
	Fork          bool      `json:"fork"`
	HasIssues     bool      `json:"has_issues"`
	PushedAt      time.Time `json:"pushed_at"`
}

// repo returns the repository or, for any other owner, that owner's fork.
func (s *Server) repo(owner string) *repoJSON {
	if known := s.repos[fold(owner)]; known != nil {
		return known
	}
	fullName := owner + "/" + s.name
	repo := &repoJSON{
		identity: identify(s.nextID()), stamps: stampsAt(s.started),
		repoURLs: urlsUnder[repoURLs](apiRoot + "/repos/" + fullName),
		Name:     s.name, FullName: fullName, Owner: s.account(owner),
		URL: apiRoot + "/repos/" + fullName, HTMLURL: webRoot + "/" + fullName,
		DefaultBranch: defaultBranch, Fork: owner != s.owner, HasIssues: true, PushedAt: s.started,
	}
	if !repo.Fork {
		repo.identity, repo.Private = identify(s.opts.ID), s.opts.Private
	}
	s.repos[fold(owner)] = repo
	return repo
}
