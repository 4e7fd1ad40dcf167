package config

import (
	"strings"
	"testing"
)

func TestARuleForAChildOrAMatrixRunMustNameOne(t *testing.T) {
	for keys, fault := range map[string]string{
		"child: 'https://ci.example.org/job/a'": "a Jenkins job's full name",
		"child: ../library":                     "a Jenkins job's full name",
		"child: 'ci/{jbo}'":                     "unknown placeholder",
		"configuration: linux":                  "a value for each",
		"configuration: 'os=linux,'":            "a value for each",
	} {
		_, err := Parse(File{Text: []byte("spec: {repository: a/b, jenkins: {path: a}, jobs: [{name: a, artifacts: [{path: a.so, " + keys + "}]}]}")})
		if err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("%s: %v", keys, err)
		}
	}
}
