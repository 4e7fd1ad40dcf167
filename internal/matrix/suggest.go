package matrix

import (
	"path"
	"slices"
	"strings"

	"ci-bot/internal/names"
)

// Resembles reports whether a word is a name, or is most likely meant as one.
func (p *Project) Resembles(word string) bool {
	nearest, _ := p.suggest(names.Fold(word))
	return p.isDefiniteName(word) || p.isDefiniteName(nearest)
}

// suggest returns what to type for a folded word that matches nothing, or "" if nothing comes close, since a
// poor suggestion misleads. typo says that the word is only misspelt.
func (p *Project) suggest(word string) (nearest string, typo bool) {
	word = strings.TrimLeft(p.unprefixed(word), "!^-")
	if word == "" {
		return "", false
	}
	if nearest = p.configSpelling(word); nearest == "" {
		nearest = p.configSpelling("*/" + word)
	}
	if nearest != "" {
		return nearest, true
	}
	if nearest = p.completed(word); nearest != "" {
		return nearest, false
	}
	if nearest, typo = names.Nearest(word, append(slices.Clip(p.index.spellings), "all", "failed")); typo && !p.inOtherJob(word, nearest) {
		return nearest, true
	}
	for _, spelling := range p.index.spellings {
		if value, ok := strings.CutPrefix(spelling, "*/"); ok && names.Slip(word, value) || names.Slip(word, spelling) {
			return spelling, true
		}
	}
	// The job is right, and has no such variant.
	if job, _, _ := strings.Cut(word, "/"); p.index.named[job] != nil {
		var variants []string
		for _, v := range p.index.named[job] {
			variants = append(variants, v.Name)
		}
		nearest, _ = names.Nearest(word, variants)
		return nearest, true
	}
	return "", false
}

// inOtherJob reports whether a word starts with the name of a job, and a suggestion does not.
func (p *Project) inOtherJob(word, suggestion string) bool {
	job, _, ok := strings.Cut(word, "/")
	return ok && p.index.named[job] != nil && !strings.HasPrefix(names.Fold(suggestion), job+"/")
}

// completed suggests something for a word that is a part of a name: "make" of
// "make-check", "gpu" of several jobs, or "linux" of "os=linux".
func (p *Project) completed(word string) string {
	job, variant, _ := strings.Cut(word, "/")
	if strings.ContainsAny(word, "*?[\\") || p.index.named[job] != nil {
		return ""
	}
	if variant != "" {
		variant = "/" + variant
	}
	for _, pattern := range []string{job + "-*", "*-" + job, "*-" + job + "-*"} {
		if found := p.jobsLike(pattern, variant); found != "" {
			return found
		}
	}
	if i := slices.IndexFunc(p.index.spellings, func(s string) bool { return strings.HasSuffix(names.Fold(s), "="+word) }); i >= 0 {
		return p.index.spellings[i]
	}
	// A shorter start of a name is too often a word of its own.
	if len(job) < 4 {
		return ""
	}
	return p.jobsLike(job+"*", variant)
}

// jobsLike returns the name of the one job that a pattern matches, or the pattern itself if several do. It
// appends rest, which is the remainder of a variant's name.
func (p *Project) jobsLike(pattern, rest string) string {
	var jobs []string
	for _, job := range p.Jobs {
		if ok, _ := path.Match(pattern, names.Fold(job.Name)); ok && p.matches(job.Name+rest) { // a malformed pattern matches nothing
			jobs = append(jobs, job.Name)
		}
	}
	switch len(jobs) {
	case 0:
		return ""
	case 1:
		return jobs[0] + rest
	}
	return pattern + rest
}

// configSpelling returns the config's spelling of a folded name, label or "*/value", or "".
func (p *Project) configSpelling(word string) string {
	if i := slices.IndexFunc(p.index.spellings, func(s string) bool { return names.Fold(s) == word }); i >= 0 {
		return p.index.spellings[i]
	}
	return ""
}

func (p *Project) isValue(word string) bool { return p.configSpelling("*/"+names.Fold(word)) != "" }

func (p *Project) isTypo(word string) bool {
	return slices.ContainsFunc(p.index.spellings, func(s string) bool { return names.Slip(word, s) })
}
