package doctor

import (
	"maps"
	"slices"
	"strings"
)

const queuePrefix = "gh-readonly-queue/"

// groupPrefix is how the branches of the groups in a branch's merge queue begin.
func groupPrefix(branch string) string { return queuePrefix + branch + "/pr-" }

func (v *checker) mergeQueue(topic, branch string) {
	if anyGroup := groupPrefix(branch) + "1-" + strings.Repeat("0", 40); v.project.Builds(anyGroup) {
		v.ok(topic, "the groups in its merge queue are built")
		if in := v.installation; in != nil && in.Permissions["merge_queues"] != "write" {
			v.unchecked(topic, "whether a command to merge can add to its queue: "+v.login+" lacks the permission Merge queues (write)", "add it in the App's settings")
		}
	} else {
		v.problem(topic, "it has a merge queue whose groups are not built, so they never get a gate", `add "`+queuePrefix+`**" to spec.branches`)
	}
}

func (v *checker) repositoryMergeMethod() {
	const topic = "merge.method"
	method, methods := v.project.Merge.Method, v.repository.MergeMethods
	switch allowed, told := methods[method]; {
	case !told:
		v.unchecked(topic, "whether the repository allows "+method+": GitHub tells only credentials that may merge", "look under Settings, General, Pull Requests")
	case allowed:
		v.ok(topic, "the repository allows "+method)
	default:
		others := slices.DeleteFunc(slices.Collect(maps.Keys(methods)), func(other string) bool { return !methods[other] })
		v.problem(topic, "the repository does not allow "+method+", so each command to merge is refused",
			"allow it under Settings, General, Pull Requests, or set spec.merge.method to one of: "+list(others))
	}
}

func (v *checker) branchMergeMethod(topic string, forbidden []string) {
	if method := v.project.Merge.Method; slices.Contains(forbidden, method) {
		v.problem(topic, "its rules do not allow the method "+method+", so each command to merge is refused",
			"set spec.merge.method to one that they allow; linear history takes squash or rebase")
	}
}
