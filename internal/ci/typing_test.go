package ci_test

import (
	"fmt"
	"strings"
	"testing"

	"ci-bot/internal/commands"
)

// These stories are about what people type: each gives a comment, and checks
// what was done and what the reply says.

const typingSpec = manual + `mentions: [bot]
slashCommands: true
branches: [staging]
gate: {require: [cla]}
axes: {link: {shared: {}, static: {}}}
jobs:
- {name: edge}
- {name: sanity}
- {name: make-check}
- {name: unix-gpu, matrix: {link: [shared, static]}}
- {name: windows-cpu}
- {name: windows-gpu}
- {name: soak, trigger: manual, matrix: {link: [shared, static]}}`

const (
	everything = "edge make-check sanity unix-gpu/shared unix-gpu/static windows-cpu windows-gpu"
	allButEdge = "make-check sanity unix-gpu/shared unix-gpu/static windows-cpu windows-gpu"
)

// typingStory's required check never reports, which keeps the gate closed.
func typingStory(t *testing.T) *story { return newStory(t, typingSpec).open() }

func TestARunCommandStartsWhatItsListNames(t *testing.T) {
	for started, bodies := range map[string][]string{
		allButEdge: {
			"run ci [all] except edge", "run ci all but edge", "run ci except edge", "run ci [all except edge]", "run ci [all, but not edge]",
			"run ci [except edge]", "run ci [all] except [edge]", "run ci [all] (except for edge)", "run ci [all], EXCEPT `edge`, please",
			"run ci [all]\nexcept edge", "run ci [all]. Except edge.", "run ci all jobs except the edge one", "run ci [all] again but skip edge",
			"run ci [all] excluding edge, which is broken", "run ci without edge", "run ci all other than edge", "run ci all except:\n- edge",
			"run ci [all] but edge, it is broken", "test all but edge",
			"run ci [all] **except** edge", "run ci [all] excpet edge for now 🙏", "run ci all expect edge", "run ci [all - edge]", "run ci [all]\n\nexcept edge", "run ci [all] except edge because sanity covers it",
		},
		"make-check unix-gpu/shared unix-gpu/static": {
			"run ci [all] except edge, sanity and windows-*", "run ci all but edge or sanity or windows-*", "run ci all except edge\nsanity, windows-*",
			"run ci [all except edge] except sanity, windows-*", "run ci [all] except edge (broken) and sanity, windows-*",
		},
		"edge sanity": {
			"run ci:\n- edge\n- sanity", "run ci:\r\n\r\n* `edge`\r\n* **sanity**\r\n\r\nThanks", "run ci\n1. edge\n2) sanity", "run ci\nedge, sanity",
			"run ci edge\nsanity", "run ci [edge]\nsanity", "run ci edge,\nsanity", "run ci\n\nedge and sanity", "run ci the following jobs:\n- edge\n\n- sanity",
			"run ci:\n- edge timed out\n- sanity: lost its agent", "run ci\n- edge (timeout)\n- sanity", "run ci:\n- [x] edge\n- [ ] make-check\n- [x] sanity",
			"run ci:\n- edge\n- ~~make-check~~\n- sanity", "retest:\n• edge\n• sanity", "run ci\n```\nedge\nsanity\n```", "run ci [edge] and sanity", "run ci\nedge, macos, sanity",
			"run ci [edge / sanity]", "run ci [edge, ~~make-check~~, sanity]", "run ci ~~[make-check]~~ [edge, sanity]", "run ci:\n- edge\n- nope\n- sanity",
		},
		"unix-gpu/static": {
			"run ci [unix-gpu / static]", "run ci unix-gpu / static", "run ci [unix-gpu/ static]", "run ci unix-gpu /static", "run ci [* / static]",
			"run ci [unix-gpu] except */shared", "run ci [unix-gpu] but not unix-gpu / shared",
		},
		"soak/static": {"run ci [soak/st*]", "run ci [SOAK/*] except */shared", "run ci ci/jenkins/soak/*ic"},
		// Plain prose is passed over.
		"edge": {
			"test edge", "retry [edge]", "retest edge please", "run ci [edge] but I doubt that it helps", "run ci edge but no hurry",
			"run ci [edge] but edge is flaky", "run ci [edge] but sanity looks broken too", "run ci [edge], except that it may fail again",
			"run ci [edge] since everything except edge passed", "run ci [edge] with fingers crossed", "run ci [edge] without much hope",
			"run ci [edge] on this PR", "run ci [edge] on the latest commit", "run ci [edge] on second thought", "run ci [edge] on Monday",
			"run ci [edge]. On master it passes", "run ci [edge], on master it passes", "run ci edge since it fails on master", "run ci edge flaky on master",
			"run ci [edge] on 1111111", "run ci [edge], it failed with -DX=ON", "run ci edge as it failed with -DX=ON", "run ci [edge] -David",
			"run ci [edge]\n-DX=ON was the cause", "run ci [edge]\nDepends on #45", "run ci [edge]\nsanity passed", "run ci [edge]\nThanks",
			"run ci [edge] as these passed:\n- sanity", "run ci edge as these passed:\n- sanity", "run ci [edge]\n\n***", "run ci [edge]\n> sanity",
			"run ci [edge] on master this passes", "run ci [edge] seed=1 failed", "run ci [edge]\n\nsanity:\n```\nlog\n```", "run ci [edge]\nbuilt it with -DX=ON",
			"run ci edge /cc @alice", "run ci [edge]\nfailed", "run ci [edge] not related to sanity", "run ci [edge] depends on the weather",
		},
		everything: {
			"test", "test this please", "run ci:", "run ci:\nthe agent died", "run ci\n\n- fixed a typo\n- edge now links", "run ci [all] but edge will fail",
			"run ci [all] but the queue is long", "run ci [all], not sure about edge", "run ci\nBut the flaky test worries me", "run ci\n~~@bot cancel~~",
			"run ci [all]. Except for the timeout, all is well", "run ci\n\nFailed:\n- edge", "run ci\n\n- fixed the build with -DX=ON", "run ci [all], expect edge to fail",
			"run ci [*]", "run ci\nedge and sanity flaked",
		},
	} {
		for _, body := range bodies {
			s := typingStory(t)
			s.say("author", "@bot "+body)
			want(t, fmt.Sprintf("%q", body), s.runningNow(), started)
		}
	}
}

func TestNothingIsHalfObeyed(t *testing.T) {
	for body, reply := range map[string][]string{
		"run ci [edge] with flags -DX=ON":                     {"`-DX=ON`", "`@bot run ci [edge]`"},
		"run ci edge -DX=ON -DY:BOOL=OFF":                     {"`-DX=ON -DY:BOOL=OFF`", "`@bot run ci [edge]`"},
		"run ci [edge -DX=ON]":                                {"`-DX=ON`"},
		"run ci with `-D X=ON`":                               {"`-DX=ON`", "`@bot run ci`"},
		"run ci [edge] again, but with tests=conv*":           {"`tests=conv*`"},
		"run ci [edge] USE_X=ON":                              {"`USE_X=ON`"},
		"run ci [edge]\nwith -DX=ON":                          {"`-DX=ON`"},
		"run ci [all] except edge with -DX":                   {"`-DX`", "`@bot run ci [all] except [edge]`"},
		"run ci edge and sanity with -DX=ON":                  {"`-DX=ON`"},
		"run ci with eclipse/omr#12":                          {"`eclipse/omr#12`", "another pull request"},
		"run ci [edge] depends on #12":                        {"`#12`"},
		"run ci edge depends https://example.org/a/b/pull/12": {"`a/b#12`"},
		"run ci without eclipse/omr":                          {"`without eclipse/omr`"},
		"run ci [edge] on master":                             {"`on master`", "`@bot run ci [edge]`"},
		"run ci edge on staging":                              {"may not build `staging`"},
		"retest on release/1.x please":                        {"`on release/1.x`", "`@bot run ci [failed]`"},
		"run ci [edge] on the next branch":                    {"`on next`"},
		"run ci [all] on windows":                             {"`on windows`"},
		"run ci [all] except egde":                            {"`egde` (nearest: `edge`)", "except ["},
		"run ci all but egde":                                 {"`egde` (nearest: `edge`)"},
		"run ci [all] except edge, nope":                      {"`nope`"},
		"run ci all but the slow ones":                        {"`slow`"},
		"run ci [all] but not windows":                        {"`windows-*`"},
		"run ci [unix-gpu] but only static":                   {"Nothing was done"},
		"run ci [all] except":                                 {"Nothing was done"},
		"run ci [all, !edge]":                                 {"except ["},
		"run ci all -edge":                                    {"except ["},
		"run ci [edge] except edge":                           {"leave nothing"},
		"run ci [edge] with flags:\n```\n-DX=ON\n```":         {"`-DX=ON`"},
		"run ci [edge] **please use USE_X = ON --fast**":      {"`USE_X=ON --fast`"},
		"run ci:\n- edge with -DX=ON":                         {"`with -DX=ON`", "one line"},
		"run ci:\n- unix-gpu\nexcept */static":                {"`except */static`"},
		"run ci\nall but edge":                                {"`but edge`"},
		"run ci:\n- nope":                                     {"`nope`"},
		"run ci\negde":                                        {"`edge`"},
		"run ci ~~edge~~":                                     {"the list is empty"},
		"run ci:\n- ~~edge~~":                                 {"the list is empty"},
		"run ci [unix-gpu / statc]":                           {"`unix-gpu/static`"},
		"run ci [static, make]":                               {"`static` (nearest: `*/static`)", "`make` (nearest: `make-check`)"},
		"run ci [soa*]":                                       {"only when named"},
		"rnu ci [edge]":                                       {"`rnu`", "`@bot run ci`"},
		"mrege":                                               {"`mrege`", "`@bot merge`"},
	} {
		t.Run(body, func(t *testing.T) {
			s := typingStory(t)
			s.wantReply(s.say("author", "@bot "+body), reply...)
			s.wantBuilds(0)
		})
	}
}

func TestACancelLeavesItsExceptionsAndInDoubtEverything(t *testing.T) {
	for body, left := range map[string]string{
		"cancel all but edge":                      "edge",
		"cancel all running builds except edge":    "edge",
		"cancel all but keep edge":                 "edge",
		"cancel all but edge it is nearly done":    "edge",
		"cancel all but edge, sanity is stuck":     "edge",
		"cancel:\n- edge":                          allButEdge,
		"cancel all but edge can finish":           everything,
		"cancel all but egde":                      everything,
		"cancel all but leave edge running for me": everything,
		"cancel [edge] on master":                  everything,
		"cancel not needed":                        everything,
	} {
		s := typingStory(t)
		s.say("author", "@bot run ci")
		s.say("author", "@bot "+body)
		want(t, body, s.runningNow(), left)
	}
}

func TestRetestMeansWhatFailed(t *testing.T) {
	for body, again := range map[string]string{
		"@bot retest": "edge sanity", "Flaky. @bot retry this please": "edge sanity", "@bot retest except edge": "sanity", "/retest but not edge": "sanity",
		"@bot run ci [failed] except edge": "sanity", "Should @bot retry?": "", "~~@bot retest~~": "",
	} {
		s := typingStory(t)
		s.say("author", "@bot run ci [edge, sanity]")
		s.jenkins.watcherBlind = true // ci-bot has yet to see these ends when the command comes
		s.end("edge", "ABORTED")
		s.end("sanity", "ABORTED")
		s.say("author", body)
		want(t, body, s.runningNow(), again)
	}
}

func TestAMergeMustBeItsWholeSentence(t *testing.T) {
	for body, wanted := range map[string]bool{
		"Nobody should @bot merge SHA this.": false, "Please don't @bot merge SHA": false, "@bot merge SHA ❌": false, "@bot merge SHA\nonce #45 lands": false,
		"LGTM, @bot merge SHA please.": true, "@bot merge SHA\n\nGood to have this in at last": true,
	} {
		s := typingStory(t)
		c := s.say("committer", strings.Replace(body, "SHA", sha(1), 1))
		if want(t, body, s.mergeRequested(), wanted); !wanted {
			s.wantReply(c, "Nothing was done", "`@bot merge "+sha(1)+"`")
		}
	}
}

func TestOtherGateCommandsMustBeTheirWholeSentence(t *testing.T) {
	s := typingStory(t)
	s.say("author", "Somebody should @bot hold this, I think")
	s.wantReply(s.say("committer", "Don't @bot unhold yet"), "`Don't … yet`", "`@bot unhold`")
	s.wantReply(s.say("committer", "/hold cancel\nonce the docs are in"), "Nothing was done")
	want(t, "holds", s.holds(), "author (this, I think)")
	s.wantReply(s.say("admin", "We could @bot override "+sha(1)+" [edge] as it is flaky"), "Nothing was done")
	want(t, "overrides", s.overridden(), "")
	s.wantReply(s.say("committer", "@bot ok "+sha(1)+" if the script is safe"), "not understood", "`@bot ok "+sha(1)+"`")
}

func TestAnOverridesListMustBeSetOffFromItsReason(t *testing.T) {
	for text, outcome := range map[string][2]string{
		"unix-gpu/shared sanity check was done by hand":   {},
		"edge, sanity check was done by hand":             {},
		"edge and sanity are down":                        {},
		"all machines are down":                           {},
		"failed to reach the agent":                       {},
		"all but edge machines are down":                  {},
		"[all] except edge machines are down":             {},
		"[all] except egde: down":                         {},
		"[unix-gpu/shared] sanity check was done by hand": {"unix-gpu/shared", "sanity check was done by hand"},
		"unix-gpu/shared: sanity check was done by hand":  {"unix-gpu/shared", "sanity check was done by hand"},
		"unix-gpu / shared no machine":                    {"unix-gpu/shared", "no machine"},
		"edge all machines are down":                      {"edge", "all machines are down"},
		"edge failed: no disk":                            {"edge", "failed: no disk"},
		"edge not related":                                {"edge", "not related"},
		"edge, sanity - no disk":                          {"edge sanity", "no disk"},
		"edge, sanity, no disk":                           {"edge sanity", "no disk"},
		"edge CLA because both are stuck":                 {"cla edge", "because both are stuck"},
		"[edge] fails with -DX=ON on master too":          {"edge", "fails with -DX=ON on master too"},
		"[edge] on master it fails too":                   {"edge", "on master it fails too"},
		"[edge] but sanity passed, so don't worry ❌":      {"edge", "but sanity passed, so don't worry ❌"},
		"[edge] excluding it until Monday":                {"edge", "excluding it until Monday"},
		"[edge] skip edge for today":                      {"edge", "skip edge for today"},
		"[unix-gpu] except [*/static] no machine":         {"unix-gpu/shared", "no machine"},
		"[unix-gpu but */static] no machine":              {"unix-gpu/shared", "no machine"},
		"unix-gpu but */static: no machine":               {"unix-gpu/shared", "no machine"},
	} {
		t.Run(text, func(t *testing.T) {
			s := typingStory(t)
			c := s.say("admin", "@bot override "+sha(1)+" "+text)
			want(t, "overridden", s.overridden(), outcome[0])
			for name := range strings.FieldsSeq(outcome[0]) {
				want(t, "reason", s.overrideReason(name), outcome[1])
			}
			if outcome[0] == "" {
				s.wantReply(c, "Nothing was", "brackets")
			}
		})
	}
}

func TestAnOverrideIsTakenBack(t *testing.T) {
	const all = "cla edge sanity"
	for body, left := range map[string]string{
		"override cancel [edge]": "cla sanity", "override cancel": "", "override cancel please": "", "override cancel, it was a mistake": "", "override cancel [all]": "", "override cancel CLA, edge": "sanity",
		"override cancel all but cla": "cla", "cancel override edge": "cla sanity", "override [edge] cancel": "cla sanity", "override edge cancel": "cla sanity",
		"override cancel [edge] on master it passes": "cla sanity", "override cancel [make-check]": all, "override cancel [nope]": all,
	} {
		s := typingStory(t)
		s.say("admin", "@bot override "+sha(1)+" [edge, sanity, cla] down")
		s.say("admin", "@bot "+body)
		want(t, body, s.overridden(), left)
	}

	s := typingStory(t)
	override := "@bot override " + sha(1) + " [edge] down"
	s.say("admin", override)
	s.wantReply(s.say("committer", "@bot override cancel"), "may not use `override cancel`")
	s.wantReply(s.say("admin", "@bot override cancel", writtenAt(beginning)), "a later command")
	earlier := s.now
	s.wantReply(s.say("admin", "@bot override cancel"), "took back the override of `edge`")
	s.wantReply(s.say("admin", override, writtenAt(earlier)), "a later command")
	s.wantReply(s.say("admin", "@bot override cancel"), "no override")
	want(t, "after an override that was delivered late", s.overridden(), "")
}

func TestUnholdSaysWhatItDoes(t *testing.T) {
	s := typingStory(t)
	s.say("author", "@bot hold the docs are missing")
	s.say("admin", "@bot hold")
	c := s.say("committer", "@bot hold cancel")
	s.wantReply(c, "`author` (the docs are missing), `admin`")
	want(t, "holds", s.holds(), "")
	want(t, "speaks of a merge", strings.Contains(s.reply(c), "merge"), false)

	s.say("author", "@bot hold")
	s.say("admin", "@bot merge "+sha(1))
	s.wantReply(s.say("committer", "@bot unhold"), "`admin` has asked to merge", "once the gate is green")

	s.say("author", "@bot hold")
	s.say("admin", "@bot override "+sha(1)+" [all, cla] urgent")
	s.refuses("merge", unavailable)
	s.wantReply(s.say("committer", "@bot unhold"), "`admin` has asked to merge", "will be merged now")

	s.say("author", "@bot hold")
	want(t, "speaks of a merge that the comment withdraws", strings.Contains(s.reply(s.say("committer", "@bot unhold\n@bot merge cancel")), "will be merged"), false)
}

func TestWhatStopsAMergeIsNeverRefused(t *testing.T) {
	const stops = "@bot run ci\n@bot hold not yet\n@bot merge cancel\n"
	for name, c := range map[string]struct {
		how  []circumstance
		body string
	}{
		"edited":   {[]circumstance{edited}, stops},
		"commands": {nil, strings.Repeat("@bot help\n", commands.MaxCommands) + stops},
		"words":    {nil, stops + "@bot run [" + strings.Repeat("a,", commands.MaxWords+1) + "]"},
		"links":    {nil, strings.Repeat("[a](b) ", commands.MaxLinks+1) + "\n" + stops},
		"nesting":  {nil, strings.Repeat("> ", 3*commands.MaxNesting) + "x\n\n" + stops},
		"bytes":    {nil, strings.Repeat("x", commands.MaxBytes) + "\n" + stops},
	} {
		t.Run(name, func(t *testing.T) {
			s := typingStory(t)
			s.say("committer", "@bot merge "+sha(1))
			s.wantReply(s.say("committer", c.body, c.how...), "stays closed", "withdrawn", "othing else was done")
			want(t, "holds", s.holds(), "committer (not yet)")
			want(t, "a merge is wanted", s.mergeRequested(), false)
			s.wantBuilds(0)
		})
	}
}
