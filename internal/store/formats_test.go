package store

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

// A renamed key would decode without complaint, and lose its value.
func TestEachReleasedFormatOpensWhole(t *testing.T) {
	paths := testenv.Must(filepath.Glob("testdata/format-*.db"))(t)
	if len(paths) == 0 {
		t.Fatal("no databases")
	}
	for _, path := range paths {
		copied := filepath.Join(t.TempDir(), "ci-bot.db")
		testenv.OK(t, os.WriteFile(copied, testenv.Must(os.ReadFile(path))(t), 0o600))
		s := open(t, copied)
		keepsAll[Cursor](t, s, "repositories")
		keepsAll[ci.State](t, s, "subjects")
		keepsAll[ci.Run](t, s, "runs")
		keepsAll[ci.Comment](t, s, "comments")
		keepsAll[Written](t, s, "statuses")
		keepsAll[ci.Report](t, s, "reports")
		keepsAll[Post](t, s, "posts")
		keepsAll[ci.Entry](t, s, "audit")
	}
}

func keepsAll[T any](t *testing.T, s *Store, table string) {
	testenv.OK(t, s.read(t.Context(), func(tx *tx) error {
		texts, err := list(tx, single[string], "SELECT data FROM "+table)
		if len(texts) == 0 {
			t.Errorf("%s is empty", table)
		}
		for _, text := range texts {
			var record T
			var stored, kept any
			testenv.OK(t, json.Unmarshal([]byte(*text), &record))
			testenv.OK(t, json.Unmarshal([]byte(*text), &stored))
			testenv.OK(t, json.Unmarshal(testenv.Must(json.Marshal(record))(t), &kept))
			same(t, stored, kept)
		}
		return err
	}))
}
