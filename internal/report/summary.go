package report

import (
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// Summary is the text of a pull request's one summary comment. Before there is
// a run, it is the greeting.
func (w Writer) Summary(s ci.State) string {
	started := slices.ContainsFunc(w.Project.Variants, func(v *matrix.Variant) bool { return s.Current(v) != nil })
	if !started {
		return w.greeting(s) + "\n\n" + w.usage()
	}
	return w.headline(s) + "\n\n" + w.table(s) + "\n<details><summary>Commands</summary>\n\n" + w.usage() + "\n\n</details>"
}

func (w Writer) greeting(s ci.State) string {
	text := "### CI for " + ci.Short(s.Facts.SHA) + ": not started\n\nThanks for the pull request. "
	switch {
	case s.Facts.Closed:
		return text + "It is closed, so nothing runs."
	case s.Facts.Draft && w.Project.Trigger == config.TriggerAuto:
		text += "A draft is built once it is ready for review, or on command. "
	}
	return text + "To start CI, comment " + code(w.command("run ci")) + "."
}

func (w Writer) headline(s ci.State) string {
	g := s.Gate(w.Project)
	state, _ := w.gate(g)
	title := map[State]string{Success: "passed", Pending: "waiting", Failure: "not passed"}[state]
	var lines []string
	switch {
	case s.Facts.Closed:
		title, lines = "closed", []string{"The pull request is closed, so nothing more runs."}
	case g.Open():
		lines = []string{"Every required variant passed, and the gate is open."}
	default:
		lines = w.awaited(g)
	}
	return "### CI for " + ci.Short(s.Facts.SHA) + ": " + title + "\n\n" + strings.Join(lines, "\n")
}

// awaited lists all that keeps the gate closed, each with what would help.
func (w Writer) awaited(g ci.Gate) []string {
	lines := []string{"The gate is closed:"}
	add := func(label string, names []string, advice string) {
		if len(names) > 0 {
			lines = append(lines, "- "+label+" "+few(each(names, code), 5)+"."+advice)
		}
	}
	add("Not passed:", g.Failed, " To try again, comment "+code(w.command("run ci [failed]"))+".")
	add("Not run:", g.NotRun, " To start, comment "+code(w.command(runCommand(g)))+".")
	add("Under way:", g.UnderWay, "")
	return lines
}

// table has a row for each variant. If they do not all fit, those that passed go first.
func (w Writer) table(s ci.State) string {
	type row struct {
		text  string
		state State
	}
	rows, size := make([]row, len(w.Project.Variants)), 0
	for i, v := range w.Project.Variants {
		rows[i].text, rows[i].state = w.row(v, s.Current(v))
		size += len(rows[i].text)
	}
	if size > maxBody {
		slices.SortStableFunc(rows, func(a, b row) int { return b.state.badness() - a.state.badness() })
	}
	var table strings.Builder
	table.WriteString("| Variant | State | Duration | Build |\n|---|---|---|---|\n")
	for i, r := range rows {
		if table.Len()+len(r.text) > maxBody*2/3 && size > maxBody {
			fmt.Fprintf(&table, "\n%d more variants do not fit here; each has its commit status.\n", len(rows)-i)
			break
		}
		table.WriteString(r.text)
	}
	return table.String()
}

func (w Writer) row(v *matrix.Variant, r *ci.Run) (string, State) {
	label := code(v.Name)
	if v.Job.Optional {
		label += " (optional)"
	}
	if r == nil {
		return "| " + label + " | ⚪ Not run | | |\n", Pending
	}
	state, text := describe(r)
	duration, build := "", ""
	if r.Outcome != "" && r.Number != 0 {
		duration = ci.Span(r.Duration)
		text = strings.TrimSuffix(text, " in "+duration)
	}
	if r.Number != 0 {
		build = fmt.Sprintf("[build %d](<%s>)", r.Number, w.link(r))
	}
	sign := map[State]string{Success: "✅", Pending: "⏳", Error: "⚠️", Failure: "❌"}[state]
	return fmt.Sprintf("| %s | %s %s | %s | %s |\n", label, sign, prose(text), duration, build), state
}
