package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ci-bot/internal/testenv"
)

func TestAJobHasItsOwnOptionsAndTheProjects(t *testing.T) {
	p := testenv.Must(parse(start + `  options: {cmake: ["USE_*"], parameters: {tests: FILTER, count: TIMES}}
  jobs: [{name: a}, {name: b, options: {who: author, cmake: [clad], parameters: {Tests: GTEST}}}]`))(t)[0]
	want := []Options{
		{Who: "committer", CMake: []string{"USE_*"}, Parameters: Map[string]{{"tests", "FILTER"}, {"count", "TIMES"}}},
		{Who: "author", CMake: []string{"USE_*", "clad"}, Parameters: Map[string]{{"Tests", "GTEST"}, {"count", "TIMES"}}},
	}
	if diff := cmp.Diff(want, []Options{p.OptionsOf(&p.Jobs[0]), p.OptionsOf(&p.Jobs[1])}); diff != "" {
		t.Error(diff)
	}
}

func TestFaultsOfOptionsAndCompanions(t *testing.T) {
	const rest = "\n  axes: {link: {a: {}}}\n  jobs: [{name: x, parameters: {COMMIT: '{sha}'}}]"
	for line, want := range map[string]string{
		"options: {cmake: [-DUSE_X]}":                           `4:21: "-DUSE_X" is not a flag's name`,
		"options: {parameters: {'a b': A}}":                     `4:26: option "a b": a name starts`,
		"options: {parameters: {a: A, A: B}}":                   `option "A" is listed twice`,
		"options: {parameters: {a: 'x=y'}}":                     `"x=y" is not a parameter's name`,
		"options: {parameters: {a: HEAD_SHA}}":                  "4:29: ci-bot sets HEAD_SHA itself",
		"options: {parameters: {a: ci_bot_run}}":                "ci-bot sets ci_bot_run itself",
		"options: {parameters: {a: CMAKE_ARGS}}":                "ci-bot sets CMAKE_ARGS itself",
		"options: {parameters: {a: LINK}}":                      "ci-bot sets LINK itself",
		"options: {parameters: {a: COMMIT}}":                    "ci-bot sets COMMIT itself",
		"companions: {omr: OMR_SHA}":                            "4:16: write the companion's repository",
		"companions: {A/B: OWN_SHA}":                            "this project's own",
		"companions: {o/r: A, O/R: B}":                          "o/r is listed twice",
		"companions: {o/r: BASE_SHA}":                           "ci-bot sets BASE_SHA itself",
		"companions: {o/r: A, o/s: A}":                          "ci-bot sets A itself",
		"companions: {o/r: A}\n  options: {parameters: {a: A}}": "ci-bot sets A itself, so an option cannot",
		"options: {parameters: {a: token}}":                     `Jenkins keeps the name "token"`,
	} {
		if _, err := parse(start + "  " + line + rest); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}
