package commands

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// spell writes the commands to "bot" in a short form: run[a b];cancel(c).
func spell(body string) string {
	var all []string
	for _, c := range For(Parse(body), "bot") {
		form := "(" + strings.Join(c.Words, " ") + ")"
		if c.Bracketed {
			form = "[" + strings.Join(c.Words, " ") + "]"
		}
		all = append(all, string(c.Verb)+form+c.Excess)
	}
	return strings.Join(all, ";")
}

// spelt checks that each comment is spelt as given.
func spelt(t *testing.T, comments map[string]string) {
	t.Helper()
	for body, want := range comments {
		if got := spell(body); got != want {
			t.Errorf("%.200q: got %.200s, want %s", body, got, want)
		}
	}
}

func TestGrammar(t *testing.T) {
	spelt(t, map[string]string{
		"@bot run ci":                                                 "run()",
		"@BOT Re-Run CI [A,b  c]":                                     "run[A b c]",
		"@bot rerun ci[a]":                                            "run[a]",
		"@bot run ci <a>":                                             "run(a)",
		"@bot run ci ... [a]":                                         "run[a]",
		"@bot run\nci [a]":                                            "run[a]",
		"@bot run ci\n[a]":                                            "run[a]",
		"@bot run ci\n[log](x)":                                       "run()",
		"@bot run ci [a] [b], [c] and [d] [log](x)":                   "run[a b c d]",
		"@bot run ci []":                                              "run[]",
		"@bot, please run ci: a, b":                                   "run(a b)",
		"@bot[bot] run [a]":                                           "run[a]",
		"@bot run ci.":                                                "run()",
		"@bot run ci a. All else passed":                              "run(a)",
		"@bot run ci a\nb":                                            "run(a)",
		"@bot run ci [a,\r\n b] c":                                    "run[a b]",
		"@bot run ci [a, b\n\n[c]":                                    "run[a b]",
		"@bot run ci [*/static, */shared]":                            "run[*/static */shared]",
		"@bot run ci */static */shared":                               "run(*/static */shared)",
		"@bot run ci [`a`, \"b\", ‘c’]":                               "run[a b c]",
		"@bot run ci `[a, b]`":                                        "run[a b]",
		`@bot run ci \[a\_b, \*/c\]`:                                  "run[a_b */c]",
		"@bot\u00a0run\u00a0ci 【a，b】":                                 "run[a b]",
		"@bot run ci [os = linux]":                                    "run[os=linux]",
		"@bot run ci/jenkins/edge":                                    "run(ci/jenkins/edge)",
		"@bot run ci-lint":                                            "run(ci-lint)",
		"@bot run ci a<br>b":                                          "run(a)",
		"@bot run ci <!-- a -->":                                      "run()",
		"**@bot run ci a**":                                           "run(a)",
		"_@bot run ci [a]_":                                           "run[a]",
		"**@bot** run ci [a]":                                         "run[a]",
		"\ufeff@bot help":                                             "help()",
		"Flaky (@bot run ci [a]) again":                               "run[a]",
		"@bot cancel a @bot run b\n@bot help":                         "cancel(a);run(b);help()",
		"- @bot run a\n- @bot cancel":                                 "run(a);cancel()",
		"# @bot run a":                                                "run(a)",
		"`@bot run ci [*/a]`\n":                                       "run[*/a]",
		"> quoted\n\n@bot run a":                                      "run(a)",
		"<!-- note -->@bot run a":                                     "run(a)",
		"<details>\n@bot run a\n</details>":                           "run(a)",
		"<pre>x</pre>\n\n@bot run a":                                  "run(a)",
		"请 @bot run ci [a]。":                                          "run[a]",
		"```\nFrom: a\nDate: b\n```\n@bot run a":                      "run(a)",
		"@bot run a\n\nFrom: x\nSent: Monday\n\n@bot run b":           "run(a)",
		"On 1 May, x wrote:\n> @bot run b\n\n@bot run a":              "run(a)",
		"@bot run a\n\nOn 1 May 2020, x wrote:\n\n@bot run b":         "run(a)",
		"@bot run a\n-----Original Message-----\n@bot run b":          "run(a)",
		"@bot run a\n\n____\n**Von:** x\n**Gesendet:** y\n@bot run b": "run(a)",
		"@bot run a\n________\nFrom: x <a@b.example>\nSent: y\n@bot run b": "run(a)",
	})
}

func TestNotCommands(t *testing.T) {
	for _, body := range []string{
		"@bot", "@bot thanks", "@bot running late", "@bot helped", "@bot run-time", "@bot\nrun ci", "@bot-2 run ci", "@robot run ci", "@bot/team run ci",
		"me@bot run ci", "https://example.org/@bot run ci", "> @bot run ci", "> a\n@bot run ci", "- > @bot run ci",
		"```\n@bot run ci\n```", "~~~\n@bot run ci", "    @bot run ci", "- a\n  ```\n  @bot run ci\n  ```",
		"Type `@bot run ci` here", "`@bot run ci` did it", "`type @bot run ci`", "<!-- @bot run ci -->", "a <!--\n@bot run ci\n-->", "<!--\n\n@bot run ci",
		"<blockquote>\n\n@bot run ci\n\n</blockquote>", "a <code>@bot run ci</code>", "<pre>\n@bot run ci\n</pre>", `[a](x "@bot run ci")`,
	} {
		if got := spell(body); got != "" {
			t.Errorf("%q: got %s", body, got)
		}
	}
}

func TestArguments(t *testing.T) {
	const id = "0123456789abcdef0123456789abcdef01234567"
	for body, want := range map[string]Command{
		"ok `" + strings.ToUpper(id) + "`.":   {Verb: OK, Commit: id},
		"ok to test":                          {Verb: OK},
		"ok " + id + "x":                      {Verb: OK, Text: id + "x"},
		"hold: until *v2* is out\nThanks":     {Verb: Hold, Text: "until *v2* is out"},
		"hold.":                               {Verb: Hold},
		"merge this, please!":                 {Verb: Merge},
		"merge " + id[:7]:                     {Verb: Merge, Commit: id[:7]},
		"merge when green 🚀. Good work":       {Verb: Merge},
		"merge once #45":                      {Verb: Merge, Text: "once #45"},
		"merge?":                              {Verb: Merge, Text: "?"},
		"merge\ncancel":                       {Verb: MergeCancel},
		"merge\n" + id:                        {Verb: Merge, Commit: id},
		"cancel merge":                        {Verb: MergeCancel},
		"merge CANCEL":                        {Verb: MergeCancel},
		"merge conflicts again":               {Verb: Merge, Text: "conflicts again"},
		"override " + id + " [a] - disk full": {Verb: Override, Commit: id, Words: []string{"a"}, Bracketed: true, Text: "disk full"},
		"override [a] " + id + " disk full":   {Verb: Override, Commit: id, Words: []string{"a"}, Bracketed: true, Text: "disk full"},
		"override [a]\ndefaced [log](x)":      {Verb: Override, Words: []string{"a"}, Bracketed: true, Text: "defaced [log](x)"},
		"override a, b: no disk":              {Verb: Override, Words: []string{"a", "b"}, Text: "a, b: no disk"},
	} {
		want.To = "bot"
		if diff := cmp.Diff([]Command{want}, Parse("@bot "+body)); diff != "" {
			t.Errorf("%q: %s", body, diff)
		}
	}
	if got, _ := Parse("@bot override `a`, b: no disk")[0].Reason([]string{"a", "b"}); got != "no disk" {
		t.Errorf("the reason after two names: %q", got)
	}
}

func TestCommentsGiveWhatTheirCleanFormsDo(t *testing.T) {
	for typed, clean := range map[string]string{
		"@bot\u200b run ci [a]":                 "@bot run ci [a]",
		"@bot run ci [\u2060a\u200e, b\u00adc]": "@bot run ci [a, bc]",
		"@\u200bbot run a\n@bot help":           "@bot help",
		"@\u2060bot run a":                      "",
		"hi\r/retest":                           "hi\n/retest",
		"/hold cancel.":                         "/unhold",
		"/test\u3000a":                          "/test a",
		"@bot re\u2011run a":                    "@bot run a",
		"@bot run ci <!-- b --> [a]":            "@bot run ci [a]",
		"@bot run ci [a, <!-- b] -->c]":         "@bot run ci [a, c]",
		"@bot merge <!-- x -->once #45 lands":   "@bot merge once #45 lands",
		"@bot run ci **a, b**":                  "@bot run ci a, b",
		"@bot run ci [**a**, **b-***]":          "@bot run ci [a, b-*]",
		"@bot run ci [a；b]":                     "@bot run ci [a, b]",
		"@bot run ci（a）":                        "@bot run ci a",
		"@bot run ci a。all":                     "@bot run ci a",
		"@bot run ci a！all":                     "@bot run ci a",
	} {
		if diff := cmp.Diff(Parse(clean), Parse(typed)); diff != "" {
			t.Errorf("%q: %s", typed, diff)
		}
	}
}

func TestNamesAndPatternsAreKeptWhole(t *testing.T) {
	spelt(t, map[string]string{
		"@bot run ci [cuda1?, ?in]": "run[cuda1? ?in]",
		"@bot run ci ?in, a? b":     "run(?in a)",
		"@bot run ci [**/a, **/b]":  "run[**/a **/b]",
		"@bot run ci-*":             "run(ci-*)",
		"@bot run ci.lint":          "run(ci.lint)",
		"@bot run ci=fast":          "run(ci=fast)",
	})
}

func TestTextIsKeptWhole(t *testing.T) {
	for body, want := range map[string]string{
		"@bot merge @alice merged hers":      "@alice merged hers",
		"@bot merge, @alice ok?":             ", @alice ok",
		"@bot merge. @alice ok?":             "",
		"@bot merge @bot help":               "",
		"@bot hold until @alice OKs it":      "until @alice OKs it",
		"/hold cancelled release":            "cancelled release",
		"@bot override [a] @alice okayed it": "@alice okayed it",
		`@bot override \[a\] C:\tmp – full`:  `C:\tmp – full`,
		"@bot override 【a】：磁盘满了，没空间。":        "磁盘满了，没空间。",
	} {
		if got := Parse(body); len(got) == 0 || got[0].Text != want {
			t.Errorf("%q: got %+v, want the text %q", body, got, want)
		}
	}
	if got, _ := Parse(`@bot override a\_b，c: C:\tmp is full`)[0].Reason([]string{"a_b", "c"}); got != `C:\tmp is full` {
		t.Errorf("the reason after a list without brackets: %q", got)
	}
}

func TestKubernetessSpelling(t *testing.T) {
	var got []string
	for _, c := range Parse("/test a b\r\n/retest\n@bot help\n /HOLD soon\n/hold cancel\n/override a why\n\nsee /test x\n/testing\n/test/data.txt\n\n> /retest\n\n```\n/hold\n```") {
		got = append(got, c.To+string(c.Verb)+" "+strings.Join(c.Words, ","))
	}
	if diff := cmp.Diff([]string{"/run a,b", "/run failed", "bothelp ", "/hold ", "/unhold ", "/override a,why"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestLimits(t *testing.T) {
	spelt(t, map[string]string{
		strings.Repeat("@bot help\n", MaxCommands+1):                "help()50 commands",
		"@bot run [" + strings.Repeat("a,", MaxWords+1) + "]":       "run()1000 words in its lists",
		"@bot run a\n\n" + strings.Repeat("> ", MaxNesting+1) + "x": "run()100 levels of nesting",
		"@bot run a\n" + strings.Repeat("[a](", MaxLinks+1):         "run()1000 links",
		"@bot run a\n" + strings.Repeat("x", MaxBytes):              "run()262144 bytes",
		// What stops a merge is kept, unless it is quoted.
		strings.Repeat("@bot hold\n", MaxCommands+1):                                                        "hold()",
		"@bot merge cancel\n@bot run a\n\n> @bot hold\n\n`@bot hold` " + strings.Repeat("[a](", MaxLinks+1): "merge cancel();run()1000 links",
		"@bot override cancel [" + strings.Repeat("a,", MaxWords+1) + "]":                                   "override cancel()1000 words in its lists",
		"@bot run all except " + strings.Repeat("a,", MaxWords):                                             "run()1000 words in its lists",
		"@bot run\n" + strings.Repeat("- a*\n", MaxWords+1):                                                 "run()1000 words in its lists",
		"@bot run a\n" + strings.Repeat("- prose\n", MaxWords+1):                                            "run(a)",
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"@bot run ci [a, `b`]", "**@bot cancel a**\n> x", "<b>@bot help</b><!-- -->", "- *@bot re-run*\n\n`@x ok`",
		"@bot test all but a with -DX=1 a/b#1 on main:\n- [x] a\n- ~~b~~", "LGTM. @bot merge 👍\n/hold cancel\n@bot hlep",
		"@bot override a / b，c except 【d】: <del>x</del> why", "@bot override cancel [a except b]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if len(body) > MaxBytes/4 || tooLarge(strings.ReplaceAll(body, "\r", "\n")) != "" || strings.Contains(body, "\r") {
			return
		}
		found := Parse(body)
		if diff := cmp.Diff(found, Parse(strings.ReplaceAll(body, "\n", "\r\n"))); diff != "" {
			t.Errorf("CRLF changes the commands: %s", diff)
		}
		for _, c := range found {
			c.Reason(c.Words) // it must not panic
			words := slices.Concat(c.Words, slices.Concat(c.More.Lines...))
			if c.Except != nil {
				words = append(words, c.Except.Words...)
			}
			for _, word := range words {
				if word == "" || strings.ContainsAny(word, " \n,") {
					t.Errorf("%q is no word", word)
				}
			}
		}
		for _, c := range Parse("> " + strings.ReplaceAll(body, "\n", "\n> ")) {
			t.Errorf("quoting repeats %+v", c)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for name, filler := range map[string]string{"prose": "some words ", "brackets": "[", "links": "[a](" + strings.Repeat("x", 62), "emphasis": "*a **b ", "ticks": "`a``", "mentions": "@bot run [", "tags": "<a ",
		"merges": "@bot merge ", "tests": "@bot test ", "near misses": "@bot hello\n", "strikes": "~~a ~b~ ", "bullets": "- a\n"} {
		body := "@bot run ci\n\n" + strings.Repeat(filler, 65000/len(filler))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Parse(body)
			}
		})
	}
}
