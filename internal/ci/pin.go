package ci

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ci-bot/internal/authz"
	"ci-bot/internal/call"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// This file obeys the "with owner/repo#12" and "without owner/repo" of a run command.

// The refusals of a companion. Answer.Detail is the pull request or repository at fault.
const (
	UnlistedCompanion Refusal = "unlisted"
	RepeatedCompanion Refusal = "companions" // one repository is named twice
	ClosedCompanion   Refusal = "companion closed"
	// HiddenCompanion is also the refusal for a private one that the commenter may not use, so that the reply does
	// not tell whether it exists.
	HiddenCompanion     Refusal = "companion unreadable"
	UnapprovedCompanion Refusal = "companion unapproved" // under "forks: approve", it lacks a committer or a full id
	NotCompanionsHead   Refusal = "companion head"
)

// companionTopic is the topic in State.LatestCommand for a repository's companion.
func companionTopic(repository string) string { return "companion of " + repository }

// listedRepository finds a repository among the config's companions. Its owner may be left out, if only one has that name.
func listedRepository(p *matrix.Project, typed string) (repository string, ok bool) {
	typed = strings.ToLower(typed)
	found := slices.DeleteFunc(p.Companions.Keys(), func(listed string) bool { return listed != typed && path.Base(listed) != typed })
	if len(found) != 1 {
		return "", false
	}
	return found[0], true
}

// checkCompanions returns a command's companions and dropped repositories as the config spells them. It refuses the
// command in its answer unless each is listed there, and named once.
func checkCompanions(p *matrix.Project, typed commands.Clauses, answer *Answer) (listed commands.Clauses) {
	seen := map[string]bool{}
	check := func(name, shown string) string {
		repository, ok := listedRepository(p, name)
		if !ok {
			answer.Refusal, answer.Detail = UnlistedCompanion, shown
		} else if seen[repository] {
			answer.Refusal, answer.Detail = RepeatedCompanion, repository
		}
		seen[repository] = true
		return repository
	}
	for _, pull := range typed.Pulls {
		pull.Repository = check(pull.Repository, pull.String())
		listed.Pulls = append(listed.Pulls, pull)
	}
	for _, name := range typed.Without {
		listed.Without = append(listed.Without, check(name, name))
	}
	return listed
}

// overridable lists what an override may name beside variants: other systems' checks, and companions by their repository.
func overridable(p *matrix.Project) []string {
	return slices.Concat(p.Gate.Require, p.Companions.Keys())
}

// readCompanions requests what is needed to judge the companions that a comment names, and reports whether all of it
// has arrived.
func (d commander) readCompanions(c *Comment, role authz.Role, given []commands.Command) (read bool) {
	if c.OnIssue || role < authz.Needed(commands.Run) {
		return true
	}
	read = true
	var failure error
	settled := func(err error, ok bool) bool {
		// A denial often passes by itself, so it is believed only after a few tries.
		if err != nil && !call.Is(err, call.Missing) && (!call.Is(err, call.Denied) || c.Retry.Failures < 3) {
			failure = err
		}
		read = read && ok
		return ok && err == nil
	}
	for _, command := range given {
		_, answer := d.interpret(command)
		for _, pull := range answer.Companions.Pulls {
			facts, ok := call.Read(d.Step, ReadCompanion{Repository: pull.Repository, Number: pull.Number}, c.Retry.At)
			if settled(facts.Err, ok) && facts.Value.Private && role >= authz.Committer {
				access, ok := call.Read(d.Step, ReadAccess{Repository: pull.Repository, Login: c.Author}, c.Retry.At)
				settled(access.Err, ok)
			}
		}
	}
	if read && failure != nil {
		d.BackOff(&c.Retry, failure)
	}
	return read && failure == nil
}

// judgeCompanion returns the companion that a pull request would be, or why the commenter may not pin it.
func (d commander) judgeCompanion(c *Comment, pull commands.Pull) (Companion, Refusal) {
	result, read := call.Cached(d.Step, ReadCompanion{Repository: pull.Repository, Number: pull.Number}, c.Retry.At)
	access, _ := call.Cached(d.Step, ReadAccess{Repository: pull.Repository, Login: c.Author}, c.Retry.At)
	facts, approve := result.Value, d.project.Access.Forks == config.ForksApprove
	refusal := Refusal("")
	switch {
	case approve && c.Role < authz.Committer:
		refusal = UnapprovedCompanion
	case !read || result.Err != nil || facts.Private && (c.Role < authz.Committer || access.Err != nil || !access.Value):
		refusal = HiddenCompanion
	case c.Unverified && (approve || facts.Private): // here it lets code run, as "ok" does
		refusal = WasEdited
	case facts.Closed:
		refusal = ClosedCompanion
	case approve && len(pull.Commit) < len(facts.Head):
		refusal = UnapprovedCompanion
	case !strings.HasPrefix(facts.Head, pull.Commit):
		refusal = NotCompanionsHead
	case d.s.LatestCommand[companionTopic(pull.Repository)].After(c.CreatedAt):
		refusal = TooLate
	}
	return Companion{Pin: Pin{Repository: pull.Repository, Commit: facts.Head, Private: facts.Private}, Number: pull.Number, By: c.Author,
		Facts: facts, LookedAt: result.AskedAt, ChangedAt: result.AskedAt}, refusal
}

// pinCompanions pins and drops what a run command names: all of it or, if it returns a refusal, none.
func (d commander) pinCompanions(c *Comment, answer *Answer) Refusal {
	var pinned []Companion
	for _, pull := range answer.Companions.Pulls {
		companion, refusal := d.judgeCompanion(c, pull)
		if refusal != "" {
			answer.Detail = companion.Name()
			return refusal
		}
		pinned = append(pinned, companion)
	}
	without := answer.Companions.Without
	if slices.ContainsFunc(without, func(name string) bool { return d.s.LatestCommand[companionTopic(name)].After(c.CreatedAt) }) {
		return TooLate
	}

	for _, repository := range without {
		d.claimLatest(c, companionTopic(repository))
		if i := d.s.companion(repository); i >= 0 {
			old := d.s.Companions[i]
			d.dropCompanion(old, c.Author+" dropped the companion "+old.Name())
			answer.Unpinned = append(answer.Unpinned, old.Name())
		}
	}
	for _, companion := range pinned {
		d.pin(c, companion)
		answer.Pinned = append(answer.Pinned, companion)
	}
	return ""
}

// pin makes a companion its repository's, in the place of any other.
func (d commander) pin(c *Comment, companion Companion) {
	repository := companion.Repository
	d.claimLatest(c, companionTopic(repository))
	if i := d.s.companion(repository); i >= 0 {
		old := d.s.Companions[i]
		if old.same(companion.Pin) && old.Number == companion.Number {
			return
		}
		d.dropCompanion(old, c.Author+" replaced the companion "+old.Name())
	}
	// No earlier override can have been meant for this commit, whether it has been obeyed or is yet to be found.
	d.dropOverride(repository)
	d.claimLatest(c, overrideCancelTopic(repository))
	d.s.Companions = slices.SortedFunc(slices.Values(append(slices.Clip(d.s.Companions), companion)), func(a, b Companion) int {
		return cmp.Compare(a.Repository, b.Repository)
	})
}
