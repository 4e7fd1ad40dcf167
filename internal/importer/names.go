package importer

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"ci-bot/internal/names"
)

// maxName leaves room for a suffix within the config's limit.
const maxName = 80

var unsafe = regexp.MustCompile(`[^\w.+-]+`)

// safe turns any text into a name that can be typed in a comment.
func safe(text, fallback string) string {
	name := strings.TrimLeft(unsafe.ReplaceAllString(text, "-"), "_.+-")
	return cmp.Or(strings.TrimRight(name[:min(len(name), maxName)], ".-"), fallback)
}

// taken holds names that a command must be able to tell apart.
type taken map[string]bool

func (t taken) claim(wanted string) string {
	name := wanted
	for n := 2; t[names.Fold(name)]; n++ {
		name = wanted + "-" + strconv.Itoa(n)
	}
	t[names.Fold(name)] = true
	return name
}
