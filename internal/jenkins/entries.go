package jenkins

import (
	"cmp"
	"context"
	"strings"

	"ci-bot/internal/build"
)

// Kind is the type of a Jenkins item.
type Kind int

// The kinds. An organisation folder is a Folder.
const (
	PlainJob Kind = iota
	Folder
	Multibranch
)

// Entry is a job, a folder or a multibranch project.
type Entry struct {
	Path     string
	Kind     Kind
	Disabled bool
	Job      build.Job // of a PlainJob
	Children []string  // their names, without the path
}

// Entry reads the item at a path. The empty path is Jenkins's top level.
func (c *Client) Entry(ctx context.Context, path string) (Entry, error) {
	var w struct {
		job
		Class string `json:"_class"`
		Jobs  []struct {
			Name string `json:"name"`
		} `json:"jobs"`
	}
	folder := jobPath(path)
	if path == "" {
		folder = "/"
	}
	if err := c.get(ctx, folder, jobTree+",jobs[name]", cmp.Or(path, "the top level"), &w); err != nil {
		return Entry{}, err
	}
	e := Entry{Path: path, Disabled: w.disabled()}
	for _, child := range w.Jobs {
		e.Children = append(e.Children, child.Name)
	}
	switch {
	case strings.HasSuffix(w.Class, "MultiBranchProject"):
		e.Kind = Multibranch
	case w.Jobs != nil:
		e.Kind = Folder
	}
	var err error
	e.Job, err = w.convert()
	return e, err
}

// Mentions reports whether an address, under any root, is of a page at or below a path.
func Mentions(address, path string) bool {
	return strings.Contains(strings.ToLower(address)+"/", strings.ToLower(jobPath(path)))
}
