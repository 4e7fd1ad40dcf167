package pipeline

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// files reads the workspace's files that match Ant patterns, separated by commas.
// Like Jenkins, it reads a symbolic link as the file that it points to.
func (b *build) files(patterns string) (map[string][]byte, error) {
	workspace, found := os.DirFS(b.Workspace), map[string][]byte{}
	for pattern := range strings.SplitSeq(patterns, ",") {
		paths, err := doublestar.Glob(workspace, strings.TrimSpace(pattern), doublestar.WithFilesOnly())
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if found[path], err = fs.ReadFile(workspace, path); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

func (b *build) archiveArtifacts(patterns string) error {
	b.println("[Pipeline] archiveArtifacts\nArchiving artifacts")
	files, err := b.files(patterns)
	if err == nil && len(files) == 0 {
		return abort(`No artifacts found that match the file pattern "` + patterns + `". Configuration error?`)
	}
	maps.Copy(b.outcome.Artifacts, files)
	return err
}

// TestCase is one test in a build's report.
type TestCase struct {
	ClassName, Name string
	Status          string // PASSED, FAILED or SKIPPED
}

// junit records test reports. A failed test makes the build unstable, and does not stop it.
func (b *build) junit(patterns string, allowEmpty bool) error {
	b.println("[Pipeline] junit\nRecording test results")
	files, err := b.files(patterns)
	if err != nil {
		return err
	}
	var cases []TestCase
	for _, path := range slices.Sorted(maps.Keys(files)) {
		var suite suiteXML
		if err := xml.Unmarshal(files[path], &suite); err != nil {
			return fmt.Errorf("reading %s: %w", path, err)
		}
		cases = append(cases, suite.cases()...)
	}
	for _, lack := range []struct {
		applies bool
		message string
	}{
		{len(files) == 0, "No test report files were found. Configuration error?"},
		{len(cases) == 0, "None of the test reports contained any result"},
	} {
		if lack.applies {
			b.println(lack.message)
			if !allowEmpty {
				return abort(lack.message)
			}
		}
	}
	b.outcome.Tests = append(b.outcome.Tests, cases...)
	b.unstable = b.unstable || slices.ContainsFunc(cases, func(c TestCase) bool { return c.Status == "FAILED" })
	return nil
}

// suiteXML is a testsuite element, or a testsuites element around some.
type suiteXML struct {
	Name   string     `xml:"name,attr"`
	Suites []suiteXML `xml:"testsuite"`
	Cases  []struct {
		Name      string    `xml:"name,attr"`
		ClassName string    `xml:"classname,attr"`
		Failure   *struct{} `xml:"failure"`
		Error     *struct{} `xml:"error"`
		Skipped   *struct{} `xml:"skipped"`
	} `xml:"testcase"`
}

// cases goes by the child elements, as the plugin does, and not by the status attribute that ctest writes.
func (s suiteXML) cases() (all []TestCase) {
	for _, nested := range s.Suites {
		all = append(all, nested.cases()...)
	}
	for _, c := range s.Cases {
		status := "PASSED"
		if c.Skipped != nil {
			status = "SKIPPED"
		} else if c.Failure != nil || c.Error != nil {
			status = "FAILED"
		}
		all = append(all, TestCase{cmp.Or(c.ClassName, s.Name), c.Name, status})
	}
	return all
}
