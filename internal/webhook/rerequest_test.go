package webhook

import (
	"path/filepath"
	"testing"

	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/github"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
)

func TestOnlyARerunOfItsOwnAppsChecksIsStored(t *testing.T) {
	db := testenv.Must(store.Open(t.Context(), filepath.Join(t.TempDir(), "ci-bot.db")))(t)
	t.Cleanup(func() { testenv.OK(t, db.Close()) })
	for _, step := range []struct {
		what         string
		own, pressed int64 // the Apps' ids
		stored       bool
	}{{"with no App", 0, 0, false}, {"another App's", 7, 8, false}, {"its own", 7, 7, true}, {"a redelivery", 7, 7, false}} {
		r := &Receiver{Store: db, AppID: step.own}
		event := github.Event{Subject: ci.Subject{Repository: "a/b"},
			Rerequest: &github.Rerequest{DeliveryID: "1", By: "author", SHA: "head", AppID: step.pressed, Name: "unit", Pull: 1}}
		if stored := testenv.Must(r.rerequested(t.Context(), &matrix.Project{Project: &config.Project{}}, event))(t); stored != step.stored {
			t.Errorf("%s: stored is %v", step.what, stored)
		}
	}
}
