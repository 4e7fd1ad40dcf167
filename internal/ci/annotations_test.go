package ci_test

import (
	"fmt"
	"testing"

	"ci-bot/internal/ci"
)

const withCheckRuns = "statuses: checks\njobs: [{name: unit}, {name: gpu}]"

func naming(paths ...string) finding {
	found := compileError
	for _, path := range paths {
		found.Locations = append(found.Locations, ci.Location{Path: path, Line: 3, Message: "error"})
	}
	return found
}

func (s *story) annotated(variant string) (files []string) {
	for _, l := range s.state.Annotations(s.run(variant)) {
		files = append(files, l.Path)
	}
	return files
}

func TestOnlyAPathThatIsSurelyAChangedFileIsAnnotated(t *testing.T) {
	for logged, file := range map[string]string{
		"src/op.cc":                      "src/op.cc",
		"../../src/op.cc":                "src/op.cc",
		"build/../src/op.cc":             "src/op.cc",
		"/work/NAME/src/op.cc":           "src/op.cc",
		"/work/NAME/build/../src/op.cc":  "src/op.cc",
		"/work/NAME/3rdparty/src/op.cc":  "",
		"/usr/include/NAME/src/op.cc":    "",
		"/elsewhere/src/op.cc":           "",
		"3rdparty/tvm/src/op.cc":         "",
		"op.cc":                          "",
		"SRC/op.cc":                      "",
		"src/unchanged.cc":               "",
		"CMakeLists.txt":                 "",
		"tests/CMakeLists.txt":           "tests/CMakeLists.txt",
		"C:/jenkins/elsewhere/src/op.cc": "",
	} {
		got := ci.ChangedFile(logged, "name", []string{"src/op.cc", "CMakeLists.txt", "tests/CMakeLists.txt"})
		want(t, logged, got, file)
	}
}

func TestAHeadsFilesAreReadOnceForTheSamePaths(t *testing.T) {
	s := newStory(t, withCheckRuns).open()
	s.github.files = []string{"src/op.cc"}
	for _, variant := range []string{"unit", "gpu"} {
		s.end(variant, "FAILURE")
		s.examine(variant, naming("../src/op.cc", "src/op.cc", "src/other.cc"))
		want(t, "annotations", fmt.Sprint(s.annotated(variant)), "[src/op.cc]")
	}
	want(t, "readings", s.count("read files"), 1)

	s.github.files = []string{"src/other.cc"}
	s.push(sha(2))
	s.end("unit", "FAILURE")
	s.examine("unit", naming("src/op.cc", "src/other.cc"))
	want(t, "annotations after a push", fmt.Sprint(s.annotated("unit")), "[src/other.cc]")
}

func TestNoFilesAreReadWhereNothingIsAnnotated(t *testing.T) {
	for _, spec := range []string{"jobs: [{name: unit}]", "failures: {excerpts: false}\n" + withCheckRuns} {
		s := newStory(t, spec).open()
		s.end("unit", "FAILURE")
		s.examine("unit", naming("src/op.cc"))
		want(t, "readings", s.count("read files"), 0)
	}
}
