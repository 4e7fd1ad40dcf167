package config

import (
	"strings"
	"testing"
)

func TestFaultsOfRunOnAndSchedule(t *testing.T) {
	for keys, want := range map[string]string{
		`schedule: " 0 2 * * MON "`:          "",
		`schedule: "@daily"`:                 "",
		`runOn: [pushes], required: whenRun`: "",
		`schedule: "H 2 * * *"`:              "only Jenkins understands H",
		`schedule: "0 2 * *"`:                "five fields",
		`schedule: "TZ=UTC"`:                 "time zone",
		`schedule: "@every 1s"`:              "interval",
		`schedule: "0 0 31 2 *"`:             "never comes",
		`runOn: [merges]`:                    "pushes",
		`runOn: [pushes], trigger: manual`:   "nothing starts a manual job",
		`runOn: [pulls], required: whenRun`:  "take pulls out",
	} {
		_, err := Parse(File{Text: []byte("spec: {repository: a/b, branches: [master], jenkins: {path: a}, jobs: [{name: a, " + keys + "}]}")})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
	_, err := Parse(File{Text: []byte(`spec: {repository: a/b, jenkins: {path: a}, jobs: [{name: a, schedule: "@daily"}]}`)})
	if err == nil || !strings.Contains(err.Error(), "lists no branch") {
		t.Errorf("a schedule with no branches: %v", err)
	}
}
