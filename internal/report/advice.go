package report

import (
	"maps"
	"slices"
	"strings"

	"ci-bot/internal/authz"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// This file works out which command to advise, and to whom.

// The longest commands that are advised, in bytes.
const (
	maxCommandInStatus  = 70
	maxCommandInSummary = 1000
)

// roleFor returns the least role that may start all of these variants.
func (w Writer) roleFor(names ...string) authz.Role {
	role := authz.Author
	for _, name := range names {
		if v := w.Project.Variant(name); v != nil { // an old run's variant may have left the config
			role = max(role, authz.NeededFor(v.Job))
		}
	}
	return role
}

// byRole groups variants by the role that it takes to start them, with the least role first.
func (w Writer) byRole(names []string) (groups [][]string) {
	grouped := map[authz.Role][]string{}
	for _, name := range names {
		grouped[w.roleFor(name)] = append(grouped[w.roleFor(name)], name)
	}
	for _, role := range slices.Sorted(maps.Keys(grouped)) {
		groups = append(groups, grouped[role])
	}
	return groups
}

// canComment words who is to give a command, for the middle of a sentence.
func canComment(role authz.Role) string {
	switch role {
	case authz.Author:
		return "comment"
	case authz.Admin:
		return "an admin can comment"
	}
	return "a " + role.String() + " can comment"
}

// statusAdvice is the end of a status's description, which says what to type.
func (w Writer) statusAdvice(role authz.Role, command string) string {
	if len(command) > maxCommandInStatus {
		return ". The summary comment has the command"
	}
	return ". " + capitalised(canComment(role)) + ": " + w.command(command)
}

func capitalised(words string) string { return strings.ToUpper(words[:1]) + words[1:] }

// rerunAdvice is statusAdvice for one variant. Its name is left whole, as there is no other place to find it.
func (w Writer) rerunAdvice(v *matrix.Variant) string {
	return ". " + capitalised(canComment(w.roleFor(v.Name))) + ": " + w.command("run ci ["+v.Name+"]")
}

// runCommand returns a command that starts these variants, and restarts nothing.
func (w Writer) runCommand(s ci.State, names []string) string {
	isManual := func(v *matrix.Variant) bool { return v.Job.Trigger == config.TriggerManual }
	wouldRestart := slices.ContainsFunc(w.Project.Variants, func(v *matrix.Variant) bool {
		_, overridden := s.Overrides[v.Name]
		return !isManual(v) && (overridden || s.Current(v) != nil || s.Replacement(w.Project, v, w.Now) != nil)
	})
	if !wouldRestart && !slices.ContainsFunc(names, func(name string) bool { return isManual(w.Project.Variant(name)) }) {
		return "run ci"
	}
	return "run ci " + w.list(names)
}

// list spells variants as a command's list. In a long one, a job's name stands for all of its variants. If it is
// still too long it is cut short, which leaves a command that works; the next summary names the rest.
func (w Writer) list(names []string) string {
	if whole := "[" + strings.Join(names, ", ") + "]"; len("run ci "+whole) <= maxCommandInStatus {
		return whole
	}
	listed, incomplete := map[string]bool{}, map[*config.Job]bool{}
	for _, name := range names {
		listed[name] = true
	}
	for _, v := range w.Project.Variants {
		incomplete[v.Job] = incomplete[v.Job] || !listed[v.Name]
	}
	var words []string
	size := 0
	for _, name := range names {
		if job := w.Project.Variant(name).Job; !incomplete[job] {
			name = job.Name
		}
		if size < maxCommandInSummary && !slices.Contains(words, name) {
			words, size = append(words, name), size+len(name)+len(", ")
		}
	}
	return "[" + strings.Join(words, ", ") + "]"
}

// wholeCommand shows a command that holds only names from the config. Unlike code, it never cuts it short.
func (w Writer) wholeCommand(words string) string { return "`" + w.command(words) + "`" }
