package artifact

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// The demangler cannot be interrupted, and a name of 200 bytes can keep it busy for years. These limits are
// checked before it is given the work.
const (
	maxCost  = 1 << 17
	maxNodes = 1 << 15
)

var parameter = regexp.MustCompile(`T(L[0-9]+_)?[0-9]*_`)

// cost estimates from above how often the parser copies a piece of a mangled
// name. It shares pieces, except where template parameters or lambdas are in them.
// Identifiers are not skipped: what only looks like a code raises the estimate.
func cost(mangled string) float64 {
	start := strings.Index(mangled, "Ul")
	if at := parameter.FindStringIndex(mangled); at != nil && (start < 0 || at[0] < start) {
		start = at[0]
	}
	if start < 0 {
		return 1
	}
	total := copies(mangled[start:])

	// Template arguments in a conversion operator's type are parsed twice, at each level.
	if _, after, ok := strings.Cut(mangled, "cv"); ok {
		total *= math.Exp2(float64(strings.Count(after, "_I")))
	}

	// Expansions of different packs, one inside another, multiply their lengths.
	parameters := map[string]bool{}
	for _, p := range parameter.FindAllString(mangled, -1) {
		parameters[p] = true
	}
	if packs := float64(min(len(parameters), strings.Count(mangled, "Dp")+strings.Count(mangled, "sp"))); packs > 0 {
		total *= math.Pow(max(float64(len(mangled))/packs/4, 2), packs)
	}
	return total
}

// copies counts the pieces that substitutions, such as S1_, stand for. Pieces are
// numbered as they end, so one holds at most the earlier ones with lower numbers.
func copies(mangled string) float64 {
	type use struct {
		number int64
		weight float64
	}
	var uses []use
	total := 1.0
	for at := 0; at < len(mangled) && total <= maxCost; at++ {
		if mangled[at] != 'S' {
			continue
		}
		rest := strings.TrimLeft(mangled[at+1:], "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
		if !strings.HasPrefix(rest, "_") {
			continue
		}
		next := use{-1, 1}
		if digits := mangled[at+1 : len(mangled)-len(rest)]; digits != "" {
			// No name has more pieces than bytes.
			if next.number, _ = strconv.ParseInt(digits, 36, 64); next.number > MaxMangled {
				continue
			}
		}
		for _, earlier := range uses {
			if earlier.number < next.number {
				next.weight += earlier.weight
			}
		}
		uses, total = append(uses, next), total+next.weight
	}
	return total
}

// smallEnough reports whether a tree is small once its shared pieces are spelled out.
func smallEnough(tree demangle.AST) bool {
	nodes := 0
	tree.Traverse(func(demangle.AST) bool {
		nodes++
		return nodes <= maxNodes
	})
	return nodes <= maxNodes
}
