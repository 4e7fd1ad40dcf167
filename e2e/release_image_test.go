package e2e

import (
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"ci-bot/internal/testenv"
)

// imageProcess is what a runtime would start, as umoci makes it from an image's config.
type imageProcess struct {
	User      struct{ UID, GID uint32 }
	Args, Env []string
	Cwd       string
}

// checkImage reads the image with skopeo and umoci, which share no code with what wrote it.
func (r published) checkImage(t *testing.T, architecture, program string) {
	tools, work := testenv.Service(t, "CIBOT_TEST_IMAGE_TOOLS", "a folder with skopeo and umoci"), t.TempDir()
	skopeo := func(args ...string) string {
		return succeeds(t, work, nil, filepath.Join(tools, "skopeo"), append([]string{"--override-os=linux", "--override-arch=" + architecture}, args...)...)
	}
	prefix := filepath.Join(r.folder, "ci-bot_"+r.version+"_image")
	oci, docker := "oci-archive:"+prefix+".oci.tar", "docker-archive:"+prefix+"_"+architecture+".docker.tar:ci-bot:"+r.version
	config := skopeo("inspect", "--config", oci)
	contains(t, config, `"architecture": "`+architecture+`"`, `"User": "65532:65532"`, `"org.opencontainers.image.revision": "`+r.commit+`"`)
	equal(t, "the config for Docker", skopeo("inspect", "--config", docker), config)
	skopeo("copy", docker, "dir:docker")
	skopeo("copy", "--all", oci, "oci:all:ci-bot")
	skopeo("copy", oci, "oci:one:ci-bot")
	isRoot := os.Geteuid() == 0
	succeeds(t, work, nil, filepath.Join(tools, "umoci"), "unpack", fmt.Sprint("--rootless=", !isRoot), "--image", "one:ci-bot", "bundle")

	root := filepath.Join(work, "bundle", "rootfs")
	var files []string
	testenv.OK(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	}))
	equal(t, "files", strings.Join(files, " "), "etc/group etc/passwd etc/ssl/certs/ca-certificates.crt usr/bin/ci-bot")
	equal(t, "the binary is the archive's", readText(t, root, "usr/bin/ci-bot") == readText(t, program), true)
	authorities := readText(t, root, "etc/ssl/certs/ca-certificates.crt")
	equal(t, "certificates can be read", x509.NewCertPool().AppendCertsFromPEM([]byte(authorities)), true)
	equal(t, "over 50 certificates", strings.Count(authorities, "BEGIN CERTIFICATE") > 50, true)

	var bundle struct{ Process imageProcess }
	testenv.OK(t, json.Unmarshal([]byte(readText(t, work, "bundle", "config.json")), &bundle))
	equal(t, "the command", strings.Join(bundle.Process.Args, " "), "/usr/bin/ci-bot serve")
	if runtime.GOOS == "linux" && runtime.GOARCH == architecture {
		t.Run("in a chroot", func(t *testing.T) {
			if !isRoot {
				t.Skip("needs root")
			}
			bundle.Process.worksIn(t, root)
		})
	}
}

// worksIn runs the binary as the image's user, with the image's files and no others.
func (p imageProcess) worksIn(t *testing.T, root string) {
	confined := func(args ...string) *exec.Cmd {
		return &exec.Cmd{Path: p.Args[0], Args: args, Env: p.Env, Dir: p.Cwd,
			SysProcAttr: &syscall.SysProcAttr{Chroot: root, Credential: &syscall.Credential{Uid: p.User.UID, Gid: p.User.GID}}}
	}
	story, err := confined(p.Args[0], "demo", "--once").CombinedOutput()
	contains(t, string(story), "[success] ci-bot/gate")
	testenv.OK(t, err)

	w := newWorld(t, manual+oneJob)
	testenv.OK(t, os.WriteFile(filepath.Join(root, "jobs.yaml"), []byte(readText(t, w.config)), 0o644))
	serve := confined(p.Args...)
	serve.Env = append(w.environment(), "CI_BOT_CONFIG=/jobs.yaml", "CI_BOT_LISTEN=127.0.0.1:0", "CI_BOT_GITHUB_URL="+w.githubURL, "CI_BOT_JENKINS_URL="+w.jenkinsURL)
	servesACommand(t, w, serve)
}
