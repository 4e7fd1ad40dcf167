package store

import (
	"context"
	"slices"
	"time"

	"ci-bot/internal/ci"
)

// These entries of Thread.Posts are about labels, and are no comments.
const (
	// PostStateLabels is the record of the labels that follow the gate.
	PostStateLabels = "state labels"
	// PostStaleLabels says that state labels written before its SentAt may have been changed since.
	PostStaleLabels = "doubted labels"
	// PostUsedLabel is followed by the name of a label that gives a command. Its Digest is the id of the last
	// use after which the label was removed.
	PostUsedLabel = "used label "
)

// StateLabelsSeen takes note of the state labels that a delivery or a listing shows on a pull request. If they
// are not those on record, the publisher reads them again and puts them right.
func (s *Store) StateLabelsSeen(ctx context.Context, subject ci.Subject, labels []string, at time.Time) error {
	record, err := readValue(ctx, s, func(t *tx) (record Post, err error) {
		err = t.row(`SELECT data FROM posts WHERE subject = $1 AND name = $2`, subject.String(), PostStateLabels).ScanOptional(document{&record})
		return record, err
	})
	if err != nil || record.Name == "" || record.Digest != "" && slices.Equal(record.Labels, labels) {
		return err
	}
	return s.write(ctx, func(t *tx) error {
		if err := t.wake(Posts, subject.String()); err != nil {
			return err
		}
		return t.savePost(subject.String(), Post{Name: PostStaleLabels, SentAt: at})
	})
}
