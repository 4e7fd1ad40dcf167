package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/diagnose"
	"ci-bot/internal/standin/jenkins"
)

// causes is how many different errors there are. They recur, in the history and under load.
const causes = 8

func failureLog(cause int) string {
	return strings.Repeat("[ 42%] Building CXX object CMakeFiles/mxnet.dir/src/operator/tensor/matrix_op.cc.o\n", 5000) +
		fmt.Sprintf("src/operator/nn/convolution.cc:120:9: error: 'kernel_%c' was not declared in this scope\n", 'a'+cause) +
		"make[2]: *** [CMakeFiles/mxnet.dir/build.make:76: convolution.cc.o] Error 1\n"
}

// failureReport makes the report on a failureLog, with the signature that ci-bot will find in it too.
func failureReport(run string, cause int) *ci.Report {
	found, _ := diagnose.Read(strings.NewReader(failureLog(cause)), diagnose.Options{}) // only its reader can make it fail
	return &ci.Report{Run: run, Excerpt: found.Excerpt, Cause: found.Cause, Signature: found.Signature}
}

// fill pushes to pull requests until an hour's builds run, and returns those, oldest first.
func (w *world) fill(pulls []pull) (running []*trackedBuild, err error) {
	batches := make([]*batch, len(pulls))
	for i, p := range pulls {
		if batches[i], err = p.push(); err != nil {
			return nil, err
		}
		running = append(running, batches[i].builds...)
	}
	return running, awaitBuilding(batches...)
}

// traffic is the steady load, until ctx is done: the oldest build ends at the
// day's pace, and after every 20 ends comes a push to the next pull request.
func (w *world) traffic(ctx context.Context, running []*trackedBuild, pulls []pull) error {
	ticks := time.NewTicker(24 * time.Hour / time.Duration(w.buildsADay()))
	defer ticks.Stop()
	for i := 0; ; i++ {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks.C:
		}
		b, result := running[i], "SUCCESS"
		if i%failEvery == 1 {
			result = "FAILURE"
			w.fakeJenkins.SetOutput(b.job, b.number, jenkins.Output{Log: failureLog(i / failEvery % causes)})
		}
		if err := w.fakeJenkins.end(b, result); err != nil {
			return err
		}
		if i%variants == 0 {
			pushed, err := pulls[i/variants%len(pulls)].push()
			if err != nil {
				return err
			}
			running = append(running, pushed.builds...)
		}
	}
}
