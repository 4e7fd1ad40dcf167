package github

import (
	"net/http"
	"strings"
)

type requiredCheckJSON struct {
	Context string `json:"context"`
	AppID   *int64 `json:"app_id"`
}

type protectionJSON struct {
	Enabled bool `json:"enabled"`
	Checks  struct {
		Level    string              `json:"enforcement_level"`
		Contexts []string            `json:"contexts"`
		Checks   []requiredCheckJSON `json:"checks"`
	} `json:"required_status_checks"`
	Reviews *reviewsJSON `json:"required_pull_request_reviews,omitempty"`
	Linear  *switchJSON  `json:"required_linear_history,omitempty"`
}

type switchJSON struct {
	Enabled bool `json:"enabled"`
}

type reviewsJSON struct {
	Count      int  `json:"required_approving_review_count"`
	Dismiss    bool `json:"dismiss_stale_reviews"`
	CodeOwners bool `json:"require_code_owner_reviews"`
}

// getBranchPart tells branches/NAME from branches/NAME/protection, which the
// mux cannot do because NAME may hold slashes.
func (s *Server) getBranchPart(r *http.Request) answer {
	name, details := strings.CutSuffix(r.PathValue("rest"), "/protection")
	var p protectionJSON
	contexts, protected := s.settings.Protected[name]
	p.Enabled, p.Checks.Contexts = protected, append([]string{}, contexts...)
	p.Checks.Checks = convert(contexts, func(context string) requiredCheckJSON {
		if app, pinned := s.settings.Pinned[context]; pinned {
			return requiredCheckJSON{context, &app}
		}
		return requiredCheckJSON{Context: context}
	})
	switch {
	case len(contexts) == 0:
		p.Checks.Level = "off"
	case s.settings.AdminsExempt:
		p.Checks.Level = "non_admins"
	default:
		p.Checks.Level = "everyone"
	}
	switch {
	case s.branches[name] == "", details && !s.isAdmin():
		return notFound()
	case !details:
		return ok(s.protectedBranch(name, p))
	case !protected:
		return failure(http.StatusNotFound, "Branch not protected")
	case s.settings.Reviews > 0:
		p.Reviews = &reviewsJSON{Count: s.settings.Reviews}
	}
	p.Linear = &switchJSON{s.settings.LinearHistory}
	return ok(p)
}

type protectedBranchJSON struct {
	Name   string `json:"name"`
	Commit struct {
		objectJSON
		NodeID      string       `json:"node_id"`
		HTMLURL     string       `json:"html_url"`
		CommentsURL string       `json:"comments_url"`
		Author      *userJSON    `json:"author"`
		Committer   *userJSON    `json:"committer"`
		Parents     []objectJSON `json:"parents"`
		Commit      struct {
			Author    null       `json:"author"`
			Committer null       `json:"committer"`
			Comments  int        `json:"comment_count"`
			Message   string     `json:"message"`
			Tree      objectJSON `json:"tree"`
			URL       string     `json:"url"`
		} `json:"commit"`
	} `json:"commit"`
	Links struct {
		HTML string `json:"html"`
		Self string `json:"self"`
	} `json:"_links"`
	Protected     bool           `json:"protected"`
	Protection    protectionJSON `json:"protection"`
	ProtectionURL string         `json:"protection_url"`
}

func (s *Server) protectedBranch(name string, p protectionJSON) protectedBranchJSON {
	b := protectedBranchJSON{Name: name, Protection: p, ProtectionURL: s.api("/branches/%s/protection", name)}
	b.Protected = p.Enabled || len(s.settings.Rulesets[name]) > 0
	b.Links.HTML, b.Links.Self = s.web("/tree/%s", name), s.api("/branches/%s", name)
	c := &b.Commit
	c.objectJSON, c.Parents = s.branchJSON(name).Commit, []objectJSON{}
	c.NodeID, c.HTMLURL, c.CommentsURL = "C_"+c.SHA, s.web("/commit/%s", c.SHA), c.URL+"/comments"
	c.Commit.Tree, c.Commit.URL = c.objectJSON, s.api("/git/commits/%s", c.SHA)
	return b
}

type ruleJSON struct {
	Type       string `json:"type"`
	Parameters any    `json:"parameters,omitempty"`
}

type checksRuleJSON struct {
	Checks []ruleCheckJSON `json:"required_status_checks"`
	Strict bool            `json:"strict_required_status_checks_policy"`
}

type ruleCheckJSON struct {
	Context string `json:"context"`
	AppID   int64  `json:"integration_id,omitempty"`
}

type pullRuleJSON struct {
	Methods         []string `json:"allowed_merge_methods"`
	Reviews         int      `json:"required_approving_review_count"`
	Dismiss         bool     `json:"dismiss_stale_reviews_on_push"`
	CodeOwners      bool     `json:"require_code_owner_review"`
	LastPush        bool     `json:"require_last_push_approval"`
	ResolvedThreads bool     `json:"required_review_thread_resolution"`
}

// listRules gives each required check a ruleset of its own.
func (s *Server) listRules(r *http.Request) answer {
	branch := r.PathValue("branch")
	all := convert(s.settings.Rulesets[branch], func(context string) ruleJSON {
		return ruleJSON{"required_status_checks", checksRuleJSON{Checks: []ruleCheckJSON{{context, s.settings.Pinned[context]}}}}
	})
	rules := s.settings.Rules[branch]
	if rules.MergeQueue {
		all = append(all, ruleJSON{Type: "merge_queue"})
	}
	if rules.LinearHistory {
		all = append(all, ruleJSON{Type: "required_linear_history"})
	}
	if rules.MergeMethods != nil {
		all = append(all, ruleJSON{"pull_request", pullRuleJSON{Methods: rules.MergeMethods}})
	}
	return list(r, all, func(rule ruleJSON) ruleJSON { return rule })
}
