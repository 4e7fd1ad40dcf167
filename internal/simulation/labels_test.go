package simulation

import (
	"context"
	"slices"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// setLabel applies a label to a pull request, or removes it. That begins no era, since the head and the base
// stay as they are.
func (w *world) setLabel(pr *pullRequest, by, name string, applied bool) {
	if pr.facts.HasLabel(name) == applied {
		return
	}
	pr.beforeLabel, pr.labelChanged = pr.facts, w.now
	pr.facts.Labels = slices.DeleteFunc(slices.Clone(pr.facts.Labels), func(label string) bool { return label == name })
	if applied {
		pr.facts.Labels = append(pr.facts.Labels, name)
	}
	pr.facts.UpdatedAt = w.now.Truncate(time.Second)
	w.note("label", pr.subject, by, name, applied)
	if config.HasLabel(w.project.GateLabels(), name) {
		expected := ci.HintExpect(pr.facts, "")
		w.deliver(func() { w.db.addHints(pr.subject, ci.HintFacts, expected) })
	}
}

// toggleGateLabel has a committer apply or remove one of the labels that the gate depends on, if there are any.
func (w *world) toggleGateLabel(pr *pullRequest) {
	if labels := w.project.GateLabels(); len(labels) > 0 {
		name := pick(w, labels...)
		w.setLabel(pr, "committer", name, !pr.facts.HasLabel(name))
	}
}

// labelSettings is the part of a config that makes labels commands, and has them follow the gate.
const labelSettings = `access: {admins: {users: [admin]}, triagers: {users: [triager]}, forks: approve}
  pullLabels:
    commands: {go: run ci, again: "run ci [failed]", stop: "cancel [plain]"}
    state: {pending: waiting, failure: red, success: green}`

// applyLabel has somebody apply a label that gives a command or, now and then, meddle with a state label.
func (w *world) applyLabel(pr *pullRequest) {
	labels := w.project.PullLabels
	if w.chance(0.15) {
		name := pick(w, labels.State.All()...)
		w.note("state label meddled with")
		w.setLabel(pr, "committer", name, !pr.facts.HasLabel(name))
		w.deliver(func() { w.noteStateLabels(pr) })
		return
	}
	name, by := pick(w, "go", "go", "go", "again", "stop"), pick(w, "triager", "triager", "committer", "stranger")
	w.setLabel(pr, by, name, false) // someone impatient takes it off first, which takes no command back
	w.setLabel(pr, by, name, true)
	c := *ci.Labelling{ID: int64(len(pr.comments)), Label: name, By: by, At: w.now}.Comment(labels)
	pr.writtenIn[c.ID], pr.comments = pr.eras[len(pr.eras)-1], append(pr.comments, c)
	w.note("label command", pr.subject, c.ID)
	w.deliver(w.catchUp) // the delivery only wakes the catch-up
}

// noteStateLabels does what store.StateLabelsSeen does.
func (w *world) noteStateLabels(pr *pullRequest) {
	name := pr.subject.String()
	record := w.db.posts[name][store.PostStateLabels]
	if record.Name != "" && !pr.facts.Closed && (record.Digest == "" || !slices.Equal(record.Labels, w.project.PullLabels.State.Among(pr.facts.Labels))) {
		put(w.db.posts, name, store.PostStaleLabels, store.Post{Name: store.PostStaleLabels, SentAt: w.now})
		w.db.wake(store.Posts, name)
	}
}

func (g *gitHub) Labellings(_ context.Context, subject ci.Subject, _ string, since time.Time) ([]ci.Labelling, error) {
	return read(g.world, func() (all []ci.Labelling, _ error) {
		for i, c := range g.pr(subject).comments {
			if c.Label != "" && !c.CreatedAt.Before(since) {
				all = append(all, ci.Labelling{ID: int64(i), Label: c.Label, By: c.Author, At: c.CreatedAt})
			}
		}
		return all, nil
	})
}

// Cursor has each label that gives a command count from the beginning.
func (db *database) Cursor(context.Context, string) (store.Cursor, error) {
	cursor := store.Cursor{LabelsSince: map[string]time.Time{}}
	for _, label := range db.project.PullLabels.Commands.Keys() {
		cursor.LabelsSince[label] = time.Time{}
	}
	return cursor, nil
}

func (g *gitHub) Labels(_ context.Context, subject ci.Subject) ([]string, error) {
	return read(g.world, func() ([]string, error) { return slices.Clone(g.pr(subject).facts.Labels), nil })
}

func (g *gitHub) AddLabel(_ context.Context, subject ci.Subject, name string) error {
	return g.writeLabel(subject, name, true)
}

func (g *gitHub) RemoveLabel(_ context.Context, subject ci.Subject, name string) error {
	return g.writeLabel(subject, name, false)
}

func (g *gitHub) writeLabel(subject ci.Subject, name string, applied bool) error {
	if labels := g.project.PullLabels; !slices.Contains(labels.State.All(), name) && (applied || !slices.Contains(labels.Commands.Keys(), name)) {
		violate("ci-bot changes the label %s of %s", name, subject)
	}
	return g.call(func() error {
		g.setLabel(g.pr(subject), "robot", name, applied)
		return nil
	}, true)
}

// checkLabels holds that each label command was obeyed once and its label removed, and that the state label
// is that of the gate.
func (w *world) checkLabels(pr *pullRequest) {
	labels := w.project.PullLabels
	for _, c := range pr.comments {
		if c.Label == "" {
			continue
		}
		entries := slices.DeleteFunc(slices.Clone(w.db.audit[pr.subject]), func(e ci.Entry) bool { return e.Comment != c.ID })
		if len(entries) != 1 || c.Author == "stranger" && entries[0].Refusal == "" || pr.facts.HasLabel(c.Label) {
			violate("%s %s by %s is on record as %+v, and the labels are %q", pr.subject, c.ID, c.Author, entries, pr.facts.Labels)
		}
	}
	if len(labels.State.All()) == 0 || pr.facts.Closed {
		return
	}
	want := map[report.State]string{report.Pending: "waiting", report.Failure: "red", report.Error: "red", report.Success: "green"}
	gate := w.github.statuses[pr.facts.SHA][config.GateStatus].State
	if shown := labels.State.Among(pr.facts.Labels); !slices.Equal(shown, []string{want[gate]}) {
		violate("%s has the labels %q, and its gate is %s", pr.subject, shown, gate)
	}
	w.note("state label checked")
}
