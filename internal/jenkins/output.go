package jenkins

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"ci-bot/internal/ci"
)

// stall is how long a download may bring nothing. It has no limit as a whole.
const stall = 3 * ci.CallTimeout

// Download is a log or an artifact on its way. It must be closed.
type Download struct {
	Size int64 // -1 if it is not told ahead

	body     io.ReadCloser
	watchdog *time.Timer
	cancel   func()
}

func (d *Download) Read(p []byte) (int, error) {
	d.watchdog.Reset(stall)
	n, err := d.body.Read(p)
	d.watchdog.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = &ci.Failure{Reason: "A download from Jenkins broke off", Err: err}
	}
	return n, err
}

// Close ends the download.
func (d *Download) Close() error {
	defer d.cancel()
	return d.body.Close()
}

// Log streams a build's log.
func (c *Client) Log(ctx context.Context, job string, number int) (*Download, error) {
	return c.download(ctx, buildPath(job, number)+"consoleText", "the log")
}

// Artifact streams one of a build's files.
func (c *Client) Artifact(ctx context.Context, job string, number int, path string) (*Download, error) {
	parts := strings.Split(path, "/")
	for i := range parts {
		parts[i] = url.PathEscape(parts[i])
	}
	return c.download(ctx, buildPath(job, number)+"artifact/"+strings.Join(parts, "/"), "the artifact "+path)
}

// download does without gojenkins, which would hold the whole body in memory.
func (c *Client) download(ctx context.Context, path, what string) (*Download, error) {
	streaming, cancel := context.WithCancel(ctx)
	watchdog := time.AfterFunc(stall, cancel)
	defer watchdog.Stop()
	response, err := c.follow(streaming, path)
	if err == nil && response.StatusCode == http.StatusOK && !isPage(response) {
		return &Download{response.ContentLength, response.Body, watchdog, cancel}, nil
	}
	defer cancel()
	if err != nil {
		// Storage puts a signature in its URL, which the error would repeat.
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err
		}
		return nil, &ci.Failure{Reason: "Jenkins does not answer", Err: err}
	}
	defer response.Body.Close()
	return nil, c.refusal(ctx, response, what)
}

// refusal explains an answer that is not the file.
func (c *Client) refusal(ctx context.Context, r *http.Response, what string) error {
	switch status := r.StatusCode; {
	case status == http.StatusOK:
		return &ci.Failure{Cause: ci.Refused, Reason: "Jenkins sends a web page in place of " + what + "; is it a folder?"}
	case !c.serves(r.Request.URL):
		// Jenkins redirects only for a file that it has, and that ci-bot may read.
		failure := &ci.Failure{Reason: fmt.Sprintf("Jenkins's storage answered %d for %s", status, what)}
		if status/100 == 4 && status != http.StatusTooManyRequests {
			failure.Cause = ci.Refused
		}
		return failure
	case status == http.StatusNotFound:
		if err := c.isThere(ctx); err != nil {
			return err
		}
	}
	return answer{status: r.StatusCode}.failure(what, "read")
}

// serves reports whether an address has Jenkins's own scheme, host and port.
func (c *Client) serves(address *url.URL) bool {
	return strings.HasPrefix(c.base+"/", address.Scheme+"://"+address.Host+"/")
}

// isPage tells a folder's listing, or a login page, from a file.
func isPage(r *http.Response) bool {
	return strings.HasPrefix(r.Header.Get("Content-Type"), "text/html") && !strings.Contains(r.Request.URL.Path, ".htm")
}

// follow goes along with redirects, as to external storage. The credentials go
// to Jenkins alone; Go would pass them on to another port, and to a subdomain.
func (c *Client) follow(ctx context.Context, path string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base+path, nil)
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(c.auth.Username, c.auth.Password)
	client := &http.Client{Transport: c.transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if !c.serves(next.URL) {
			next.Header.Del("Authorization")
		}
		if len(via) > 5 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	return client.Do(request)
}

type testResult struct {
	Suites []struct {
		Cases []struct {
			ClassName string `json:"className"`
			Name      string `json:"name"`
			Status    string `json:"status"`
		} `json:"cases"`
	} `json:"suites"`
	// A matrix build has these in place of suites.
	Children []struct {
		Result testResult `json:"result"`
	} `json:"childReports"`
}

func (r testResult) failed() (names []string) {
	for _, suite := range r.Suites {
		for _, c := range suite.Cases {
			if c.Status == "FAILED" || c.Status == "REGRESSION" {
				names = append(names, strings.TrimPrefix(c.ClassName+"."+c.Name, "."))
			}
		}
	}
	for _, child := range r.Children {
		names = append(names, child.Result.failed()...)
	}
	return names
}

// FailedTests names the failures in a build's JUnit report, if it has one.
func (c *Client) FailedTests(ctx context.Context, job string, number int) ([]string, error) {
	const suites = "suites[cases[className,name,status]]"
	var result testResult
	err := c.get(ctx, buildPath(job, number)+"testReport/", fmt.Sprintf("%s,childReports[result[%[1]s]]", suites), "the test report", &result)
	if ci.Is(err, ci.Missing) {
		return nil, nil
	}
	return result.failed(), err
}
