package e2e

import (
	"fmt"
	"slices"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

func TestPathsAndBranches(t *testing.T) {
	w := running(t, `
  jenkins: {path: ci/unit}
  jobs:
    - {name: unit, paths: {exclude: ["docs/", "**/*.md"]}}
    - {name: site, branches: [master], paths: {include: ["docs/**"]}}
`)
	changing := func(base string, files ...github.File) pull {
		pr := w.open(github.NewPR{Draft: true, Base: base})
		w.github.SetFiles(pr.number, files...)
		w.github.Push(pr.number)
		w.github.MarkReady(pr.number)
		return pr
	}
	code := changing("", github.File{Name: "src/a.cc"})
	code.awaitStatus("site", "success", "Skipped: no file")
	code.passAll()
	contains(t, code.say("author", "@bot run ci [s*]"), "Not started : [site]. Skipped")
	contains(t, code.say("author", "@bot run ci [site]"), "triggered : [site]")
	code.awaitStatus(gate, "pending", "site")
	w.github.Close(code.number)
	code.awaitStatus("site", "error", "closed")
	w.github.Reopen(code.number)
	code.awaitStatus("site", "pending", "Building") // once named, it is not skipped again

	release := changing("v1", github.File{Name: "docs/a/b.rst"})
	release.awaitStatus(gate, "success", "")
	contains(t, release.say("author", "@bot run ci [site]"), "not for the branch v1")
	w.awaitBuilds(3)

	renamed := changing("", github.File{Name: "src/a.cc", RenamedFrom: "docs/a.cc"})
	cutShort := changing("", slices.Repeat([]github.File{{Name: "README.md"}}, 3001)...)
	for _, pr := range []pull{renamed, cutShort} {
		pr.awaitStatus("unit", "pending", "Building")
		pr.awaitStatus("site", "pending", "Building")
	}
}

func TestManualJobsAndWhoMayStartThem(t *testing.T) {
	w := running(t, "  jenkins: {path: ci/unit}\n  jobs: [{name: unit}, {name: bench, trigger: manual, who: committer}]\n")
	pr := w.green()
	contains(t, pr.say("committer", "@bot run ci [all, b*]"), "triggered : [unit]")
	contains(t, pr.say("author", "@bot run ci [bench]"), "Only for committers : [bench]")
	w.awaitBuilds(2)
	w.finish("", "SUCCESS")
	w.bot.Load().awaitLog(t, "(?s)outcome=passed.*outcome=passed")
	contains(t, pr.say("committer", "@bot run ci [bench]"), "triggered : [bench]")
	contains(t, pr.say("author", "@bot cancel"), "Only for committers : [bench]")
	w.finish("bench", "FAILURE")
	pr.awaitStatus("bench", "failure", "")
	pr.awaitStatus(gate, "success", "")
}

func TestMaxConcurrentIsFirstComeFirstServed(t *testing.T) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, database string) {
		t.Parallel()
		w := newWorld(t, "  jenkins: {path: ci/unit}\n  jobs: [{name: unit, maxConcurrent: 2}]\n")
		w.database = database
		replicas := []*process{w.start()}
		if database[:9] == "postgres:" {
			replicas = append(replicas, w.start())
		}
		var prs []pull
		for i := range 5 {
			w.bot.Store(replicas[i%len(replicas)])
			prs = append(prs, w.openPR())
			prs[i].awaitStatus("unit", "pending", map[bool]string{true: "Building", false: "this job runs 2 at a time"}[i < 2])
		}
		w.awaitBuilds(2)
		prs[2].say("author", "@bot cancel")
		w.jenkins.Finish("ci/unit", 2, "SUCCESS")
		equal(t, "next", w.awaitBuilds(3)[2].Parameters["HEAD_SHA"], prs[3].sha())
		prs[4].settle()
		w.awaitBuilds(3)
		w.github.Close(prs[0].number)
		equal(t, "last", w.awaitBuilds(4)[3].Parameters["HEAD_SHA"], prs[4].sha())
	})
}

func TestALimitAddedLiveCountsTheBuildsUnderWay(t *testing.T) {
	w := running(t, oneJob)
	first := w.openPR()
	first.awaitStatus("unit", "pending", "Building")
	w.edit(1, "  jenkins: {path: ci/unit}\n  jobs: [{name: unit, maxConcurrent: 1}]\n")
	first.settle()
	w.openPR().awaitStatus("unit", "pending", "1 at a time")
}

func TestAnAuthorsCommandsAreLimited(t *testing.T) {
	w := running(t, manual+"  access: {commandsPerHour: 3}\n"+oneJob)
	other, pr := w.openPR(), w.openPR()
	other.say("author", "@bot help\n@bot cancel")
	contains(t, pr.say("author", "@bot help"), "Who may")
	contains(t, pr.say("author", "@bot run ci"), "3 commands an hour")
	ignored := pr.comment("author", "@bot run ci")
	w.bot.Load().awaitLog(t, fmt.Sprintf("comment=%s .*refusal=rate", ignored))
	for range 4 {
		pr.settle()
	}
	equal(t, "replies", len(pr.marked(ignored)), 0)
	w.awaitBuilds(0)
}

func TestTheirOwnWords(t *testing.T) {
	w := running(t, manual+"  slashCommands: true\n  greeting: \"你好 @{author}！输入 `{bot} run ci` 运行：{jobs}\"\n"+twoJobs)
	pr := w.openPR()
	pr.awaitSummary("你好 @author！输入 `@bot run ci` 运行：`unit`, `gpu`")
	contains(t, pr.say("author", "/test unit gpu/static\n/hold"), "triggered : [unit, gpu/static]", "stays closed")
	w.finish("unit", "FAILURE")
	contains(t, pr.say("author", "/retest"), "triggered : [unit]")

	w.edit(1, manual+twoJobs)
	ignored := pr.comment("author", "/test all")
	pr.settle()
	equal(t, "replies unless opted in", len(pr.marked(ignored)), 0)
}
