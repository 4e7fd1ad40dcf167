// Package names compares names as people type them, and finds the nearest one
// to a slip. The nearest is only ever suggested, never taken.
package names

import (
	"bytes"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the quadratic search: nothing longer is a slip of a real name.
const longest = 200

// Fold gives the spelling under which two names are the same: letter case does
// not matter, and "_" stands for "-".
func Fold(name string) string {
	return strings.ReplaceAll(strings.ToLower(name), "_", "-")
}

// Nearest returns the candidate that takes the fewest edits to reach, and
// whether it is near enough to be what was meant.
func Nearest(name string, candidates []string) (nearest string, near bool) {
	if len(name) > longest {
		return "", false
	}
	name = Fold(name)
	fewest := 0
	for _, candidate := range candidates {
		edits := levenshtein.ComputeDistance(name, Fold(candidate))
		if nearest == "" || edits < fewest {
			nearest, fewest = candidate, edits
		}
	}
	return nearest, nearest != "" && fewest <= (len(name)+2)/3
}

// Slip reports whether a word is so close to a name that it is hardly a word of prose:
// one edit away or, in a long name or by swapping letters, two.
func Slip(word, name string) bool {
	word, name = Fold(word), Fold(name)
	if len(word) < 3 || len(word) > len(name)+2 {
		return false
	}
	letters := func(text string) []byte { return slices.Sorted(slices.Values([]byte(text))) }
	edits := levenshtein.ComputeDistance(word, name)
	return edits <= 1 || edits == 2 && (len(name) >= 8 || bytes.Equal(letters(word), letters(name)))
}
