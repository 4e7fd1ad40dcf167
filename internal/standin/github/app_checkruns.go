package github

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxAnnotationsPerRequest = 50
	maxAnnotationTitle       = 255      // characters
	maxAnnotationMessage     = 64 << 10 // bytes
	// maxOutputText is described as characters. It is counted in bytes here, which is harder on a client.
	maxOutputText = 65535
)

var conclusions = []string{"action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"}

// Annotation is a remark of a check run on lines of a file.
type Annotation struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Level     string `json:"annotation_level"`
	Title     string `json:"title"`
	Message   string `json:"message"`
}

// CheckRun is one of the App's check runs.
type CheckRun struct {
	ID   int64
	Name string
	// State is its conclusion or, until it has one, its status.
	State               string
	Title, Summary, URL string
	Annotations         []Annotation
}

// CheckRunHistory returns all of the App's check runs on a commit, oldest first.
func (s *Server) CheckRunHistory(sha string) (all []CheckRun) {
	s.mu.Lock()
	defer s.unlock()
	for _, run := range cmp.Or(s.commits[sha], &commit{}).checkRuns {
		if run.App != nil {
			all = append(all, CheckRun{run.ID, run.Name, *cmp.Or(run.Conclusion, &run.Status),
				*cmp.Or(run.Output.Title, new("")), *cmp.Or(run.Output.Summary, new("")), run.DetailsURL, slices.Clone(run.annotations)})
		}
	}
	return all
}

// CheckRuns returns the App's check runs that a commit shows: the newest of each name.
func (s *Server) CheckRuns(sha string) map[string]CheckRun {
	newest := map[string]CheckRun{}
	for _, run := range s.CheckRunHistory(sha) {
		newest[run.Name] = run
	}
	return newest
}

// Rerun has somebody press Re-run on one of the App's check runs. That tells the App, and does not change the run.
// GitHub offers the button only to those with write access, which is not enforced here.
func (s *Server) Rerun(id int64, login string) {
	s.mu.Lock()
	defer s.unlock()
	run := s.appRuns[id]
	if run == nil || run.CompletedAt == nil {
		panic("there is no completed check run " + strconv.FormatInt(id, 10))
	}
	s.emit("check_run", checkRunEvent{s.envelope("rerequested", login), run})
}

// RerunAll has somebody press "Re-run all checks" on the App's suite for a commit.
func (s *Server) RerunAll(sha, login string) {
	s.mu.Lock()
	defer s.unlock()
	type suiteJSON struct {
		identity
		HeadSHA string   `json:"head_sha"`
		Status  string   `json:"status"`
		App     *appJSON `json:"app"`
		// As for a fork, neither a branch nor a pull request is named.
		HeadBranch   null `json:"head_branch"`
		PullRequests none `json:"pull_requests"`
	}
	s.emit("check_suite", struct {
		envelope
		Suite suiteJSON `json:"check_suite"`
	}{s.envelope("rerequested", login), suiteJSON{identity: identify(s.commits[sha].appSuite), HeadSHA: sha, Status: "queued", App: s.appJSON()}})
}

// checkRunChange is the body of a request that creates or updates a check run.
type checkRunChange struct {
	Name       string  `json:"name"`
	HeadSHA    string  `json:"head_sha"`
	Status     string  `json:"status"`
	Conclusion string  `json:"conclusion"`
	DetailsURL string  `json:"details_url"`
	ExternalID *string `json:"external_id"`
	Output     *struct {
		Title       *string      `json:"title"`
		Summary     *string      `json:"summary"`
		Text        *string      `json:"text"`
		Annotations []Annotation `json:"annotations"`
	} `json:"output"`
}

// fault names the field that GitHub would refuse, or returns "".
func (in checkRunChange) fault() string {
	switch out := in.Output; {
	case !slices.Contains([]string{"", "queued", "in_progress", "completed"}, in.Status):
		return "status"
	case (in.Status == "completed" || in.Conclusion != "") && !slices.Contains(conclusions, in.Conclusion):
		return "conclusion"
	case out == nil:
	case out.Title == nil:
		return "title"
	case out.Summary == nil || len(*out.Summary) > maxOutputText:
		return "summary"
	case out.Text != nil && len(*out.Text) > maxOutputText:
		return "text"
	case len(out.Annotations) > maxAnnotationsPerRequest, slices.ContainsFunc(out.Annotations, Annotation.isInvalid):
		return "annotations"
	}
	return ""
}

func (a Annotation) isInvalid() bool {
	return a.Path == "" || a.StartLine < 1 || a.EndLine < a.StartLine || !slices.Contains([]string{"notice", "warning", "failure"}, a.Level) ||
		a.Message == "" || len(a.Message) > maxAnnotationMessage || utf8.RuneCountInString(a.Title) > maxAnnotationTitle
}

// onCheckRunChange does what creating and updating share: it admits only an App that may write Checks, and validates the body.
func (s *Server) onCheckRunChange(serve func(*http.Request, checkRunChange) answer) endpoint {
	return func(r *http.Request) answer {
		var in checkRunChange
		_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch {
		case token == s.opts.Token && s.opts.Login != s.opts.App.Slug+"[bot]":
			return failure(http.StatusForbidden, "You must authenticate via a GitHub App.")
		case s.opts.App.grants().Permissions["checks"] != "write":
			return failure(http.StatusForbidden, "Resource not accessible by integration")
		case !decode(r, &in):
			return badJSON()
		case in.fault() != "":
			return invalid("CheckRun", in.fault(), in.fault()+" is invalid")
		}
		return serve(r, in)
	}
}

// postCheckRun always makes a new run, which takes the place of any earlier one of its name.
func (s *Server) postCheckRun(_ *http.Request, in checkRunChange) answer {
	c := s.commits[in.HeadSHA]
	if in.Name == "" {
		return invalid("CheckRun", "name", "name is missing")
	} else if c == nil || s.isHidden(c) {
		return noCommit(in.HeadSHA)
	}
	if c.appSuite == 0 {
		c.appSuite = s.nextID()
	}
	if earlier := c.latestRun(c.appSuite, in.Name); earlier != nil {
		earlier.replaced = true
	}
	run := s.newCheckRun(c.appSuite, c.sha, in.Name)
	run.App, run.Status = s.appJSON(), "queued"
	c.checkRuns, s.appRuns[run.ID] = append(c.checkRuns, run), run
	s.emit("check_run", checkRunEvent{s.envelope("created", s.opts.Login), run})
	s.changeCheckRun(run, in)
	return created(run)
}

func (s *Server) patchCheckRun(r *http.Request, in checkRunChange) answer {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64) // no run has the id 0
	run := s.appRuns[id]
	if run == nil {
		return notFound()
	}
	s.changeCheckRun(run, in)
	return ok(run)
}

// changeCheckRun appends annotations, as nothing can remove one. A completed run keeps its status and its conclusion,
// and the request succeeds all the same. GitHub does not describe that, but the authors of several Apps report it.
func (s *Server) changeCheckRun(run *checkRun, in checkRunChange) {
	s.usage.CheckRuns++
	run.Name, run.DetailsURL = cmp.Or(in.Name, run.Name), cmp.Or(in.DetailsURL, run.DetailsURL)
	run.ExternalID = *cmp.Or(in.ExternalID, &run.ExternalID)
	if out := in.Output; out != nil {
		run.annotations = append(run.annotations, out.Annotations...)
		run.Output.Title, run.Output.Summary, run.Output.Text, run.Output.Annotations = out.Title, out.Summary, out.Text, len(run.annotations)
	}
	switch {
	case run.CompletedAt != nil:
	case in.Conclusion != "":
		run.Status, run.Conclusion, run.CompletedAt = "completed", &in.Conclusion, new(s.now())
		s.emit("check_run", checkRunEvent{s.envelope("completed", s.opts.Login), run})
	default:
		run.Status = cmp.Or(in.Status, run.Status)
	}
}
