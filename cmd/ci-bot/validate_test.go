package main

import (
	"strings"
	"testing"

	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	"ci-bot/internal/testenv"
)

func TestValidateWarnsOfPlaceholdersThatMayHaveNoValue(t *testing.T) {
	const usesPR = "name: a, parameters: {ID: '{pr}'}"
	for spec, want := range map[string]string{
		"jobs: [{" + usesPR + "}]":                                                                                                 "",
		"branches: [master], jobs: [{" + usesPR + "}]":                                                                             "job a is built on branches too, where {pr} is empty, in the parameter ID",
		"branches: [master], jobs: [{name: a, jenkins: {path: 'pr-{pr}'}}]":                                                        "job a is built on branches too, where {pr} is empty, in jenkins.path",
		"branches: ['v*'], jobs: [{" + usesPR + ", branches: [v1]}]":                                                               "job a is built on branches too, where {pr} is empty, in the parameter ID",
		"branches: [master], jobs: [{" + usesPR + ", branches: [v1]}]":                                                             "",
		"branches: [master], jobs: [{name: b}, {" + usesPR + ", trigger: manual}]":                                                 "",
		"jobs: [{name: a, required: whenRun}]":                                                                                     "no job is always required, so the gate waits for no build until a command or a label asks for one",
		"axes: {os: {x: {}, y: {}}}, jobs: [{name: a, matrix: {os: [x, y]}}, {name: b, needs: [a], parameters: {N: '{needs.a}'}}]": "job b has a variant that shares its axis values with 2 variants of a, but {needs.a} takes exactly one passing build",
	} {
		projects := testenv.Must(config.Parse(config.File{Text: []byte("spec: {repository: a/b, jenkins: {path: '{job}'}, " + spec + "}")}))(t)
		if got := strings.Join(warnings(matrix.Expand(projects[0])), "\n"); got != want {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}
