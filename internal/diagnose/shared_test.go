package diagnose

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ci-bot/internal/testenv"
)

func TestLogsWrittenAfterRealOnes(t *testing.T) {
	folder := testenv.Shared(t, "failures")
	cases := bytes.TrimSpace(testenv.Must(os.ReadFile(filepath.Join(folder, "cases.jsonl")))(t))
	for row := range bytes.SplitSeq(cases, []byte("\n")) {
		var want struct {
			File, Cause    string
			Infrastructure bool
		}
		if err := json.Unmarshal(row, &want); err != nil {
			t.Fatal(err)
		}
		log := testenv.Must(os.ReadFile(filepath.Join(folder, want.File)))(t)
		got := testenv.Must(Read(bytes.NewReader(log), Options{}))(t)
		holdsCause := func(line string) bool { return strings.Contains(line, want.Cause) }
		if !holdsCause(got.Cause) || !slices.ContainsFunc(got.Excerpt, holdsCause) || (got.Infrastructure != "") != want.Infrastructure {
			t.Errorf("want %+v, got %#v", want, got)
		}
	}
}
