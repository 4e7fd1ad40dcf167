package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

func serve(t *testing.T, s *Store, name string, id int64, gitHubName string) Binding {
	t.Helper()
	testenv.Must(s.RegisterRepository(t.Context(), name, "", false, noon))(t)
	return testenv.Must(s.Bind(t.Context(), name, id, gitHubName))(t)
}

// keys lists the texts in all columns of all tables that start with a name, each with the name cut off.
func keys(t *testing.T, s *Store, name string) map[string][]string {
	query := `SELECT m.name || '.' || c.name FROM sqlite_schema m, pragma_table_info(m.name) c WHERE m.type = 'table' AND c.type = 'TEXT'`
	if s.dialect == postgresDialect {
		query = `SELECT table_name || '.' || column_name FROM information_schema.columns WHERE table_schema = 'public' AND data_type = 'text'`
	}
	all := map[string][]string{}
	for _, place := range column(t, s, query) {
		table, _, _ := strings.Cut(place, ".")
		for _, text := range column(t, s, `SELECT `+place+` FROM `+table) {
			if rest, found := strings.CutPrefix(text, name); found && place != "repositories.github_name" {
				all[place] = append(all[place], rest)
			}
		}
		slices.Sort(all[place])
	}
	return all
}

func TestARenameMovesEveryRow(t *testing.T) {
	const from, to = "apache/mxnet", "dmlc/a_longer-name"
	fixtures := testenv.Must(filepath.Glob("testdata/format-*.db"))(t)
	testenv.Databases(t, func(t *testing.T, database string) {
		restore(t, fixtures[len(fixtures)-1], database)
		s, ctx := open(t, database), t.Context()
		execute(t, s, `UPDATE repositories SET github_id = 7`)
		tallied(t, s, from)
		testenv.OK(t, errors.Join(s.AddHints(ctx, ci.Branch(from, "master", "x"), ci.HintHead), s.Overwritten(ctx, Commit{from, "x"}, "gate")))
		execute(t, s, `INSERT INTO flakes VALUES ('apache/mxnet', 1, 's', 'v', 1, 'cause', 'apache/mxnet#1')`)
		execute(t, s, `INSERT INTO flaky_tests VALUES ('apache/mxnet', 1, 't', 'v', 1, 1, 1, 'cause')`)
		execute(t, s, `INSERT INTO agent_failures VALUES ('apache/mxnet', 1, 'a', 1, 1, 'cause')`)
		execute(t, s, `INSERT INTO pauses VALUES ('apache/mxnet', '{}')`)
		execute(t, s, `INSERT INTO breakages VALUES ('b', 'apache/mxnet@master x', 'apache/mxnet', 'master', 1, TRUE, TRUE, 1, '{}')`)
		execute(t, s, `INSERT INTO unasked_builds VALUES ('r', 'apache/mxnet', 1, TRUE)`)
		execute(t, s, `UPDATE runs SET line = 'apache/mxnet unit' WHERE serial = 1`)
		before := keys(t, s, from)
		for _, named := range namedTables {
			for _, column := range named.columns {
				if before[named.table+"."+column] == nil {
					t.Errorf("this test has nothing in %s.%s", named.table, column)
				}
			}
		}

		same(t, Binding{MovedFrom: from}, serve(t, s, to, 7, to))
		same(t, before, keys(t, s, to))
		same(t, []string(nil), slices.Sorted(maps.Keys(keys(t, s, from))))
	})
}

func TestARenameKeepsWhatHasArrivedAndEndsLeases(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		renamed, neighbour := ci.PR("a/c", 1), ci.PR("a/b2", 1)
		serve(t, s, "a/b", 7, "a/b")
		state := ci.State{Subject: subject, Facts: ci.Facts{SHA: "x"}}
		save(t, s, state)
		save(t, s, ci.State{Subject: renamed, Active: true}) // before GitHub was asked
		add := func(to ci.Subject, id string, stage ci.Stage) {
			testenv.Must(s.AddComment(ctx, to, &ci.Comment{ID: id, CreatedAt: noon, Stage: stage}))(t)
		}
		add(subject, "comment/1", ci.Done)
		add(renamed, "comment/1", ci.Received)
		add(renamed, "comment/2", ci.Received)
		leases := []Lease{claim(t, s, Drive, true), claim(t, s, Drive, true)}
		add(neighbour, "comment/3", ci.Received)

		serve(t, s, "a/c", 7, "a/c")
		for _, lease := range leases {
			if err := s.Save(ctx, lease, ci.State{}, state, nil); !errors.Is(err, ErrLeaseLost) {
				t.Errorf("%s: %v", lease.Name, err)
			}
		}
		same(t, state.Facts, testenv.Must(s.Facts(ctx, renamed))(t))
		same(t, []string{"a/b2#1 comment/3 0", "a/c#1 comment/1 3", "a/c#1 comment/2 0"},
			column(t, s, `SELECT subject || ' ' || id || ' ' || stage FROM comments ORDER BY 1`))

		// A comment that was on its way under the old name is left to the catch-up.
		late := &ci.Comment{ID: "comment/4", CreatedAt: noon}
		same(t, false, testenv.Must(s.AddCommentFrom(ctx, 7, subject, late))(t))
		serve(t, s, "a/b", 8, "a/b")
		same(t, false, testenv.Must(s.AddCommentFrom(ctx, 7, subject, late))(t))
		same(t, true, testenv.Must(s.AddCommentFrom(ctx, 7, renamed, late))(t))
	})
}

func TestTwoRepositoriesSwapNames(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		names := []string{"a/b", "a/c"}
		for i, name := range names {
			serve(t, s, name, int64(1+i), name)
			save(t, s, ci.State{Subject: ci.PR(name, 1), Facts: ci.Facts{SHA: fmt.Sprint(1 + i)}})
		}
		for i, name := range names {
			serve(t, s, name, int64(2-i), name)
			same(t, fmt.Sprint(2-i), testenv.Must(s.Facts(ctx, ci.PR(name, 1)))(t).SHA)
		}
		same(t, names, column(t, s, `SELECT name FROM repositories ORDER BY name`))
	})
}

// Its admin edited the config before ci-bot recorded ids, so each name has records of its own.
func TestRecordsUnderThePresentNameOutrankOlderOnes(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		for _, name := range []string{"a/b", "a/c"} {
			testenv.Must(s.RegisterRepository(ctx, name, "", false, noon))(t)
			save(t, s, ci.State{Subject: ci.PR(name, 1), Facts: ci.Facts{SHA: name}})
		}
		execute(t, s, `UPDATE repositories SET data = '{"seeded": true}'`)
		same(t, []Binding{{}, {}, {Refused: true}}, []Binding{serve(t, s, "a/b", 7, "a/c"), serve(t, s, "a/c", 7, "a/c"), serve(t, s, "a/b", 7, "a/c")})
		same(t, "a/c", testenv.Must(s.Facts(ctx, ci.PR("a/c", 1)))(t).SHA)
	})
}

// BenchmarkRename moves a repository of 100,000 runs.
func BenchmarkRename(b *testing.B) {
	for name, database := range map[string]func(testing.TB) string{
		"sqlite": func(b testing.TB) string { return filepath.Join(b.TempDir(), "ci-bot.db") }, "postgres": testenv.Postgres,
	} {
		b.Run(name, func(b *testing.B) {
			ctx := b.Context()
			s := testenv.Must(Open(ctx, database(b)))(b)
			defer func() { testenv.OK(b, s.Close()) }()
			rename := func(to string) {
				testenv.Must(s.RegisterRepository(ctx, to, "", false, time.Now()))(b)
				testenv.Must(s.Bind(ctx, to, 7, to))(b)
			}
			rename("a/b")
			for number := range 1000 {
				testenv.OK(b, s.write(ctx, func(t *tx) error {
					state := ci.State{Subject: ci.PR("a/b", number)}
					err := t.saveSubject(state, true)
					for serial := 0; err == nil && serial < 100; serial++ {
						err = t.saveRun(state.Subject, &ci.Run{Build: build.Build{ID: fmt.Sprint(serial, "-", number), Phase: build.Ended, Outcome: build.Passed, Reason: strings.Repeat("x", 1000)},
							Serial: serial, Variant: fmt.Sprint(serial % 20)})
					}
					return err
				}))
			}
			for i := 0; b.Loop(); i++ {
				rename(fmt.Sprint("a/renamed-", i))
			}
		})
	}
}
