package github

import (
	"cmp"
	"slices"
	"time"
)

const zeroSHA = "0000000000000000000000000000000000000000"

type envelope struct {
	Action     string    `json:"action,omitempty"`
	Repository *repoJSON `json:"repository"`
	Sender     *userJSON `json:"sender"`
}

func (s *Server) envelope(action, sender string) envelope {
	return envelope{action, s.repo(s.owner), s.account(sender)}
}

type change struct {
	From string `json:"from"`
}

type baseChange struct {
	Ref change `json:"ref"`
	SHA change `json:"sha"`
}

type changes struct {
	Body *change     `json:"body,omitempty"`
	Base *baseChange `json:"base,omitempty"`
}

type pullEvent struct {
	envelope
	Number  int          `json:"number"`
	Pull    fullPullJSON `json:"pull_request"`
	Before  string       `json:"before,omitempty"`
	After   string       `json:"after,omitempty"`
	Label   *labelJSON   `json:"label,omitempty"`
	Changes *changes     `json:"changes,omitempty"`
}

func (s *Server) pullEvent(action string, p *issue, sender string) pullEvent {
	pull := s.fullPullJSON(p)
	pull.Mergeable, pull.MergeableState = nil, "unknown" // not yet computed when the event leaves
	return pullEvent{envelope: s.envelope(action, sender), Number: p.Number, Pull: pull}
}

type commentEvent struct {
	envelope
	Issue   issueJSON   `json:"issue"`
	Comment commentJSON `json:"comment"`
	Changes *changes    `json:"changes,omitempty"`
}

func (s *Server) commentEvent(action string, c *comment, sender string) commentEvent {
	return commentEvent{envelope: s.envelope(action, sender), Issue: s.issueJSON(c.on), Comment: s.commentJSON(c)}
}

type reviewEvent struct {
	envelope
	Review reviewJSON `json:"review"`
	Pull   pullJSON   `json:"pull_request"`
}

type diffCommentEvent struct {
	envelope
	Comment diffCommentJSON `json:"comment"`
	Pull    pullJSON        `json:"pull_request"`
}

type checkRunEvent struct {
	envelope
	Run *checkRun `json:"check_run"`
}

type mergeGroupJSON struct {
	HeadSHA    string     `json:"head_sha"`
	HeadRef    string     `json:"head_ref"`
	BaseSHA    string     `json:"base_sha"`
	BaseRef    string     `json:"base_ref"`
	HeadCommit commitJSON `json:"head_commit"`
}

type mergeGroupEvent struct {
	envelope
	Reason string         `json:"reason,omitempty"`
	Group  mergeGroupJSON `json:"merge_group"`
}

type gitUserJSON struct {
	Name  string `json:"name"`
	Email string `json:"email"`
}

func gitUser(login string) gitUserJSON {
	return gitUserJSON{Name: login, Email: login + "@users.github.invalid"}
}

type commitJSON struct {
	ID        string      `json:"id"`
	TreeID    string      `json:"tree_id"`
	Message   string      `json:"message"`
	Timestamp time.Time   `json:"timestamp"`
	Author    gitUserJSON `json:"author"`
	Committer gitUserJSON `json:"committer"`
}

func (s *Server) commitJSON(sha, by string) commitJSON {
	return commitJSON{sha, s.freshHex(), "Update README.md", s.commits[sha].at, gitUser(by), gitUser(by)}
}

type pushedCommitJSON struct {
	commitJSON
	URL      string   `json:"url"`
	Distinct bool     `json:"distinct"`
	Added    none     `json:"added"`
	Removed  none     `json:"removed"`
	Modified []string `json:"modified"`
}

// pushRepoJSON gives two of its times in epoch seconds, as no other event does.
type pushRepoJSON struct {
	*repoJSON
	CreatedAt int64 `json:"created_at"`
	PushedAt  int64 `json:"pushed_at"`
}

type pushEvent struct {
	Ref        string             `json:"ref"`
	Before     string             `json:"before"`
	After      string             `json:"after"`
	Created    bool               `json:"created"`
	Deleted    bool               `json:"deleted"`
	Forced     bool               `json:"forced"`
	BaseRef    null               `json:"base_ref"`
	Compare    string             `json:"compare"`
	Commits    []pushedCommitJSON `json:"commits"`
	HeadCommit *pushedCommitJSON  `json:"head_commit"`
	Pusher     gitUserJSON        `json:"pusher"`
	Repository pushRepoJSON       `json:"repository"`
	Sender     *userJSON          `json:"sender"`
}

func (s *Server) pushEvent(branch, before, after, by string) pushEvent {
	e := pushEvent{
		Ref: "refs/heads/" + branch, Before: cmp.Or(before, zeroSHA), After: cmp.Or(after, zeroSHA),
		Created: before == "", Deleted: after == "",
		Commits: []pushedCommitJSON{}, Pusher: gitUser(by), Sender: s.account(by),
		Repository: pushRepoJSON{s.repo(s.owner), s.started.Unix(), s.now().Unix()},
	}
	e.Compare = s.web("/compare/%s...%s", e.Before, e.After)
	if !e.Deleted {
		e.HeadCommit = &pushedCommitJSON{
			commitJSON: s.commitJSON(after, by), URL: s.web("/commit/%s", after),
			Distinct: true, Modified: []string{"README.md"},
		}
		e.Commits = append(e.Commits, *e.HeadCommit)
	}
	return e
}

type statusEvent struct {
	envelope
	statusJSON
	SHA      string       `json:"sha"`
	Name     string       `json:"name"`
	Branches []branchJSON `json:"branches"`
	Commit   struct {
		objectJSON
		HTMLURL string `json:"html_url"`
		Parents none   `json:"parents"`
	} `json:"commit"`
}

func (s *Server) statusEvent(c *commit, st *status) statusEvent {
	var branches []string
	for name, tip := range s.branches {
		if tip == c.sha {
			branches = append(branches, name)
		}
	}
	slices.Sort(branches)
	e := statusEvent{
		envelope: s.envelope("", st.Creator), statusJSON: s.statusJSON(c, st),
		SHA: c.sha, Name: s.opts.Repository, Branches: convert(branches, s.branchJSON),
	}
	e.Commit.objectJSON = objectJSON{SHA: c.sha, URL: s.api("/commits/%s", c.sha)}
	e.Commit.HTMLURL = s.web("/commit/%s", c.sha)
	return e
}
