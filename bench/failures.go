package main

import (
	"fmt"
	"strings"

	"ci-bot/internal/ci"
	"ci-bot/internal/diagnose"
	"ci-bot/internal/standin/jenkins"
)

const (
	// failEvery makes one build in this many fail.
	failEvery = 30
	// causes is how many different failures there are. They recur, in the history and under load. One in four is a
	// compiler's error, and each of the others fails three tests.
	causes = 32
	// passingTests is how many other tests a test report has.
	passingTests = 2000
)

// failureOutput is what a build that fails for this cause leaves in Jenkins.
func failureOutput(cause int) jenkins.Output {
	o := jenkins.Output{Log: strings.Repeat("[ 42%] Building CXX object CMakeFiles/mxnet.dir/src/operator/tensor/matrix_op.cc.o\n", 5000)}
	name := string([]byte{'a' + byte(cause/26), 'a' + byte(cause%26)}) // letters, because signatures leave numbers out
	if cause%4 == 0 {
		o.Log += fmt.Sprintf("src/operator/nn/convolution.cc:120:9: error: 'kernel_%s' was not declared in this scope\n", name) +
			"make[2]: *** [CMakeFiles/mxnet.dir/build.make:76: convolution.cc.o] Error 1\n"
		return o
	}
	for _, test := range []string{"test_backward", "test_forward", "test_shape"} {
		o.Cases = append(o.Cases, jenkins.TestCase{ClassName: "operator_" + name, Name: test, Status: "FAILED", ErrorDetails: "AssertionError: the arrays differ"})
	}
	for i := range passingTests {
		o.Cases = append(o.Cases, jenkins.TestCase{ClassName: "operator", Name: fmt.Sprint("test_", i), Status: "PASSED"})
	}
	return o
}

// failureReport makes the report on a failureOutput, with the signatures that ci-bot will find in it too.
func failureReport(run string, cause int) *ci.Report {
	output := failureOutput(cause)
	found, _ := diagnose.Read(strings.NewReader(output.Log), diagnose.Options{}) // only its reader can make it fail
	report := &ci.Report{Run: run, Excerpt: found.Excerpt, Cause: found.Cause, Signature: found.Signature, Agent: fmt.Sprint("agent-", cause)}
	for _, c := range output.Cases {
		if c.Status == "FAILED" {
			test := diagnose.Test(c.ClassName+"."+c.Name, c.ErrorDetails, "")
			report.TestFailures = append(report.TestFailures, ci.TestFailure{Name: test.Name, Cause: test.Cause, Signature: test.Signature})
			report.Tests, report.FailedTests = append(report.Tests, test.Name), report.FailedTests+1
			report.Cause, report.Signature = test.Name+": "+test.Cause, test.Signature
		}
	}
	return report
}
