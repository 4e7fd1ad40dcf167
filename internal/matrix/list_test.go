package matrix

import (
	"fmt"
	"strings"
	"testing"
)

const longerNames = `spec:
  repository: a/b
  jenkins: {path: "{job}"}
  axes: {link: {shared: {}, static: {}}}
  jobs:
    - {name: sanity}
    - {name: make-check}
    - {name: miscellaneous, labels: {os: linux}}
    - {name: unix-gpu, matrix: {link: [shared, static]}}
    - {name: windows-cpu}
    - {name: windows-gpu}
    - {name: soak, trigger: manual, matrix: {link: [shared, static]}}
`

func TestSuggestions(t *testing.T) {
	p := expand(t, longerNames)
	for word, want := range map[string]string{
		"static": "*/static", "Statc": "*/static", "*/sttaic": "*/static", "make": "make-check", "check": "make-check", "misc": "miscellaneous",
		"windows": "windows-*", "gpu": "*-gpu", "gpu/static": "unix-gpu/static", "linux": "os=linux", "unix-gpu-static": "unix-gpu/static",
		"sanity/static": "sanity", "unix-gpu/statik": "unix-gpu/static", "snaity": "sanity", "fialed": "failed", "al": "all", "-sanity": "sanity",
		"ddd": "", "and": "", "macosx-x86_64": "",
	} {
		if got := p.Select([]string{word}, true, noneFailed).Unknown; len(got) != 1 || got[0].Nearest != want {
			t.Errorf("%q: got %v, want %q", word, got, want)
		}
	}
}

func TestAPatternNamesAManualJobByItsFirstPart(t *testing.T) {
	p := expand(t, longerNames)
	for pattern, want := range map[string]string{
		"soak/*": "soak/shared soak/static", "SOAK/st?tic": "soak/static", "ci/jenkins/soak/*ic": "soak/static",
		"soak*": "", "s?ak/*": "", "*/static": "", "unix-gpu/*": "",
	} {
		s := p.Select([]string{pattern}, true, noneFailed)
		if got := joined(p.filter(func(v *Variant) bool { return s.Named[v] })); got != want {
			t.Errorf("%q names %q, want %q", pattern, got, want)
		}
	}
}

func TestResolve(t *testing.T) {
	p := expand(t, text)
	w := strings.Fields
	for _, c := range []struct {
		list List
		want string
	}{
		{List{Words: w("cpu / static")}, "cpu/static []"},
		{List{Words: w("unix-gpu/ avx /static")}, "unix-gpu/avx/static []"},
		{List{Words: w("lint / win")}, "lint win/shared []"},
		{List{Words: w("cpu / nope")}, " [{cpu/nope cpu/shared false}]"},
		{List{Words: w("lint FOO=1")}, "lint [{FOO=1  false}]"},

		{List{Except: w("unix-gpu os=windows")}, "lint cpu/shared cpu/static []"},
		{List{Words: w("cpu win"), Except: w("failed")}, "cpu/shared cpu/static []"},
		{List{Words: w("cpu"), Except: w("no hurry")}, "cpu/shared cpu/static []"},
		{List{Words: w("cpu"), Except: w("no hurry"), ExceptCertain: true}, "unclear: no"},
		{List{Words: w("cpu"), Except: w("static")}, "unclear: static"},
		{List{Words: w("cpu"), Except: w("lnit")}, "cpu/shared cpu/static []"},
		{List{Words: w("cpu lint"), Except: w("lnit")}, "unclear: lnit"},
		{List{Words: w("lint cla"), Except: w("cla"), Checks: w("cla")}, "lint []"},

		{List{More: [][]string{{"lint"}, {"win"}, {"so", "sorry"}, {"cpu"}}}, "lint win/shared []"},
		{List{Words: w("failed"), Implied: true, More: [][]string{{"lint"}}}, "lint []"},
		{List{Words: w("failed"), Implied: true, More: [][]string{{"sorry"}}}, "win/shared []"},
		{List{Words: w("lint since these passed"), More: [][]string{{"win"}}}, "lint []"},
		{List{More: [][]string{{"lint", "win", "macos"}}, Announced: true}, "lint win/shared [{macos  false}]"},
		{List{More: [][]string{{"macos"}, {"lint"}}, Bulleted: true}, "lint [{macos  false}]"},
		{List{More: [][]string{{"macos"}}, Bulleted: true, Announced: true}, " [{macos  false}]"},
		{List{More: [][]string{{"macos"}}, Announced: true}, " [{macos  false}]"},
		{List{Words: w("lint"), More: [][]string{{"win", "timed", "out"}}, Bulleted: true, Announced: true}, "lint []"},
	} {
		s := p.Resolve(c.list, func(v *Variant) bool { return v.Job.Name == "win" })
		got := fmt.Sprint(joined(s.Variants), strings.Join(s.Checks, " "), " ", s.Unknown)
		if s.Unclear != nil {
			got = joined(s.Variants) + "unclear: " + s.Unclear.Name
		}
		if got != c.want {
			t.Errorf("%+v: got %q, want %q", c.list, got, c.want)
		}
	}
}
