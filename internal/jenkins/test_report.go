package jenkins

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"ci-bot/internal/call"
)

// maxTestCase is the most JSON that one case of a test report may take. It bounds the memory that a report needs.
const maxTestCase = 4 << 20

// TestStatus says how a test ended.
type TestStatus int

// The ways in which a test ends. A status that ci-bot does not know counts as a failure.
const (
	TestFailed TestStatus = iota
	TestPassed
	TestSkipped
)

// TestCase is one case of a JUnit report. Its text comes from the build, and is neither cleaned nor masked.
type TestCase struct {
	Name   string // with its class before it
	Status TestStatus
	// Configuration names the run that the case is from, in the report of a matrix project's build.
	Configuration string
	// Message and StackTrace are the attribute and the text of a failure's element.
	Message, StackTrace string

	suite, index int // where the case is in its own run's report
}

type caseJSON struct {
	ClassName  string `json:"className"`
	Name       string `json:"name"`
	Status     string `json:"status"`
	Message    string `json:"errorDetails"`
	StackTrace string `json:"errorStackTrace"`
}

func (c caseJSON) convert() TestCase {
	test := TestCase{Name: c.Name, Message: c.Message, StackTrace: c.StackTrace}
	if c.ClassName != c.Name { // ctest gives a test's name as its class too
		test.Name = strings.TrimPrefix(c.ClassName+"."+c.Name, ".")
	}
	switch c.Status {
	case "PASSED", "FIXED":
		test.Status = TestPassed
	case "SKIPPED":
		test.Status = TestSkipped
	}
	return test
}

// TestResults streams a build's JUnit report, and calls visit for each case. A name can come more than once. The error
// is call.Missing if the build has no report. After any other error, only some of the cases have been visited.
// visit must not call the client, whose turn to download is held meanwhile.
func (c *Client) TestResults(ctx context.Context, id BuildID, visit func(TestCase)) error {
	// stdout is left out: Jenkins repeats a suite's whole output in each case that has none of its own.
	const suites = "suites[cases[className,name,status,errorDetails,errorStackTrace]]"
	tree := url.Values{"tree": {suites + ",childReports[child[url],result[" + suites + "]]"}}
	download, err := c.download(ctx, id.path()+"testReport/api/json?"+tree.Encode(), "the test report")
	if err != nil {
		return err
	}
	defer func() { _ = download.Close() }() // it was only read
	return readTestReport(download, visit)
}

// TestOutput reads what one case of a build's report printed. ctest puts the cause of a failure there.
func (c *Client) TestOutput(ctx context.Context, id BuildID, test TestCase) (string, error) {
	if test.Configuration != "" {
		id.Configuration = test.Configuration
	}
	var report struct {
		Suites []struct {
			Cases []struct {
				Stdout string `json:"stdout"`
			} `json:"cases"`
		} `json:"suites"`
	}
	tree := fmt.Sprintf("suites[cases[stdout]{%d,%d}]{%d,%d}", test.index, test.index+1, test.suite, test.suite+1)
	if err := c.getAtMost(ctx, maxTestCase, id.path()+"testReport/", tree, "the test report", &report); err != nil {
		return "", err
	}
	if len(report.Suites) != 1 || len(report.Suites[0].Cases) != 1 {
		return "", &call.Failure{Cause: call.Missing, Reason: "The test report no longer has the test"}
	}
	return report.Suites[0].Cases[0].Stdout, nil
}

func readTestReport(r io.Reader, visit func(TestCase)) error {
	s := &jsonStream{input: io.LimitedReader{R: r, N: maxTestCase}}
	s.decoder = json.NewDecoder(&s.input)
	err := s.object(func(key string) error {
		switch key {
		case "suites":
			return readSuites(s, "", visit)
		case "childReports":
			return s.array(func(int) error { return readChildReport(s, visit) })
		}
		return s.skip()
	})
	switch _, fromDownload := errors.AsType[*call.Failure](err); {
	case err == nil, fromDownload:
		return err
	case s.input.N == 0:
		return &call.Failure{Cause: call.Refused, Reason: fmt.Sprintf("A case of the test report is over ci-bot's limit of %d MiB", maxTestCase>>20)}
	}
	return &call.Failure{Reason: "Jenkins's test report is not whole JSON; is a proxy in the way?", Err: err}
}

// readChildReport reads the report of one of a matrix build's runs. Jenkins names the run before its result.
func readChildReport(s *jsonStream, visit func(TestCase)) error {
	var run struct {
		URL string `json:"url"`
	}
	return s.object(func(key string) error {
		switch key {
		case "child":
			return s.decode(&run)
		case "result":
			return s.field("suites", func() error { return readSuites(s, configurationOf(run.URL), visit) })
		}
		return s.skip()
	})
}

func readSuites(s *jsonStream, configuration string, visit func(TestCase)) error {
	return s.array(func(suite int) error {
		return s.field("cases", func() error {
			return s.array(func(index int) error {
				var c caseJSON
				if err := s.decode(&c); err != nil {
					return err
				}
				test := c.convert()
				test.Configuration, test.suite, test.index = configuration, suite, index
				visit(test)
				return nil
			})
		})
	})
}

// jsonStream walks through a JSON document and holds one value at a time. It takes null for an empty object or array.
type jsonStream struct {
	input   io.LimitedReader // its limit starts again with each value
	decoder *json.Decoder
}

func (s *jsonStream) decode(into any) error {
	s.input.N = maxTestCase
	return s.decoder.Decode(into)
}

func (s *jsonStream) skip() error { return s.decode(new(json.RawMessage)) }

// object calls read with each key. read must consume the key's value.
func (s *jsonStream) object(read func(key string) error) error {
	return s.each('{', func(int) error {
		token, err := s.decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string) // the decoder allows nothing else here
		return read(key)
	})
}

// field reads the value of one key of an object, and skips the others.
func (s *jsonStream) field(name string, read func() error) error {
	return s.object(func(key string) error {
		if key == name {
			return read()
		}
		return s.skip()
	})
}

func (s *jsonStream) array(read func(index int) error) error { return s.each('[', read) }

func (s *jsonStream) each(opening json.Delim, read func(index int) error) error {
	s.input.N = maxTestCase
	if token, err := s.decoder.Token(); err != nil || token == nil {
		return err
	} else if token != opening {
		return fmt.Errorf("expected %v", opening)
	}
	for i := 0; s.decoder.More(); i++ {
		if err := read(i); err != nil {
			return err
		}
	}
	_, err := s.decoder.Token()
	return err
}
