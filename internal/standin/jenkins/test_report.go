package jenkins

import (
	"cmp"
	"maps"
	"slices"
)

// TestCase is one test in a report. Its texts may be empty, and are then shown as null.
type TestCase struct {
	ClassName, Name, Status               string
	ErrorDetails, ErrorStackTrace, Stdout string
}

type testReportJSON struct {
	Class  string      `api:"_class"`
	Suites []suiteJSON `api:"suites"`
}

type suiteJSON struct {
	Cases list[caseJSON] `api:"cases,9"`
}

type caseJSON struct {
	ClassName       string  `api:"className,9"`
	ErrorDetails    *string `api:"errorDetails"`
	ErrorStackTrace *string `api:"errorStackTrace"`
	Name            string  `api:"name,999"`
	Status          string  `api:"status,9"`
	Stdout          *string `api:"stdout"`
}

// matrixReportJSON is a matrix build's report, which holds those of its runs.
type matrixReportJSON struct {
	Class    string            `api:"_class"`
	Children []childReportJSON `api:"childReports,inline"`
}

type childReportJSON struct {
	Child  *buildJSON      `api:"child,2"`
	Result *testReportJSON `api:"result,2"`
}

func (s *Server) testReport(c call, r *run) reply {
	matrix := matrixReportJSON{Class: "hudson.tasks.test.MatrixTestResult"}
	for _, child := range r.runs() {
		if report := child.output.testReport(); report != nil && child.number == r.number {
			matrix.Children = append(matrix.Children, childReportJSON{view{s, c.root}.build(child), report})
		}
	}
	if matrix.Children != nil {
		return s.export(c, matrix)
	}
	if report := r.output.testReport(); report != nil {
		return s.export(c, report)
	}
	return notFound()
}

// testReport has a suite for each run of cases with the same class. It is nil for a build without a report.
func (o Output) testReport() *testReportJSON {
	if o.Tests == nil && o.Cases == nil {
		return nil
	}
	cases := slices.Clip(o.Cases)
	for _, name := range slices.Sorted(maps.Keys(o.Tests)) {
		cases = append(cases, TestCase{ClassName: "tests", Name: name, Status: o.Tests[name]})
	}
	report := &testReportJSON{Class: "hudson.tasks.junit.TestResult"}
	for len(cases) > 0 {
		length := 1
		for length < len(cases) && cases[length].ClassName == cases[0].ClassName {
			length++
		}
		report.Suites = append(report.Suites, suiteJSON{listOf(cases[:length], o.testCase)})
		cases = cases[length:]
	}
	return report
}

func (o Output) testCase(c TestCase) caseJSON {
	return caseJSON{ClassName: c.ClassName, Name: c.Name, Status: c.Status,
		ErrorDetails: orNull(c.ErrorDetails), ErrorStackTrace: orNull(c.ErrorStackTrace), Stdout: orNull(cmp.Or(c.Stdout, o.SuiteStdout))}
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
