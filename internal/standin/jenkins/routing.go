package jenkins

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

const version = "2.579"

// A call is a request with the addresses that its answer needs.
type call struct {
	*http.Request
	// seenRoot is the root as the request reached it, which redirects use.
	// The url fields use root, the configured one. Both end in a slash.
	seenRoot, root string
}

// ServeHTTP answers as Jenkins would.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The body is read and the answer written outside the lock, so that a
	// slow client holds up nobody else.
	if err := r.ParseForm(); err != nil {
		failure(http.StatusBadRequest, err.Error()).write(w)
		return
	}
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	c := call{Request: r, seenRoot: scheme + "://" + r.Host + s.opts.ContextPath + "/"}
	c.root = c.seenRoot
	if s.opts.RootURL != "" {
		c.root = strings.TrimSuffix(s.opts.RootURL, "/") + "/"
	}
	answer := s.answer(c)
	if answer.underLock != nil {
		answer = answer.underLock()
	}
	answer.write(w)
}

func (s *Server) answer(c call) reply {
	defer s.enter()()
	if s.down {
		return starting()
	}
	path, ok := segments(c.URL.EscapedPath(), s.opts.ContextPath)
	if !ok {
		return notFound()
	}
	n, r, rest := s.resolve(path)
	user, token, sent := c.BasicAuth()
	switch {
	case sent && (user != s.opts.User || token != s.opts.Token):
		return failure(http.StatusUnauthorized, "Wrong user or token.").
			with("WWW-Authenticate", `Basic realm="Jenkins"`)
	case !sent && !isPublic(c, n, rest):
		return failure(http.StatusForbidden, "Authentication required.")
	case n == nil:
		return notFound()
	case n.settings.DiscoverOnly:
		return failure(http.StatusForbidden, "Please login to access job "+n.name)
	case r != nil:
		return s.routeBuild(c, r, rest)
	case n == s.root:
		return s.routeRoot(c, rest)
	default:
		return s.routeNode(c, n, rest)
	}
}

// segments splits before it unescapes, so that %2F stays within a name. Like
// Jenkins, it does not mind doubled or trailing slashes.
func segments(escaped, contextPath string) ([]string, bool) {
	escaped, ok := strings.CutPrefix(escaped+"/", contextPath+"/")
	if !ok {
		return nil, false
	}
	var path []string
	for part := range strings.FieldsFuncSeq(escaped, func(r rune) bool { return r == '/' }) {
		name, err := url.PathUnescape(part)
		if err != nil {
			return nil, false
		}
		path = append(path, name)
	}
	return path, true
}

// resolve follows a path to a node and perhaps one of its builds. The node is
// nil if there is no such job.
func (s *Server) resolve(path []string) (n *node, r *run, rest string) {
	n = s.root
	for len(path) >= 2 && path[0] == "job" {
		if n, path = n.children[path[1]], path[2:]; n == nil {
			return nil, nil, ""
		}
	}
	if len(path) > 0 && n.configurations[path[0]] != nil {
		n, path = n.configurations[path[0]], path[1:]
	}
	if len(path) > 0 {
		if number, err := strconv.Atoi(path[0]); err == nil {
			r = n.build(number)
		}
		if r != nil {
			path = path[1:]
		}
	}
	// A matrix run is also found below its build.
	if r != nil && len(path) > 0 && n.configurations[path[0]] != nil {
		if child := n.configurations[path[0]].build(r.number); child != nil {
			n, r, path = child.job, child, path[1:]
		}
	}
	return n, r, strings.Join(path, "/")
}

// isPublic lets people follow links to jobs and builds without logging in,
// which a secured Jenkins would not.
func isPublic(c call, n *node, rest string) bool {
	return c.Method == http.MethodGet && n != nil && n.isJob() &&
		(rest == "" || rest == "console" || rest == "consoleText")
}

// isAPI allows a surplus path, which Jenkins ignores and some clients send.
func isAPI(rest, prefix string) bool { return strings.HasPrefix(rest+"/", prefix+"api/json/") }

func (s *Server) routeRoot(c call, rest string) reply {
	v := view{s, c.root}
	switch {
	case rest == "":
		return nodePage(c, s.root).with("X-Jenkins", version)
	case isAPI(rest, ""):
		return s.export(c, v.controller())
	case isAPI(rest, "crumbIssuer/"):
		return s.export(c, crumbJSON{
			Class: "hudson.security.csrf.DefaultCrumbIssuer",
			Crumb: fmt.Sprintf("%064x", s.boots+1),
			Field: "Jenkins-Crumb",
		})
	case isAPI(rest, "computer/"):
		return s.export(c, v.computers())
	case isAPI(rest, "queue/"):
		return s.export(c, v.queue())
	case rest == "queue/cancelItem":
		return post(c, func() reply { return s.cancelItem(c) })
	}
	if tail, ok := strings.CutPrefix(rest, "queue/item/"); ok {
		digits, tail, _ := strings.Cut(tail, "/")
		if id, err := strconv.ParseInt(digits, 10, 64); err == nil && isAPI(tail, "") {
			if it := s.item(id); it != nil {
				return s.export(c, v.item(it))
			}
		}
	}
	return notFound()
}

func (s *Server) routeNode(c call, n *node, rest string) reply {
	switch {
	case rest == "":
		return nodePage(c, n)
	case isAPI(rest, ""):
		return s.export(c, view{s, c.root}.node(n))
	case rest == "config.xml" && c.Method == http.MethodGet:
		return s.configXML(n)
	case n.isJob() && rest == "build":
		return post(c, func() reply { return s.build(c, n) })
	case n.isJob() && rest == "buildWithParameters":
		return post(c, func() reply { return s.buildWithParameters(c, n) })
	case n.project == nil:
		return notFound()
	}
	switch rest {
	case "build":
		return post(c, func() reply { return s.scan(c, n) })
	case "indexing/logText/progressiveText":
		// Jenkins promises more whenever it knows no result, so it does for a
		// project that was never scanned, and does not for a queued scan.
		return progressiveText(c, n.project.log, s.scanning(n) || !n.project.everCompleted)
	}
	return notFound()
}

func (s *Server) routeBuild(c call, r *run, rest string) reply {
	switch {
	case rest == "" || rest == "console":
		return buildPage(c, r)
	case isAPI(rest, ""):
		return s.export(c, view{s, c.root}.build(r))
	case strings.HasPrefix(rest, "artifact/"):
		return r.artifact(strings.TrimPrefix(rest, "artifact/"))
	case isAPI(rest, "testReport/"):
		return s.testReport(c, r)
	case rest == "wfapi/describe":
		return r.describeStages()
	case rest == "consoleText":
		return plainText(r.console())
	case rest == "logText/progressiveText":
		return progressiveText(c, r.console(), !r.finished)
	case rest == "stop", !r.freestyle && (rest == "term" || rest == "kill"):
		return post(c, func() reply { return s.signal(c, r, rest) })
	}
	return notFound()
}

func post(c call, act func() reply) reply {
	if c.Method != http.MethodPost {
		return failure(http.StatusMethodNotAllowed, "This URL requires POST.").with("Allow", http.MethodPost)
	}
	return act()
}
