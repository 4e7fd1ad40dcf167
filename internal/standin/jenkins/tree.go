package jenkins

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A pruner decides which properties of an object an answer holds.
type pruner interface {
	// descend returns the pruner for a property's value, or nil to omit it.
	descend(p property) pruner
	// bounds selects from a list; the end is exclusive.
	bounds() (from, to int)
}

// byDepth prunes when no tree is given: the deeper an object is nested, the
// more visible a property must be to appear.
type byDepth int

func (d byDepth) descend(p property) pruner {
	switch {
	case p.treeOnly || p.visibility < int(d):
		return nil
	case p.inline:
		return d
	default:
		return d + 1
	}
}

func (byDepth) bounds() (from, to int) { return 0, math.MaxInt }

// A tree is a parsed tree parameter, such as "builds[number,url]{0,20}".
type tree struct {
	children map[string]*tree
	from, to int
}

func newTree() *tree { return &tree{children: map[string]*tree{}, to: math.MaxInt} }

func (t *tree) descend(p property) pruner {
	for _, name := range []string{p.name, "*"} {
		if child := t.children[name]; child != nil {
			return child
		}
	}
	return nil
}

func (t *tree) bounds() (from, to int) { return t.from, t.to }

func parseTree(text string) (*tree, error) {
	p, t := treeParser{rest: text}, newTree()
	if !p.names(t) || p.rest != "" {
		return nil, fmt.Errorf("malformed tree at offset %d", len(text)-len(p.rest))
	}
	return t, nil
}

// The methods of treeParser report whether the text was well formed.
type treeParser struct{ rest string }

func (p *treeParser) take(token string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, token)
	return ok
}

// word keeps spaces, as Jenkins does: in "a, b" the second name is unknown.
func (p *treeParser) word() string {
	end := strings.IndexAny(p.rest, ",[]{}")
	if end < 0 {
		end = len(p.rest)
	}
	word := p.rest[:end]
	p.rest = p.rest[end:]
	return word
}

func (p *treeParser) names(parent *tree) bool {
	for {
		name, t := p.word(), newTree()
		if name == "" {
			return false
		}
		parent.children[name] = t // A repeated name replaces the earlier one.
		if p.take("[") && (!p.names(t) || !p.take("]")) {
			return false
		}
		if p.take("{") && (!p.span(t) || !p.take("}")) {
			return false
		}
		if !p.take(",") {
			return true
		}
	}
}

// span reads "N", "N,", ",M" or "N,M".
func (p *treeParser) span(t *tree) bool {
	if p.take(",") {
		return p.number(&t.to)
	}
	if !p.number(&t.from) {
		return false
	}
	if !p.take(",") {
		t.to = t.from + 1
		return true
	}
	return strings.HasPrefix(p.rest, "}") || p.number(&t.to)
}

func (p *treeParser) number(into *int) bool {
	n, err := strconv.ParseUint(p.word(), 10, 31)
	*into = int(n)
	return err == nil
}
