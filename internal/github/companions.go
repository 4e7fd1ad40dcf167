package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"ci-bot/internal/authz"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
)

// A companion's repository need not be a project's, so these requests go by its name as it is, past the Resolver.

// Companion reads another repository's pull request, unless it is unchanged since the last reading. The failure is
// Missing if ci-bot is shown none.
//
// An App asks as the project's installation, which can read its own repositories and all public ones. If that is
// refused, it asks as the installation that has the companion's repository.
func (c *Client) Companion(ctx context.Context, project, repository string, number int, last ci.CompanionFacts) (ci.CompanionFacts, error) {
	var pr struct {
		Head   branch `json:"head"`
		State  string `json:"state"`
		Merged bool   `json:"merged"`
		Base   struct {
			Repo struct {
				Private bool `json:"private"`
			} `json:"repo"`
		} `json:"base"`
	}
	ctx, path := ifChanged(identified(ctx, Identity{}), last.ETag), fmt.Sprintf("repos/%s/pulls/%d", repository, number)
	response, err := c.readInto(onBehalfOf(ctx, project), path, &pr)
	if Withheld(err) && c.installations != nil {
		response, err = c.readInto(ctx, path, &pr)
	}
	switch {
	case status(err) == http.StatusNotModified:
		return last, nil
	case err != nil:
		return last, outsideFailure("read the companion", err)
	case pr.Head.SHA == "":
		return last, &call.Failure{Reason: "GitHub's answer names no head commit"}
	}
	return ci.CompanionFacts{Head: pr.Head.SHA, Closed: pr.State == "closed", Merged: pr.Merged, Private: pr.Base.Repo.Private,
		ETag: response.Header.Get("ETag")}, nil
}

// MayRead reports whether someone may read a companion's repository.
func (c *Client) MayRead(ctx context.Context, repository, login string) (bool, error) {
	answer, err := c.permission(identified(ctx, Identity{}), repository, authz.Question{Login: login})
	return answer.Permission != "" && answer.Permission != "none", outsideFailure("tell "+login+"'s rights in the companion's repository", err)
}

// outsideFailure is failure for a repository that ci-bot may never get to see, so that no command waits for it.
func outsideFailure(doing string, err error) error {
	if errors.Is(err, errNotInstalled) || status(err) == http.StatusUnavailableForLegalReasons {
		return &call.Failure{Cause: call.Missing, Reason: "GitHub does not let ci-bot " + doing}
	}
	return failure(doing, err)
}
