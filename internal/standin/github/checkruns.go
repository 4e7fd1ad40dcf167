package github

import (
	"net/http"
	"slices"
	"strconv"
	"time"
)

// checkRun is kept in the form in which it is served.
type checkRun struct {
	identity
	Name        string     `json:"name"`
	HeadSHA     string     `json:"head_sha"`
	Status      string     `json:"status"`
	Conclusion  *string    `json:"conclusion"`
	StartedAt   time.Time  `json:"started_at"`
	CompletedAt *time.Time `json:"completed_at"`
	ExternalID  string     `json:"external_id"`
	URL         string     `json:"url"`
	HTMLURL     string     `json:"html_url"`
	DetailsURL  string     `json:"details_url"`
	Suite       identity   `json:"check_suite"`
	App         *appJSON   `json:"app"` // nil for another app's run
	// Empty as it is for forks, so a client has to go by the SHA.
	PullRequests none `json:"pull_requests"`
	Output       struct {
		Title          *string `json:"title"`
		Summary        *string `json:"summary"`
		Text           *string `json:"text"`
		Annotations    int     `json:"annotations_count"`
		AnnotationsURL string  `json:"annotations_url"`
	} `json:"output"`

	replaced    bool // by a re-run
	annotations []Annotation
}

// SetCheckRun is SetCheckRunIn for a commit's first suite.
func (s *Server) SetCheckRun(sha, name, status, conclusion string) {
	s.SetCheckRunIn(1, sha, name, status, conclusion)
}

// SetCheckRunIn has some other app report a check run on sha, in the suite of this
// id. Each run of a workflow has a suite of its own. A new check run sends
// check_run created and a finished one sends completed. Setting a name whose
// run in the suite has finished starts another run, as a re-run does.
func (s *Server) SetCheckRunIn(suite int64, sha, name, status, conclusion string) {
	s.mu.Lock()
	defer s.unlock()
	c := s.ensureCommit(sha)
	run := c.latestRun(suite, name)
	fresh := run == nil || run.CompletedAt != nil
	if fresh {
		if run != nil {
			run.replaced = true
		}
		run = s.newCheckRun(suite, sha, name)
		c.checkRuns = append(c.checkRuns, run)
	}
	run.Status = status
	if status == "completed" {
		run.Conclusion, run.CompletedAt = orNull(conclusion), new(s.now())
	}
	const sender = "other-ci[bot]"
	if fresh {
		s.emit("check_run", checkRunEvent{s.envelope("created", sender), run})
	}
	if run.CompletedAt != nil {
		s.emit("check_run", checkRunEvent{s.envelope("completed", sender), run})
	}
}

// AddMatrixLeg adds a finished check run that replaces no other of its name and suite, as the legs of a
// workflow's matrix do when they share a name. It sends no event.
func (s *Server) AddMatrixLeg(suite int64, sha, name, conclusion string) {
	s.mu.Lock()
	defer s.unlock()
	c, run := s.ensureCommit(sha), s.newCheckRun(suite, sha, name)
	run.Status, run.Conclusion, run.CompletedAt = "completed", &conclusion, new(s.now())
	c.checkRuns = append(c.checkRuns, run)
}

func (s *Server) newCheckRun(suite int64, sha, name string) *checkRun {
	id := s.nextID()
	run := &checkRun{
		identity: identify(id), Name: name, HeadSHA: sha, StartedAt: s.now(),
		URL: s.api("/check-runs/%d", id), HTMLURL: s.web("/runs/%d", id), DetailsURL: s.web("/runs/%d", id),
		Suite: identify(suite),
	}
	run.Output.AnnotationsURL = run.URL + "/annotations"
	return run
}

func (c *commit) latestRun(suite int64, name string) *checkRun {
	for _, run := range slices.Backward(c.checkRuns) {
		if run.Suite.ID == suite && run.Name == name {
			return run
		}
	}
	return nil
}

func (s *Server) listCheckRuns(r *http.Request, ref string) answer {
	if s.refusals.checkRuns {
		return failure(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	c := s.resolve(ref)
	if c == nil {
		return noCommit(ref)
	}
	query := r.URL.Query()
	wanted := func(key, value string) bool { return query.Get(key) == "" || query.Get(key) == value }
	found := []*checkRun{}
	for _, run := range slices.Backward(c.checkRuns) {
		current := query.Get("filter") == "all" || !run.replaced
		var appID int64
		if run.App != nil {
			appID = run.App.ID
		}
		if current && wanted("app_id", strconv.FormatInt(appID, 10)) && wanted("check_name", run.Name) && wanted("status", run.Status) {
			found = append(found, run)
		}
	}
	shown, link := page(r, found)
	return answer{status: http.StatusOK, link: link, body: struct {
		Total int         `json:"total_count"`
		Runs  []*checkRun `json:"check_runs"`
	}{len(found), shown}}
}
