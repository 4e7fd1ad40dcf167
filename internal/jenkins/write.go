package jenkins

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/throttle"
)

func noQuietPeriod() map[string]string { return map[string]string{"delay": "0sec"} }

func isDisabled(job string) error {
	return &call.Failure{Cause: call.Refused, Reason: describeJob(job) + " is disabled"}
}

// accepted reports whether Jenkins took a stop or a scan. It may answer those with a redirect, as it would a
// browser.
func (a answer) accepted() bool {
	return a.status/100 == 2 || a.status == http.StatusFound && !a.toLogin()
}

// Start asks for a build, and returns its queue id. A job that declares any
// parameter must be asked as parameterised, and no other may be.
//
// joined says that Jenkins merged the request into an item that was queued already. Jenkins reports that only
// for a parameterised job; for any other, only the build's causes show it.
func (c *Client) Start(ctx context.Context, path string, parameterised bool, parameters map[string]string) (id int64, joined bool, err error) {
	r := request{method: http.MethodPost, folder: jobPath(path), leaf: "build", query: noQuietPeriod(), lane: throttle.Trigger}
	if parameterised {
		r.leaf, r.form = "buildWithParameters", url.Values{}
		for name, value := range parameters {
			r.form.Set(name, value)
			delete(r.query, name) // a name that is sent twice is a 500
		}
	}
	a, err := c.send(ctx, r)
	if err != nil {
		return 0, false, err
	}
	switch a.status {
	case http.StatusCreated, http.StatusSeeOther:
		match := queueAddress.FindStringSubmatch(a.location)
		if a.toLogin() {
			break
		} else if match == nil {
			return 0, false, &call.Failure{Reason: "Jenkins's answer names no queue item"}
		}
		id, _ = strconv.ParseInt(match[1], 10, 64) // the pattern admits only what fits
		return id, a.status == http.StatusSeeOther, nil
	case http.StatusFound:
		// A redirect to any other page, such as a login, is not Jenkins's verdict.
		if job, _ := locate(a.location); strings.EqualFold(job, path) {
			return 0, false, &call.Failure{Cause: call.Refused, Reason: "Jenkins did not queue " + path + ": a plugin vetoed the build"}
		}
	case http.StatusConflict:
		return 0, false, isDisabled(path)
	case http.StatusBadRequest:
		return 0, false, a.newFailure(call.Outdated, "Jenkins rejected the parameters for %s (400)", path)
	}
	return 0, false, a.failure(describeJob(path), "build")
}

// Stop cancels a queue item or, given a signal, sends it to a build. A nil error means only that Jenkins
// accepted the request, not that the build has stopped.
func (c *Client) Stop(ctx context.Context, b build.Snapshot, signal build.Signal) error {
	r := request{method: http.MethodPost, folder: buildPath(b.Job, b.Number), leaf: string(signal)}
	if signal == "" {
		r.folder, r.leaf, r.query = "/queue/", "cancelItem", map[string]string{"id": strconv.FormatInt(b.QueueID, 10)}
		r.lane = throttle.Cancel
	}
	a, err := c.send(throttle.Urgently(ctx), r)
	if err != nil || a.accepted() {
		return err
	}
	if signal == "" && a.status == http.StatusInternalServerError {
		return &call.Failure{Cause: call.Outdated, Reason: "Jenkins did not cancel the item (500): most likely it has just left the queue"}
	}
	return a.failure(describeJob(b.Job), "cancel")
}

// Scan asks a multibranch project to look for new branches and pull requests.
func (c *Client) Scan(ctx context.Context, project string) error {
	a, err := c.send(ctx, request{method: http.MethodPost, folder: jobPath(project), leaf: "build", query: noQuietPeriod(), lane: throttle.Trigger})
	if err != nil || a.accepted() {
		return err
	}
	// A disabled project answers 500, as does a Jenkins in trouble.
	var j job
	if a.status == http.StatusInternalServerError && c.get(ctx, jobPath(project), "buildable", describeJob(project), &j) == nil && j.disabled() {
		return isDisabled(project)
	}
	return a.failure(describeJob(project), "scan")
}

// Scanning reports whether a scan of the project is queued or under way.
func (c *Client) Scanning(ctx context.Context, project string) (bool, error) {
	if queued, err := c.queued(ctx, project); err != nil || len(queued) > 0 {
		return err == nil, err
	}
	// A scan has no API of its own, but its log says whether it is still growing.
	a, err := c.send(ctx, request{method: http.MethodGet, folder: jobPath(project) + "indexing/logText/", leaf: "progressiveText"})
	switch {
	case err != nil || a.status == http.StatusNotFound:
		return false, err
	case a.status != http.StatusOK:
		return false, a.failure(describeJob(project), "read")
	}
	// A project that was never scanned also promises more data, of an empty log.
	return a.header.Get("X-More-Data") == "true" && a.header.Get("X-Text-Size") != "0", nil
}
