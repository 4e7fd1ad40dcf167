package publish

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/config"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// labels removes the labels that have been taken as commands, and makes the state label follow the gate.
func (t poster) labels(ctx context.Context, w report.Writer, thread store.Thread) (again time.Time, err error) {
	var failures []error
	for _, label := range slices.Sorted(maps.Keys(thread.State.UsedLabels)) {
		later, err := t.removeUsedLabel(ctx, thread, label)
		again, failures = earliest(again, later), append(failures, err)
	}
	if states := w.Project.PullLabels.State; len(states.All()) > 0 && thread.State.Active && thread.State.Facts.Open() {
		later, err := t.stateLabels(ctx, thread, states, states.Among([]string{w.StateLabel(thread.Peers)}))
		again, failures = earliest(again, later), append(failures, err)
	}
	return again, errors.Join(failures...)
}

// removeUsedLabel removes a label once after each use. If a removal is repeated after a crash, it may take off a
// later use of the label. That is obeyed all the same, since commands are read from the events.
func (t poster) removeUsedLabel(ctx context.Context, thread store.Thread, label string) (again time.Time, err error) {
	post, use := thread.Posts[store.PostUsedLabel+label], thread.State.UsedLabels[label]
	switch post.Name = store.PostUsedLabel + label; {
	case post.Digest == use, post.AbandonedDigest == use:
		return again, nil
	case t.Now().Before(post.Backoff.Next):
		return post.Backoff.Next, nil
	}
	return t.recordLabelWrite(ctx, post, use, t.GitHub.RemoveLabel(ctx, t.subject, label))
}

// stateLabels leaves the pull request with the wanted state label, if there is one, and no other. It writes what
// differs from the record. If that may be wrong, as after a crash, it reads the labels first.
func (t poster) stateLabels(ctx context.Context, thread store.Thread, states config.StateLabels, wanted []string) (again time.Time, err error) {
	post, gist := thread.Posts[store.PostStateLabels], fmt.Sprintf("%q", wanted)
	known := post.Digest != "" && post.SentAt.After(thread.Posts[store.PostStaleLabels].SentAt)
	switch post.Name = store.PostStateLabels; {
	case known && post.Digest == gist, post.AbandonedDigest == gist:
		return again, nil
	case t.Now().Before(post.Backoff.Next):
		return post.Backoff.Next, nil
	case t.Now().Before(post.SentAt.Add(minEditInterval)):
		return post.SentAt.Add(minEditInterval), nil
	}
	now := t.Now()
	if again, err = t.spend(ctx, now, t.subject.Repository, rankLabel); err != nil || !again.IsZero() {
		return again, err
	}
	post.SentAt, post.Digest = now, ""
	if err := t.Store.SavePost(ctx, t.lease, post); err != nil {
		return again, err
	}
	shown := post.Labels
	if !known {
		shown, err = t.GitHub.Labels(ctx, t.subject)
		shown = states.Among(shown)
	}
	mayHaveWritten := false
	if err == nil && !slices.Equal(shown, wanted) {
		err = t.replaceLabels(ctx, shown, wanted)
		mayHaveWritten = err == nil || call.Is(err, call.Unknown)
	}
	post.Labels = wanted
	again, err = t.recordLabelWrite(ctx, post, gist, err)
	if !mayHaveWritten {
		err = errors.Join(err, t.Store.Refund(ctx, t.commentSpending(now, t.subject.Repository, rankLabel), 1))
	}
	return again, err
}

// replaceLabels removes first, so that a label for success never stands beside one for failure.
func (t poster) replaceLabels(ctx context.Context, shown, wanted []string) error {
	for _, label := range shown {
		if !config.HasLabel(wanted, label) {
			if err := t.GitHub.RemoveLabel(ctx, t.subject, label); err != nil {
				return err
			}
		}
	}
	for _, label := range wanted {
		if !config.HasLabel(shown, label) {
			if err := t.GitHub.AddLabel(ctx, t.subject, label); err != nil {
				return err
			}
		}
	}
	return nil
}

// recordLabelWrite records what came of a write, and says when to try again.
func (t poster) recordLabelWrite(ctx context.Context, post store.Post, digest string, err error) (again time.Time, _ error) {
	switch {
	case err == nil:
		post.Digest, post.AbandonedDigest = digest, ""
	case t.givesUp(post, err):
		t.Log.Error("giving up on a label until it next changes", "subject", t.lease.Name, "error", err)
		post.AbandonedDigest = digest
	default:
		return t.recordFailure(ctx, post, err)
	}
	post.Backoff = store.Backoff{}
	return again, t.Store.SavePost(ctx, t.lease, post)
}
