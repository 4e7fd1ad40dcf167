package matrix

import (
	"maps"
	"path"
	"slices"
	"strings"

	"ci-bot/internal/config"
	"ci-bot/internal/names"
)

// maxSuggestions is how many unknown names of one list get a nearest match.
const maxSuggestions = 10

// Selection is what a command's list stands for.
type Selection struct {
	Variants []*Variant // in the order of the config
	// Named marks those asked for by name, not by "all", "failed", a pattern or a label.
	// A pattern whose first part is a manual job's name does name its variants.
	Named   map[*Variant]bool
	Checks  []string // those of List.Checks that it names
	Unknown []Unknown
	// Failures marks those that the word "failed" stands for.
	Failures map[*Variant]bool

	// Names holds the words of the list that were taken as names, in order.
	Names []string
	// All and Failed say that the list has the word "all" or "failed", typed or implied.
	All, Failed bool
	// Prose says that the list ended at a word that was passed over as prose.
	Prose bool
	// TookMore says that all of List.More was taken as names.
	TookMore bool

	// Exceptions holds the words that took something out of the list, and Excepted the variants and checks that they stand for, by name.
	Exceptions []string
	Excepted   map[string]bool
	// Unclear is set if the list has an exception that cannot be obeyed, and holds the word at fault, if any.
	// Nothing is selected then, since the rest might include what was to be left out.
	Unclear *Unknown
}

// Startable leaves out the manual jobs that were asked for neither by name nor as "failed".
func (s Selection) Startable() []*Variant {
	return slices.DeleteFunc(slices.Clone(s.Variants), func(v *Variant) bool {
		return v.Job.Trigger == config.TriggerManual && !s.Named[v] && !s.Failures[v]
	})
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
	return p.Resolve(List{Words: words, Bracketed: bracketed}, failed)
}

// selector gathers what words stand for.
type selector struct {
	Selection
	project *Project
	checks  []string
	failed  func(*Variant) bool
	chosen  map[*Variant]bool
	known   map[string]bool // whether each word so far has matched, by its folded spelling
}

func (p *Project) newSelector(checks []string, failed func(*Variant) bool) *selector {
	return &selector{Selection: Selection{Named: map[*Variant]bool{}, Failures: map[*Variant]bool{}}, project: p, checks: checks, failed: failed,
		chosen: map[*Variant]bool{}, known: map[string]bool{}}
}

// add selects what each word of a list stands for, and records the words that match nothing.
func (s *selector) add(words []string, bracketed bool) {
	p := s.project
	words = p.joinSlashes(words, bracketed)
	for i, word := range words {
		folded := names.Fold(word)
		ok, repeated := s.known[folded]
		if !repeated {
			ok = s.take(folded)
		}
		if s.known[folded] = ok; ok {
			s.Names = append(s.Names, word)
			continue
		}
		unknown, typo := Unknown{Name: word}, false
		if !repeated && len(s.Unknown) < maxSuggestions {
			unknown.Nearest, typo = p.suggest(folded)
		}
		// After a list without brackets comes prose. It is worth a mention only if
		// it looks like a name, or keeps one out: "edge and clang".
		unknown.CutShort = !bracketed && slices.ContainsFunc(words[i+1:], p.isDefiniteName)
		looksLikeName := typo || unknown.Nearest != "" && i == len(words)-1 || strings.Contains(word, "=")
		if s.Prose = !bracketed && i > 0 && !looksLikeName && !unknown.CutShort; !s.Prose && !repeated {
			s.Unknown = append(s.Unknown, unknown)
		}
		if !bracketed {
			return
		}
	}
}

// take selects what a folded word stands for, and reports whether it matches.
func (s *selector) take(word string) bool {
	variants, named, ok := s.project.match(word, s.failed)
	keyword := strings.TrimRight(word, "?")
	for _, v := range variants {
		s.chosen[v] = true
		s.Named[v], s.Failures[v] = s.Named[v] || named, s.Failures[v] || keyword == "failed"
	}
	s.All, s.Failed = s.All || keyword == "all", s.Failed || keyword == "failed"
	repository, _, _ := strings.Cut(word, "#") // a companion may be named with its number
	isNamed := func(check string) bool {
		_, isCompanion := s.project.Companions.Get(check)
		return names.Fold(check) == word || isCompanion && names.Fold(check) == repository
	}
	if i := slices.IndexFunc(s.checks, isNamed); i >= 0 {
		s.Checks, ok = append(s.Checks, s.checks[i]), true
	}
	return ok
}

// joinSlashes puts together a name that was typed with spaces round a "/". Where
// the slash only separates names, as in "edge / clang", it is dropped.
func (p *Project) joinSlashes(words []string, bracketed bool) (joined []string) {
	for len(words) > 0 {
		n := 1
		for n < len(words) && (strings.HasSuffix(words[n-1], "/") || strings.HasPrefix(words[n], "/")) {
			n++
		}
		group := words[:n]
		words = words[n:]
		whole := strings.Join(group, "")
		var parts []string
		for _, word := range group {
			if part := strings.Trim(word, "/"); part != "" {
				parts = append(parts, part)
			}
		}
		switch {
		case n == 1 || p.matches(whole):
			joined = append(joined, whole)
		case len(parts) > 0 && !slices.ContainsFunc(parts, func(part string) bool { return !p.matches(part) }):
			joined = append(joined, parts...)
		case bracketed || slices.Contains(group, "/") || strings.HasSuffix(group[0], "/") || p.isTypo(whole):
			joined = append(joined, whole)
		default: // prose follows: "edge /cc @alice"
			joined = append(joined, group...)
		}
	}
	return joined
}

func noneFailed(*Variant) bool { return false }

func (p *Project) matches(word string) bool {
	_, _, ok := p.match(names.Fold(word), noneFailed)
	return ok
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
		first, _, _ := strings.Cut(p.unprefixed(word), "/")
		job := p.index.named[first]
		named = job != nil && job[0].Job.Trigger == config.TriggerManual
	}
	return variants, named, variants != nil
}

// isDefiniteName reports whether a word matches some variants and cannot be ordinary prose, as "all" and
// "failed" can.
func (p *Project) isDefiniteName(word string) bool {
	if word = strings.TrimRight(names.Fold(word), "?"); word == "all" || word == "failed" || strings.Trim(word, "*?") == "" {
		return false
	}
	return p.matches(word)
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
	spellings []string              // the keys of both as the config spells them, and "*/value" for each axis value
}

func newIndex(variants []*Variant) index {
	ix := index{named: map[string][]*Variant{}, labelled: map[string][]*Variant{}}
	spellings := map[string]bool{}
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
		for _, value := range v.Values {
			spellings["*/"+value.Value] = true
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
