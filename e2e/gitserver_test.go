package e2e

import (
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"strings"
	"testing"

	"ci-bot/internal/standin/pipeline"
	"ci-bot/internal/testenv"
)

// gitRepository is a real repository, which no setting of this machine's git affects.
type gitRepository struct {
	t   testing.TB
	dir string
}

// newGitRepository starts a repository with a copy of a folder's files, not yet committed.
func newGitRepository(t testing.TB, files string) gitRepository {
	r := gitRepository{t, t.TempDir()}
	testenv.OK(t, os.CopyFS(r.dir, os.DirFS(files)))
	r.git("init", "-q")
	return r
}

func (r gitRepository) git(args ...string) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "git", append([]string{"-c", "user.name=author", "-c", "user.email=author@example.org"}, args...)...)
	cmd.Dir, cmd.Env = r.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit commits every change, and returns the commit's id.
func (r gitRepository) commit(message string) string {
	r.t.Helper()
	r.git("add", "-A")
	r.git("commit", "-q", "-m", message)
	return r.git("rev-parse", "HEAD")
}

// server serves the repository at /.git by git's own HTTP backend, to this credential alone.
func (r gitRepository) server(allowed pipeline.Credential) http.Handler {
	backend := &cgi.Handler{
		Path:   testenv.Must(exec.LookPath("git"))(r.t),
		Args:   []string{"http-backend"},
		Stderr: io.Discard, // the client is told too
		Env:    []string{"GIT_PROJECT_ROOT=" + r.dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"},
	}
	return http.HandlerFunc(func(rw http.ResponseWriter, request *http.Request) {
		if user, password, _ := request.BasicAuth(); user != allowed.Username || password != allowed.Password {
			rw.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			rw.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(rw, request)
	})
}
