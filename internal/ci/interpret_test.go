package ci_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/matrix"
)

// TestAnyMixOfWords strings together the words and signs that the grammar knows, which a fuzzer seldom finds.
func TestAnyMixOfWords(t *testing.T) {
	project := newProject(t, typingSpec)
	verbs := strings.Split("run ci|run ci [|retest|cancel|override|override [edge]|override cancel|hold|merge|unhold|ok", "|")
	pieces := strings.Split("edge|sanity|unix-gpu|*/static|all|failed|cla|nope|/|[|]|【|】|，|,|:|.|。|(|)|!|?|-|–|**|_|`|~~|\\|\n|\n\n|\n- |\n- [x] |\n```\n|"+
		"<del>|</del>|<br>|except|but|not|and|the|is|it|because|please|cancel|with|without|on|master|-DX=1|a=b|a/b#1|abcdef0|İ|ſ|👍|@bot merge|@bot test|\n/hold", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		text := ""
		for range random.IntN(10) {
			if text == "" || random.IntN(4) > 0 {
				text += " "
			}
			text += pieces[random.IntN(len(pieces))]
		}
		verb := verbs[random.IntN(len(verbs))]
		for _, command := range commands.Parse("@bot " + verb + text) {
			selection, answer := ci.Interpret(project, ci.Facts{}, command, func(*matrix.Variant) bool { return true })
			command.Reason(selection.Names) // it must not panic
			if answer.Refusal != "" && selection.Variants != nil {
				t.Errorf("%q is refused, and selects something", verb+text)
			}
		}
		if found := commands.Parse("@bot hold for now" + text); len(found) == 0 || found[0].Verb != commands.Hold {
			t.Errorf("%q keeps a hold from being seen", text)
		}
		if found := commands.Parse("Never @bot merge" + text); len(found) > 0 && found[0].Verb == commands.Merge && found[0].Before == "" {
			t.Errorf("%q hides the word before a merge", text)
		}
		selection, _ := ci.Interpret(project, ci.Facts{}, commands.Parse("@bot run ci [all] except [edge]" + text)[0], func(*matrix.Variant) bool { return true })
		if slices.Contains(selection.Variants, project.Variant("edge")) {
			t.Errorf("%q undoes an exception", text)
		}
	}
}
