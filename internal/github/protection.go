package github

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

// Requirements is what a branch asks of a merge.
type Requirements struct {
	Checks     []RequiredCheck
	MergeQueue bool
	// ForbiddenMethods lists the merge methods that are not allowed. It may hold duplicates.
	ForbiddenMethods []string
	Others           []string // the requirements other than checks, in words
}

// RequiredCheck is a status or a check run that a branch requires.
type RequiredCheck struct {
	Name  string
	AppID int64 // the App that alone may report it; 0 for anyone
}

// Protection is a branch's classic protection, as far as any reader sees it.
type Protection struct {
	Enabled      bool
	Checks       []RequiredCheck
	AdminsExempt bool
}

const upToDate = "an up-to-date branch"

func branchPath(repository, branch string) string {
	return "repos/" + repository + "/branches/" + url.PathEscape(branch)
}

// Protection reads the summary of a branch's protection, which needs no admin's rights.
func (c *Client) Protection(ctx context.Context, repository, branch string) (Protection, error) {
	var w struct {
		Protection struct {
			Enabled bool `json:"enabled"`
			Checks  struct {
				Level    string   `json:"enforcement_level"`
				Contexts []string `json:"contexts"`
				Sources  []struct {
					Context string `json:"context"`
					AppID   int64  `json:"app_id"` // null or -1 for anyone
				} `json:"checks"`
			} `json:"required_status_checks"`
		} `json:"protection"`
	}
	_, err := c.readInto(ctx, branchPath(repository, branch), &w)
	checks := w.Protection.Checks
	if checks.Level == "off" {
		checks.Contexts = nil
	}
	p := Protection{Enabled: w.Protection.Enabled || len(checks.Contexts) > 0, AdminsExempt: checks.Level == "non_admins"}
	apps := map[string]int64{}
	for _, source := range checks.Sources {
		apps[source.Context] = max(source.AppID, 0)
	}
	for _, name := range checks.Contexts {
		p.Checks = append(p.Checks, RequiredCheck{name, apps[name]})
	}
	return p, failure("read the branch", err)
}

// ProtectionDetails says what a protected branch requires beside checks, which takes an admin's rights.
func (c *Client) ProtectionDetails(ctx context.Context, repository, branch string) (r Requirements, err error) {
	var p gh.Protection
	if _, err := c.readInto(ctx, branchPath(repository, branch)+"/protection", &p); err != nil {
		return r, failure("read the branch's protection", err)
	}
	add := func(required bool, what string) {
		if required {
			r.Others = append(r.Others, what)
		}
	}
	if reviews := p.RequiredPullRequestReviews; reviews != nil {
		add(reviews.RequiredApprovingReviewCount > 0, approvals(reviews.RequiredApprovingReviewCount))
		add(reviews.RequireCodeOwnerReviews, "a code owner's review")
	}
	add(p.RequiredStatusChecks != nil && p.RequiredStatusChecks.Strict, upToDate)
	if p.RequireLinearHistory != nil && p.RequireLinearHistory.Enabled {
		r.Others, r.ForbiddenMethods = append(r.Others, "linear history"), []string{"merge"}
	}
	add(p.RequiredConversationResolution != nil && p.RequiredConversationResolution.Enabled, "resolved conversations")
	add(p.RequiredSignatures.GetEnabled(), "signed commits")
	add(p.LockBranch.GetEnabled(), "no change at all, as it is locked")
	add(p.Restrictions != nil, "that whoever merges, ci-bot too, is listed as allowed to push")
	return r, nil
}

// Rules reads what the active rulesets, the organisation's too, require of a branch.
func (c *Client) Rules(ctx context.Context, repository, branch string) (r Requirements, err error) {
	// The library fails on any type of rule that is newer than itself.
	type rule struct {
		Type       string `json:"type"`
		Parameters struct {
			Checks []struct {
				Context string `json:"context"`
				AppID   int64  `json:"integration_id"`
			} `json:"required_status_checks"`
			Methods []string `json:"allowed_merge_methods"`
			Strict  bool     `json:"strict_required_status_checks_policy"`
			Reviews int      `json:"required_approving_review_count"`
		} `json:"parameters"`
	}
	rules, err := readAll[rule](ctx, c, "repos/"+repository+"/rules/branches/"+url.PathEscape(branch))
	for _, w := range rules {
		for _, check := range w.Parameters.Checks {
			r.Checks = append(r.Checks, RequiredCheck{check.Context, max(check.AppID, 0)})
		}
		r.MergeQueue = r.MergeQueue || w.Type == "merge_queue"
		if w.Type == "required_linear_history" {
			r.ForbiddenMethods = append(r.ForbiddenMethods, "merge")
		}
		for _, method := range []string{"merge", "squash", "rebase"} {
			if allowed := w.Parameters.Methods; len(allowed) > 0 && !slices.Contains(allowed, method) {
				r.ForbiddenMethods = append(r.ForbiddenMethods, method)
			}
		}
		switch {
		case w.Parameters.Strict:
			r.Others = append(r.Others, upToDate)
		case w.Parameters.Reviews > 0:
			r.Others = append(r.Others, approvals(w.Parameters.Reviews))
		case w.Type != "required_status_checks":
			r.Others = append(r.Others, `the rule "`+strings.ReplaceAll(w.Type, "_", " ")+`"`)
		}
	}
	return r, failure("read the branch's rulesets", err)
}

func approvals(count int) string { return fmt.Sprintf("approving reviews (%d)", count) }
