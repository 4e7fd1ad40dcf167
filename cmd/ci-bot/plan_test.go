package main

import (
	"os"
	"strings"
	"testing"

	"ci-bot/internal/testenv"
)

func TestPlanSaysWhyACommandListsNoVariant(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.OK(t, os.WriteFile("jobs.yaml", []byte(`spec:
  repository: a/b
  branches: [master, v1]
  jenkins: {path: "{job}"}
  jobs:
    - {name: unit, branches: [master]}
    - {name: soak, trigger: manual, labels: {speed: slow}, branches: [master]}
`), 0o600))
	for comment, want := range map[string]string{
		"@bot retest on master":    "`run failed on master` depends on which variants have failed",
		"@bot run ci [unit] on v1": "`run [unit] on v1` selects no variant that it may start",
		"@bot run ci [speed=slow]": "`run [speed=slow]` selects no variant that it may start",
		"@bot run ci [failed]":     "`run [failed]` depends on which variants have failed",
		"@bot merge":               "`merge` asks for no build.",
		"@bot cancel [unit]":       "`cancel [unit]` asks for no build.",
		"@bot run ci [unit]":       "unit -> unit\nWould start 1 of 2 variants.\n",
		"@bot run ci [nothing]":    "Nothing matches \"nothing\".\nWould start 0 of 2 variants.\n",
	} {
		var out strings.Builder
		cmd := root()
		cmd.SetOut(&out)
		cmd.SetArgs([]string{"plan", "--config", "jobs.yaml", comment})
		if testenv.OK(t, cmd.Execute()); !strings.Contains(out.String(), want) {
			t.Errorf("%s: want %q in:\n%s", comment, want, &out)
		}
	}
}
