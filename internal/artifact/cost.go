package artifact

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// The demangler cannot be stopped once it has a name, and 200 bytes can keep it
// busy for years. These bound its work beforehand.
const (
	maxCost  = 1 << 17
	maxNodes = 1 << 15
)

var (
	// The patterns do not skip identifiers: a false match only overestimates.
	substitution = regexp.MustCompile(`S[0-9A-Z]{0,4}_`)
	parameter    = regexp.MustCompile(`T(L[0-9]+_)?[0-9]*_`)
)

// cost estimates from above how often the parser copies a piece of a mangled
// name. It shares pieces, except where template parameters or lambdas are in them.
func cost(mangled string) float64 {
	start := strings.Index(mangled, "Ul")
	if at := parameter.FindStringIndex(mangled); at != nil && (start < 0 || at[0] < start) {
		start = at[0]
	}
	if start < 0 {
		return 1
	}
	total := copies(mangled, start)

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

// copies counts the pieces that substitutions stand for. Pieces are numbered as
// they end, so a number higher than any before may hold all that came before it,
// and any other holds no more than the first that reached it.
func copies(mangled string, start int) float64 {
	type record struct {
		number int64
		weight float64
	}
	var records []record
	total := 1.0
	for _, at := range substitution.FindAllStringIndex(mangled, -1) {
		number := int64(-1)
		if n, err := strconv.ParseInt(mangled[at[0]+1:at[1]-1], 36, 32); err == nil {
			number = n
		}
		if len(records) == 0 || number > records[len(records)-1].number {
			records = append(records, record{number, total})
		}
		for _, r := range records {
			if r.number >= number && at[0] > start {
				total += r.weight
				break
			}
		}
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
