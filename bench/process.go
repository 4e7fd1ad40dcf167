package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// process is one running ci-bot.
type process struct {
	cmd      *exec.Cmd
	log      string // the file
	url, web string
	ready    time.Duration // from its launch until /readyz said so
	ended    chan struct{}
}

var readyLine, webLine = regexp.MustCompile(`msg=ready listen=(\S+) `), regexp.MustCompile(`webListen=(\S+)`)

func launch(ctx context.Context, folder, binary string, env, args []string) (*process, error) {
	file, err := os.CreateTemp(folder, "log-")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	p := &process{cmd: exec.CommandContext(ctx, binary, args...), log: file.Name(), ended: make(chan struct{})}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = env, file, file
	began := time.Now()
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	alive, died := context.WithCancelCause(ctx)
	go func() {
		died(errors.Join(errors.New("ci-bot ended"), p.cmd.Wait()))
		close(p.ended)
	}()
	err = await(alive, "ci-bot to be ready", func() bool {
		text, _ := os.ReadFile(p.log) // the wait fails if this goes on failing
		if ready, web := readyLine.FindSubmatch(text), webLine.FindSubmatch(text); ready != nil && web != nil {
			p.url, p.web = "http://"+string(ready[1]), "http://"+string(web[1])
		}
		return p.url != ""
	})
	if err == nil {
		_, err = get(ctx, p.url+"/readyz")
	}
	if p.ready = time.Since(began); err != nil {
		p.end(syscall.SIGKILL)
		return nil, fmt.Errorf("%w\n%s", err, p.warnings())
	}
	return p, nil
}

func (p *process) end(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // it may have ended already
	<-p.ended
}

// warnings returns the first lines of the log that are not at level INFO.
func (p *process) warnings() string {
	text, _ := os.ReadFile(p.log) // then there is nothing to show
	var lines []string
	for line := range strings.Lines(string(text)) {
		if !strings.Contains(line, "level=INFO") && len(lines) < 5 {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "")
}

// cpu is the time that the process has run, in user mode and in the kernel.
func (p *process) cpu() (time.Duration, error) {
	const tick = 10 * time.Millisecond // USER_HZ
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	afterName := strings.Fields(string(text)[strings.LastIndex(string(text), ")")+1:])
	var user, system time.Duration
	_, err = fmt.Sscan(afterName[11]+" "+afterName[12], &user, &system)
	return (user + system) * tick, err
}

// peakMB is the most that has been resident, in millions of bytes.
func (p *process) peakMB() (int, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(text)
	if match == nil {
		return 0, errors.Join(errors.New("the process has no VmHWM"), err)
	}
	kibibytes, err := strconv.Atoi(string(match[1]))
	return kibibytes * 1024 / 1e6, err
}
