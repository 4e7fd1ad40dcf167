package jenkins

import (
	"net/http"
	"strings"
	"testing"

	"ci-bot/internal/ci"
	standin "ci-bot/internal/standin/jenkins"
)

func TestTheStoragesAnswerIsNotTakenForJenkinss(t *testing.T) {
	for status, want := range map[int]ci.Cause{401: ci.Refused, 403: ci.Refused, 404: ci.Refused, 429: ci.Unknown, 503: ci.Unknown} {
		storage := host(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		jenkins, c := withJob(t, standin.Job{})
		jenkins.Trigger("x", "someone", nil)
		jenkins.SetOutput("x", 1, standin.Output{Artifacts: map[string][]byte{"a.so": nil}, Storage: storage + "/?signature=secret&file="})
		_, err := c.Artifact(t.Context(), "x", 1, "a.so")
		if !ci.Is(err, want) || !strings.Contains(err.Error(), "storage") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%d: %v", status, err)
		}
	}
}
