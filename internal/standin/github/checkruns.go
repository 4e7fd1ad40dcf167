package github

import (
	"net/http"
	"slices"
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
	App         null       `json:"app"`
	// Empty as it is for forks, so a client has to go by the SHA.
	PullRequests none `json:"pull_requests"`
	Output       struct {
		Title          null   `json:"title"`
		Summary        null   `json:"summary"`
		Text           null   `json:"text"`
		Annotations    int    `json:"annotations_count"`
		AnnotationsURL string `json:"annotations_url"`
	} `json:"output"`
}

// SetCheckRun has some other app report a check run on sha. A new run sends
// check_run created and a finished one sends completed. Setting a name whose
// run has finished starts another run, as a re-run does.
func (s *Server) SetCheckRun(sha, name, status, conclusion string) {
	s.mu.Lock()
	defer s.unlock()
	c := s.ensureCommit(sha)
	run := c.latestRun(name)
	fresh := run == nil || run.CompletedAt != nil
	if fresh {
		run = s.newCheckRun(sha, name)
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

func (s *Server) newCheckRun(sha, name string) *checkRun {
	id := s.nextID()
	run := &checkRun{
		identity: identify(id), Name: name, HeadSHA: sha, StartedAt: s.now(),
		URL: s.api("/check-runs/%d", id), HTMLURL: s.web("/runs/%d", id), DetailsURL: s.web("/runs/%d", id),
		Suite: identify(s.nextID()),
	}
	run.Output.AnnotationsURL = run.URL + "/annotations"
	return run
}

func (c *commit) latestRun(name string) *checkRun {
	for _, run := range slices.Backward(c.checkRuns) {
		if run.Name == name {
			return run
		}
	}
	return nil
}

func (s *Server) listCheckRuns(r *http.Request, ref string) answer {
	c := s.resolve(ref)
	if c == nil {
		return noCommit(ref)
	}
	query := r.URL.Query()
	wanted := func(key, value string) bool { return query.Get(key) == "" || query.Get(key) == value }
	found := []*checkRun{}
	for _, run := range slices.Backward(c.checkRuns) {
		current := query.Get("filter") == "all" || run == c.latestRun(run.Name)
		if current && wanted("check_name", run.Name) && wanted("status", run.Status) {
			found = append(found, run)
		}
	}
	shown, link := page(r, found)
	return answer{status: http.StatusOK, link: link, body: struct {
		Total int         `json:"total_count"`
		Runs  []*checkRun `json:"check_runs"`
	}{len(found), shown}}
}
