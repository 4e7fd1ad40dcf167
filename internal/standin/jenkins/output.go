package jenkins

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
)

// Output is what a build leaves behind.
type Output struct {
	Log       string            // comes before the closing "Finished:" line
	Artifacts map[string][]byte // by relative path
	Tests     map[string]string // status by name; with none, there is no test report
	// Storage, if set, is where a request for an artifact is redirected, with its
	// path appended, as the plugins for external storage do.
	Storage string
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

type testReportJSON struct {
	Class  string      `api:"_class"`
	Suites []suiteJSON `api:"suites"`
}

type suiteJSON struct {
	Cases []caseJSON `api:"cases,9"`
}

type caseJSON struct {
	ClassName string `api:"className,9"`
	Name      string `api:"name,999"`
	Status    string `api:"status,9"`
}

func (s *Server) testReport(c call, r *run) reply {
	if r.output.Tests == nil {
		return notFound()
	}
	var suite suiteJSON
	for _, name := range slices.Sorted(maps.Keys(r.output.Tests)) {
		suite.Cases = append(suite.Cases, caseJSON{"tests", name, r.output.Tests[name]})
	}
	return s.export(c, testReportJSON{"hudson.tasks.junit.TestResult", []suiteJSON{suite}})
}
