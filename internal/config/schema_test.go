package config

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"ci-bot/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite config/jobs.schema.json")

func committed(t *testing.T, path string) string {
	return string(testenv.Must(os.ReadFile(filepath.Join(testenv.Root(t), path)))(t))
}

func TestSchemaFileIsInStep(t *testing.T) {
	const path = "config/jobs.schema.json"
	want := testenv.Must(Schema())(t)
	if *update {
		testenv.OK(t, os.WriteFile(filepath.Join(testenv.Root(t), path), want, 0o644))
	}
	if diff := cmp.Diff(committed(t, path), string(want)); diff != "" {
		t.Errorf("run: go test ./internal/config -run TestSchemaFileIsInStep -update\n%s", diff)
	}
}

func TestSchemaAgreesWithTheDecoder(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	testenv.OK(t, compiler.AddResource("jobs.schema.json", testenv.Must(jsonschema.UnmarshalJSON(bytes.NewReader(testenv.Must(Schema())(t))))(t)))
	compiled := testenv.Must(compiler.Compile("jobs.schema.json"))(t)
	agree := func(what, text string, valid bool) {
		t.Helper()
		var document any
		testenv.OK(t, yaml.Unmarshal([]byte(text), &document))
		_, faults := Parse(File{Name: "jobs.yaml", Text: []byte(text)})
		if err := compiled.Validate(document); (err == nil) != valid || (faults == nil) != valid {
			t.Errorf("%s: want valid %v; the schema says %v, and the decoder %v", what, valid, err, faults)
		}
	}
	example := committed(t, "config/jobs.yaml")
	if !strings.HasPrefix(example, "# yaml-language-server: $schema=./jobs.schema.json\n") {
		t.Error("the example does not point editors to the schema")
	}
	agree("the example", example, true)
	agree("the example with a typo", strings.Replace(example, "  labels:", "  label:", 1), false)

	for job, valid := range map[string]bool{
		`{name: a, cmake: {A: true, B: 10.10, C: x}, labels: {cuda: 12}}`:                                          true,
		`{name: a, matrix: {cuda: [11.8]}, needs: null}`:                                                           true,
		`{name: a, timeout: 1h 30m, optional: true}`:                                                               true,
		`{name: a, artifacts: [{path: x, maxSize: 1.5GiB, maxGrowth: 5%}, {path: z, maxSize: 9, maxGrowth: 2MB}]}`: true,
		`{name: a, timeout: 90}`:                          false,
		`{name: a, timeout: soon}`:                        false,
		`{name: a, unstable: maybe}`:                      false,
		`{name: a, cmake: {A: [x]}}`:                      false,
		`{name: a, artifacts: [{path: x, maxSize: big}]}`: false,
		`{name: a, artifacts: [{path: x, maxGrowth: 5}]}`: false,
		`{name: a, artifacts: [{maxSize: 1MB}]}`:          false,
		`{optional: true}`:                                false,
	} {
		agree(job, "spec: {repository: a/b, jenkins: {path: x}, axes: {cuda: {'11.8': null}}, jobs: ["+job+"]}", valid)
	}
}

func TestSchemaOfAPointer(t *testing.T) {
	if diff := cmp.Diff(schemaOf(reflect.TypeFor[int](), "", false), schemaOf(reflect.TypeFor[*int](), "", false)); diff != "" {
		t.Error(diff)
	}
}
