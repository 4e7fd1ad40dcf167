package build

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

// Brief cuts a text of Jenkins's down to what a status or a table has room for.
func Brief(text string) string {
	const most = 200
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}
