package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
)

// Changes holds the items of a listing that changed since a time, newest change first. An unchanged listing
// gives no items, and costs no quota.
type Changes[T any] struct {
	Items []T
	ETag  string
}

// PR is a pull request in a listing.
type PR struct {
	Number int
	Facts  ci.Facts
}

// changes reads a listing, newest change first, back to since. The address of
// its first page never varies, or no ETag would ever match.
//
// GitHub promises no order for a listing that cannot be sorted. Its pages are read whole, until one ends with an older item.
func changes[W, T any](ctx context.Context, c *Client, repository, listing string, query url.Values, etag string, since time.Time,
	convert func(*W) (T, time.Time),
) (Changes[T], error) {
	var found Changes[T]
	err := pages(func(page gh.ListOptions) (response *gh.Response, enough bool, err error) {
		asked := ifChanged(ctx, etag)
		if query.Set("per_page", strconv.Itoa(page.PerPage)); page.Page > 0 {
			asked = ctx
			query.Set("page", strconv.Itoa(page.Page))
		}
		response, err = readWhile(asked, c, "repos/"+repository+"/"+listing+"?"+query.Encode(), func(item *W) bool {
			converted, changed := convert(item)
			if enough = changed.Before(since); !enough {
				found.Items = append(found.Items, converted)
			}
			return !enough || !query.Has("sort")
		})
		if err == nil && page.Page == 0 {
			found.ETag = response.Header.Get("ETag")
		}
		return response, enough, err
	})
	if status(err) == http.StatusNotModified {
		return Changes[T]{ETag: etag}, nil
	}
	return found, failure("list what changed", err)
}

// byLatestChange adds to a query what sorts a listing as changes needs it.
func byLatestChange(query url.Values) url.Values {
	query.Set("sort", "updated")
	query.Set("direction", "desc")
	return query
}

// OpenPRs lists every open pull request.
func (c *Client) OpenPRs(ctx context.Context, repository string) ([]PR, error) {
	found, err := c.prs(ctx, repository, "open", "", time.Time{})
	return found.Items, err
}

// ChangedPRs lists pull requests, open or closed.
func (c *Client) ChangedPRs(ctx context.Context, repository, etag string, since time.Time) (Changes[PR], error) {
	return c.prs(ctx, repository, "all", etag, since)
}

func (c *Client) prs(ctx context.Context, repository, state, etag string, since time.Time) (Changes[PR], error) {
	return changes(ctx, c, repository, "pulls", byLatestChange(url.Values{"state": {state}}), etag, since, func(pr *pullRequest) (PR, time.Time) {
		return PR{pr.Number, pr.facts()}, pr.UpdatedAt
	})
}

// ChangedComments lists the comments on all issues and pull requests.
func (c *Client) ChangedComments(ctx context.Context, repository, etag string, since time.Time) (Changes[Comment], error) {
	return changes(ctx, c, repository, "issues/comments", byLatestChange(url.Values{}), etag, since, func(w *gh.IssueComment) (Comment, time.Time) {
		return fromIssueComment(repository, w), w.GetUpdatedAt().Time
	})
}

// ChangedDiffComments lists the comments on all pull requests' diffs.
func (c *Client) ChangedDiffComments(ctx context.Context, repository, etag string, since time.Time) (Changes[Comment], error) {
	return changes(ctx, c, repository, "pulls/comments", byLatestChange(url.Values{}), etag, since, func(w *gh.PullRequestComment) (Comment, time.Time) {
		return fromDiffComment(repository, w), w.GetUpdatedAt().Time
	})
}

func fromIssueComment(repository string, w *gh.IssueComment) Comment {
	comment := newComment(issueComment, w.GetID(), subjectAt(repository, w.GetIssueURL()), w.GetUser().GetLogin(), w.GetBody(), w.GetCreatedAt().Time, w.GetUpdatedAt().Time)
	// Only the page's address tells an issue from a pull request.
	comment.OnIssue = strings.HasSuffix(path.Dir(w.GetHTMLURL()), "/issues")
	return comment
}

func fromDiffComment(repository string, w *gh.PullRequestComment) Comment {
	return newComment(diffComment, w.GetID(), subjectAt(repository, w.GetPullRequestURL()), w.GetUser().GetLogin(), w.GetBody(), w.GetCreatedAt().Time, w.GetUpdatedAt().Time)
}

// Commands reads one pull request's comments, comments on its diff and reviews. It
// returns those written since a time that hold a command to ci-bot, by any of its names or phrases.
func (c *Client) Commands(ctx context.Context, subject ci.Subject, vocabulary commands.Vocabulary, since time.Time) (found []*ci.Comment, err error) {
	login, err := c.Login(ctx)
	if err != nil {
		return nil, err
	}
	comments, commentsErr := readAll[*gh.IssueComment](ctx, c, fmt.Sprintf("repos/%s/issues/%d/comments", subject.Repository, subject.Number))
	onDiff, onDiffErr := readAll[*gh.PullRequestComment](ctx, c, fmt.Sprintf("repos/%s/pulls/%d/comments", subject.Repository, subject.Number))
	reviews, reviewsErr := c.Reviews(ctx, subject, "")
	all := reviews.Items
	for _, w := range comments {
		all = append(all, fromIssueComment(subject.Repository, w))
	}
	for _, w := range onDiff {
		all = append(all, fromDiffComment(subject.Repository, w))
	}
	for _, comment := range all {
		if record := comment.Record(vocabulary, login); record != nil && !comment.CreatedAt.Before(since.Truncate(time.Second)) {
			found = append(found, record)
		}
	}
	return found, failure("list the pull request's comments", cmp.Or(commentsErr, onDiffErr, reviewsErr))
}

// Reviews lists a pull request's submitted reviews, or none if they are as they were.
// GitHub has no listing of them for a whole repository, and does not say whether one was edited.
func (c *Client) Reviews(ctx context.Context, subject ci.Subject, etag string) (found Changes[Comment], err error) {
	owner, name := split(subject.Repository)
	asked := ifChanged(ctx, etag)
	err = pages(func(page gh.ListOptions) (*gh.Response, bool, error) {
		reviews, response, err := c.api.PullRequests.ListReviews(asked, owner, name, subject.Number, &page)
		// The oldest come first, so a full page stays as it is when another is added.
		if asked = ctx; err == nil && page.Page == 0 && len(reviews) < perPage {
			found.ETag = response.Header.Get("ETag")
		}
		for _, w := range reviews {
			if w.SubmittedAt != nil {
				comment := newComment(review, w.GetID(), subject, w.GetUser().GetLogin(), w.GetBody(), w.SubmittedAt.Time, w.SubmittedAt.Time)
				comment.Unverified = true
				found.Items = append(found.Items, comment)
			}
		}
		return response, false, err
	})
	if status(err) == http.StatusNotModified {
		return Changes[Comment]{ETag: etag}, nil
	}
	return found, failure("list reviews", err)
}

// subjectAt reads the number at the end of an issue's or a pull request's address.
func subjectAt(repository, address string) ci.Subject {
	number, _ := strconv.Atoi(path.Base(address)) // 0 is no subject, and is passed over
	return ci.PR(repository, number)
}
