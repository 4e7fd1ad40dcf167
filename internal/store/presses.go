package store

import (
	"context"
	"errors"
	"time"

	"ci-bot/internal/ci"
)

// MaxPressesPerHour bounds one person's presses in a repository. GitHub limits how fast anybody can comment, and
// nothing else would limit how many refused presses are stored and asked about.
const MaxPressesPerHour = 120

// ErrTooManyPresses says that a press is over MaxPressesPerHour, and was not stored.
var ErrTooManyPresses = errors.New("too many presses in an hour")

// Presses is what a page needs to know of the presses on a subject.
type Presses struct {
	Count  int         // of everybody's
	Latest *ci.Comment // of one person's, or nil
}

// Presses reads how many presses a subject has had, and a person's latest.
func (s *Store) Presses(ctx context.Context, subject ci.Subject, login string) (Presses, error) {
	return readValue(ctx, s, func(t *tx) (Presses, error) { return t.presses(subject, login) })
}

const isPress = `id LIKE '` + ci.PressPrefix + `%'`

func (t *tx) presses(subject ci.Subject, login string) (p Presses, err error) {
	// Pruning keeps the ids of comments, so the count never falls.
	if err := t.row(`SELECT count(*) FROM comments WHERE subject = $1 AND `+isPress, subject.String()).Scan(&p.Count); err != nil {
		return p, err
	}
	latest, err := list(t, func(c *ci.Comment) []any { return []any{&c.Stage, document{c}} },
		`SELECT stage, data FROM comments WHERE subject = $1 AND speaker = $2 AND `+isPress+` ORDER BY length(id) DESC, id DESC LIMIT 1`,
		subject.String(), speakerOf(subject, &ci.Comment{Author: login}))
	if len(latest) > 0 {
		p.Latest = latest[0]
	}
	return p, err
}

// AddPress stores a press as the subject's next one, and wakes the subject. It stores nothing if the press only
// repeats that person's latest.
func (s *Store) AddPress(ctx context.Context, subject ci.Subject, press ci.Press) error {
	return s.write(ctx, func(t *tx) error {
		// This also locks the work row, so the two requests of a double click take turns, even on two replicas.
		if err := t.wake(Drive, subject.String()); err != nil {
			return err
		}
		earlier, err := t.presses(subject, press.By)
		if err != nil || press.Repeats(earlier.Latest) {
			return err
		}
		c, recent := press.Comment(earlier.Count+1), 0
		if err := t.row(`SELECT count(*) FROM comments WHERE speaker = $1 AND said_at > $2 AND `+isPress,
			speakerOf(subject, c), press.At.Add(-time.Hour).UnixMilli()).Scan(&recent); err != nil {
			return err
		}
		if recent >= MaxPressesPerHour {
			return ErrTooManyPresses
		}
		return t.exec(`INSERT INTO comments (subject, id, stage, data, speaker, said_at, weight) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			subject.String(), c.ID, int(c.Stage), document{c}, speakerOf(subject, c), c.CreatedAt.UnixMilli(), len(c.Commands))
	})
}
