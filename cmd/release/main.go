// Command release writes ci-bot's archives, image and chart, with their
// checksums. It needs Go and git, and no container engine. One commit and one
// version of Go always give the same bytes.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

var allPlatforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"}

func main() {
	out := flag.String("out", "dist", "the folder to write to")
	platforms := flag.String("platforms", strings.Join(allPlatforms, ","), "build only for these")
	flag.Parse()
	if err := run(*out, strings.Split(*platforms, ","), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(out string, platforms, arguments []string) error {
	if len(arguments) > 0 {
		return errors.New("takes no arguments: the version is appVersion in " + chartFolder + "/Chart.yaml")
	}
	for _, name := range platforms {
		if !slices.Contains(allPlatforms, name) {
			return fmt.Errorf("-platforms: %q is not one of %s", name, strings.Join(allPlatforms, ", "))
		}
	}
	s, err := readSource()
	if err != nil {
		return err
	}
	if s.modified {
		fmt.Fprintln(os.Stderr, "release: the clone has changes that are not committed, and the binaries will say so")
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	r := &release{source: s, out: out}
	for _, name := range allPlatforms {
		if slices.Contains(platforms, name) {
			system, architecture, _ := strings.Cut(name, "/")
			if err := r.addPlatform(v1.Platform{OS: system, Architecture: architecture}); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return r.finish()
}

// release is a folder that is being filled.
type release struct {
	source
	out       string
	images    []v1.Image
	checksums strings.Builder
}

func (r *release) addPlatform(platform v1.Platform) error {
	binary, err := r.compile(platform)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("ci-bot_%s_%s_%s", r.version, platform.OS, platform.Architecture)
	archive, err := r.archive(name, binary)
	if err != nil {
		return err
	}
	if err := r.write(name+".tar.gz", archive); err != nil || platform.OS != "linux" {
		return err
	}
	image, err := r.image(platform, binary)
	if err != nil {
		return err
	}
	r.images = append(r.images, image)
	if archive, err = r.dockerArchive(image); err != nil {
		return err
	}
	return r.write(fmt.Sprintf("ci-bot_%s_image_%s.docker.tar", r.version, platform.Architecture), archive)
}

// finish writes what belongs to no one platform.
func (r *release) finish() error {
	if len(r.images) > 0 {
		archive, err := r.ociArchive(r.images)
		if err != nil {
			return fmt.Errorf("pack the image: %w", err)
		}
		if err := r.write("ci-bot_"+r.version+"_image.oci.tar", archive); err != nil {
			return err
		}
	}
	chart, err := r.chart()
	if err != nil {
		return fmt.Errorf("pack the chart: %w", err)
	}
	if err := r.write("ci-bot-"+r.chartVersion+".tgz", chart); err != nil {
		return err
	}
	return r.write("SHA256SUMS", []byte(r.checksums.String()))
}

func (r *release) write(name string, content []byte) error {
	path := filepath.Join(r.out, name)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		return err
	}
	fmt.Fprintf(&r.checksums, "%x  %s\n", sha256.Sum256(content), name)
	fmt.Println(path)
	return nil
}
