package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ci-bot/internal/testenv"
)

func (w *world) awaitMetric(line string) {
	w.t.Helper()
	address := w.dashboard() + "/metrics"
	await(w.t, line, func() bool { _, body := get(w.t, address); return strings.Contains(body, line+"\n") })
}

// edit saves a config, and waits until it is the nth to be reloaded.
func (w *world) edit(n int, spec string) {
	w.t.Helper()
	testenv.OK(w.t, os.WriteFile(w.config, []byte(header+spec), 0o600))
	w.awaitMetric(fmt.Sprint(`ci_bot_config_reloads_total{result="success"} `, n))
}

func TestOpenPRsFollowAnEdit(t *testing.T) {
	const trusted = "  access: {committers: {users: [friend, committer]}}\n"
	w := running(t, trusted+oneJob)
	pr := w.green()
	w.edit(1, trusted+twoJobs)
	pr.awaitStatus(gate, "pending", "Comment: @bot run ci [gpu/shared, gpu/static]")
	pr.settle()
	w.awaitBuilds(1)
	contains(t, pr.say("friend", "@bot run ci gpu"), "triggered")
	pr.awaitStatus("gpu/static", "pending", "Building")

	testenv.OK(t, os.WriteFile(w.config, []byte(header+"  jobz: []\n"), 0o600))
	w.awaitMetric("ci_bot_config_last_reload_successful 0")
	w.bot.Load().awaitLog(t, `last good one.*jobs.yaml:5:3: unknown key`)
	contains(t, pr.say("friend", "@bot help"), "`gpu`")
	contains(t, w.page("/projects/"+repository+"/admin"), "jobs.yaml:5:3: unknown key", "name: gpu")

	w.edit(2, oneJob)
	w.awaitAborted(1)
	w.awaitAborted(2)
	pr.awaitStatus("gpu/static", "error", "Removed")
	pr.awaitStatus(gate, "success", "")
	contains(t, pr.say("friend", "@bot run ci"), "may not")
	w.awaitMetric("ci_bot_config_last_reload_successful 1")
	equal(t, "the faults are still shown", strings.Contains(w.page("/projects/"+repository+"/admin"), "unknown key"), false)

	testenv.OK(t, w.bot.Load().cmd.Process.Signal(syscall.SIGHUP))
	w.awaitMetric(`ci_bot_config_reloads_total{result="success"} 3`)
}

func TestAChangeToTheGateAloneLeavesNothingPending(t *testing.T) {
	w := running(t, oneJob)
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.edit(1, "  statuses: gate\n"+oneJob)
	pr.passAll()
	equal(t, "state", pr.status("unit").State, "success")
}

// Kubernetes writes a new folder, and swaps the link "..data" that the files point through.
func TestAMountedConfigMapIsFollowed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.config = t.TempDir()
	mount := func(version, spec string) {
		at := func(name string) string { return filepath.Join(w.config, name) }
		testenv.OK(t, os.Mkdir(at(version), 0o700))
		testenv.OK(t, os.WriteFile(at(version+"/jobs.yaml"), []byte(header+spec), 0o600))
		testenv.OK(t, os.Symlink(version, at("..data_tmp")))
		testenv.OK(t, os.Rename(at("..data_tmp"), at("..data")))
	}
	mount("..1", oneJob)
	testenv.OK(t, os.Symlink("..data/jobs.yaml", filepath.Join(w.config, "jobs.yaml")))
	w.start()
	pr := w.green()
	mount("..2", twoJobs)
	pr.awaitStatus(gate, "pending", "Not run: gpu/shared")
}
