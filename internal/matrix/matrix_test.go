package matrix

import (
	"fmt"
	"strings"
	"testing"

	"ci-bot/internal/config"
	"ci-bot/internal/testenv"
)

const text = `spec:
  repository: a/b
  statusPrefix: ci/x
  jenkins: {path: "ci/{job}"}
  cmake: {A: project, B: project, "C:STRING": project}
  axes:
    link: {shared: {}, static: {cmake: {C: axis}, only: {os: linux}}}
    isa: {avx: {}, sse: {}}
  jobs:
    - {name: lint, jenkins: {path: "mb/{ref}"}}
    - {name: cpu, labels: {os: linux}, matrix: {link: [shared, static]}, cmake: {B: job, C: job}}
    - {name: unix-gpu, labels: {os: linux}, needs: [lint, cpu], matrix: {isa: [avx, sse], link: [shared, static]}, exclude: [{isa: sse, link: static}]}
    - {name: win, labels: {os: windows}, matrix: {link: [shared, static]}}
`

func expand(t *testing.T, text string) *Project {
	return Expand(testenv.Must(config.Parse(config.File{Text: []byte(text)}))(t)[0])
}

func joined(variants []*Variant) string {
	var all []string
	for _, v := range variants {
		all = append(all, v.Name)
	}
	return strings.Join(all, " ")
}

func TestExpand(t *testing.T) {
	p := expand(t, text)
	for _, c := range [][2]string{
		{joined(p.Variants), "lint cpu/shared cpu/static unix-gpu/avx/shared unix-gpu/avx/static unix-gpu/sse/shared win/shared"},
		{joined(p.Variant("unix-gpu/avx/static").Needs), "lint cpu/static"},
		{p.Variant("cpu/static").Parameters(Unfilled)["CMAKE_ARGS"], "-DA=project -DB=job -DC=axis"},
		{p.Variant("lint").Path(Target{Ref: "release/1#2"}), "mb/release%2F1%232"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestDefinitionFollowsWhatJenkinsIsAsked(t *testing.T) {
	definition := func(from, to string) string {
		return expand(t, strings.Replace(text, from, to, 1)).Variant("cpu/static").Definition
	}
	same := definition("", "")
	if definition("name: cpu,", "name: cpu, timeout: 1h,") != same || definition("C: job", "C: other") != same {
		t.Error("an edit that Jenkins cannot see changed the definition")
	}
	if definition("B: job", "B: other") == same || definition("ci/{job}", "new/{job}") == same {
		t.Error("a new flag or path left the definition as it was")
	}
}

func TestSelect(t *testing.T) {
	p := expand(t, text)
	for list, want := range map[string]string{
		"":                       joined(p.Variants) + " []",
		"[]":                     " []",
		"[failed]":               "win/shared []",
		"[WIN Unix_GPU/avx]":     "unix-gpu/avx/shared unix-gpu/avx/static win/shared []",
		"[*/static]":             "cpu/static unix-gpu/avx/static []",
		"[unix-*/sse/* l?nt]":    "lint unix-gpu/sse/shared []",
		"[os=windows isa=sse]":   "unix-gpu/sse/shared win/shared []",
		"[ci/x/lint ci/x/win/*]": "lint win/shared []",
		"[lnit win os=lin]":      "win/shared [{lnit lint false} {os=lin os=linux false}]",
		"[win/static]":           " [{win/static win/shared false}]",
		"lint thanks all":        "lint []",
		"lint and win":           "lint [{and  true}]",
		"lint unix-gpuu win":     "lint [{unix-gpuu unix-gpu true}]",
		"lint and */static":      "lint [{and  true}]",
		"lint and os=windows":    "lint [{and  true}]",
		"[lint?]":                "lint []",
		"[lin?]":                 "lint []",
		"lint and failed?":       "lint []",
		"wim lint":               " [{wim win true}]",
	} {
		s := p.Select(strings.Fields(strings.Trim(list, "[]")), strings.HasPrefix(list, "["), func(v *Variant) bool { return v.Job.Name == "win" })
		if got := fmt.Sprint(joined(s.Variants), " ", s.Unknown); got != want {
			t.Errorf("%q: got %q, want %q", list, got, want)
		}
	}
	s := p.Select([]string{"all", "cpu", "w*", "isa=avx"}, true, nil)
	if got := joined(p.filter(func(v *Variant) bool { return s.Named[v] })); got != "cpu/shared cpu/static" {
		t.Errorf("named: %s", got)
	}
}
