package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ci-bot/internal/testenv"
)

func TestSchema(t *testing.T) {
	t.Parallel()
	out, _, code := invocation{}.run(t, "schema")
	equal(t, "exit code", code, 0)
	equal(t, "the schema", out, string(testenv.Must(os.ReadFile(filepath.Join(testenv.Root(t), "config/jobs.schema.json")))(t)))
}

func TestPlanDiff(t *testing.T) {
	t.Parallel()
	old := writeFile(t, "old.yaml", header+twoJobs)
	diff := func(text string, flags ...string) string {
		t.Helper()
		out, errs, code := invocation{}.run(t, append([]string{"plan", "--diff", old, "--config", writeFile(t, "new.yaml", text)}, flags...)...)
		equal(t, "exit code; "+errs, code, 0)
		return out
	}
	edited := header + "  gate: {require: [lint]}" + strings.NewReplacer("name: unit", "name: docs", "SHARED: false", "SHARED: no").Replace(twoJobs) +
		"      optional: true\n      artifacts: [{when: {linkage: shared}, path: lib.so, maxSize: 1MB}]\n"
	equal(t, "the text", diff(edited), `+ docs -> ci/docs
- unit
~ gpu/shared
    artifacts[lib.so]: not set -> "required"
    artifacts[lib.so].maxSize: not set -> "1000000 bytes"
    optional: "false" -> "true"
~ gpu/static (earlier passes no longer count)
    optional: "false" -> "true"
    parameters.CMAKE_ARGS: "-DSHARED=OFF" -> "-DSHARED=no"
~ the project apache/mxnet
    gate.require: not set -> "[lint]"
Variants: 1 added, 1 dropped, 2 changed.
`)

	var got struct {
		Added, Dropped, Changed []struct {
			Repository, Name string
			Redefined        bool
			Changes          []struct{ Key, Old, New string }
		}
	}
	testenv.OK(t, json.Unmarshal([]byte(diff(strings.Replace(edited, "ci/{job}", "new/{job}", 1), "-o", "json")), &got))
	equal(t, "added and dropped", got.Added[0].Name+" "+got.Dropped[0].Name, "docs unit")
	equal(t, "redefined", got.Changed[1].Redefined, true)
	equal(t, "the path", got.Changed[1].Changes[0], struct{ Key, Old, New string }{"jenkins.path", "ci/gpu", "new/gpu"})
	equal(t, "no edit", strings.Join(strings.Fields(diff(header+twoJobs, "-o", "json")), ""), `{"added":[],"dropped":[],"changed":[],"projects":[]}`)

	two := header + twoJobs + "---\n" + strings.Replace(header, repository, "a/b", 1) + oneJob
	contains(t, diff(two), "+ a/b: unit -> ci/unit", "1 added, 0 dropped")
	contains(t, diff(two, "--project", "mxnet"), "0 added")

	for why, args := range map[string][]string{"no comment": {old, "@bot run ci"}, "neither config": {old, "--project", "nope"}, "missing.yaml": {"missing.yaml"}} {
		_, errs, code := invocation{}.run(t, append([]string{"plan", "--diff"}, args...)...)
		equal(t, "exit code", code, 1)
		contains(t, errs, why)
	}
}
