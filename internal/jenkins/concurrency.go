package jenkins

import (
	"context"

	"ci-bot/internal/call"
)

// Concurrency is what a job does with a build while another is running.
type Concurrency int

// The kinds of concurrency.
const (
	Concurrent     Concurrency = iota
	OneAtATime                 // the new build waits in the queue
	AbortsPrevious             // the new build aborts the running one
)

// Concurrency reads whether a job's builds can run side by side. It takes only Job/Read.
func (c *Client) Concurrency(ctx context.Context, path string) (Concurrency, error) {
	var j struct {
		job
		Concurrent *bool `json:"concurrentBuild"`
	}
	switch err := c.get(ctx, jobPath(path), "concurrentBuild,property[_class]", describeJob(path), &j); {
	case err != nil:
		return Concurrent, err
	case j.Concurrent == nil:
		return Concurrent, &call.Failure{Reason: "Jenkins does not say for this kind of job"}
	case !*j.Concurrent:
		return OneAtATime, nil
	}
	// The API does not show abortPrevious. But a pipeline that has this property
	// counts as concurrent only if abortPrevious is set.
	for _, property := range j.Property {
		if simpleName(property.Class) == "DisableConcurrentBuildsJobProperty" {
			return AbortsPrevious, nil
		}
	}
	return Concurrent, nil
}
