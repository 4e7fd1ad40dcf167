package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// The release command sets these at link time.
var releaseVersion, releaseCommit, releaseModified string

// origin is the source that a binary was built from. What is not known is empty.
type origin struct {
	version, commit string
	modified        bool
}

// ownOrigin returns this binary's origin, as the release command stamped it or else as Go recorded it.
func ownOrigin() origin {
	if releaseCommit != "" {
		return origin{version: releaseVersion, commit: releaseCommit, modified: releaseModified == "true"}
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return recordedOrigin(info)
	}
	return origin{}
}

func recordedOrigin(info *debug.BuildInfo) (o origin) {
	if info.Main.Version != "(devel)" {
		o.version = info.Main.Version
	}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			o.commit = setting.Value
		case "vcs.modified":
			o.modified = setting.Value == "true"
		}
	}
	return o
}

func (o origin) String() string {
	commit := cmp.Or(o.commit, "unknown: build in a git clone, with -buildvcs=true")
	if o.modified {
		commit += " (modified)"
	}
	return fmt.Sprintf("ci-bot %s\ncommit %s\n%s %s/%s\n",
		cmp.Or(o.version, "(no version)"), commit, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// versionCommand also gives root the flag --version, which prints the same.
func versionCommand(root *cobra.Command) *cobra.Command {
	root.Version = ownOrigin().String()
	root.SetVersionTemplate("{{.Version}}")
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the commit that it was built from",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { cmd.Print(root.Version) },
	}
}
