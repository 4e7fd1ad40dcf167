package publish

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

const (
	// minEditInterval merges a burst of changes into one edit of the summary.
	minEditInterval = 2 * time.Second
	// maxClockSkew is how far GitHub's clock may be behind ours.
	maxClockSkew = 10 * time.Minute
)

// Posts is the handler of a Posts row.
func (p *Publisher) Posts(ctx context.Context, lease store.Lease) (again time.Time, err error) {
	subject, err := ci.ParseSubject(lease.Name)
	if err != nil {
		return again, err
	}
	if subject.IsBranch() {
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
	t := poster{Publisher: p, lease: lease, subject: subject, deleted: thread.Posts[store.PostDeletedSummary].ID,
		mayHaveSummary: p.beforeStart(subject.Repository, thread.State.Facts.CreatedAt)}

	// One comment that fails holds up no other.
	failures := []error{p.refreshVerdicts(ctx, w, thread.State)}
	for _, c := range thread.Answered {
		later, err := t.reply(ctx, c, thread.Posts[c.ID], w.Reply(c, thread.State))
		again, failures = earliest(again, later), append(failures, err)
	}
	post := thread.Posts[report.SummaryName]
	if state := thread.State; state.Active && (state.Facts.Open() || post.Name != "") {
		if post.ID != 0 && post.ID == t.deleted || post.SentAt.Before(thread.Posts[store.PostStaleSummary].SentAt) {
			post.Digest = "" // This forces an edit, which shows whether the comment still exists.
		}
		later, err := t.summary(ctx, post, digest(w.Gist(state, thread.Peers, thread.Evidence)),
			func() string { return w.Summary(state, thread.Peers, thread.Evidence) })
		again, failures = earliest(earliest(again, later), w.Expiry(thread.Peers)), append(failures, err)
	}
	later, err := t.labels(ctx, w, thread)
	return earliest(again, later), errors.Join(append(failures, err)...)
}

// poster writes one subject's comments and labels.
type poster struct {
	*Publisher
	lease   store.Lease
	subject ci.Subject
	// mayHaveSummary says that the pull request is from before this start, and may have a summary that is not on record.
	mayHaveSummary bool
	deleted        int64 // the id of a summary that a delivery has reported as deleted
}

func (t poster) reply(ctx context.Context, c *ci.Comment, post store.Post, text string) (again time.Time, err error) {
	if post.Name = c.ID; t.Now().Before(post.Backoff.Next) {
		return post.Backoff.Next, nil
	}
	rank := rankReply
	if c.Role == authz.Stranger && c.Notice == nil {
		rank = rankStrangerReply
	} else if c.Notice != nil && c.Notice.OfResult() {
		rank = rankSummary
	}
	post, again, err = t.create(ctx, post, text, "", rank)
	switch {
	case post.ID != 0:
	case err == nil:
		return again, nil
	case call.Is(err, call.Refused), t.givesUp(post, err):
		t.Log.Error("giving up on a reply", "subject", t.lease.Name, "comment", c.ID, "error", err)
	default:
		return t.recordFailure(ctx, post, err)
	}
	return time.Time{}, t.Store.Replied(ctx, t.lease, c.ID)
}

func (t poster) summary(ctx context.Context, post store.Post, gist string, text func() string) (again time.Time, err error) {
	post.Name = report.SummaryName
	switch until := t.quotaReservedUntil(t.subject.Repository); {
	case post.Digest == gist, post.AbandonedDigest == gist:
		return again, nil
	case !until.IsZero():
		return until, nil
	case t.Now().Before(post.Backoff.Next):
		return post.Backoff.Next, nil
	case post.ID == 0:
		if post, again, err = t.create(ctx, post, text(), gist, rankSummary); post.ID == 0 && err == nil {
			return again, nil
		}
	case t.Now().Before(post.SentAt.Add(minEditInterval)):
		return post.SentAt.Add(minEditInterval), nil
	default:
		post, err = t.edit(ctx, post, text(), gist)
	}

	switch {
	case t.givesUp(post, err):
		t.Log.Error("giving up on the summary until it next changes", "subject", t.lease.Name, "error", err)
		post.Backoff, post.AbandonedDigest, again = store.Backoff{}, gist, time.Time{}
	case err != nil:
		return t.recordFailure(ctx, post, err)
	case post.Digest == gist:
		post.Backoff, post.AbandonedDigest, again = store.Backoff{}, "", time.Time{}
	default: // The summary was found with an older text, or has been deleted.
		again = t.Now()
	}
	return again, t.Store.SavePost(ctx, t.lease, post)
}

// edit replaces the summary's text. It returns a post with no ID if the comment may be gone.
func (t poster) edit(ctx context.Context, post store.Post, text, gist string) (store.Post, error) {
	post.SentAt, post.Digest = t.Now(), ""
	if err := t.Store.SavePost(ctx, t.lease, post); err != nil {
		return post, err
	}
	err := t.GitHub.Edit(ctx, t.subject.Repository, post.ID, withMarker(post, text))
	switch {
	case err == nil:
		post.Digest = gist
	case call.Is(err, call.Missing) && post.ID == t.deleted:
		post.ID, post.SentAt, err = 0, time.Time{}, nil
	case call.Is(err, call.Missing):
		// A 404 can be temporary. Keeping SentAt makes create search for the comment before it posts another.
		post.ID = 0
	}
	return post, err
}

// create posts a comment once. It returns the post with its ID, or else when to try again.
// A request that is known to have made no comment is given back to the budget.
func (t poster) create(ctx context.Context, post store.Post, text, gist string, rank rank) (_ store.Post, again time.Time, err error) {
	needsSearch := post.Name == report.SummaryName && t.mayHaveSummary && post.SearchedAt.Before(t.Started)
	if needsSearch || !post.SentAt.IsZero() {
		// A search that finds nothing proves nothing until the earlier request has timed out.
		lookedAt, lost := t.Now(), post.SentAt.Add(call.Timeout+time.Second)
		var since time.Time // a summary can be of any age
		if post.Name != report.SummaryName {
			since = post.SentAt.Add(-maxClockSkew)
		}
		post.ID, err = t.GitHub.FindComment(ctx, t.subject, report.Marker(post.Name), since)
		if err != nil || post.ID != 0 || lookedAt.Before(lost) {
			return post, lost, err
		}
		post.SearchedAt = lookedAt
		if post, err = t.notPosted(ctx, post, rank); err != nil {
			return post, again, err
		}
	}
	now := t.Now()
	if again, err = t.spend(ctx, now, t.subject.Repository, rank); err != nil || !again.IsZero() {
		return post, again, err
	}
	post.SentAt = now
	if err := t.Store.SavePost(ctx, t.lease, post); err != nil {
		return post, again, err
	}
	sending, cancel := context.WithTimeout(ctx, post.SentAt.Add(call.Timeout).Sub(t.Now()))
	defer cancel()
	switch post.ID, err = t.GitHub.Comment(sending, t.subject, withMarker(post, text)); {
	case err == nil:
		post.Digest = gist
	case !call.Is(err, call.Unknown):
		var saveErr error
		post, saveErr = t.notPosted(ctx, post, rank)
		err = errors.Join(err, saveErr)
	}
	return post, again, err
}

// notPosted records that the last request for a comment, if there was one, made none.
func (t poster) notPosted(ctx context.Context, post store.Post, rank rank) (store.Post, error) {
	sentAt := post.SentAt
	post.SentAt = time.Time{}
	if err := t.Store.SavePost(ctx, t.lease, post); err != nil || sentAt.IsZero() {
		return post, err
	}
	return post, t.Store.Refund(ctx, t.commentSpending(sentAt, t.subject.Repository, rank), 1)
}

// countsAsFailure reports whether err counts towards giving up. Rate limits and errors of the database do not.
func countsAsFailure(err error) bool {
	failure, ofGitHub := errors.AsType[*call.Failure](err)
	return ofGitHub && failure.NotBefore.IsZero()
}

// givesUp reports whether err is one more failure in a series that has lasted too long.
func (t poster) givesUp(post store.Post, err error) bool {
	return countsAsFailure(err) && shouldGiveUp(countFailure(post.Backoff, t.Now(), 0))
}

// recordFailure records a failed try. After a refusal the post gets a growing delay of its own, which holds even if
// the row is woken. In an outage only the row backs off, so that publishing resumes soon after the outage ends.
func (t poster) recordFailure(ctx context.Context, post store.Post, err error) (again time.Time, _ error) {
	if !countsAsFailure(err) {
		return again, err
	}
	pause := minRetryDelay
	if call.Is(err, call.Refused) { // The conversation is probably locked, which will not end soon.
		pause = time.Minute
	}
	if post.Backoff = countFailure(post.Backoff, t.Now(), pause); !isRefusal(err) {
		post.Backoff.Next = time.Time{}
		return again, errors.Join(err, t.Store.SavePost(ctx, t.lease, post))
	}
	t.Log.Warn("GitHub refuses a comment or a label, which will be tried again", "subject", t.lease.Name, "comment", post.Name, "error", err)
	return post.Backoff.Next, t.Store.SavePost(ctx, t.lease, post)
}

func withMarker(post store.Post, text string) string { return text + "\n\n" + report.Marker(post.Name) }

func digest(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }
