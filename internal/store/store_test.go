package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/report"
	"ci-bot/internal/testenv"
)

var (
	subject = ci.PR("a/b", 1)
	noon    = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
)

func open(t *testing.T, database string) *Store {
	s := testenv.Must(Open(t.Context(), database))(t)
	t.Cleanup(func() { testenv.OK(t, s.Close()) })
	return s
}

// onBoth runs a test on SQLite and on PostgreSQL.
func onBoth(t *testing.T, test func(t *testing.T, ctx context.Context, s *Store)) {
	testenv.Databases(t, func(t *testing.T, database string) { test(t, t.Context(), open(t, database)) })
}

func claim(t *testing.T, s *Store, kind Kind, want bool) Lease {
	t.Helper()
	lease, ok, err := s.Claim(t.Context(), kind)
	if err != nil || ok != want {
		t.Fatalf("claiming %s: %v, %v", kind, ok, err)
	}
	return lease
}

func execute(t *testing.T, s *Store, statement string) {
	t.Helper()
	testenv.OK(t, s.write(t.Context(), func(t *tx) error { return t.exec(statement) }))
}

// column reads a query of one text column.
func column(t *testing.T, s *Store, query string, args ...any) (texts []string) {
	t.Helper()
	testenv.OK(t, s.read(t.Context(), func(t *tx) error {
		rows, err := list(t, oneColumn[string], query, args...)
		for _, text := range rows {
			texts = append(texts, *text)
		}
		return err
	}))
	return texts
}

func marks(t *testing.T, s *Store) []string {
	return column(t, s, `SELECT name FROM marks ORDER BY name`)
}

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// save writes a state as a turn of the controller would.
func save(t *testing.T, s *Store, state ci.State) {
	t.Helper()
	testenv.OK(t, s.Wake(t.Context(), Drive, state.Subject.String()))
	lease := claim(t, s, Drive, true)
	testenv.OK(t, s.Save(t.Context(), lease, testenv.Must(s.State(t.Context(), state.Subject))(t), state, nil))
	testenv.OK(t, s.Finish(t.Context(), lease, time.Time{}, 0))
}

func TestAWakeUpDuringTheWorkIsNotLost(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		for _, again := range []time.Time{{}, time.Now().Add(time.Hour)} {
			testenv.OK(t, s.Wake(ctx, Drive, "x"))
			lease := claim(t, s, Drive, true)
			testenv.OK(t, s.Wake(ctx, Drive, "x"))
			claim(t, s, Drive, false)
			testenv.OK(t, s.Finish(ctx, lease, again, 0))
			testenv.OK(t, s.Finish(ctx, claim(t, s, Drive, true), again, 3))
			claim(t, s, Drive, false)
		}
		testenv.OK(t, s.Wake(ctx, Drive, "x"))
		same(t, 3, claim(t, s, Drive, true).failures)
	})
}

func TestAWorkerPastItsLeaseWritesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		testenv.OK(t, s.Wake(ctx, Drive, subject.String()))
		stalled := claim(t, s, Drive, true)
		execute(t, s, `UPDATE work SET due = 0`)
		current := claim(t, s, Drive, true)

		if err := s.Save(ctx, stalled, ci.State{}, ci.State{Subject: subject, Active: true}, nil); !errors.Is(err, ErrLeaseLost) {
			t.Error(err)
		}
		testenv.OK(t, s.Finish(ctx, stalled, time.Now(), 0))
		claim(t, s, Drive, false)
		testenv.OK(t, s.Save(ctx, current, ci.State{}, ci.State{Subject: subject, Active: true}, nil))
	})
}

func TestWorkersNeverOverlapOnARow(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		const rows, wakes = 5, 40
		var busy [rows]atomic.Bool
		var woken, seen [rows]atomic.Int64
		var panicked atomic.Bool
		caughtUp := make(chan int, rows*wakes*2)
		handle := func(_ context.Context, lease Lease) (time.Time, error) {
			row := int(lease.Name[0] - '0')
			if row == 0 && woken[0].Load() == wakes && !panicked.Swap(true) {
				panic("a fault in one row's work")
			}
			if busy[row].Swap(true) {
				t.Error("two workers have one row")
			}
			defer busy[row].Store(false)
			if count := woken[row].Load(); seen[row].Swap(count) != wakes && count == wakes {
				caughtUp <- row
			}
			return time.Time{}, s.Writable(ctx)
		}
		working, stop := context.WithCancel(ctx)
		var all sync.WaitGroup
		for range 3 {
			all.Go(func() { s.Work(working, Drive, 4, slog.New(slog.DiscardHandler), handle) })
		}
		for i := range rows * wakes {
			woken[i%rows].Add(1)
			testenv.OK(t, s.Wake(ctx, Drive, fmt.Sprint(i%rows)))
		}
		for range rows {
			<-caughtUp
		}
		stop()
		all.Wait()
	})
}

func TestStateAndWhoIsWoken(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		queued := &ci.Run{Build: build.Build{ID: "b", Phase: build.Queued, Job: "j", Progress: build.Progress{QueueID: 4}, AskedAt: noon,
			Submission: build.Submission{Parameters: map[string]string{"A": "1"}}},
			Serial: 2}
		state := ci.State{Subject: subject, Facts: ci.Facts{SHA: "old"}, Runs: []*ci.Run{{Build: build.Build{ID: "c", Phase: build.Ended}, Serial: 1}, queued}}
		save(t, s, state)
		same(t, state, testenv.Must(s.State(ctx, subject))(t))
		same(t, []*Watched{{subject, "b", "j", 0, queued}}, testenv.Must(s.Watched(ctx))(t))
		same(t, true, testenv.Must(s.Wanted(ctx, &build.Build{ID: "other", Job: "j", Progress: build.Progress{QueueID: 4},
			Submission: build.Submission{Parameters: queued.Parameters}}))(t))
		same(t, false, testenv.Must(s.Wanted(ctx, &queued.Build))(t))

		execute(t, s, `DELETE FROM work`)
		state.Facts.SHA, state.Runs = "new", []*ci.Run{{Build: build.Build{ID: "c", Phase: build.Ended}, Serial: 1, Archived: true}, queued}
		save(t, s, state)
		state.Runs = state.Runs[1:]
		same(t, []ci.State{state}, testenv.Must(s.CommitStatuses(ctx, Commit{"a/b", "new"}))(t).States)
		same(t, map[string]bool{"a/b old": true, "a/b new": true}, map[string]bool{claim(t, s, Statuses, true).Name: true, claim(t, s, Statuses, true).Name: true})
		claim(t, s, Posts, true)
	})
}

func TestMarksAndSpending(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		testenv.OK(t, errors.Join(s.Pause(ctx, "", noon), s.Pause(ctx, "", noon.Add(-time.Hour))))
		testenv.OK(t, s.Pause(ctx, "installation 1", noon.Add(time.Hour)))
		same(t, noon, testenv.Must(s.PausedUntil(ctx, ""))(t))

		var scans, spent atomic.Int64
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				ours, err := s.ClaimScan(ctx, "p", noon, time.Minute)
				until, err2 := s.Spend(ctx, Spending{At: noon}, noon, func(past []Spending) time.Time {
					return map[bool]time.Time{true: noon}[len(past) >= 3]
				})
				if err := errors.Join(err, err2); err != nil {
					t.Error(err)
				}
				scans.Add(map[bool]int64{true: 1}[ours])
				spent.Add(map[bool]int64{true: 1}[until.IsZero()])
			})
		}
		all.Wait()
		same(t, [2]int64{1, 3}, [2]int64{scans.Load(), spent.Load()})
	})
}

func TestPrune(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		const open, building, unanswered, all = 1, 2, 3, pruneBatch + 10
		for number := 1; number <= all; number++ {
			state := ci.State{Subject: ci.PR("a/b", number), Facts: ci.Facts{SHA: fmt.Sprint(number), Closed: number != open},
				Runs: []*ci.Run{{Build: build.Build{ID: fmt.Sprint(number),
					Phase: map[bool]build.Phase{true: build.Building, false: build.Ended}[number == building]}}}}
			testenv.Must(s.AddComment(ctx, state.Subject, &ci.Comment{ID: "c", Stage: map[bool]ci.Stage{false: ci.Done}[number == unanswered]}))(t)
			save(t, s, state)
			testenv.OK(t, s.SaveStatuses(ctx, claim(t, s, Statuses, true), []StatusRecord{{Status: report.Status{Name: "x"}}}, nil))
			testenv.OK(t, s.SavePost(ctx, claim(t, s, Posts, true), Post{Name: report.SummaryName}))
		}
		same(t, 0, testenv.Must(s.Prune(ctx, time.Now().Add(-time.Hour)))(t))
		same(t, all-3, testenv.Must(s.Prune(ctx, time.Now().Add(time.Hour)))(t))
		for _, table := range []string{"subjects", "runs", "comments WHERE data <> '{}'", "statuses", "posts"} {
			var rows int
			testenv.OK(t, s.reader.QueryRow("SELECT count(*) FROM "+table).Scan(&rows))
			same(t, table+" 3", fmt.Sprint(table, " ", rows))
		}
	})
}

func TestAWriteIsAllOrNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		for name, rest := range map[string]func(*tx) error{
			"a bad statement": func(t *tx) error { return t.exec(`DELETE FROM nowhere`) },
			"an error":        func(t *tx) error { return errors.Join(t.row(`SELECT 1`).Scan(new(int)), errors.New("no")) },
		} {
			if s.write(ctx, func(t *tx) error { return errors.Join(t.lock(name), rest(t)) }) == nil {
				t.Errorf("%s is not told", name)
			}
		}
		same(t, []string(nil), marks(t, s))
	})
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, database string) {
		s := testenv.Must(Open(t.Context(), database))(t)
		execute(t, s, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`)
		testenv.OK(t, s.Close())
		if _, err := Open(t.Context(), database); err == nil || !strings.Contains(err.Error(), "newer than this ci-bot") {
			t.Error(err)
		}
	})
}

func TestReplicasMigrateTogether(t *testing.T) {
	database := testenv.Postgres(t)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			s, err := Open(t.Context(), database)
			if err == nil {
				err = errors.Join(s.Wake(t.Context(), Watch, "x"), s.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestSQLiteHasOneOwnerWhoNeedNotWaitForLeases(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "a b?c%#.db"), filepath.Join(dir, "link")
	s := testenv.Must(Open(t.Context(), path))(t)
	testenv.OK(t, errors.Join(s.Wake(t.Context(), Drive, "x"), os.Symlink(path, link)))
	claim(t, s, Drive, true)
	if _, err := Open(t.Context(), link); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Error(err)
	}
	testenv.OK(t, s.Close())
	claim(t, open(t, link), Drive, true)
}
