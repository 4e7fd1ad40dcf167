package commands

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ci-bot/internal/testenv"
)

const fullID = "0123456789abcdef0123456789abcdef01234567"

// meant lists the verbs of a comment's commands to ci-bot, with a "?" after each that is not the whole of its sentence.
func meant(body string) string {
	var verbs []string
	for _, c := range For(Parse(strings.ReplaceAll(body, "SHA", fullID)), "bot", Slash) {
		verb := string(c.Verb)
		if c.Before != "" || c.Verb.standsAlone() && c.Verb != Override && c.Text != "" {
			verb += "?"
		}
		verbs = append(verbs, verb)
	}
	return strings.Join(verbs, ", ")
}

func wantMeant(t *testing.T, comments map[string][]string) {
	t.Helper()
	for want, bodies := range comments {
		for _, body := range bodies {
			if got := meant(body); got != want {
				t.Errorf("%q: got %q, want %q", body, got, want)
			}
		}
	}
}

func TestTheWholeOfASentence(t *testing.T) {
	wantMeant(t, map[string][]string{
		"merge": {
			"@bot merge", "LGTM, @bot merge please.", "Looks good to me, thanks! @bot merge", "Thanks @alice, @bot merge it", "@alice thanks, @bot merge", "OK @bot merge this PR",
			"The docs can wait. @bot merge", "Ready? @bot merge", "I read it all\n@bot merge", "@bot merge\n\nonce more, well done", "@bot merge.\nWell done on the docs",
			"@bot merge\nThanks for the contribution!", "@bot merge, thanks for fixing this", "@bot merge 🚀🎉", "👍🏽 @bot merge :shipit:", "+1 @bot merge!!", "**@bot merge**",
			"**LGTM.** @bot merge", "- @bot merge", "1. @bot merge", "## @bot merge", "`@bot merge`", "<p>@bot merge</p>", "Not before.<br>@bot merge", "@bot merge <!-- later -->",
			"@bot merge `SHA`\r\n", "@bot merge\nSHA", "@bot merge when CI is green", "~~Not yet~~ @bot merge", "@bot merge\n/lgtm", "@bot merge\n@label-bot add [x]",
			"> Should we?\n\n@bot merge", "看过了。@bot merge 谢谢", strings.Repeat("A long review. ", 100) + "@bot merge", "@bot merge. @alice ok?", "@bot merge :)",
		},
		"merge?": {
			"Nobody should @bot merge this.", "Please don't @bot merge", "Do NOT **@bot merge**", "Should I @bot merge", "If it passes, @bot merge", "❌ @bot merge",
			"Type e.g. @bot merge", "Do not... @bot merge", "Only for v1.2 @bot merge", `"@bot merge"`, "- [ ] @bot merge", "| @bot merge |", "`never` @bot merge", "@alice @bot merge",
			"@bot merge ❌", "@bot merge 👎", "@bot merge :x:", "@bot merge -1", "@bot merge. 🛑", "@bot merge?", "@bot merge!?", "@bot merge？", "@bot merge... not",
			"@bot merge\nonce #45 lands", "@bot merge SHA\r\nonce #45 lands", "@bot merge,\nbut not yet", "@bot merge<br>once #45 lands", "**@bot merge** once #45 lands",
			"<b>@bot merge</b> tomorrow", "@bot merge\n- after the release", "@bot merge\n@alice ok?", "@bot merge\n@alice hold on", "@bot merge <later>", "@bot merge, no thanks",
			"Never " + strings.Repeat("please ", 100) + "@bot merge", "@bot merge\nThanks, but wait for #45",
		},
		"ok":        {"@bot ok SHA", "LGTM, @bot ok SHA thanks", "/ok-to-test SHA"},
		"ok?":       {"Is it @bot ok SHA", "@bot ok SHA if the script is safe", "/ok-to-test SHA\nafter the fix"},
		"unhold":    {"@bot unhold", "The docs are in. @bot unhold please", "/unhold\n/lgtm"},
		"unhold?":   {"Don't @bot unhold", "@bot unhold after the release", "/unhold when #45 lands", "/hold cancel?"},
		"override":  {"@bot override [a] don't ask ❌\nonce more", "Thanks. @bot override a flaky"},
		"override?": {"We could @bot override [a] as it is flaky"},

		"unhold, merge":   {"@bot unhold\n@bot merge", "@bot unhold @bot merge", "@bot unhold and @bot merge", "- @bot unhold\n- @bot merge", "/unhold\n@bot merge"},
		"run, merge":      {"@bot run ci [a], then @bot merge", "@bot run ci and @bot merge", "@bot run ci a. @bot merge"},
		"merge, run":      {"@bot merge\n@bot run ci a", "@bot merge\n/retest"},
		"run, merge?":     {"Don't @bot run ci and @bot merge", "@bot run ci but don't @bot merge"},
		"unhold?, merge?": {"Don't @bot unhold and @bot merge", "@bot unhold or @bot merge", "@bot unhold and @bot merge are for committers"},
		"hold, unhold?":   {"@bot hold until I say @bot unhold"},
	})
}

func TestWhatTakesSomethingBack(t *testing.T) {
	wantMeant(t, map[string][]string{
		"hold": {"Somebody should @bot hold this ❌", "@bot hold off", "@bot hold cancel the release first", "@bot hold cancellation is broken", "/hold\ncancel"},
		"merge cancel": {
			"No, wait, @bot merge cancel until Monday", "@bot merge, cancel", "@bot merge - please cancel", "@bot merge SHA cancel", "@bot merge cancelled",
			"@bot cancel merge please", "@bot cancel the merge, it is broken", "@bot merge `cancel`",
		},
		"unhold":          {"@bot hold cancel", "@bot HOLD: Cancel, thanks", "@bot hold cancel please", "@bot cancel hold", "@bot cancel my hold.", "/hold cancel"},
		"unhold?":         {"@bot hold cancel once #45 lands", "Don't @bot hold cancel"},
		"override cancel": {"@bot override cancel", "Oops, @bot override SHA cancel [a]", "@bot cancel the override [a]", "/override cancel a"},
		"override":        {"@bot override cancel-test it hangs", "@bot override [a] cancel does not work on it", "@bot override [a] cancelled", "@bot override a cancelled"},
		"cancel":          {"@bot cancel merge-check", "@bot cancel [merge]", "@bot cancel hold/static"},
	})
}

func TestEverydayVerbsBeginASentence(t *testing.T) {
	spelt(t, map[string]string{
		"@bot test":                       "run()",
		"@bot please test ci [a]":         "run[a]",
		"@bot retest":                     "run(failed)",
		"@bot re-try this please":         "run(failed)",
		"@bot retest []":                  "run[]",
		"A flake. Please @bot retry a":    "run(a)",
		"Why did the @bot test fail":      "",
		"Does @bot retry by itself?":      "",
		"@bot hold until the @bot test":   "hold()",
		"@bot testing is slow these days": "",
	})
}

func TestStruckOutText(t *testing.T) {
	spelt(t, map[string]string{
		"~~@bot merge~~":                        "",
		"~@bot run ci~":                         "",
		"@bot ~~merge~~":                        "",
		"~~@bot~~ merge":                        "",
		"~~first\n**@bot merge**~~":             "",
		"<del>@bot merge</del>":                 "",
		"<s>\n\n@bot merge\n\n</s>":             "",
		"~~a\n/hold\nb~~":                       "",
		"~~@bot merge~~ @bot hold":              "hold()",
		"@bot run ci [~~`a`~~, b, <s>c</s>]":    "run[b]",
		"@bot run ci ~~a~~ b":                   "run(b)",
		"@bot run ci ~~a~~":                     "run[]",
		"It takes ~5 min. @bot run a. Or ~2 h":  "run(a)",
		"I fixed Foo<S> at last.\n\n@bot run a": "run(a)",
	})
}

func TestClauses(t *testing.T) {
	flag := Option{Flag: true, Name: "USE_X", Value: "OFF"}
	for text, want := range map[string]Clauses{
		"[a] with -DUSE_X=OFF tests=conv*":               {Options: []Option{flag, {Name: "tests", Value: "conv*"}}},
		"a with the cmake flags: `-DUSE_X=OFF`, -DY.":    {Options: []Option{flag, {Flag: true, Name: "Y"}}},
		`[a] (–DUSE_X=OFF and -DZ:STRING="x y")`:         {Options: []Option{flag, {Flag: true, Name: "Z:STRING", Value: "x y"}}},
		"with eclipse/omr#12@ABCDEF0, #7":                {Pulls: []Pull{{"eclipse/omr", 12, "abcdef0"}, {Number: 7}}},
		"a depends on https://example.org/b/c/pull/3":    {Pulls: []Pull{{Repository: "b/c", Number: 3}}},
		"[a] without eclipse/omr":                        {Without: []string{"eclipse/omr"}},
		"[a] on v1.x with -DUSE_X=OFF":                   {Branch: "v1.x", Options: []Option{flag}},
		"[a] on branch next, please":                     {Branch: "next"},
		"[a] on next":                                    {Branch: "next", BranchUnsure: true},
		"[a] on my branch":                               {},
		"a os=linux":                                     {},
		"[a] with luck, and -DUSE_X=OFF is not at fault": {},
	} {
		got := Parse("@bot run ci " + text)[0]
		if diff := cmp.Diff(want, got.Clauses); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestSpelling(t *testing.T) {
	for body, want := range map[string]string{
		"@bot RERUN ci [a,b] except c with -DX y=1 d/e#2@abcdef0 without f/g on main": "run [a, b] except [c] with -DX y=1 d/e#2@abcdef0 without f/g on main",
		"@bot override a but b: no disk":                                              "override a but b: no disk",
		"@bot override [a] except [b] no disk":                                        "override [a] except [b] no disk",
		"@bot override [a] but b is fine":                                             "override [a] but b is fine",
		"Never @bot merge abcdef0 again":                                              "Never merge abcdef0 again",
		"@bot hlep":                                                                   "hlep",
	} {
		if got := Parse(body)[0].String(); got != want {
			t.Errorf("%q: got %q, want %q", body, got, want)
		}
	}
}

func TestNearMisses(t *testing.T) {
	for want, bodies := range map[Verb][]string{
		Run:      {"@bot rnu ci", "@bot rn ci [a]", "@bot runci", "@bot run-ci [a]", "@bot runs ci", "@bot retrigger", "@bot rebuild this please", "@bot launch [a]", "@bot /retest", "@bot retyr"},
		Cancel:   {"@bot cancle a", "Oops\n**@bot stop**"},
		Help:     {"@bot hlep"},
		Hold:     {"@bot hodl for the release", "@bot please don't merge this yet", "@bot do not merge"},
		Unhold:   {"@bot un-hold", "@bot remove the hold"},
		Override: {"@bot overide [a] flaky", "@bot overwrite [a] flaky"},
		Merge:    {"@bot mrege", "@bot merg this", "- @bot marge"},
		OK:       {"@bot ok-to-test"},
		"": {
			"@bot hello", "@bot thanks", "@bot told me so", "@bot merged this yesterday", "@bot runs on Jenkins", "@bot tests are slow", "@bot build is broken", "@bot ran it twice",
			"@bot the CI is down", "@bot see [log](x)", "@bot don't run ci", "I typed @bot mrege", "> @bot mrege", "```\n@bot mrege\n```", "~~@bot mrege~~", "@alice mrege", "@bot run ci",
		},
	} {
		for _, body := range bodies {
			var got Verb
			for _, c := range For(Parse(body), "bot") {
				got += c.Nearest
			}
			if got != want {
				t.Errorf("%q: got a hint of %q, want %q", body, got, want)
			}
		}
	}
	want := "run, unknown"
	if got := meant(strings.Repeat("@bot mrege\n", MaxCommands) + "@bot run ci"); got != want {
		t.Errorf("near misses use up the limit, or are repeated: %s", got)
	}
}

func TestStoredKeys(t *testing.T) {
	for body, want := range map[string]string{
		"@bot run ci [a]": `"verb":"run","words":["a"],"bracketed":true`,
		"@bot retest except a with -DX=1 b/c#2 without d/e on next:\n- f": `"verb":"run","words":["failed"],"implied":true,"except":{"words":["a"],"certain":true},` +
			`"more":{"lines":[["f"]],"bulleted":true,"announced":true},"options":[{"flag":true,"name":"X","value":"1"}],"pulls":[{"repository":"b/c","number":2}],` +
			`"without":["d/e"],"branch":"next"`,
		"No @bot merge yet": `"verb":"merge","text":"yet","before":"No"`,
		"@bot hlep":         `"verb":"unknown","text":"hlep","nearest":"help"`,
	} {
		if got := testenv.Must(json.Marshal(Parse(body)))(t); string(got) != fmt.Sprintf(`[{"to":"bot",%s}]`, want) {
			t.Errorf("%q: got %s", body, got)
		}
	}
}

func TestWordsThatWouldTurnACommandIntoItsOpposite(t *testing.T) {
	if c := Parse("@bot cancel all besides edge")[0]; c.Except == nil || c.Except.Words[0] != "edge" {
		t.Errorf("besides: got %+v", c)
	}
	if c := Parse("@bot cancel all but I want edge to finish")[0]; c.Except == nil || !c.Except.Certain {
		t.Errorf("a wish to spare some builds is passed over: %+v", c)
	}
	if c := Parse("@bot override cancel, wrong PR")[0]; c.Verb != OverrideCancel || c.Words != nil {
		t.Errorf("a remark is taken for a list: %+v", c)
	}
}
