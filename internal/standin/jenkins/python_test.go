package jenkins_test

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"ci-bot/internal/standin/jenkins"
)

// A client that was written for the real Jenkins must be content with this one.
func TestPythonClient(t *testing.T) {
	const python = "/usr/bin/python3"
	if err := exec.CommandContext(t.Context(), python, "-I", "-c", "import jenkins").Run(); err != nil {
		report := t.Skipf
		if os.Getenv("CIBOT_TEST_REQUIRE_SERVICES") != "" {
			report = t.Fatalf
		}
		report("%s cannot import jenkins (Debian package python3-jenkins): %v", python, err)
	}

	// The clock stands still, so only a request without a delay starts.
	now := time.Now()
	s := jenkins.New(jenkins.Options{User: "bot", Token: "token", ContextPath: "/jenkins", Now: func() time.Time { return now }})
	s.SetJob("team/sub/tests", jenkins.Job{Parameters: []jenkins.Parameter{{Name: "SUITE"}, {Name: "FAST", Type: "Boolean"}}})
	server := httptest.NewServer(s)
	defer server.Close()

	cmd := exec.CommandContext(t.Context(), python, "-I", "testdata/drive.py", server.URL+"/jenkins", "bot", "token")
	cmd.Env = append(os.Environ(), "no_proxy=*")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	builds := s.Builds()
	if len(builds) != 1 {
		t.Fatalf("builds: %+v, want one", builds)
	}
	equal(t, builds[0].Signals, []string{"stop"})
}
