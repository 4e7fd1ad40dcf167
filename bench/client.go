package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"ci-bot/internal/standin/github"
)

var client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 2 * connections}}

// get reads a page, which must be there.
func get(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	return exchange(request, http.StatusOK)
}

// send hands over a delivery, which must be accepted, and returns the answer.
func send(ctx context.Context, d github.Delivery, to *process) (string, error) {
	request, err := d.Request(ctx, to.url+"/webhook")
	if err != nil {
		return "", err
	}
	return exchange(request, http.StatusAccepted)
}

func exchange(request *http.Request, want int) (string, error) {
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != want {
		return "", fmt.Errorf("%s %s: %s: %.200s", request.Method, request.URL.Path, response.Status, body)
	}
	return strings.TrimSpace(string(body)), err
}
