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

	"ci-bot/internal/call"
	"ci-bot/internal/throttle"
)

// Download is a stream of a log or an artifact, and must be closed. It fails if no data comes for the client's
// timeout, but has no limit on its total time.
type Download struct {
	Size int64 // -1 if the length is not known in advance

	body     io.ReadCloser
	stall    time.Duration
	watchdog *time.Timer
	end      func()
}

func (d *Download) Read(p []byte) (int, error) {
	d.watchdog.Reset(d.stall)
	n, err := d.body.Read(p)
	d.watchdog.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = &call.Failure{Reason: "A download from Jenkins broke off", Err: err}
	}
	return n, err
}

// Close ends the download.
func (d *Download) Close() error {
	defer d.end()
	return d.body.Close()
}

// Log streams a build's log.
func (c *Client) Log(ctx context.Context, id BuildID) (*Download, error) {
	return c.download(ctx, id.path()+"consoleText", "the log")
}

// Artifact streams one of a build's files.
func (c *Client) Artifact(ctx context.Context, id BuildID, path string) (*Download, error) {
	parts := strings.Split(path, "/")
	for i := range parts {
		parts[i] = url.PathEscape(parts[i])
	}
	return c.download(ctx, id.path()+"artifact/"+strings.Join(parts, "/"), "the artifact "+path)
}

// download opens a stream. It does not use gojenkins, which would hold the whole body in memory.
func (c *Client) download(ctx context.Context, path, what string) (*Download, error) {
	done, err := c.waitForTurn(ctx, throttle.Download)
	if err != nil {
		return nil, err
	}
	streaming, cancel := context.WithCancel(ctx)
	end := func() { cancel(); done() }
	watchdog := time.AfterFunc(c.timeout, cancel)
	defer watchdog.Stop()
	response, err := c.getWithRedirects(streaming, path)
	if err != nil {
		end()
		// Storage puts a signature in its URL, which the error would repeat.
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err
		}
		return nil, noAnswer(err, 0)
	}
	if response.StatusCode == http.StatusOK && !isPage(response, path) {
		return &Download{response.ContentLength, response.Body, c.timeout, watchdog, end}, nil
	}
	_ = response.Body.Close() // only its status and headers matter
	end()
	return nil, c.refusal(ctx, response, path, what)
}

// refusal explains an answer that is not the file at path.
func (c *Client) refusal(ctx context.Context, r *http.Response, path, what string) error {
	last := r.Request.URL
	switch status := r.StatusCode; {
	case status == http.StatusOK && strings.HasSuffix(last.EscapedPath(), path+"/"):
		return &call.Failure{Cause: call.Refused, Reason: "Jenkins lists a folder in place of " + what}
	case status == http.StatusOK:
		return errLoginPage
	case r.Request.Response != nil && c.serves(last) && (answer{status: http.StatusFound, location: last.String()}).toLogin():
		return errLoginRedirect
	case !c.serves(last):
		// Jenkins redirects only for a file that it has, and that ci-bot may read.
		failure := &call.Failure{Reason: fmt.Sprintf("Jenkins's storage, or its login, answered %d for %s", status, what)}
		if status == http.StatusNotFound {
			failure.Cause = call.Refused
		}
		return failure
	case status == http.StatusNotFound:
		if err := c.checkRoot(ctx); err != nil {
			return err
		}
	}
	return answer{status: r.StatusCode, header: r.Header, location: r.Header.Get("Location")}.failure(what, "read")
}

// serves reports whether an address has Jenkins's own scheme, host and port.
func (c *Client) serves(address *url.URL) bool {
	return strings.HasPrefix(c.base+"/", address.Scheme+"://"+address.Host+"/")
}

// isPage reports whether the answer is an HTML page, such as a folder's listing or a login, in place of the
// file at path. An artifact that is itself HTML is recognised by its name, which survives a redirect to
// storage.
func isPage(r *http.Response, path string) bool {
	name, _ := url.PathUnescape(path[strings.LastIndex(path, "/")+1:]) // it was escaped by us
	isTheFile := strings.Contains(strings.ToLower(name), ".htm") && strings.HasSuffix(r.Request.URL.Path, "/"+name)
	return strings.HasPrefix(r.Header.Get("Content-Type"), "text/html") && !isTheFile
}

// getWithRedirects gets a path and follows redirects, such as those to external storage. It sends the
// credentials to Jenkins alone; by default Go would pass them on to another port or a subdomain.
func (c *Client) getWithRedirects(ctx context.Context, path string) (*http.Response, error) {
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

// HasArtifacts reports whether a build has any archived file.
func (c *Client) HasArtifacts(ctx context.Context, id BuildID) (bool, error) {
	var b struct {
		Artifacts []struct{} `json:"artifacts"`
	}
	err := c.get(ctx, id.path(), "artifacts[relativePath]{0,1}", id.String(), &b)
	return len(b.Artifacts) > 0, err
}
