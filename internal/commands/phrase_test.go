package commands

import (
	"strings"
	"testing"
)

func testVocabulary(tb testing.TB) Vocabulary {
	v := Vocabulary{Names: []string{"swift-ci"}}
	for _, row := range [][]string{
		{"jenkins test {job}", "run ci [{job}]"},
		{"jenkins test make check", "run ci [make-check]"},
		{"jenkins test {job} {platform}", "run ci [{job}/{platform}]"},
		{"jenkins test {job} depends {pull}", "run ci [{job}] with {pull}"},
		{"jenkins test docs", "@bot run ci [sphinx]"},
		{"@swift-ci Please test and merge.", "run ci", "merge"},
		{"@swift-ci merge {job}", "run ci [{job}]"},
		{`/bot run --stages "{list}"`, "run ci [l0] with stages={list}"},
		{"do not land", "hold"},
	} {
		phrase, err := NewPhrase(row[0], row[1:])
		if err != nil {
			tb.Fatal(err)
		}
		v.Phrases = append(v.Phrases, phrase)
	}
	return v
}

func TestPhrases(t *testing.T) {
	v := testVocabulary(t)
	for body, want := range map[string]string{
		"jenkins test make check":                       "run [make-check]",
		"\ufeffJenkins  TEST\u00a0make check. \r\n":     "run [make-check]",
		"Thanks!\r\n\r\n jenkins test api\r\nIt flaked": "run [api]",
		"jenkins test api!":                             "run [api]",
		"jenkins test docs":                             "run [sphinx]",
		"@swift-ci: jenkins test api":                   "run [api]",
		"jenkins test `api`":                            "run [api]",
		"jenkins test a,b x, y":                         "run [a/x, a/y, b/x, b/y]",
		"jenkins test sanity ALL":                       "run [sanity/*]",
		"jenkins test a depends o/r#1,o/s#2":            "run [a] with o/r#1 o/s#2",
		`/bot run --stages "A10-1, H100-2"`:             "run [l0] with stages=A10-1,H100-2",
		"@swift-ci cancel\njenkins test a\ndo not land": "cancel; run [a]; hold",

		"@Swift-CI, please test and merge":                                           "run; merge",
		"@swift-ci please test and merge\njenkins test a":                            "run; merge; run [a]",
		"@swift-ci please test and merge.\nIt is urgent":                             "run; merge",
		"@swift-ci please test and merge\nonce #45 is in":                            "run; merge once #45 is in",
		"@swift-ci merge\njenkins test a":                                            "merge; run [a]",
		"@swift-ci merge cancel":                                                     "merge cancel",
		"jenkins test a" + strings.Repeat("\ndo not land", 60):                       "run over 50 commands; hold",
		"jenkins test " + strings.Repeat("a,", 40) + "a " + strings.Repeat("x,", 40): "run over 1000 words in its lists",

		"please jenkins test api":                            "",
		"jenkins test api is what I typed":                   "",
		"jenkins test api?":                                  "",
		"@alice jenkins test api":                            "",
		"> jenkins test api":                                 "",
		"> He said\njenkins test api":                        "",
		"`jenkins test api`":                                 "",
		"```\njenkins test api\n```":                         "",
		"    jenkins test api":                               "",
		"<pre>\njenkins test api\n</pre>":                    "",
		"<!--\njenkins test api\n-->":                        "",
		"- jenkins test api":                                 "",
		"~~jenkins test api~~":                               "",
		"jenkins test sanity ~~xlinux~~":                     "",
		"jenkins test a],b":                                  "",
		"jenkins test ,":                                     "",
		"@bot run ci":                                        "",
		"Hi\n\n-----Original Message-----\njenkins test api": "",
	} {
		var got []string
		for _, c := range For(v.Parse(body), v.Names...) {
			if text := c.String(); c.Excess == "" {
				got = append(got, text)
			} else {
				got = append(got, text+" over "+c.Excess)
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%.80q: got %q, want %q", body, got, want)
		}
	}
}

func BenchmarkPhrasesInTheLongestComment(b *testing.B) {
	v := testVocabulary(b)
	for len(v.Phrases) < MaxPhrases {
		v.Phrases = append(v.Phrases, v.Phrases[2])
	}
	for name, line := range map[string]string{"prose": "a\n", "phrases": "jenkins test a,b c,d\n"} {
		b.Run(name, func(b *testing.B) {
			for body := strings.Repeat(line, MaxBytes/len(line)); b.Loop(); {
				v.Parse(body)
			}
		})
	}
}
