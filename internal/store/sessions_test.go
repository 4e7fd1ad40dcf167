package store

import (
	"context"
	"testing"
	"time"

	"ci-bot/internal/testenv"
)

func TestASessionExpiresAndIsThenDeleted(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		mara := Session{UserID: 1 << 40, Login: "mara"}
		testenv.OK(t, s.AddSession(ctx, "old", mara, -time.Second))
		same(t, Session{}, testenv.Must(s.Session(ctx, "old"))(t))
		testenv.OK(t, s.AddSession(ctx, "new", mara, time.Hour))
		same(t, mara, testenv.Must(s.Session(ctx, "new"))(t))
		same(t, []string{"new"}, column(t, s, `SELECT hash FROM sessions`))
		testenv.OK(t, s.DeleteSession(ctx, "new"))
		same(t, Session{}, testenv.Must(s.Session(ctx, "new"))(t))
	})
}
