package main

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"ci-bot/internal/testenv"
)

func TestOneImageHoldsBothArchitectures(t *testing.T) {
	s := source{version: "1.2.3"}
	var images []v1.Image
	for _, architecture := range []string{"amd64", "arm64"} {
		images = append(images, testenv.Must(s.image(v1.Platform{OS: "linux", Architecture: architecture}, []byte(architecture)))(t))
	}
	archive, folder := tar.NewReader(bytes.NewReader(testenv.Must(s.ociArchive(images))(t))), t.TempDir()
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		if path := filepath.Join(folder, header.Name); header.Typeflag == tar.TypeDir {
			testenv.OK(t, os.Mkdir(path, 0o700))
		} else {
			var content bytes.Buffer
			testenv.Must(content.ReadFrom(archive))(t)
			testenv.OK(t, os.WriteFile(path, content.Bytes(), 0o600))
		}
	}
	top := testenv.Must(layout.ImageIndexFromPath(folder))(t)
	index := testenv.Must(top.ImageIndex(testenv.Must(top.IndexManifest())(t).Manifests[0].Digest))(t)
	testenv.OK(t, validate.Index(index))
	var platforms []string
	for _, manifest := range testenv.Must(index.IndexManifest())(t).Manifests {
		platforms = append(platforms, manifest.Platform.String())
	}
	if want := []string{"linux/amd64", "linux/arm64"}; !slices.Equal(platforms, want) {
		t.Errorf("got %q, want %q", platforms, want)
	}
}

func TestWhatIsRefusedBeforeABuild(t *testing.T) {
	out := t.TempDir()
	t.Chdir(out)
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(out))
	for why, err := range map[string]error{
		"takes no arguments":         run(out, allPlatforms, []string{"1.2.3"}),
		`"linux/riscv64" is not one`: run(out, []string{"linux/riscv64"}, nil),
		"made in a git clone":        run(out, allPlatforms, nil),
	} {
		if err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
	}
}
