package store

import (
	"context"
	"testing"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

func TestAPrunedCommentIsNeverStoredAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		add := func(id string, stage ci.Stage, delivered bool) bool {
			return testenv.Must(s.AddComment(ctx, subject, &ci.Comment{ID: id, Author: "author", CreatedAt: noon, Stage: stage, Delivered: delivered}))(t)
		}
		add("review/1", ci.Done, true)
		add("comment/1", ci.History, false)
		for range 2 { // it is reopened, closed and pruned again
			save(t, s, ci.State{Subject: subject, Facts: ci.Facts{SHA: "x", Closed: true}})
			same(t, 1, testenv.Must(s.Prune(ctx, time.Now().Add(time.Hour)))(t))
			for _, id := range []string{"review/1", "comment/1"} {
				same(t, [2]bool{}, [2]bool{add(id, ci.Received, false), add(id, ci.Received, true)})
			}
			claim(t, s, Drive, false)
		}
		same(t, []string(nil), column(t, s, `SELECT id FROM comments WHERE data || speaker LIKE '%author%'`))

		// One that was never stored is new, even if it is from the same second.
		same(t, true, add("comment/2", ci.Received, false))
		_, total, err := s.Comments(ctx, subject, Page{Size: 9})
		testenv.OK(t, err)
		same(t, 1, total)
	})
}

func TestWhatAnEarlierFormatMayHavePrunedIsNotStoredAgain(t *testing.T) {
	for name, c := range map[string]struct{ retained, oldestNew time.Time }{
		"in use until the upgrade":              {noon.Add(-time.Hour), noon.Add(-time.Hour)},
		"stopped for longer than the retention": {noon.Add(time.Hour), noon.Add(time.Second)},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Databases(t, func(t *testing.T, database string) {
				restore(t, "testdata/format-2.db", database)
				s, ctx := open(t, database), t.Context()
				execute(t, s, `UPDATE repositories SET data = '{"comments": {"newest": "`+noon.Format(time.RFC3339)+`"}}'`)
				testenv.Must(s.RegisterRepository(ctx, "a/new", "", false, noon))(t)
				testenv.OK(t, s.AssumePruned(ctx, c.retained))
				execute(t, s, `UPDATE repositories SET data = '{"comments": {"newest": "2099-01-01T00:00:00Z"}}'`)
				testenv.OK(t, s.AssumePruned(ctx, noon.AddDate(1, 0, 0))) // a later start changes nothing

				add := func(repository string, at time.Time) bool {
					return testenv.Must(s.AddComment(ctx, ci.PR(repository, 99), &ci.Comment{ID: at.String(), CreatedAt: at}))(t)
				}
				older := c.oldestNew.Add(-time.Second)
				same(t, []bool{false, true, true}, []bool{add("apache/mxnet", older), add("apache/mxnet", c.oldestNew), add("a/new", older)})
			})
		})
	}
}
