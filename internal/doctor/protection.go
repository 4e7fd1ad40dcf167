package doctor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"ci-bot/internal/config"
	"ci-bot/internal/github"
)

// maxBranches bounds the quota that a wide pattern can use up.
const maxBranches = 20

// branches checks the default branch, and those that the config builds.
func (v *visit) branches(ctx context.Context) {
	names := []string{v.repository.DefaultBranch}
	for number, more := 1, len(v.project.Branches) > 0; more; number++ {
		page, err := v.GitHub.Branches(ctx, v.project.Repository, number, "")
		if err != nil {
			v.unchecked("other branches", err.Error(), tryAgain)
		}
		for _, name := range slices.Sorted(maps.Keys(page.Tips)) {
			if name != names[0] && v.project.Builds(name) && !strings.HasPrefix(name, "gh-readonly-queue/") {
				names = append(names, name)
			}
		}
		more = page.Full
	}
	for _, name := range names[:min(len(names), maxBranches)] {
		v.protection(ctx, name)
	}
	if len(names) > maxBranches {
		v.unchecked("other branches", list(names[maxBranches:]), "see under Settings, Branches that they require "+config.GateStatus)
	}
}

func isGate(name string) bool { return strings.EqualFold(name, config.GateStatus) }

func (v *visit) protection(ctx context.Context, branch string) {
	topic := "branch " + branch
	classic, classicErr := v.GitHub.Protection(ctx, v.project.Repository, branch)
	rules, rulesErr := v.GitHub.Rules(ctx, v.project.Repository, branch)
	unread := cmp.Or(classicErr, rulesErr)
	byClassic, byRules := slices.ContainsFunc(classic.Checks, isGate), slices.ContainsFunc(rules.Checks, isGate)
	switch {
	case byClassic || byRules:
		v.ok(topic, "it requires "+config.GateStatus)
	case unread != nil:
		v.unchecked(topic, "whether it requires "+config.GateStatus+": "+unread.Error(), "look under Settings, Branches and Rules")
	default:
		v.problem(topic, "it does not require "+config.GateStatus+", so the gate holds nothing back",
			"add that status check to its protection or to a ruleset; GitHub offers the name once it has been posted")
	}
	switch {
	case byClassic && !classic.AdminsExempt:
	case byRules:
		v.unchecked(topic, "who may bypass the ruleset", "see its bypass list under Settings, Rules")
	case byClassic:
		v.problem(topic, "repository admins can merge around the gate", `choose "Do not allow bypassing the above settings" in its protection`)
	}

	if classic.Enabled {
		details, err := v.GitHub.ProtectionDetails(ctx, v.project.Repository, branch)
		rules.Others, unread = append(rules.Others, details...), cmp.Or(unread, err)
	}
	v.otherRequirements(topic, slices.Concat(classic.Checks, rules.Checks), rules.Others, unread)
}

func (v *visit) otherRequirements(topic string, checks, others []string, unread error) {
	var own []string
	for _, name := range slices.DeleteFunc(checks, isGate) {
		if v.project.Writes(name) {
			own = append(own, name)
		} else {
			others = append(others, "the check "+name)
		}
	}
	if len(own) > 0 {
		v.problem(topic, "it requires variants' own statuses, which do not follow the config: "+list(own), "require "+config.GateStatus+" in their place")
	}
	if len(others) > 0 {
		v.ok(topic, "it also requires "+list(others))
	}
	switch {
	case github.Withheld(unread):
		v.unchecked(topic, "what else it requires: these credentials may not read all of its protection and rulesets", "run this once with a repository admin's token")
	case unread != nil:
		v.unchecked(topic, "what else it requires: "+unread.Error(), tryAgain)
	case len(own)+len(others) == 0:
		v.ok(topic, "it requires nothing else")
	}
}
