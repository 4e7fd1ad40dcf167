package examine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"ci-bot/internal/artifact"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/diagnose"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

const maxProblems = 20

// check is one run's artifacts being checked.
type check struct {
	*store.RunToExamine
	report ci.Report
}

func (e *Examiner) checkArtifacts(ctx context.Context, project *matrix.Project, of *store.RunToExamine) (ci.Report, error) {
	c, v := &check{RunToExamine: of}, project.Variant(of.Run.Variant)
	if v == nil {
		return c.report, &call.Failure{Cause: call.Refused, Reason: "The variant is no longer in the config"}
	}
	for _, rule := range v.Artifacts {
		rule.Path = c.State.TargetOf(&c.Run).Fill(rule.Path)
		source, problem, err := e.sourceOf(ctx, c, rule)
		if err != nil {
			return c.report, err
		} else if problem != "" {
			c.addProblem(rule, "no build", "%s", problem)
			continue
		}
		download, err := e.jenkins.Artifact(ctx, source, rule.Path)
		if call.Is(err, call.Missing) {
			if err := e.explainMissingFile(ctx, c, source, rule); err != nil {
				return c.report, err
			}
			continue
		} else if err != nil {
			return c.report, err
		}
		if err := errors.Join(c.apply(rule, download), download.Close()); err != nil {
			return c.report, err
		}
		if rule.Link {
			c.addLink(rule, source)
		}
	}
	return c.report, nil
}

// explainMissingFile records that the file which a rule names is missing, with the likely cause.
func (e *Examiner) explainMissingFile(ctx context.Context, c *check, source jenkins.BuildID, rule config.Artifact) error {
	switch hasOthers, err := e.jenkins.HasArtifacts(ctx, source); {
	case call.Is(err, call.Missing):
		return e.explainMissingBuild(ctx, &c.Run)
	case err != nil:
		return err
	case hasOthers:
		c.addProblem(rule, "missing", "the build archived no such file")
	default:
		c.addProblem(rule, "missing", `the build archived no such file, or "Discard old builds" deleted it: use artifactDaysToKeep`)
	}
	return nil
}

// addLink records where the file is that a rule names.
func (c *check) addLink(rule config.Artifact, source jenkins.BuildID) {
	if c.report.Links == nil {
		c.report.Links = map[string]ci.ArchivedFile{}
	}
	c.report.Links[rule.Name()] = ci.ArchivedFile{Job: source.Job, Number: source.Number, Configuration: source.Configuration, Path: rule.Path}
}

// addProblem records that a rule is broken. The first problem gives the report its signature, which is made from kind,
// so kind must be the same for failures that have the same cause.
func (c *check) addProblem(rule config.Artifact, kind, format string, args ...any) {
	if len(c.report.Problems) == 0 {
		c.report.Signature = signature(rule.Name(), kind)
	}
	if len(c.report.Problems) < maxProblems {
		c.report.Problems = append(c.report.Problems, rule.Name()+": "+diagnose.Mask(fmt.Sprintf(format, args...)))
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
		// The file is unlinked while it is open, so that it disappears even if the process is killed.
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
		c.addProblem(rule, "limit", "the file is over ci-bot's limit of %d GiB", artifact.MaxSize>>30)
		return nil
	}
	c.checkSize(rule, bytes)
	if symbols {
		c.checkSymbols(rule, file, bytes)
	}
	return nil
}

func (c *check) checkSize(rule config.Artifact, bytes int64) {
	size := ci.Size{Path: rule.Name(), Bytes: bytes}
	samePath := func(s ci.Size) bool { return s.Path == size.Path }
	if i := slices.IndexFunc(c.Base, samePath); i >= 0 {
		size.Base = c.Base[i].Bytes
	}
	if !slices.ContainsFunc(c.report.Sizes, samePath) {
		c.report.Sizes = append(c.report.Sizes, size)
	}
	if rule.MaxSize > 0 && bytes > int64(rule.MaxSize) {
		c.addProblem(rule, "size", "%s is over the maxSize of %s", config.Size(bytes), rule.MaxSize)
	}
	// Growth is not checked on the base branch itself, whose size is the reference.
	// Each pull request's growth is its own, so no two have the same signature.
	if size.Base > 0 && c.State.Subject.Branch != c.Run.Base && !rule.MaxGrowth.Allows(size.Base, bytes) {
		c.addProblem(rule, "growth of "+c.State.Subject.String(), "grew from %s to %s, %s, over the maxGrowth of %s",
			config.Size(size.Base), config.Size(bytes), size.Change(), rule.MaxGrowth.Text)
	}
}

func (c *check) checkSymbols(rule config.Artifact, file io.ReaderAt, bytes int64) {
	binary, err := artifact.Read(file, bytes)
	if err != nil {
		c.addProblem(rule, "unreadable", "%v", err)
		return
	}
	for _, problem := range slices.Concat(binary.CheckExports(rule.Exports), binary.CheckDefines(rule.Defines)) {
		c.addProblem(rule, problem, "%s", problem)
	}
}
