package store

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

// BenchmarkEvidence looks up a run with three failed tests among 300,000 failures: 30 days of 100,000 builds, of which a
// tenth fail. They are on 10,000 pull requests and 40 variants, and all of them are of just 100 tests.
func BenchmarkEvidence(b *testing.B) {
	for name, database := range map[string]func(*testing.B) string{
		"sqlite":   func(b *testing.B) string { return filepath.Join(b.TempDir(), "ci-bot.db") },
		"postgres": func(b *testing.B) string { return testenv.Postgres(b) },
	} {
		b.Run(name, func(b *testing.B) {
			s := testenv.Must(Open(b.Context(), database(b)))(b)
			defer func() { testenv.OK(b, s.Close()) }()
			testenv.OK(b, s.writeExclusive(b.Context(), func(t *tx) error {
				return t.exec(fmt.Sprintf(`WITH RECURSIVE n (i) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < 300000)
					INSERT INTO failures SELECT 'run' || i, 'of t' || (i %% 100), 't' || (i %% 100), 'a/b', 'a/b#', 'a/b#' || (i / 30), 'author' || (i %% 997),
						'v' || (i / 100 %% 40), 'sha' || i, %[1]d - i * 8640, %[1]d - i * 8640, CASE WHEN i %% 3 = 0 THEN 'reversed' ELSE '' END FROM n`, noon.UnixMilli()))
			}))
			if s.dialect == postgresDialect { // as autovacuum would
				testenv.OK(b, s.writeExclusive(b.Context(), func(t *tx) error { return t.exec(`ANALYZE failures`) }))
			}
			r := &ci.Run{Build: build.Build{ID: "new", Outcome: build.Failed, Progress: build.Progress{EndedAt: noon.Add(time.Hour)}},
				Variant: "v1", Base: "master", Findings: ci.Findings{Report: failing("t1", "t2", "t3")}}
			for b.Loop() {
				if e := testenv.Must(s.Evidence(b.Context(), subject, r))(b); len(e.Failures[ci.FailureKey{Test: "t1", Signature: "of t1"}].Proven) != maxNamed {
					b.Fatal(e)
				}
			}
		})
	}
}
