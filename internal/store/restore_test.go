package store

import (
	"os"
	"path/filepath"
	"testing"

	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

func TestTheDocumentedRestoreOfEachFormatsDumpCanBeUpgraded(t *testing.T) {
	testenv.Programs(t, "pg_dump", "pg_restore", "psql")
	for _, fixture := range testenv.Must(filepath.Glob("testdata/format-*.db"))(t) {
		for role, create := range map[string]func(testing.TB) string{"the documented role": testenv.PostgresAsDocumented, "a superuser": testenv.Postgres} {
			t.Run(filepath.Base(fixture)+" as "+role, func(t *testing.T) {
				database, folder := create(t), t.TempDir()
				restore(t, fixture, database)
				testenv.Follow(t, folder, "operating.md", "pg_dump", "CI_BOT_DATABASE="+database)

				upgraded := testenv.Must(Open(t.Context(), database))(t)
				backedUp := column(t, upgraded, `SELECT data FROM runs ORDER BY id`)
				execute(t, upgraded, `DELETE FROM runs`)
				testenv.OK(t, upgraded.AddHints(t.Context(), subject, ci.HintHead))
				testenv.OK(t, upgraded.Close())

				testenv.Follow(t, folder, "operating.md", "pg_restore", "CI_BOT_DATABASE="+database)
				s := open(t, database)
				same(t, backedUp, column(t, s, `SELECT data FROM runs ORDER BY id`))
				same(t, 0, len(testenv.Must(s.Inbox(t.Context(), subject))(t).Hints))
			})
		}
	}
}

func TestTheDocumentedRestoreOfABrokenDumpChangesNothing(t *testing.T) {
	testenv.Programs(t, "pg_dump", "pg_restore", "psql")
	database, folder := testenv.PostgresAsDocumented(t), t.TempDir()
	s := open(t, database)
	testenv.Follow(t, folder, "operating.md", "pg_dump", "CI_BOT_DATABASE="+database)
	testenv.OK(t, s.AddHints(t.Context(), subject, ci.HintHead))
	dump := filepath.Join(folder, "backup.dump")
	testenv.OK(t, os.Truncate(dump, testenv.Must(os.Stat(dump))(t).Size()-20))

	if _, err := testenv.Shell(t, folder, testenv.Documented(t, "operating.md", "pg_restore"), "CI_BOT_DATABASE="+database); err == nil {
		t.Error("the restore succeeded")
	}
	same(t, []string{string(ci.HintHead)}, column(t, s, `SELECT hint FROM hints`))
}
