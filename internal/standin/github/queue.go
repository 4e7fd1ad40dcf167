package github

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const graphQLRoute = "POST /graphql"

type removalJSON struct {
	At     time.Time `json:"createdAt"`
	Reason string    `json:"reason"`
}

// Dequeue has the merge queue drop pull request n, for a reason such as "failed_checks". MergeBy merges one that is queued.
func (s *Server) Dequeue(n int, reason string) {
	s.mu.Lock()
	defer s.unlock()
	s.dequeue(s.mustPull(n), reason)
}

func (s *Server) dequeue(p *issue, reason string) {
	if p.Queued {
		p.Queued, p.removals = false, append(p.removals, removalJSON{s.now(), reason})
		s.emit("pull_request", s.pullEvent("dequeued", p, queueLogin))
	}
}

type graphQLErrorJSON struct {
	Type    string `json:"type,omitempty"`
	Message string `json:"message"`
}

type graphQLJSON struct {
	Data   any                `json:"data"`
	Errors []graphQLErrorJSON `json:"errors,omitempty"`
}

func graphQLError(kind, message string) answer {
	return ok(graphQLJSON{Errors: []graphQLErrorJSON{{kind, message}}})
}

// graphQL serves the merge queue's part of the GraphQL API. It does not parse a query: it tells the three operations
// apart by their fields, and takes their arguments from variables with fixed names.
func (s *Server) graphQL(r *http.Request) answer {
	var in struct {
		Query     string
		Variables struct {
			Owner, Name, ID, Head string
			Number                int
		}
	}
	if !decode(r, &in) {
		return badJSON()
	}
	v := in.Variables
	i := slices.IndexFunc(s.issues, func(p *issue) bool {
		return p.isPull && (v.ID == s.pullJSON(p).NodeID || v.Number == p.Number && s.answersTo(v.Owner+"/"+v.Name))
	})
	if i < 0 {
		return graphQLError("NOT_FOUND", "Could not resolve to a PullRequest.")
	}
	switch p := s.issues[i]; {
	case strings.Contains(in.Query, "enqueuePullRequest("):
		return s.enqueue(p, v.Head)
	case !strings.Contains(in.Query, "dequeuePullRequest("):
		return ok(graphQLJSON{Data: s.queuedPullJSON(p)})
	case !p.Queued:
		return graphQLError("UNPROCESSABLE", fmt.Sprintf("Failed to remove PR #%d", p.Number))
	default:
		s.dequeue(p, "manual")
		return ok(graphQLJSON{Data: struct{}{}})
	}
}

func (s *Server) enqueue(p *issue, head string) answer {
	switch {
	case !s.settings.Rules[p.Base].MergeQueue:
		return graphQLError("UNPROCESSABLE", "No merge queue found for branch '"+p.Base+"'")
	case p.Queued:
		return graphQLError("UNPROCESSABLE", "Pull request is already in the queue")
	case p.Closed || p.Draft || p.conflict:
		return graphQLError("UNPROCESSABLE", "Pull request is closed, is a draft or has conflicts")
	case head != "" && head != p.SHA:
		return graphQLError("UNPROCESSABLE", "Expected head oid does not match the pull request's")
	}
	p.Queued = true
	s.emit("pull_request", s.pullEvent("enqueued", p, s.opts.Login))
	return ok(graphQLJSON{Data: struct{}{}})
}

type queuedPullJSON struct {
	Repository struct {
		PullRequest struct {
			ID       string `json:"id"`
			Head     string `json:"headRefOid"`
			Merged   bool   `json:"merged"`
			Queued   bool   `json:"isInMergeQueue"`
			Timeline struct {
				Nodes []removalJSON `json:"nodes"`
			} `json:"timelineItems"`
		} `json:"pullRequest"`
	} `json:"repository"`
}

func (s *Server) queuedPullJSON(p *issue) (j queuedPullJSON) {
	pr := &j.Repository.PullRequest
	pr.ID, pr.Head, pr.Merged, pr.Queued = s.pullJSON(p).NodeID, p.SHA, p.Merged, p.Queued
	pr.Timeline.Nodes = append([]removalJSON{}, p.removals[max(len(p.removals)-1, 0):]...)
	return j
}
