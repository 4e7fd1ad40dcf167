package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// entry is a file of an archive or, if its name ends in a slash, a folder.
type entry struct {
	name    string
	mode    int64
	owner   int
	content []byte
}

// archive is what people download: the binary, a config to start from, and the manual.
func (s source) archive(folder string, binary []byte) ([]byte, error) {
	entries, err := collect(s.root, folder, "README.md", "config/jobs.yaml", "config/jobs.schema.json", "docs", "examples")
	if err != nil {
		return nil, err
	}
	return s.tarGzip(append(entries, entry{name: folder + "/ci-bot", mode: 0o755, content: binary}))
}

// chart is the chart as "helm package" lays it out.
func (s source) chart() ([]byte, error) {
	entries, err := collect(filepath.Join(s.root, chartFolder), "ci-bot", ".")
	if err != nil {
		return nil, err
	}
	return s.tarGzip(entries)
}

// collect reads the named files and folders of root, in a fixed order, as
// entries under a folder. It leaves hidden files out.
func collect(root, under string, names ...string) (entries []entry, err error) {
	tree := os.DirFS(root)
	for _, name := range names {
		err = errors.Join(err, fs.WalkDir(tree, name, func(name string, found fs.DirEntry, err error) error {
			if err != nil || found.IsDir() || strings.Contains("/"+name, "/.") {
				return err
			}
			content, err := fs.ReadFile(tree, name)
			entries = append(entries, entry{name: path.Join(under, name), mode: 0o644, content: content})
			return err
		}))
	}
	return entries, err
}

// tar packs the entries reproducibly: no time, owner or mode comes from this machine.
func (s source) tar(entries []entry) ([]byte, error) {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, e := range entries {
		header := &tar.Header{Name: e.name, Mode: e.mode, Uid: e.owner, Gid: e.owner, Size: int64(len(e.content)), ModTime: s.time}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(e.content); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

func (s source) tarGzip(entries []entry) ([]byte, error) {
	plain, err := s.tar(entries)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	_, err = packer.Write(plain)
	err = errors.Join(err, packer.Close())
	return out.Bytes(), err
}
