package ci

import (
	"strings"
	"time"
)

// Short abbreviates a commit id as GitHub does.
func Short(sha string) string { return sha[:min(len(sha), 7)] }

var needlessZeros = strings.NewReplacer("h0m0s", "h", "m0s", "m")

// Span writes a length of time as people do: 8h, 1h30m, 12m5s.
func Span(length time.Duration) string {
	unit := time.Second
	if length >= time.Hour {
		unit = time.Minute
	}
	return needlessZeros.Replace(max(length, 0).Round(unit).String())
}
