package matrix

import (
	"maps"
	"path"
	"slices"
	"strings"

	"ci-bot/internal/config"
	"ci-bot/internal/names"
)

// suggestions is how many unknown names of one list get a nearest match.
const suggestions = 10

// Selection is what a command's list stands for.
type Selection struct {
	Variants []*Variant // in the order of the config
	// Named marks those asked for by name, not by "all", "failed", a pattern or a label.
	Named   map[*Variant]bool
	Unknown []Unknown
}

// Startable leaves out the manual jobs that were not asked for by name.
func (s Selection) Startable() []*Variant {
	return slices.DeleteFunc(slices.Clone(s.Variants), func(v *Variant) bool { return v.Job.Trigger == config.TriggerManual && !s.Named[v] })
}

// Unknown is a name that matches nothing.
type Unknown struct {
	Name    string `json:"name"`
	Nearest string `json:"nearest,omitempty"`
	// CutShort says that it ended a list without brackets before a word that does match.
	CutShort bool `json:"cutShort,omitempty"`
}

// Select resolves a list of words. Without brackets, no words mean all, and the
// list ends at the first word that matches nothing. failed says which variants
// "failed" stands for.
func (p *Project) Select(words []string, bracketed bool, failed func(*Variant) bool) Selection {
	if len(words) == 0 && !bracketed {
		words = []string{"all"}
	}
	s := Selection{Named: map[*Variant]bool{}}
	chosen := map[*Variant]bool{}
	seen := map[string]bool{}
	for i, word := range words {
		folded := names.Fold(word)
		if seen[folded] {
			continue
		}
		seen[folded] = true
		variants, named, ok := p.match(folded, failed)
		for _, v := range variants {
			chosen[v] = true
			s.Named[v] = s.Named[v] || named
		}
		if ok {
			continue
		}
		unknown, near := Unknown{Name: word}, false
		if len(s.Unknown) < suggestions {
			unknown.Nearest, near = names.Nearest(p.unprefixed(folded), p.index.spellings)
		}
		// After a list without brackets comes prose. It is worth a mention
		// only if it looks like a slip, or keeps out a name: "edge and clang".
		unknown.CutShort = !bracketed && slices.ContainsFunc(words[i+1:], p.picksOut)
		if bracketed || i == 0 || near || unknown.CutShort {
			s.Unknown = append(s.Unknown, unknown)
		}
		if !bracketed {
			break
		}
	}
	s.Variants = p.filter(func(v *Variant) bool { return chosen[v] })
	return s
}

func (p *Project) match(word string, failed func(*Variant) bool) (variants []*Variant, named, ok bool) {
	// "[edge?]" asks for edge, if there is one.
	if asked := strings.TrimRight(word, "?"); asked != word {
		if variants, named, ok = p.match(asked, failed); ok {
			return variants, named, true
		}
	}
	switch word {
	case "all":
		return p.Variants, false, true
	case "failed":
		return p.filter(failed), false, true
	}
	for _, spelling := range []string{word, p.unprefixed(word)} {
		if variants = p.index.named[spelling]; variants != nil {
			return variants, true, true
		}
	}
	variants = p.index.labelled[word]
	if strings.ContainsAny(word, "*?") {
		variants = p.index.glob(p.unprefixed(word))
	}
	return variants, false, variants != nil
}

// picksOut reports whether a word amid prose stands for some variants, and cannot be prose itself.
func (p *Project) picksOut(word string) bool {
	if word = strings.TrimRight(names.Fold(word), "?"); word == "all" || word == "failed" || strings.Trim(word, "*?") == "" {
		return false
	}
	_, _, ok := p.match(word, nil)
	return ok
}

func (p *Project) unprefixed(word string) string {
	return strings.TrimPrefix(word, names.Fold(p.StatusPrefix)+"/")
}

func (p *Project) filter(keep func(*Variant) bool) []*Variant {
	return slices.DeleteFunc(slices.Clone(p.Variants), func(v *Variant) bool { return !keep(v) })
}

// index finds variants by folded words.
type index struct {
	named     map[string][]*Variant // "job", "job/a" and "job/a/b"
	labelled  map[string][]*Variant // "label=value" and "axis=value"
	spellings []string              // the keys of both, as the config spells them
}

func newIndex(variants []*Variant) index {
	ix := index{named: map[string][]*Variant{}, labelled: map[string][]*Variant{}}
	spellings := map[string]bool{"all": true, "failed": true}
	add := func(to map[string][]*Variant, spelling string, v *Variant) {
		to[names.Fold(spelling)] = append(to[names.Fold(spelling)], v)
		spellings[spelling] = true
	}
	for _, v := range variants {
		for name := v.Name; name != "."; name = path.Dir(name) {
			add(ix.named, name, v)
		}
		for _, label := range slices.Concat(v.Job.Labels, v.Values) {
			add(ix.labelled, label.Key+"="+label.Value, v)
		}
	}
	ix.spellings = slices.Sorted(maps.Keys(spellings))
	return ix
}

// glob matches a pattern against jobs and variants. "*" also crosses "/", so
// that "*/static" finds "unix-gpu/avx/static".
func (ix index) glob(pattern string) (variants []*Variant) {
	flat := strings.NewReplacer("/", " ")
	pattern = flat.Replace(pattern)
	for name, named := range ix.named {
		if ok, _ := path.Match(pattern, flat.Replace(name)); ok { // a malformed pattern matches nothing
			variants = append(variants, named...)
		}
	}
	return variants
}
