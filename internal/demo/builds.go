package demo

import (
	"context"
	"time"

	"ci-bot/internal/config"
)

// flaky is the variant whose first build of each commit fails, on the first pull request.
const flaky = "unix-gpu/static"

// simulateBuilds ends each build after one to three times buildTime.
func (p *playground) simulateBuilds(ctx context.Context, buildTime time.Duration) {
	failed := map[string]bool{} // by commit
	ticks := time.NewTicker(50 * time.Millisecond)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		for _, b := range p.jenkins.Builds() {
			if b.Result != "" || time.Since(b.Started) < buildTime+buildTime*time.Duration(b.QueueID%9)/4 {
				continue
			}
			result, commit := "SUCCESS", b.Parameters[config.ParamHeadSHA]
			if b.Parameters[config.ParamVariant] == flaky && b.Parameters[config.ParamPR] == "1" && !failed[commit] {
				result, failed[commit] = "FAILURE", true
			}
			p.jenkins.Finish(b.Job, b.Number, result)
		}
	}
}
