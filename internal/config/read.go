package config

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Load reads and checks a config.
func Load(path string) ([]*Project, error) {
	files, err := Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(files...)
}

// Read reads a config file, or each *.yaml and *.yml file of a folder.
func Read(path string) ([]File, error) {
	paths, err := list(path)
	if err != nil {
		return nil, err
	}
	files := make([]File, len(paths))
	for i, path := range paths {
		if files[i], err = read(path); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func list(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		// Editors and Kubernetes keep files of their own under hidden names.
		ext := strings.ToLower(filepath.Ext(entry.Name()))
		if !strings.HasPrefix(entry.Name(), ".") && (ext == ".yaml" || ext == ".yml") {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no *.yaml or *.yml file", path)
	}
	return paths, nil
}

func read(path string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, MaxFileSize+1))
	return File{Name: path, Text: text}, err
}
