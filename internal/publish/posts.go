package publish

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/ci"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

const (
	// editGap merges a burst of changes into one edit of the summary.
	editGap = 2 * time.Second
	// clockSlack is how far GitHub's clock may be behind ours.
	clockSlack = 10 * time.Minute
)

// Posts is the handler of a Posts row.
func (p *Publisher) Posts(ctx context.Context, lease store.Lease) (again time.Time, err error) {
	subject, err := ci.ParseSubject(lease.Name)
	if err != nil {
		return again, err
	}
	if subject.Branch != "" {
		return again, nil
	}
	w, again, err := p.writer(ctx, subject.Repository)
	if err != nil || !again.IsZero() {
		return again, err
	}
	thread, err := p.Store.Thread(ctx, subject)
	if err != nil {
		return again, err
	}
	t := poster{Publisher: p, lease: lease, subject: subject}

	// One comment that fails holds up no other.
	var failures []error
	for _, c := range thread.Answered {
		later, err := t.reply(ctx, c, thread.Posts[c.ID], w.Reply(c, thread.State))
		again, failures = earliest(again, later), append(failures, err)
	}
	post := thread.Posts[report.SummaryName]
	if state := thread.State; state.Active && (state.Facts.Open() || post != store.Post{}) {
		if post.ID != 0 && post.ID == thread.Posts[store.Deleted].ID {
			post.Digest = "" // the edit will tell for sure
		}
		later, err := t.summary(ctx, post, digest(w.Gist(state, thread.Peers, thread.Evidence)),
			func() string { return w.Summary(state, thread.Peers, thread.Evidence) })
		again, failures = earliest(earliest(again, later), w.Expiry(thread.Peers)), append(failures, err)
	}
	return again, errors.Join(failures...)
}

// poster writes one subject's comments.
type poster struct {
	*Publisher
	lease   store.Lease
	subject ci.Subject
}

func (t poster) reply(ctx context.Context, c *ci.Comment, post store.Post, text string) (again time.Time, err error) {
	post.Name = c.ID
	rank := reply
	if c.Role == authz.Stranger && c.Notice == nil {
		rank = toStranger
	}
	post, again, err = t.create(ctx, post, text, "", rank)
	if ci.Is(err, ci.Refused) || ci.Is(err, ci.Missing) && t.Now().Sub(c.ObeyedAt) > 24*time.Hour {
		t.Log.Error("GitHub refuses a reply", "subject", t.lease.Name, "comment", c.ID, "error", err)
	} else if post.ID == 0 {
		return again, err
	}
	return time.Time{}, t.Store.Replied(ctx, t.lease, c.ID)
}

func (t poster) summary(ctx context.Context, post store.Post, gist string, text func() string) (again time.Time, err error) {
	post.Name = report.SummaryName
	if post.Digest == gist {
		return again, nil
	}
	if until := t.scarce(t.subject.Repository); !until.IsZero() {
		return until, nil
	}
	if post.ID == 0 {
		if post, again, err = t.create(ctx, post, text(), gist, greeting); post.ID == 0 {
			return again, err
		}
		if post.Digest == "" { // found again, with the text of that time
			again = t.Now()
		}
		return again, t.Store.SavePost(ctx, t.lease, post)
	}
	if next := post.SentAt.Add(editGap); t.Now().Before(next) {
		return next, nil
	}

	post.SentAt, post.Digest = t.Now(), ""
	if err := t.Store.SavePost(ctx, t.lease, post); err != nil {
		return again, err
	}
	switch err := t.GitHub.Edit(ctx, t.subject.Repository, post.ID, marked(post, text())); {
	case ci.Is(err, ci.Missing): // deleted: it comes back as a new comment
		post.ID, post.SentAt, again = 0, time.Time{}, t.Now()
	case err != nil:
		return again, err
	default:
		post.Digest = gist
	}
	return again, t.Store.SavePost(ctx, t.lease, post)
}

// create posts a comment once. It returns the post with its ID, or else when to try again.
func (t poster) create(ctx context.Context, post store.Post, text, gist string, rank rank) (_ store.Post, again time.Time, err error) {
	if !post.SentAt.IsZero() {
		// A look that finds nothing counts only once the request's own time is up.
		lookedAt, lost := t.Now(), post.SentAt.Add(ci.CallTimeout+time.Second)
		post.ID, err = t.GitHub.FindComment(ctx, t.subject, report.Marker(post.Name), post.SentAt.Add(-clockSlack))
		if err != nil || post.ID != 0 || lookedAt.Before(lost) {
			return post, lost, err
		}
	}
	if again, err = t.spend(ctx, t.subject.Repository, rank); err != nil || !again.IsZero() {
		return post, again, err
	}
	post.SentAt = t.Now()
	if err := t.Store.SavePost(ctx, t.lease, post); err != nil {
		return post, again, err
	}
	sending, cancel := context.WithTimeout(ctx, post.SentAt.Add(ci.CallTimeout).Sub(t.Now()))
	defer cancel()
	switch post.ID, err = t.GitHub.Comment(sending, t.subject, marked(post, text)); {
	case err == nil:
		post.Digest = gist
	case !ci.Is(err, ci.Unknown):
		post.SentAt = time.Time{}
		err = errors.Join(err, t.Store.SavePost(ctx, t.lease, post))
	}
	return post, again, err
}

func marked(post store.Post, text string) string { return text + "\n\n" + report.Marker(post.Name) }

func digest(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }
