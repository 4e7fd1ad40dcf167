package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/view"
)

func TestADayOfSwift(t *testing.T) {
	w := exampleWorld(t, "swift.yaml")
	w.declare([]string{"swift-PR-smoke-macos", "swift-PR-smoke-linux", "swift-PR-full-macos", "swift-PR-full-linux", "swift-PR-toolchain-linux"},
		"HEAD_SHA", "LLVM_SHA", "SYNTAX_SHA")
	llvm := w.github.AddRepository("swiftlang/llvm-project", false)
	w.flags = append(w.flags, "--resync", "1s")
	w.start()
	w.awaitFirstRound()

	// A smoke test on one system and a full test on the other open the gate.
	pr := w.openPR()
	contains(t, pr.say("author", "@swift-ci Please smoke test"), "Only for committers")
	contains(t, pr.say("committer", "@swift-ci Please smoke test Linux platform"), "triggered : [smoke/linux]")
	contains(t, pr.say("committer", "@swift-ci Please test macOS platform"), "triggered : [full/macos]")
	contains(t, pr.say("committer", "@swift-ci Please Build Toolchain Linux Platform"), "triggered : [toolchain/linux]")
	toolchain := w.awaitBuilds(3)[2]
	w.jenkins.SetOutput(toolchain.Job, toolchain.Number, jenkins.Output{Artifacts: map[string][]byte{"swift-linux.tar.gz": []byte("toolchain")}})
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "")
	pr.awaitSummary("/artifact/swift-linux.tar.gz")

	// The next change needs one in LLVM. It is tested with that, and merges only after it.
	second, companion := w.open(github.NewPR{Author: "committer"}), llvm.OpenPR(github.NewPR{Author: "committer"})
	contains(t, second.say("committer", "@swift-ci Please test with following pull request: https://github.com/swiftlang/llvm-project/pull/1"), "Builds now include")
	w.awaitBuilds(5)
	w.github.Push(second.number)
	second.awaitStatus(gate, "pending", "Not run")
	contains(t, second.say("committer", "@swift-ci Please test and merge"), "triggered : [full/macos, full/linux]", "will be merged")
	equal(t, "LLVM's commit after a push", w.awaitBuilds(7)[6].Parameters["LLVM_SHA"], llvm.PR(companion).SHA)
	w.finish("", "SUCCESS")
	second.awaitStatus(gate, "pending", "swiftlang/llvm-project#1 to merge")
	w.neverGreen(second.sha())
	llvm.MergeBy(companion, "committer")
	second.awaitMerged()
}

func TestADayOfROOT(t *testing.T) {
	w := exampleWorld(t, "root.yaml")
	w.declare([]string{"root-pullrequests-build"}, "HEAD_SHA", "PLATFORM", "CMAKE_ARGS")
	w.start()
	w.awaitFirstRound()
	pr := w.openPR()
	w.awaitBuilds(3)
	w.finish("root/mac11", "FAILURE")
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "failure", "root/mac11")

	// Is clad to blame? It passes without, which opens no gate.
	const withoutClad = "@phsft-bot build on mac11 with flags -Dclad=OFF"
	contains(t, pr.say("author", withoutClad), "Only for committers")
	contains(t, pr.say("committer", "@phsft-bot build with flags -DCMAKE_CXX_COMPILER=/tmp/cc"), "Nothing was started", "`-Dbuiltin_*=VALUE`")
	contains(t, pr.say("committer", withoutClad), "Started as a trial, which does not count : [root/mac11]")
	trial := w.awaitBuilds(4)[3]
	equal(t, "the trial", trial.Parameters["PLATFORM"]+" "+trial.Parameters["CMAKE_ARGS"], "mac11 -DCMAKE_BUILD_TYPE=Release -Dclad=OFF")
	w.finish("", "SUCCESS")
	pr.awaitSummary("| `root/mac11` | `-Dclad=OFF` | `committer` | ✅ Passed", "| ❌ Failed |")
	equal(t, "the real run's status", pr.status("root/mac11").State, "failure")
	w.neverGreen(pr.sha())
	contains(t, w.page(ofProject+"/pulls/1"), "Trial</span> <code>-Dclad=OFF</code>")
	commits := read[items[view.Commit]](w.api(), ofProject+"/pulls/1/commits", http.StatusOK)
	equal(t, "the options in the API", fmt.Sprint(commits.Items[0].Runs[0].Trial.Options), "[-Dclad=OFF]")

	// The author's fix stops the next trial, and is built as usual.
	pr.say("committer", withoutClad+" -Dimt=OFF")
	w.awaitBuilds(5)
	w.github.Push(pr.number)
	w.awaitAborted(4)
	w.awaitBuilds(8)
	w.finish("root/windows10", "FAILURE")
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "failure", "root/windows10")
	contains(t, pr.say("author", "@phsft-bot build on windows10"), "triggered : [root/windows10]")
	w.awaitBuilds(9)
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "")

	out, _, _ := invocation{}.run(t, "plan", "--config", w.config, withoutClad)
	contains(t, out, "root/mac11 (trial) -> root-pullrequests-build", "-Dclad=OFF", "Would start 0 of 3", "Would try 1 of 3")
}
