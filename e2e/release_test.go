package e2e

import (
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"ci-bot/internal/testenv"
)

// published is a folder that the release command has filled.
type published struct {
	folder, version, commit string
	platforms               []string
}

func releasePlatforms(t *testing.T) string {
	return testenv.Service(t, "CIBOT_TEST_RELEASE", "the platforms to build for (linux/amd64,darwin/arm64)")
}

func TestRelease(t *testing.T) {
	platforms := releasePlatforms(t)
	// The race detector would make its compression take minutes.
	command := filepath.Join(t.TempDir(), "release")
	succeeds(t, testenv.Root(t), nil, "go", "build", "-race=false", "-o", command, "./cmd/release")
	release := func(env ...string) string {
		folder := t.TempDir()
		succeeds(t, testenv.Root(t), env, command, "-out", folder, "-platforms", platforms)
		return folder
	}
	r := published{folder: release("GOFLAGS=-race", "CGO_ENABLED=1"), platforms: strings.Split(platforms, ","), commit: headCommit(t)}
	_, r.version, _ = strings.Cut(readText(t, chartFolder(t), "Chart.yaml"), "\nappVersion: ")
	r.version, _, _ = strings.Cut(r.version, "\n")

	t.Run("checksums", r.checkSums)
	t.Run("the same bytes again", func(t *testing.T) {
		equal(t, "checksums", readText(t, release("GOFLAGS=-tags=other", "TZ=Asia/Tokyo", "TMPDIR="+t.TempDir()), "SHA256SUMS"), readText(t, r.folder, "SHA256SUMS"))
	})
	t.Run("chart", r.checkChart)
	for _, platform := range r.platforms {
		t.Run(platform, func(t *testing.T) { r.checkPlatform(t, platform) })
	}
}

func TestInstalledFromAClone(t *testing.T) {
	releasePlatforms(t) // this build is slow too
	folder := t.TempDir()
	succeeds(t, testenv.Root(t), []string{"GOBIN=" + folder, "GOFLAGS=-buildvcs=auto"}, "go", "install", "./cmd/ci-bot")
	worksAnywhere(t, filepath.Join(folder, "ci-bot"), "commit "+headCommit(t))
}

// succeeds runs a command with these variables added, and returns its output.
func succeeds(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func headCommit(t *testing.T) string {
	return strings.TrimSpace(succeeds(t, "", nil, "git", "rev-parse", "HEAD"))
}

func readText(t *testing.T, path ...string) string {
	t.Helper()
	return string(testenv.Must(os.ReadFile(filepath.Join(path...)))(t))
}

func (r published) checkSums(t *testing.T) {
	sums, files := readText(t, r.folder, "SHA256SUMS"), testenv.Must(os.ReadDir(r.folder))(t)
	equal(t, "lines", strings.Count(sums, "\n"), len(files)-1)
	for _, file := range files {
		if file.Name() != "SHA256SUMS" {
			contains(t, sums, fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(readText(t, r.folder, file.Name()))), file.Name()))
		}
	}
}

func (r published) checkChart(t *testing.T) {
	helm := filepath.Join(testenv.Service(t, "CIBOT_TEST_KUBERNETES", "a folder with helm"), "helm")
	render := func(chart string) string {
		return succeeds(t, testenv.Root(t), []string{"KUBECONFIG=" + os.DevNull}, helm, "template", "ci-bot", chart,
			"--set", "jenkins.url=https://ci.example.org,jenkins.user=robot,existingSecret=keys", "--set-file", "config=config/jobs.yaml")
	}
	packed := testenv.Must(filepath.Glob(filepath.Join(r.folder, "*.tgz")))(t)
	if len(packed) != 1 {
		t.Fatalf("charts: %q", packed)
	}
	rendered := render(packed[0])
	equal(t, "what the packed chart renders", rendered, render(chartFolder(t)))
	contains(t, rendered, `image: "ci-bot:`+r.version+`"`)
}

func (r published) checkPlatform(t *testing.T, platform string) {
	system, architecture, _ := strings.Cut(platform, "/")
	name, unpacked := fmt.Sprintf("ci-bot_%s_%s_%s", r.version, system, architecture), t.TempDir()
	succeeds(t, unpacked, nil, "tar", "-xzf", filepath.Join(r.folder, name+".tar.gz"))
	program := filepath.Join(unpacked, name, "ci-bot")

	info := testenv.Must(buildinfo.ReadFile(program))(t).String()
	contains(t, info, "GOOS="+system+"\n", "GOARCH="+architecture+"\n", "CGO_ENABLED=0\n", "-trimpath=true\n")
	for _, never := range []string{"-race", "go-containerregistry"} {
		equal(t, "built with "+never, strings.Contains(info, never), false)
	}
	equal(t, "holds its commit", strings.Contains(readText(t, program), r.commit), true)
	if system == "linux" {
		file := testenv.Must(elf.Open(program))(t)
		equal(t, "needs a loader", slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }), false)
		testenv.OK(t, file.Close())
		t.Run("image", func(t *testing.T) { r.checkImage(t, architecture, program) })
	}
	if platform == runtime.GOOS+"/"+runtime.GOARCH {
		succeeds(t, filepath.Dir(program), nil, program, "validate")
		worksAnywhere(t, program, "ci-bot "+r.version+"\ncommit "+r.commit)
	}
}

// worksAnywhere runs a binary in an empty folder.
func worksAnywhere(t *testing.T, program, version string) {
	contains(t, succeeds(t, t.TempDir(), nil, program, "version"), version)
	contains(t, succeeds(t, t.TempDir(), nil, program, "demo", "--once"), "[success] ci-bot/gate")

	w := newWorld(t, manual+oneJob)
	serve := exec.Command(program, w.arguments()...)
	serve.Dir, serve.Env = t.TempDir(), w.environment()
	servesACommand(t, w, serve)
}

func servesACommand(t *testing.T, w *world, serve *exec.Cmd) {
	p := &process{cmd: serve}
	serve.Stderr = &p.log
	testenv.OK(t, p.cmd.Start())
	t.Cleanup(func() {
		testenv.OK(t, p.cmd.Process.Signal(os.Interrupt))
		if err := p.cmd.Wait(); err != nil || t.Failed() {
			t.Errorf("serve: %v\n%s", err, &p.log)
		}
	})
	p.awaitReady(t)
	w.bot.Store(p)
	pr := w.openPR()
	contains(t, pr.say("author", "@bot run ci"), "triggered")
	pr.passAll()
}
