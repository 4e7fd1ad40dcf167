package publish

import (
	"path"
	"testing"
	"time"

	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
)

// installations is an App with an installation for each owner, and quota to spare.
type installations struct{ GitHub }

func (installations) Account(repository string) string { return path.Dir(repository) }

func (installations) ScarceUntil(string) time.Time { return time.Time{} }

func TestEachInstallationHasItsOwnBudget(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, database string) {
		db := testenv.Must(store.Open(t.Context(), database))(t)
		t.Cleanup(func() { testenv.OK(t, db.Close()) })
		p := &Publisher{Store: db, GitHub: installations{}, Now: func() time.Time { return time.Unix(1e9, 0) }}
		for _, step := range []struct {
			repository  string
			asked, want int
		}{{"apache/mxnet", 50, 50}, {"dmlc/xgboost", 81, 80}, {"apache/tvm", 31, 30}} {
			granted := 0
			for range step.asked {
				if testenv.Must(p.spend(t.Context(), p.Now(), step.repository, rankReply))(t).IsZero() {
					granted++
				}
			}
			if granted != step.want {
				t.Errorf("%s got %d of %d replies, not %d", step.repository, granted, step.asked, step.want)
			}
		}
	})
}
