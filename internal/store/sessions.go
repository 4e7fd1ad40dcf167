package store

import (
	"context"
	"time"
)

// Session says who is signed in to the dashboard in one browser.
type Session struct {
	UserID int64 // GitHub's
	Login  string
}

// AddSession stores a session under the hash of its cookie, and deletes those that have expired.
func (s *Store) AddSession(ctx context.Context, hash string, session Session, life time.Duration) error {
	return s.write(ctx, func(t *tx) error {
		if err := t.exec(`DELETE FROM sessions WHERE expires_at <= ` + t.now); err != nil {
			return err
		}
		return t.exec(`INSERT INTO sessions (hash, user_id, login, expires_at) VALUES ($1, $2, $3, `+t.now+` + $4)`,
			hash, session.UserID, session.Login, life.Milliseconds())
	})
}

// Session reads a session. It is empty if there is none, or if it has expired by the database's clock.
func (s *Store) Session(ctx context.Context, hash string) (Session, error) {
	return readValue(ctx, s, func(t *tx) (session Session, err error) {
		err = t.row(`SELECT user_id, login FROM sessions WHERE hash = $1 AND expires_at > `+t.now, hash).ScanOptional(&session.UserID, &session.Login)
		return session, err
	})
}

// DeleteSession ends a session, if there is one.
func (s *Store) DeleteSession(ctx context.Context, hash string) error {
	return s.write(ctx, func(t *tx) error { return t.exec(`DELETE FROM sessions WHERE hash = $1`, hash) })
}
