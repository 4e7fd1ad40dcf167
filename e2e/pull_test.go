package e2e

import (
	"fmt"
	"strings"

	"ci-bot/internal/standin/github"
)

// pull is a pull request or an issue, as its people see it.
type pull struct {
	*world
	number int
}

func (p pull) sha() string { return p.github.PR(p.number).SHA }

func (p pull) comment(login, body string) string {
	return fmt.Sprintf("comment/%d", p.github.Comment(p.number, login, body))
}

// say comments, and returns ci-bot's reply.
func (p pull) say(login, body string) string {
	p.t.Helper()
	return p.awaitReply(p.comment(login, body))
}

func (p pull) marked(name string) (found []github.Comment) {
	for _, c := range p.github.Comments(p.number) {
		if strings.TrimSuffix(c.Author, "[bot]") == bot && strings.Contains(c.Body, "<!-- ci-bot:"+name+" -->") {
			found = append(found, c)
		}
	}
	return found
}

func (p pull) awaitReply(id string) string {
	p.t.Helper()
	await(p.t, "a reply to "+id, func() bool { return len(p.marked(id)) > 0 })
	replies := p.marked(id)
	equal(p.t, "replies to "+id, len(replies), 1)
	return replies[0].Body
}

// settle returns once ci-bot has dealt with all that it was sent about the pull
// request, so that what has not happened by then can be asserted.
func (p pull) settle() {
	p.t.Helper()
	p.say("committer", "@bot help")
}

func (p pull) awaitSummary(parts ...string) (summary github.Comment) {
	p.t.Helper()
	defer func() {
		if p.t.Failed() {
			p.t.Logf("the summary:\n%s", summary.Body)
		}
	}()
	await(p.t, fmt.Sprintf("the summary to hold %q", parts), func() bool {
		found := p.marked("summary")
		if len(found) != 1 {
			return false
		}
		summary = found[0]
		for _, part := range parts {
			if !strings.Contains(summary.Body, part) {
				return false
			}
		}
		return true
	})
	return summary
}

func statusName(variant string) string {
	if variant == gate {
		return gate
	}
	return "ci/jenkins/" + variant
}

func (p pull) status(variant string) github.Status {
	return p.github.Statuses(p.sha())[statusName(variant)]
}

// awaitStatus waits for a variant's or the gate's status on the head.
func (p pull) awaitStatus(variant, state, description string) github.Status {
	p.t.Helper()
	return p.awaitStatusOn(p.sha(), variant, state, description)
}

func (w *world) awaitStatusOn(sha, variant, state, description string) (status github.Status) {
	w.t.Helper()
	defer func() {
		if w.t.Failed() {
			w.t.Logf("the status: %+v", status)
		}
	}()
	await(w.t, fmt.Sprintf("%s to be %s with %q", variant, state, description), func() bool {
		status = w.github.Statuses(sha)[statusName(variant)]
		return status.State == state && strings.Contains(status.Description, description)
	})
	return status
}

func (w *world) neverGreen(sha string) {
	w.t.Helper()
	for _, status := range w.github.StatusHistory(sha) {
		if status.Context == gate && status.State == "success" {
			w.t.Errorf("the gate of %s was green: %+v", sha, status)
		}
	}
}
