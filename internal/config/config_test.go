package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	shipped "ci-bot/config"
	"ci-bot/internal/testenv"
)

// What follows this starts on line 4.
const start = "spec:\n  repository: a/b\n  jenkins: {path: \"ci/{job}\"}\n"

func parse(text string) ([]*Project, error) { return Parse(File{"f", []byte(text)}) }

func TestDefaults(t *testing.T) {
	p := testenv.Must(parse(start + "  jobs: [{name: x}]"))(t)[0]
	want := Spec{Repository: "a/b", Mentions: []string{"bot"}, Trigger: "auto", StatusPrefix: "ci/jenkins", Merge: Merge{Method: "merge"}, Failures: Failures{Excerpts: true},
		Access: Access{Committers: Group{Permission: "write"}, CommandsPerHour: 60}, Jenkins: Jenkins{"ci/{job}"}, Jobs: []Job{{Name: "x", Jenkins: Jenkins{"ci/{job}"}}}}
	if diff := cmp.Diff(want, p.Spec); diff != "" || p.Metadata.Name != "b" {
		t.Error(p.Metadata, diff)
	}
	p = testenv.Must(parse(start + "  access: {committers: {users: ['@Me']}}\n  jobs: [{name: x}]"))(t)[0]
	if diff := cmp.Diff(Group{Users: []string{"Me"}}, p.Access.Committers); diff != "" {
		t.Error("naming committers must end the default:", diff)
	}
}

func TestValuesAreKeptAsTyped(t *testing.T) {
	job := testenv.Must(parse(start + `  jobs:
    - &first {name: a, timeout: 1h 30m, optional: Yes, unstable: PASS, cmake: {V: 10.10, A: True, B: off, N: 007, E: }, parameters: {P: on, Q: "${HOME}"}}
    - {<<: *first, name: b}
`))(t)[0].Jobs[1]
	want := Job{Name: "b", Timeout: 90 * time.Minute, Optional: true, Unstable: "pass", Jenkins: Jenkins{"ci/{job}"}, Flags: Flags{
		CMake:      Map[string]{{"V", "10.10"}, {"A", "ON"}, {"B", "OFF"}, {"N", "007"}, {"E", ""}},
		Parameters: Map[string]{{"P", "on"}, {"Q", "${HOME}"}},
	}}
	if diff := cmp.Diff(want, job); diff != "" {
		t.Error(diff)
	}
}

func TestSizes(t *testing.T) {
	a := testenv.Must(parse(start + "  jobs: [{name: x, artifacts: [{path: a, maxSize: 300 mb, maxGrowth: 5 %}, {path: b, maxSize: 1.5KiB, maxGrowth: 2kB}]}]"))(t)[0].Jobs[0].Artifacts
	got := fmt.Sprint(a[0].MaxSize, int64(a[1].MaxSize), a[0].MaxGrowth.Allows(100, 105), a[0].MaxGrowth.Allows(100, 106), a[1].MaxGrowth.Allows(1, 2001), a[1].MaxGrowth.Allows(1, 2002))
	if want := "300 MB 1536 true false true false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := string(shipped.Jobs)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	want := testenv.Must(parse(clean))(t)
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": string(wide),
		"joined files":    "\ufeff# first\n\ufeff---\n\ufeff" + clean,
		"empty documents": "---\n---\n" + clean + "\n---\n# nothing\n", "trailing spaces": strings.ReplaceAll(clean, "\n", "  \n"),
	} {
		if got, err := parse(text); err != nil || !cmp.Equal(want, got, cmpopts.IgnoreUnexported(Project{})) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestFaults(t *testing.T) {
	const axes = "  axes: {l: {a: {}, b: {only: {os: linux}}}}\n"
	for text, want := range map[string][]string{
		"":                      {"1:1: the file holds no Project"},
		"- a":                   {"1:1: expected keys with values"},
		"spec:\n\tx: 1":         {"2:1: not valid YAML: the line is indented with a tab"},
		"kind:\u00a0x\nspec: y": {"2:5: not valid YAML: line 1 holds a no-break space"},
		"kind: Pod\nspec:":      {"1:7: expected Project", "2:6: spec.jobs needs", "2:6: spec.repository is required"},
		"spec: {repository: a/b, jobs: [{name: x}]}":                                {"1:7: spec.jenkins.path is required"},
		start + "  trigger: often\n  jobs: x":                                       {"4:12: expected auto or manual", "5:9: expected a list"},
		start + "  jobs: [{name: x}]\n  jobs: []":                                   {`5:3: key "jobs" is already set on line 4`},
		start + "  jobs: [{name: x, reuse: true}]":                                  {"4:27: reuse needs paths"},
		start + "  merge: {maxBehind: -1}\n  jobs: [{name: x}]":                     {"4:22: expected a whole number"},
		start + "  jobs: [{nam: x}]":                                                {"4:10: a job needs a name", `4:11: unknown key "nam"; try "name"`},
		start + "  jobs: [{name: a-b}, {name: A_B}]":                                {`4:30: job "A_B" collides with "a-b"`},
		start + "  jobs: [{name: All}, {name: a b}]":                                {`4:17: "All" is a word`, `4:30: job "a b": a name is`},
		start + "  jobs: [{name: x, timeout: 8}]":                                   {"4:29: expected a length of time"},
		start + "  jobs: [{name: x, needs: [x, y]}]":                                {"4:28: needs form a cycle: x -> x", `4:31: unknown job "y"`},
		start + "  jobs: [{name: x, replaces: [x, z]}]":                             {"4:31: replaces form a cycle: x -> x", `4:34: unknown job "z"`},
		start + "  jobs: [{name: x, replaces: [y]},\n    {name: y, replaces: [x]}]": {"5:26: replaces form a cycle: x -> y -> x"},
		start + "  jobs: [{name: x, required: whenRun, optional: true}]":            {"4:30: a job cannot be both optional and required"},
		start + "  jobs: [{name: x, required: whenRun, trigger: auto}]":             {"4:30: required: whenRun is for a job that runs only when"},
		start + "  jobs: [{name: x, required: true, pullLabels: [' ']}]":            {"4:30: expected whenRun", `4:49: "" is no label`},
		start + "  gate: {minAge: 48}\n  jobs: [{name: x}]":                         {"4:18: expected a length of time"},
		start + "  axes: {l: {a: {}, b: {}}}\n  jobs: [{name: x, replaces: [y], matrix: {l: [a]}}, {name: y, matrix: {l: [b]}}]": {`5:31: job "x" can replace no variant of "y"`},
		start + "  jobs: [{name: x}, {name: y, parameters: {A: '{needs.x}'}}]":                                                   {`4:47: job "y" does not list "x" under needs`},
		start + "  jobs: [{name: x, jenkins: {path: '{previous}'}, artifacts: [{path: '{needs.x}'}]}]":                           {"4:36: {previous} can stand only in a parameter", "4:70: {needs.x} can stand only"},
		start + "  jobs: [{name: x, cmake: {A: b c}}]":                                                                           {"4:31: the value of A holds white space"},
		start + "  jobs: [{name: x, cmake: {-DA: 1}}]":                                                                           {`4:28: "-DA" is not a CMake variable`},
		start + "  jobs: [{name: x, parameters: {A: {sha}, CI_BOT_RUN: 1}}]":                                                     {"4:36: expected a single value; put quotes", "4:43: ci-bot sets CI_BOT_RUN"},
		start + "  jobs: [{name: x, parameters: {A: '{shaa}'}}]":                                                                 {`4:36: unknown placeholder {shaa}; try "sha"`},
		start + "  jobs: [{name: x, cmake: {A: 1}, parameters: {CMAKE_ARGS: z}}]":                                                {"4:48: CMAKE_ARGS would replace"},
		start + "  jobs: [{name: x, jenkins: {path: 'https://h/job/x'}}]":                                                        {"4:36: write the path as the job's full name"},
		start + "  statusPrefix: ci-bot\n  jobs: [{name: Gate}]":                                                                 {"5:17: the status"},
		start + "  access: {admins: {teams: [core]}}\n  jobs: [{name: x}]":                                                       {"4:29: write the team"},
		start + "  axes: {sha: {a: {}}, e: {}}\n  jobs: [{name: x}]":                                                             {`4:10: axis "sha" has the name`, `4:27: axis "e" has no values`},
		start + axes + "  jobs: [{name: x, matrix: {l: [a, a, c], m: [a]}}]":                                                     {`5:36: value "a" is listed twice`, `5:39: axis "l" has no value "c"`, `5:43: unknown axis "m"`},
		start + axes + "  jobs: [{name: x, matrix: {l: [b]}}]":                                                                   {`5:28: job "x" has no variant`},
		start + axes + "  jobs: [{name: x, matrix: {l: a}}]":                                                                     {"5:32: expected a list"},
		start + axes + "  jobs: [{name: x, exclude: [{l: a}]}]":                                                                  {`5:31: axis "l" is not in this job's matrix`},
		start + axes + "  jobs: [{name: x, jenkins: {path: 'p/{l}'}}]":                                                           {`5:36: job "x" has no axis "l"`},
		start + axes + "  jobs: [{name: x, matrix: {l: [a]}, jenkins: {path: 'p/{ref}'}}]":                                       {`5:54: job "x" is multibranch`},
		start + "  jobs: [{name: x}]\n---\n" + start + "  jobs: [{name: x}]":                                                     {"7:15: a/b already has a Project, at f:2:15"},
		start + "  parameters: {HEAD_SHA: x}\n  jobs: [{name: x}]":                                                               {"4:16: HEAD_SHA tells the job"},
		start + "  jobs: [&x {name: x, jenkins: {path: 'p/{ref}'}}, {<<: *x, name: y}]":                                          {`4:39: jobs "x" and "y" would share`},
		start + "  branches: ['v[1']\n  gate: {require: [ci-bot/gate, CI/jenkins/x]}\n  jobs: [{name: x}]":                       {`4:14: "v[1" is neither`, "5:19: ci/jenkins/x is ci-bot's own", "5:20: the gate cannot"},
		start + "  breakages: {find: true}\n  jobs: [{name: x}]":                                                                 {"4:14: breakages needs branches"},
		start + "  breakages: {rerun: true, buildsPerDay: 0}\n  branches: [master]\n  jobs: [{name: x}]":                         {"4:42: buildsPerDay must be at least 1"},
		start + "  failures: {retryOn: [flaky]}\n  jobs: [{name: x}]":                                                            {"4:23: retryOn needs retries"},
		start + "  failures: {retries: 1, retryOn: [flakes]}\n  jobs: [{name: x}]":                                               {"4:36: expected infrastructure or flaky"},
		start + "  failures: {retries: 6, infrastructure: ['(', 'a*']}\n  jobs: [{name: x}]":                                     {"4:23: retries is over", "4:43: not a regular", "4:48: this pattern matches"},
		start + "  jobs: [{name: x, artifacts: [{path: ../a, maxSize: '1,5MB', maxGrowth: 5, when: {l: a}}]}]":                   {"4:39: an artifact needs", "4:54: expected a size", "4:74: expected a share", `4:84: axis "l"`},
		start + "  greeting: Hi {authr}\n  jobs: [{name: x, paths: {include: ['!a']}}]":                                          {`4:13: unknown placeholder {authr}; try "author"`, `5:38: "!a" is neither`},
		start + "# Jos\xe9\n":                                {"4:6: not valid YAML: the file is not in UTF-8"},
		start + "# é\x1b\n":                                  {"4:4: not valid YAML: control characters"},
		start + "  branches:\n    - **/x":                    {"5:7: not valid YAML: put quotes round a value that starts with *"},
		"spec:\n  jenkins:\n    path: {job}/x":               {"3:16: not valid YAML: put quotes round a value that starts with {"},
		start + `  jobs: [{name: x, cmake: {"A\nB": a b}}]`:  {`4:28: "A\nB" is not`, `4:36: the value of A\nB holds`},
		start + "  jobs: [{name: x, branches: [master v1]}]": {`4:31: "master v1" holds white space`},
		start + axes + "  parameters: {A: '{zzzzzz}'}\n  jobs: [{name: x}, {name: y, matrix: {l: [a]}}]": {"5:19: unknown placeholder"},
		"a: &a " + strings.Repeat("x", 1<<19) + "\nb: [" + strings.Repeat("*a,", 20) + "]":               {"1:1: with its aliases written out, the file is over the limit of 8 MiB"},
		strings.Repeat("{<<: ", MaxDepth+1) + "{}" + strings.Repeat("}", MaxDepth+1):                     {"1:1: with its aliases written out, the file is over the limit of 100 levels"},
		"a: &a [*a]":                       {"1:1: with its aliases written out"},
		aliasBomb():                        {"1:1: with its aliases written out, the file is over the limit of 100000"},
		matrixOf(64, 2):                    {`5:28: with job "x" the project is over the limit of 1000 variants`},
		strings.Repeat("#", MaxFileSize+1): {"1:1: the file is over the limit of 1 MiB"},
	} {
		_, err := parse(text)
		faults, _ := errors.AsType[Faults](err)
		ok := len(faults) == len(want)
		for i := 0; ok && i < len(want); i++ {
			ok = strings.HasPrefix(faults[i].String(), "f:"+want[i])
		}
		if !ok {
			t.Errorf("%.200s\ngot:\n%v\nwant: %q", text, err, want)
		}
	}
	if _, err := parse(matrixOf(3, 10)); err != nil {
		t.Error("1,000 variants are within the limit:", err)
	}
	if _, err := parse(strings.Repeat("[", 100_000)); err == nil || !strings.Contains(err.Error(), "depth") {
		t.Error("deep nesting:", err)
	}
}

func TestValuesAsPeopleWriteThem(t *testing.T) {
	typed := testenv.Must(parse(start + `  statusPrefix: null
  greeting: ~
  failures:
    infrastructure:
      - |
        no space left: \w+
  jobs:
    - name: null
      jenkins: {path: null}
    - name: b
      needs: [null, null]
      jenkins:
        path: >
          mb/{ref}
      parameters:
        N: null
        TEXT: |
          line
`))(t)[0]
	clean := testenv.Must(parse(start + `  failures: {infrastructure: ['no space left: \w+']}
  jobs: [{name: "null"}, {name: b, needs: ["null"], jenkins: {path: "mb/{ref}"}, parameters: {N: "null", TEXT: "line\n"}}]
`))(t)[0]
	if diff := cmp.Diff(clean.Spec, typed.Spec); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyASoundDocumentIsWrittenOut(t *testing.T) {
	for extra, sound := range map[string]bool{"": true, "  unknown: [[[x]]]": false, "  branches: ['[']": false} {
		projects := newReader().file(File{"f", []byte(start + "  jobs: [{name: x}]\n" + extra)})
		if text := projects[0].Source().Text; (text != "") != sound {
			t.Errorf("with %q the source is %q", extra, text)
		}
	}
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestMemoryGrowsWithTheFile(t *testing.T) {
	for name, spec := range map[string]func(n int) string{
		"unknown values": func(n int) string {
			return "  axes: {a: {" + numbered("a-value-of-the-axis-%d,", 4*n) + "}}\n  jobs: [{name: x, matrix: {a: [" + numbered("no-value-of-the-axis-%d,", 4*n) + "]}}]"
		},
		"unknown placeholders": func(n int) string {
			return "  parameters: {A: '" + numbered("{x%d}", n) + "'}\n  jobs: [" + numbered("{name: j%d},", n) + "]"
		},
		"cycles": func(n int) string {
			lines := []string{"  jobs:"}
			for i := range n {
				lines = append(lines, fmt.Sprintf("    - {name: %090d, needs: [%090d, %090d]}", i, (i+1)%n, 0))
			}
			return strings.Join(lines, "\n")
		},
		"exclude": func(n int) string {
			values := numbered("V_%d,", n)
			return "  axes: {a: {" + values + "}}\n  jobs: [{name: x, matrix: {a: [" + values + "]}, exclude: [" + strings.Repeat("{a: V_1},", n) + "]}]"
		},
	} {
		allocated := func(n int) uint64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, _ = parse(start + spec(n))
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		if small, large := allocated(200), allocated(800); large > 7*small {
			t.Errorf("%s: four times the text takes %d times the memory", name, large/small)
		}
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	return text
}

func matrixOf(axes, values int) string {
	var defined, used, list []string
	for v := range values {
		list = append(list, fmt.Sprint("v", v))
	}
	for a := range axes {
		defined = append(defined, fmt.Sprintf("a%d: {%s}", a, strings.Join(list, ", ")))
		used = append(used, fmt.Sprintf("a%d: [%s]", a, strings.Join(list, ", ")))
	}
	return start + "  axes: {" + strings.Join(defined, ", ") + "}\n  jobs: [{name: x, matrix: {" + strings.Join(used, ", ") + "}}]"
}

func TestLoadAFolder(t *testing.T) {
	dir := t.TempDir()
	if _, err := Load(dir); err == nil {
		t.Error("an empty folder was accepted")
	}
	good := start + "  jobs: [{name: x}]"
	for name, text := range map[string]string{"a.yaml": good, "b.YML": strings.Replace(good, "a/b", "a/c", 1), ".a.yaml": "[", "notes.txt": "["} {
		testenv.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	if projects := testenv.Must(Load(dir))(t); len(projects) != 2 {
		t.Errorf("got %d projects", len(projects))
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{string(shipped.Jobs), aliasBomb(), matrixOf(2, 2), start + "  jobs: [&a {name: x, needs: [y]}, {<<: *a, name: y}]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		projects, err := parse(text)
		faults, _ := errors.AsType[Faults](err)
		if (len(projects) == 0) == (len(faults) == 0) {
			t.Fatalf("%d projects, and %v", len(projects), err)
		}
		for _, fault := range faults {
			if fault.Line < 1 || fault.Column < 1 || strings.Contains(fault.Message, "\n") {
				t.Errorf("not one line with a place: %q", fault)
			}
		}
		for _, p := range projects {
			for i := range p.Jobs {
				if n := len(p.Combinations(&p.Jobs[i])); n < 1 || n > MaxVariants {
					t.Errorf("job %s has %d variants", p.Jobs[i].Name, n)
				}
			}
		}
	})
}
