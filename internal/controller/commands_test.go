package controller

import (
	"testing"
	"time"

	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
)

func TestTheCatchUpMustKnowEachPhraseAndLabel(t *testing.T) {
	project := matrix.Expand(testenv.Must(config.Parse(config.File{Text: []byte(`spec:
  repository: a/b
  jenkins: {path: "{job}"}
  jobs: [{name: unit}]
  phrases: {test this: run ci}
  pullLabels: {commands: {Request-CI: run ci}}
`)}))(t)[0])
	phrases, labels := map[string]time.Time{"test this": {}}, map[string]time.Time{"request-ci": {}}
	for name, c := range map[string]struct {
		cursor store.Cursor
		want   bool
	}{
		"both":      {store.Cursor{PhrasesSince: phrases, LabelsSince: labels}, true},
		"no label":  {store.Cursor{PhrasesSince: phrases}, false},
		"no phrase": {store.Cursor{LabelsSince: labels}, false},
	} {
		if got := knowsAllWords(c.cursor, project); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
