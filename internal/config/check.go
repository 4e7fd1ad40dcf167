package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ci-bot/internal/names"
)

var (
	repositoryForm = regexp.MustCompile(`^[\w.-]+/[\w.-]+$`)
	loginForm      = regexp.MustCompile(`^[A-Za-z0-9][\w-]*(\[bot\])?$`)
	prefixForm     = regexp.MustCompile(`^[\w.+:-]+([/ ][\w.+:-]+)*$`)
	// A name must survive being typed in a comment and shown in a status.
	nameForm = regexp.MustCompile(`^[A-Za-z0-9]([\w.+-]{0,98}[\w+])?$`)
)

// maxStatusName is GitHub's limit on a status's context.
const maxStatusName = 255

// check finds a decoded project's faults, and fills in its defaults.
func (r *reader) check(p *Project) {
	if !repositoryForm.MatchString(p.Repository) {
		r.fault(at(&p.Repository, &p.Spec, p), "spec.repository is required, in the form owner/name")
	}
	owner, name, _ := strings.Cut(p.Repository, "/")
	p.Metadata.Name = cmp.Or(p.Metadata.Name, name)
	p.Trigger = cmp.Or(p.Trigger, TriggerAuto)

	p.StatusPrefix = cmp.Or(strings.Trim(p.StatusPrefix, "/"), "ci/jenkins")
	if !prefixForm.MatchString(p.StatusPrefix) {
		r.fault(at(&p.StatusPrefix), "statusPrefix takes letters, digits and . _ + : - with / between its parts")
	}
	if !r.written(&p.Mentions) {
		p.Mentions = []string{"bot"}
	}
	r.logins(p.Mentions)

	if !r.written(&p.Access.Committers) {
		p.Access.Committers.Permission = "write"
	}
	r.group(&p.Access.Admins, owner)
	r.group(&p.Access.Committers, owner)
	r.group(&p.Access.Triagers, owner)

	p.Merge.Method = cmp.Or(p.Merge.Method, "merge")
	r.gate(p)
	r.failures(&p.Failures)
	r.branches(p.Branches)
	r.breakages(&p.Spec)
	r.greeting(&p.Greeting)
	if !r.written(&p.Access.CommandsPerHour) {
		p.Access.CommandsPerHour = 60
	}

	r.flags(&p.Flags)
	r.axes(p)
	reserved := p.reservedParameters()
	r.companions(p, reserved)
	r.options(p, reserved)
	r.jobs(p)
	r.phrases(p)
	r.writtenLabels(p)
}

const maxGreeting = 8000

var greetingPlaceholders = []string{"author", "bot", "jobs", "who", "sha"}

func (r *reader) greeting(text *string) {
	if len(*text) > maxGreeting {
		r.fault(at(text), "the greeting is over the limit of %d bytes", maxGreeting)
	}
	for _, match := range placeholderForm.FindAllStringSubmatch(*text, -1) {
		if !slices.Contains(greetingPlaceholders, match[2]) {
			r.fault(at(text), "unknown placeholder {%s}%s", match[2], r.suggest(match[2], slices.Values(greetingPlaceholders)))
		}
	}
}

func (r *reader) gate(p *Project) {
	r.labelNames(p.PullLabels.Block)
	for i, name := range p.Gate.Require {
		switch {
		case strings.TrimSpace(name) == "":
			r.fault(at(&p.Gate.Require[i]), "name a status or a check run")
		case strings.EqualFold(name, GateStatus):
			r.fault(at(&p.Gate.Require[i]), "the gate cannot wait for itself")
		}
	}
}

func (r *reader) logins(logins []string) {
	for i := range logins {
		logins[i] = strings.TrimPrefix(logins[i], "@")
		if !loginForm.MatchString(logins[i]) {
			r.fault(at(&logins[i]), "%q is not a GitHub login", logins[i])
		}
	}
}

func (r *reader) group(g *Group, owner string) {
	r.logins(g.Users)
	for i := range g.Teams {
		g.Teams[i] = strings.TrimPrefix(g.Teams[i], "@")
		if !repositoryForm.MatchString(g.Teams[i]) {
			r.fault(at(&g.Teams[i]), "write the team %q as organisation/slug, such as %s/committers", g.Teams[i], owner)
		}
	}
}

// checkDistinct reports each project whose repository already has one.
func (r *reader) checkDistinct(projects []*Project) {
	first := map[string]*Project{}
	for _, p := range projects {
		key := strings.ToLower(p.Repository)
		if other := first[key]; other == nil {
			first[key] = p
		} else if key != "" {
			r.fault(at(&p.Repository), "%s already has a Project, at %s", p.Repository, r.places[&other.Repository])
		}
	}
}

// namespace holds names that a command must be able to tell apart.
type namespace map[string]*string

func (r *reader) name(what string, name *string, taken namespace) {
	switch other := taken[names.Fold(*name)]; {
	case !nameForm.MatchString(*name):
		r.fault(at(name), "%s %q: a name is up to 100 letters, digits and . _ + -, starts with a letter or digit, and does not end in . or -", what, *name)
	case other != nil:
		r.fault(at(name), "%s %q collides with %q on line %d: letter case, and _ for -, do not tell names apart",
			what, *name, *other, r.places[other].Line)
	default:
		taken[names.Fold(*name)] = name
	}
}
