package e2e

import (
	"bytes"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"ci-bot/internal/testenv"
)

// process is one running ci-bot.
type process struct {
	cmd   *exec.Cmd
	log   syncBuffer
	url   string
	ended chan struct{}
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// launch starts ci-bot, and sees to it that it ends with the test.
func launch(t testing.TB, env []string, args ...string) *process {
	t.Helper()
	return launchBinary(t, binary(t), env, args...)
}

func launchBinary(t testing.TB, path string, env []string, args ...string) *process {
	t.Helper()
	p := &process{cmd: exec.Command(path, args...), ended: make(chan struct{})}
	p.cmd.Dir = t.TempDir()
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = append([]string{"TMPDIR=" + p.cmd.Dir}, env...), &p.log, &p.log
	testenv.OK(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // the state tells how it ended
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.end(syscall.SIGKILL)
		log := p.log.String()
		for _, never := range []string{"DATA RACE", "panic", githubToken, jenkinsToken, secret} {
			if strings.Contains(log, never) {
				t.Errorf("the log holds %q", never)
			}
		}
		if t.Failed() {
			t.Logf("the end of ci-bot's log:\n%s", log[max(0, len(log)-5000):])
		}
	})
	return p
}

// awaitLog waits for the log to match, and returns the pattern's group.
func (p *process) awaitLog(t testing.TB, pattern string) (group string) {
	t.Helper()
	expression := regexp.MustCompile(pattern)
	await(t, "the log to match "+pattern, func() bool {
		match := expression.FindStringSubmatch(p.log.String())
		if match != nil {
			group = match[len(match)-1]
		}
		return match != nil
	})
	return group
}

func (p *process) awaitReady(t testing.TB) {
	t.Helper()
	p.url = "http://" + p.awaitLog(t, `msg=ready listen=(\S+) `)
}

// end sends a signal, and returns the exit code.
func (p *process) end(signal syscall.Signal) int {
	_ = p.cmd.Process.Signal(signal) // it may have ended already
	<-p.ended
	return p.cmd.ProcessState.ExitCode()
}

// patience only turns a wait that would never end into a failure.
const patience = 60 * time.Second

func await(t testing.TB, what string, happened func() bool) {
	t.Helper()
	awaitFor(t, patience, what, happened)
}

func awaitFor(t testing.TB, limit time.Duration, what string, happened func() bool) {
	t.Helper()
	ticks, giveUp := time.NewTicker(10*time.Millisecond), time.After(limit)
	defer ticks.Stop()
	for !happened() {
		select {
		case <-ticks.C:
		case <-giveUp:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
