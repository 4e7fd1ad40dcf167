package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ci-bot/internal/config"
	"ci-bot/internal/github"
)

// maxBranches bounds the quota that a wide pattern can use up.
const maxBranches = 20

// branches checks the default branch, and those that the config builds.
func (v *checker) branches(ctx context.Context) {
	names := []string{v.repository.DefaultBranch}
	var groups []string // in merge queues
	for number, more := 1, true; more; number++ {
		page, err := v.GitHub.Branches(ctx, v.project.Repository, number, "")
		if err != nil {
			v.unchecked("other branches", err.Error(), tryAgain)
		}
		for _, name := range slices.Sorted(maps.Keys(page.Tips)) {
			if strings.HasPrefix(name, queuePrefix) {
				groups = append(groups, name)
			} else if name != names[0] && v.project.Builds(name) {
				names = append(names, name)
			}
		}
		more = page.Full
	}
	v.repositoryMergeMethod()
	for _, name := range names[:min(len(names), maxBranches)] {
		v.protection(ctx, name, slices.ContainsFunc(groups, func(group string) bool { return strings.HasPrefix(group, groupPrefix(name)) }))
	}
	if len(names) > maxBranches {
		v.unchecked("other branches", list(names[maxBranches:]), "see under Settings, Branches that they require "+config.GateStatus)
	}
}

func isGate(name string) bool { return strings.EqualFold(name, config.GateStatus) }

func requiresGate(check github.RequiredCheck) bool { return isGate(check.Name) }

// protection checks a branch's protection and rulesets. hasGroup says that the branch has a group in its merge
// queue, which is the API's only sign that classic protection requires one.
func (v *checker) protection(ctx context.Context, branch string, hasGroup bool) {
	topic := "branch " + branch
	classic, classicErr := v.GitHub.Protection(ctx, v.project.Repository, branch)
	rules, rulesErr := v.GitHub.Rules(ctx, v.project.Repository, branch)
	unread := cmp.Or(classicErr, rulesErr)
	byClassic, byRules := slices.ContainsFunc(classic.Checks, requiresGate), slices.ContainsFunc(rules.Checks, requiresGate)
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
		rules.Others, unread = append(rules.Others, details.Others...), cmp.Or(unread, err)
		rules.ForbiddenMethods = append(rules.ForbiddenMethods, details.ForbiddenMethods...)
	}
	checks := slices.Concat(classic.Checks, rules.Checks)
	v.gateSource(topic, checks)
	if rules.MergeQueue || hasGroup {
		v.mergeQueue(topic, branch)
	} else {
		v.branchMergeMethod(topic, rules.ForbiddenMethods)
	}
	v.otherRequirements(topic, checks, rules.Others, unread)
}

// gateSource checks that the branch takes the gate from these credentials.
func (v *checker) gateSource(topic string, checks []github.RequiredCheck) {
	for _, check := range checks {
		text := fmt.Sprintf("it takes %s only from the App with the id %d", config.GateStatus, check.AppID)
		switch {
		case !requiresGate(check), check.AppID == 0:
		case v.installation != nil && v.installation.AppID == check.AppID:
			v.ok(topic, text+", which is ci-bot")
		case v.installation == nil && (v.isApp() || v.login == ""):
			v.unchecked(topic, text, "see that this is the value of --github-app-id")
		default:
			v.problem(topic, text+", and so not from "+v.login, "as that check's source, choose ci-bot's App or any source")
		}
	}
}

func (v *checker) otherRequirements(topic string, checks []github.RequiredCheck, others []string, unread error) {
	var own []string
	for _, check := range slices.DeleteFunc(checks, requiresGate) {
		if v.project.Writes(check.Name) {
			own = append(own, check.Name)
		} else {
			others = append(others, "the check "+check.Name)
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
