package jenkins

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

// Output is what a build leaves behind.
type Output struct {
	Log       string            // comes before the closing "Finished:" line
	Artifacts map[string][]byte // by relative path
	// Cases and Tests make up the test report; with neither, there is none.
	// Tests is short for cases of the class "tests": their status by name.
	Cases []TestCase
	Tests map[string]string
	// SuiteStdout is what the suites printed. Jenkins repeats it in each case that has no output of its own.
	SuiteStdout string
	// Stages is what the Pipeline: REST API plugin shows. With none, the plugin is not installed.
	Stages []Stage
	// Agent is the machine of a build that is no pipeline.
	Agent string
	// Storage, if set, is where a request for an artifact is redirected, with its
	// path appended, as the plugins for external storage do.
	Storage string
}

// Stage is one stage of a pipeline. Its status is SUCCESS, FAILED, UNSTABLE, ABORTED or NOT_EXECUTED.
type Stage struct {
	Name   string `json:"name"`
	Status string `json:"status"`
}

// describeStages answers wfapi/describe, which takes no tree.
func (r *run) describeStages() reply {
	if r.freestyle || r.output.Stages == nil {
		return notFound()
	}
	body, err := json.Marshal(struct {
		Stages []Stage `json:"stages"`
	}{r.output.Stages})
	if err != nil {
		return failure(http.StatusInternalServerError, err.Error())
	}
	return reply{status: http.StatusOK, body: body}.with("Content-Type", "application/json;charset=UTF-8")
}

// Print adds to a running build's log. Output.Log comes after all that was printed.
func (s *Server) Print(job string, number int, text string) {
	defer s.enter()()
	r := s.findBuild(job, number)
	r.printed = append(r.printed, text)
}

// SetOutput gives a build its output.
func (s *Server) SetOutput(job string, number int, o Output) {
	defer s.enter()()
	if r := s.findBuild(job, number); r != nil {
		r.output = o
	}
}

func (r *run) artifact(path string) reply {
	content, ok := r.output.Artifacts[path]
	switch {
	case !ok:
		return notFound()
	case r.output.Storage != "":
		return redirect(http.StatusFound, r.output.Storage+path)
	}
	return reply{status: http.StatusOK, body: content}.with("Content-Length", strconv.Itoa(len(content)))
}

type artifactJSON struct {
	RelativePath string `api:"relativePath,3"`
}

func (r *run) artifacts() []artifactJSON {
	all := []artifactJSON{}
	for _, path := range slices.Sorted(maps.Keys(r.output.Artifacts)) {
		all = append(all, artifactJSON{path})
	}
	return all
}
