package config

import (
	"strings"
	"testing"
)

func TestTwoAxesMayNotShareAParameter(t *testing.T) {
	_, err := Parse(File{Text: []byte("spec: {repository: a/b, jenkins: {path: x}, axes: {a.b: {x: {}}, a-b: {x: {}}}, jobs: [{name: j}]}")})
	if err == nil || !strings.Contains(err.Error(), "would both be sent as the parameter A_B") {
		t.Error(err)
	}
}
