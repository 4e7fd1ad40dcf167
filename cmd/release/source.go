package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"go.yaml.in/yaml/v4"
)

const chartFolder = "deploy/helm"

// source is the clone that is being released.
type source struct {
	root                  string
	version, chartVersion string
	commit                string
	modified              bool
	time                  time.Time // the commit's, which every file is given
}

func readSource() (s source, err error) {
	if s.root, err = git("rev-parse", "--show-toplevel"); err != nil {
		return s, fmt.Errorf("a release is made in a git clone, to tell its commit: %w", err)
	}
	head, err := git("log", "-1", "--no-show-signature", "--format=%H %ct")
	if err != nil {
		return s, err
	}
	commit, committed, _ := strings.Cut(head, " ")
	seconds, err := strconv.ParseInt(committed, 10, 64)
	if err != nil {
		return s, err
	}
	changes, err := git("status", "--porcelain")
	if err != nil {
		return s, err
	}
	s.commit, s.time, s.modified = commit, time.Unix(seconds, 0).UTC(), changes != ""
	s.version, s.chartVersion, err = readVersions(filepath.Join(s.root, chartFolder, "Chart.yaml"))
	return s, err
}

// readVersions takes ci-bot's version from the chart, so that the chart's
// default tag is always the image's.
func readVersions(path string) (app, chart string, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	var versions struct {
		App   string `yaml:"appVersion"`
		Chart string `yaml:"version"`
	}
	if err := yaml.Unmarshal(text, &versions); err != nil {
		return "", "", fmt.Errorf("%s: %w", path, err)
	}
	if versions.App == "" || versions.Chart == "" {
		return "", "", fmt.Errorf("%s needs a version and an appVersion", path)
	}
	return versions.App, versions.Chart, nil
}

func git(args ...string) (string, error) {
	out, err := exec.Command("git", args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("git %s: %s", args[0], strings.TrimSpace(string(failed.Stderr)))
	}
	return strings.TrimSpace(string(out)), err
}

// compile builds ci-bot, without cgo.
func (s source) compile(platform v1.Platform) ([]byte, error) {
	folder, err := os.MkdirTemp("", "ci-bot-release-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }() // nothing depends on it
	path := filepath.Join(folder, "ci-bot")
	stamp := fmt.Sprintf("-X main.releaseVersion=%s -X main.releaseCommit=%s -X main.releaseModified=%t", s.version, s.commit, s.modified)
	// Debug information would be stripped, so it is not made.
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false", "-ldflags=-s -w "+stamp, "-o", path, "./cmd/ci-bot")
	build.Dir, build.Stdout, build.Stderr = s.root, os.Stderr, os.Stderr
	// The caller's settings, such as -race, must not shape a release. An empty
	// variable would let those of "go env -w" through.
	build.Env = append(os.Environ(), "GOOS="+platform.OS, "GOARCH="+platform.Architecture, "CGO_ENABLED=0",
		"GOFLAGS=-mod=readonly", "GOWORK=off", "GOAMD64=v1", "GOARM64=v8.0")
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("go build: %w", err)
	}
	return os.ReadFile(path)
}
