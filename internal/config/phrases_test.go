package config

import (
	"strings"
	"testing"
)

// wantFault checks that a spec has exactly one fault, which holds want. The spec starts on line 5.
func wantFault(t *testing.T, spec, want string) {
	t.Helper()
	_, err := parse(start + "  jobs: [{name: unit}]\n" + spec)
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("%s: got %v, want one fault with %q", spec, err, want)
	}
}

func TestFaultsOfPhrases(t *testing.T) {
	for phrases, want := range map[string]string{
		`".*test this.*": run ci`:            `not a regular expression`,
		`'test\W+this': run ci`:              `not a regular expression`,
		`@bot go: run ci`:                    `put quotes round text that starts with @`,
		`go: launch`:                         `f:6:5: phrase "go": "launch" is no command`,
		`go:`:                                `f:6:5: phrase "go": it stands for no command`,
		`go: {a: b}`:                         `f:6:9: expected a single value`,
		`go: merge when ready or not`:        `has other words after merge`,
		`go: "run ci []"`:                    `has an empty list`,
		`go: "run ci @bot merge"`:            `is more than one command`,
		`go: [run ci, ok]`:                   `cannot stand for ok`,
		`go {x}: "override [unit] {x}"`:      `cannot stand for override`,
		`go {x}: "{x}"`:                      `is no command`,
		`go {x}: run ci`:                     `does not use {x}`,
		`go: "run ci [{x}]"`:                 `uses {x}, which the phrase lacks`,
		`go {x} {x}: "run ci [{x}]"`:         `has {x} twice`,
		`go jdk{x}: "run ci [{x}]"`:          `{x} must be a word by itself`,
		`"@bot {x}": "run ci [{x}]"`:         `needs a word that is neither`,
		`go: run ci [unti]`:                  `names the unknown job "unti"`,
		"go on: run ci\n    Go  on.: cancel": `f:7:5: phrase "Go  on." collides with "go on" on line 6`,
		"go {x}: \"run [{x}]\"\n    \"{y} now\": \"cancel [{y}]\"": `collides with "go {x}" on line 6`,
	} {
		wantFault(t, "  phrases:\n    "+phrases, want)
	}
}

func TestFaultsOfCommandAndStateLabels(t *testing.T) {
	for labels, want := range map[string]string{
		`commands: {go: merge}`:                        `f:5:31: label "go": a label can stand only for run or cancel`,
		`commands: {go: launch}`:                       `is no command`,
		`commands: {go: "run ci [{x}]"}`:               `takes no placeholder`,
		`commands: {go: "run ci [nope]"}`:              `unknown job "nope"`,
		`commands: {go: run ci, GO: cancel}`:           `has a command already`,
		`commands: {" ": run ci}`:                      `is no label`,
		`commands: {go: run ci}, block: [Go]`:          `cannot be a command`,
		`commands: {go: run ci}, state: {success: Go}`: `may have no other use, but it is a command`,
		`block: [wip], state: {failure: wip}`:          `may have no other use, but the gate depends on it`,
	} {
		wantFault(t, "  pullLabels: {"+labels+"}", want)
	}
}

func TestAPlaceholderAfterWithIsNoJob(t *testing.T) {
	if _, err := parse(start + "  jobs: [{name: unit}]\n  companions: {o/lib: LIB_SHA}\n  phrases: {\"go {pull}\": \"run ci with {pull}\"}"); err != nil {
		t.Error(err)
	}
}
