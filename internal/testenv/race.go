package testenv

import (
	"runtime/debug"
	"slices"
)

// RaceDetector reports whether the tests were built with the race detector, which slows them about tenfold.
func RaceDetector() bool {
	build, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
