package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

// readInto gets a path and decodes its JSON. It is for answers that the library's types lack fields for, or
// cannot decode.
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

// readWhile decodes a page's items one by one, for as long as more are wanted. A page
// of pull requests has over a megabyte, of which the catch-up mostly needs the first few.
func readWhile[T any](ctx context.Context, c *Client, path string, more func(*T) bool) (*gh.Response, error) {
	request, err := c.api.NewRequest(http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	response, err := c.api.BareDo(ctx, request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(response.Body)
	if token, err := decoder.Token(); token != json.Delim('[') {
		return nil, cmp.Or(err, errors.New("the answer is not a list"))
	}
	for decoder.More() {
		var item T
		if err := decoder.Decode(&item); err != nil {
			return nil, err
		}
		if !more(&item) {
			_, err := io.Copy(io.Discard, response.Body) // so that the connection can be used again
			return response, err
		}
	}
	_, err = decoder.Token() // the list's end, unless it was cut short
	return response, err
}

type etagKey struct{}

// ifChanged makes the request conditional, which the library has no way to say.
func ifChanged(ctx context.Context, etag string) context.Context {
	return context.WithValue(ctx, etagKey{}, etag)
}
