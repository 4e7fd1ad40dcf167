package examine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"ci-bot/internal/artifact"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

const maxProblems = 20

// check is one run's artifacts being checked.
type check struct {
	*store.Case
	report ci.Report
}

func (e *Examiner) checkArtifacts(ctx context.Context, project *matrix.Project, of *store.Case) (ci.Report, error) {
	c, v := &check{Case: of}, project.Variant(of.Run.Variant)
	if v == nil {
		return c.report, &ci.Failure{Cause: ci.Refused, Reason: "The variant is no longer in the config"}
	}
	for _, rule := range v.Artifacts {
		rule.Path = c.State.Target().Fill(rule.Path)
		download, err := e.jenkins.Artifact(ctx, c.Run.Job, c.Run.Number, rule.Path)
		if ci.Is(err, ci.Missing) {
			c.broken(rule, "missing", "the build archived no such file")
			continue
		} else if err != nil {
			return c.report, err
		}
		if err := errors.Join(c.apply(rule, download), download.Close()); err != nil {
			return c.report, err
		}
	}
	return c.report, nil
}

// broken records a broken rule. kind is what stays the same wherever it breaks alike.
func (c *check) broken(rule config.Artifact, kind, format string, args ...any) {
	if len(c.report.Problems) == 0 {
		c.report.Signature = signature(rule.Path, kind)
	}
	if len(c.report.Problems) < maxProblems {
		c.report.Problems = append(c.report.Problems, rule.Path+": "+fmt.Sprintf(format, args...))
	}
}

func (c *check) apply(rule config.Artifact, download *jenkins.Download) (err error) {
	bytes, symbols := download.Size, len(rule.Exports)+len(rule.Defines) > 0
	var file *os.File
	switch limited := io.LimitReader(download, artifact.MaxSize+1); {
	case bytes > artifact.MaxSize:
	case symbols:
		if file, err = os.CreateTemp("", "ci-bot-artifact-"); err != nil {
			return err
		}
		defer file.Close()
		// Unlinked while open, it goes even if the process is killed.
		if err := os.Remove(file.Name()); err != nil {
			return err
		}
		bytes, err = io.Copy(file, limited)
	case bytes < 0:
		bytes, err = io.Copy(io.Discard, limited)
	}
	if err != nil {
		return err
	}
	if bytes > artifact.MaxSize && (symbols || download.Size < 0) {
		c.broken(rule, "limit", "the file is over ci-bot's limit of %d GiB", artifact.MaxSize>>30)
		return nil
	}
	c.weigh(rule, bytes)
	if symbols {
		c.readSymbols(rule, file, bytes)
	}
	return nil
}

func (c *check) weigh(rule config.Artifact, bytes int64) {
	size := ci.Size{Path: rule.Path, Bytes: bytes}
	samePath := func(s ci.Size) bool { return s.Path == rule.Path }
	if i := slices.IndexFunc(c.Base, samePath); i >= 0 {
		size.Base = c.Base[i].Bytes
	}
	if !slices.ContainsFunc(c.report.Sizes, samePath) {
		c.report.Sizes = append(c.report.Sizes, size)
	}
	if rule.MaxSize > 0 && bytes > int64(rule.MaxSize) {
		c.broken(rule, "size", "%s is over the maxSize of %s", config.Size(bytes), rule.MaxSize)
	}
	// What is on the base branch has been let in, and is the measure from then on.
	// Each pull request's growth is its own, so no two have the same signature.
	if size.Base > 0 && c.State.Subject.Branch != c.Run.Base && !rule.MaxGrowth.Allows(size.Base, bytes) {
		c.broken(rule, "growth of "+c.State.Subject.String(), "grew from %s to %s, %s, over the maxGrowth of %s",
			config.Size(size.Base), config.Size(bytes), size.Change(), rule.MaxGrowth.Text)
	}
}

func (c *check) readSymbols(rule config.Artifact, file io.ReaderAt, bytes int64) {
	binary, err := artifact.Read(file, bytes)
	if err != nil {
		c.broken(rule, "unreadable", "%v", err)
		return
	}
	for _, problem := range slices.Concat(binary.CheckExports(rule.Exports), binary.CheckDefines(rule.Defines)) {
		c.broken(rule, problem, "%s", problem)
	}
}
