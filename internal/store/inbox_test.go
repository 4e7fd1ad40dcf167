package store

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/testenv"
)

func TestOfManyDeliveriesOfACommentOneCounts(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		const subjects, comments, copies = 5, 40, 3
		var all sync.WaitGroup
		var added [comments][copies]bool
		for i := range comments * copies {
			all.Go(func() {
				var err error
				c := &ci.Comment{ID: fmt.Sprint("comment/", i/copies), Delivered: true}
				if added[i/copies][i%copies], err = s.AddComment(ctx, ci.PR("a/b", 1+i/copies%subjects), c); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		for i, results := range added {
			if count := len(slices.DeleteFunc(results[:], func(added bool) bool { return !added })); count != 1 {
				t.Errorf("comment %d was added %d times", i, count)
			}
		}
		for range subjects {
			lease := claim(t, s, Drive, true)
			same(t, comments/subjects, len(testenv.Must(s.Inbox(ctx, testenv.Must(ci.ParseSubject(lease.Name))(t)))(t).Comments))
			testenv.OK(t, s.Finish(ctx, lease, time.Time{}, 0))
		}
		same(t, false, testenv.Must(s.AddComment(ctx, subject, &ci.Comment{ID: "comment/0", Delivered: true}))(t))
		claim(t, s, Drive, false)
	})
}

func TestADeliveryThatOutranksHistoryWakesItsSubject(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		for _, c := range []*ci.Comment{{ID: "comment/1", Stage: ci.History}, {ID: "comment/1", Delivered: true}} {
			same(t, true, testenv.Must(s.AddComment(ctx, subject, c))(t))
			testenv.OK(t, s.Finish(ctx, claim(t, s, Drive, true), time.Time{}, 0))
		}
	})
}

func TestTheInbox(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		first := &ci.Comment{ID: "comment/9", CreatedAt: noon, Commands: commands.Parse("@bot run [\x00é]")}
		second := &ci.Comment{ID: "comment/10", CreatedAt: noon}
		delivered := &ci.Comment{ID: "comment/11", CreatedAt: noon, Delivered: true}
		for i, step := range []struct {
			comment *ci.Comment
			added   bool
		}{{second, true}, {first, true}, {&ci.Comment{ID: first.ID, Delivered: true}, false},
			{&ci.Comment{ID: delivered.ID, Stage: ci.History}, true}, {&ci.Comment{ID: delivered.ID}, false}, {delivered, true}} {
			if added := testenv.Must(s.AddComment(ctx, subject, step.comment))(t); added != step.added {
				t.Errorf("step %d: added is %v", i, added)
			}
		}
		testenv.OK(t, s.AddHints(ctx, subject, "once", "twice"))
		inbox := testenv.Must(s.Inbox(ctx, subject))(t)
		second.Earlier, delivered.Earlier = 1, 1
		same(t, []*ci.Comment{first, second, delivered}, inbox.Comments)

		testenv.OK(t, s.AddHints(ctx, subject, "twice"))
		state := ci.State{Subject: subject}
		testenv.OK(t, s.Save(ctx, claim(t, s, Drive, true), state, state, inbox.Hints))
		same(t, []*Hint{{"twice", 1}}, testenv.Must(s.Inbox(ctx, subject))(t).Hints)
	})
}
