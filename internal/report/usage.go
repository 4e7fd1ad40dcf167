package report

import (
	"strings"

	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
)

// usage returns the help text: the commands, the jobs, and who may give commands.
func (w Writer) usage() string {
	p := w.Project
	examples := p.Jobs[0].Name
	if last := p.Variants[len(p.Variants)-1].Name; last != examples {
		examples += ", " + last
	}
	rows := [][2]string{
		{"run ci", w.whatRunStarts()},
		{"run ci [" + examples + "]", "start these jobs or variants; patterns with `*` and `label=value` work too"},
		{"run ci [failed]", "start again what did not pass; `retest` does the same"},
		{"run ci [all] except [" + p.Jobs[0].Name + "]", "leave these out; any list takes `except`"},
		{"blame", "find out, in up to three builds each, whether what failed is this pull request's, the base's or a flake"},
		{"cancel", "stop everything, or what a list names"},
		{"hold REASON", "keep the gate closed, until `unhold`"},
		{"merge", "merge this commit once the gate is green, unless `merge cancel` (committers)"},
		{"override [" + p.Jobs[0].Name + "] REASON", "count these as passed, for this commit (admins)"},
		{"override cancel [" + p.Jobs[0].Name + "]", "take an override back (admins)"},
	}
	rows = append(rows, w.tryUsage()...)
	rows = append(rows, w.companionUsage()...)
	rows = append(rows, w.branchUsage()...)
	rows = append(rows, outageUsage...)
	if p.Access.Forks == config.ForksApprove {
		rows = append(rows, [2]string{"ok COMMIT", "let an outsider's commit build (committers)"})
	}
	rows = append(rows, [2]string{"help", "show this"})
	text := "| Comment | To |\n|---|---|\n"
	for _, row := range rows {
		text += "| " + code(w.command(row[0])) + " | " + row[1] + " |\n"
	}
	return text + w.ownWords() + "\n**Jobs:** " + w.jobs() + w.choices() + w.restrictions() + "\n\n**Who may:** " + w.whoMay(authz.Author) + "."
}

func (w Writer) jobs() string {
	jobs := make([]string, len(w.Project.Jobs))
	for i, job := range w.Project.Jobs {
		jobs[i] = code(job.Name)
	}
	return joinAtMost(jobs, 50)
}

// ownGreeting returns the greeting from the project's config, with its placeholders filled in.
func (w Writer) ownGreeting(s ci.State) string {
	return strings.TrimSpace(clip(config.Fill(w.Project.Greeting, map[string]string{
		"author": s.Facts.Author, "bot": strings.TrimSpace(w.command("")), "jobs": w.jobs(), "who": w.whoMay(authz.Author), "sha": build.Short(s.Facts.SHA),
	}), 10_000))
}

// whoMay names the people who have a role, without mentioning any of them.
func (w Writer) whoMay(role authz.Role) string {
	var who []string
	if role <= authz.Author {
		who = append(who, "the pull request's author")
	}
	if triagers := members(w.Project.Access.Triagers); role <= authz.Triager && triagers != "" {
		who = append(who, "triagers"+triagers)
	}
	if role <= authz.Committer {
		who = append(who, "committers"+members(w.Project.Access.Committers))
	}
	who = append(who, "admins"+members(w.Project.Access.Admins))
	if last := len(who) - 1; last > 0 {
		return strings.Join(who[:last], ", ") + " and " + who[last]
	}
	return who[0]
}

func members(g config.Group) string {
	parts := each(g.Users, code)
	parts = append(parts, each(g.Teams, func(team string) string { return "team " + code(team) })...)
	if g.Permission != "" {
		parts = append([]string{"anyone with " + g.Permission + " permission"}, parts...)
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + joinAtMost(parts, 10) + ")"
}
