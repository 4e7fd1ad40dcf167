package testenv

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// PgBouncer puts one in front of a database from PostgresAsDocumented, with the settings
// in docs/operating.md, and returns the URL through it. Each of files is a further
// setting that names a file, with the text of that file.
func PgBouncer(t testing.TB, database string, files map[string]string, settings ...string) string {
	t.Helper()
	program := Service(t, "CIBOT_TEST_PGBOUNCER", "the path of pgbouncer")
	address := Must(url.Parse(database))(t)
	password, _ := address.User.Password()

	// PgBouncer refuses to run as root, and another user cannot enter t.TempDir.
	folder := Must(os.MkdirTemp("", "ci-bot-pgbouncer-"))(t)
	t.Cleanup(func() { OK(t, os.RemoveAll(folder)) })
	OK(t, os.Chmod(folder, 0o755))
	write := func(name, text string) string {
		path := filepath.Join(folder, name)
		OK(t, os.WriteFile(path, []byte(text), 0o644))
		return path
	}
	if os.Getuid() == 0 {
		settings = append(settings, "user = nobody")
	}
	for setting, text := range files {
		settings = append(settings, setting+" = "+write(setting, text))
	}

	spare := Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	OK(t, spare.Close())
	settings = append(settings, "listen_addr = 127.0.0.1", fmt.Sprint("listen_port = ", spare.Addr().(*net.TCPAddr).Port), "unix_socket_dir =",
		"auth_file = "+write("users", fmt.Sprintf("%q %q\n", address.User.Username(), password)))
	documented := strings.NewReplacer("ci_bot", address.User.Username(), "db.example.org", address.Hostname(), "5432", address.Port()).
		Replace(Documented(t, "operating.md", "[pgbouncer]"))

	var log strings.Builder
	cmd := exec.Command(program, write("pgbouncer.ini", documented+strings.Join(settings, "\n")+"\n"))
	cmd.Stderr = &log
	OK(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // its log says why it ended
		close(ended)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended already
		if <-ended; t.Failed() {
			t.Logf("PgBouncer's log:\n%s", &log)
		}
	})

	address.Host = spare.Addr().String()
	for {
		if conn, err := net.Dial("tcp", address.Host); err == nil {
			OK(t, conn.Close())
			return address.String()
		}
		select {
		case <-ended:
			t.Fatal("PgBouncer did not start")
		case <-time.After(10 * time.Millisecond):
		}
	}
}
