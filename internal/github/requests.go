package github

import (
	"context"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v60/github"
)

const perPage = 100

// pages calls read for each page until it reports that it has enough.
func pages(read func(gh.ListOptions) (response *gh.Response, enough bool, err error)) error {
	for options := (gh.ListOptions{PerPage: perPage}); ; {
		response, enough, err := read(options)
		if err != nil || enough || response.NextPage == 0 {
			return err
		}
		options.Page = response.NextPage
	}
}

// readInto is for answers that the library's types lack fields for, or refuse.
func (c *Client) readInto(ctx context.Context, path string, into any) (*gh.Response, error) {
	request, err := c.api.NewRequest(http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	return c.api.Do(ctx, request, into)
}

func readAll[T any](ctx context.Context, c *Client, path string) (all []T, err error) {
	err = pages(func(page gh.ListOptions) (*gh.Response, bool, error) {
		var items []T
		response, err := c.readInto(ctx, fmt.Sprintf("%s?per_page=%d&page=%d", path, page.PerPage, max(page.Page, 1)), &items)
		all = append(all, items...)
		return response, false, err
	})
	return all, err
}

type etagKey struct{}

// ifChanged makes the request conditional, which the library has no way to say.
func ifChanged(ctx context.Context, etag string) context.Context {
	return context.WithValue(ctx, etagKey{}, etag)
}
