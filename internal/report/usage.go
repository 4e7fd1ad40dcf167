package report

import (
	"strings"

	"ci-bot/internal/authz"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
)

// usage says how to trigger, which jobs there are, and who may.
func (w Writer) usage() string {
	p := w.Project
	examples := p.Jobs[0].Name
	if last := p.Variants[len(p.Variants)-1].Name; last != examples {
		examples += ", " + last
	}
	rows := [][2]string{
		{"run ci", "start everything"},
		{"run ci [" + examples + "]", "start these jobs or variants; patterns with `*` and `label=value` work too"},
		{"run ci [failed]", "start again what did not pass"},
		{"cancel", "stop everything, or what a list names"},
		{"hold REASON", "keep the gate closed, until `unhold`"},
		{"merge", "merge this commit once the gate is green, unless `merge cancel` (committers)"},
		{"override [" + p.Jobs[0].Name + "] REASON", "count these as passed, for this commit (admins)"},
	}
	if p.Access.Forks == config.ForksApprove {
		rows = append(rows, [2]string{"ok COMMIT", "let an outsider's commit build (committers)"})
	}
	rows = append(rows, [2]string{"help", "show this"})
	text := "| Comment | To |\n|---|---|\n"
	for _, row := range rows {
		text += "| " + code(w.command(row[0])) + " | " + row[1] + " |\n"
	}
	return text + "\n**Jobs:** " + w.jobs() + "\n\n**Who may:** " + w.whoMay(authz.Author) + "."
}

func (w Writer) jobs() string {
	jobs := make([]string, len(w.Project.Jobs))
	for i, job := range w.Project.Jobs {
		jobs[i] = code(job.Name)
	}
	return few(jobs, 50)
}

// ownGreeting fills in the project's own text.
func (w Writer) ownGreeting(s ci.State) string {
	return strings.TrimSpace(clip(config.Fill(w.Project.Greeting, map[string]string{
		"author": s.Facts.Author, "bot": strings.TrimSpace(w.command("")), "jobs": w.jobs(), "who": w.whoMay(authz.Author), "sha": ci.Short(s.Facts.SHA),
	}), 10_000))
}

// whoMay names the people who have a role, without mentioning any of them.
func (w Writer) whoMay(role authz.Role) string {
	var who []string
	if role <= authz.Author {
		who = append(who, "the pull request's author")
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
	return " (" + few(parts, 10) + ")"
}
