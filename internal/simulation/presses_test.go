package simulation

import (
	"slices"
	"testing"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
)

func TestHistoriesWithButtons(t *testing.T) {
	playAll(t, *histories/5, func(seed uint64) *world {
		w := newWorld(seed)
		w.buttons = true
		return w
	}, []string{"press obeyed", "press on an old page", "double click", "command checked"})
}

// press has somebody press a button, on a page that may be old, and now and then click twice. It does what
// store.AddPress does.
func (w *world) press(pr *pullRequest) {
	shown := slices.DeleteFunc(slices.Clone(pr.eras), func(e *era) bool { return !e.seen }) // a page comes from ci-bot's records
	if w.now.Before(w.downUntil) || len(shown) == 0 {
		return
	}
	page := shown[len(shown)-1]
	if w.chance(0.3) {
		page = pick(w, shown...)
	}
	command, _ := commands.Example(pick(w, "run [all]", "run [all]", "run [failed]", "run [plain]", "run [unique/static]", "cancel [plain]"))
	press := ci.Press{By: pick(w, "author", "author", "committer", "stranger"), At: w.now, Command: command,
		Head: ci.PageHead{Commit: page.SHA, Base: page.Base}, Seen: len(pr.comments)}
	for range pick(w, 1, 2) {
		var latest *ci.Comment
		for _, c := range pr.comments {
			if c.Pressed != nil && c.Author == press.By {
				latest = &c
			}
		}
		if press.Repeats(latest) {
			w.note("double click")
			continue
		}
		c := *press.Comment(len(pr.comments) + 1)
		pr.writtenIn[c.ID], pr.comments = page, append(pr.comments, c)
		w.note("press", pr.subject, c.ID, c.Author, command, page.SHA, page.Base)
		w.db.addComment(pr.subject, c)
	}
}

// checkPress holds that a press is on record once, and does nothing for a stranger or from an old page. Any other on
// the present head is held to all that a comment is.
func (w *world) checkPress(pr *pullRequest, c ci.Comment) {
	entries := slices.DeleteFunc(slices.Clone(w.db.audit[pr.subject]), func(e ci.Entry) bool { return e.Comment != c.ID })
	twins := slices.DeleteFunc(slices.Clone(pr.comments), func(other ci.Comment) bool {
		return other.Pressed == nil || other.Author != c.Author || other.Pressed.PageHead != c.Pressed.PageHead || !other.Pressed.At.Equal(c.Pressed.At) ||
			other.Commands[0].String() != c.Commands[0].String()
	})
	if len(entries) != 1 || len(twins) != 1 {
		violate("%s %s was stored %d times, and is on record as %+v", pr.subject, c.ID, len(twins), entries)
	}
	entry, replies := entries[0], len(w.github.marked(pr.subject, c.ID))
	onHead := c.Pressed.PageHead == ci.PageHead{Commit: pr.facts.SHA, Base: pr.facts.Base} && c.CreatedAt.After(pr.changed.Add(maxLag+time.Second))
	switch {
	case entry.Refusal == "":
		if c.Author == "stranger" || entry.Commit != c.Pressed.Commit || replies != 1 {
			violate("%s %s on the page of %s has %d replies, and is on record as %+v", pr.subject, c.ID, c.Pressed.Commit, replies, entry)
		}
		w.note("press obeyed")
		w.checkObeyed(pr, c)
	case replies != 0, onHead && !pr.facts.Closed && c.Author != "stranger" && entry.Refusal != ci.TooMany:
		violate("%s %s has %d replies, and is refused: %+v", pr.subject, c.ID, replies, entry)
	case entry.Refusal == ci.OldPage:
		w.note("press on an old page")
	}
}
