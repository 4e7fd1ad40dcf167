package webhook

import (
	"context"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/github"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

// rerequested stores a press of Re-run as a command on each pull request that it is for.
func (r *Receiver) rerequested(ctx context.Context, project *matrix.Project, event github.Event) (stored bool, err error) {
	press, repository := event.Rerequest, event.Subject.Repository
	if r.AppID == 0 || press.AppID != r.AppID {
		return false, nil
	}
	pulls := []int{press.Pull}
	if press.Name == "" {
		if pulls, err = r.pullsWithCheckRuns(ctx, store.Commit{Repository: repository, SHA: press.SHA}); err != nil {
			return false, err
		}
	}
	rerequest := ci.Rerequest{Commit: press.SHA, Variant: strings.TrimPrefix(press.Name, project.StatusPrefix+"/"), Run: press.Run}
	for _, number := range pulls {
		if number == 0 { // a branch's check run
			continue
		}
		added, err := r.Store.AddCommentFrom(ctx, event.RepositoryID, ci.PR(repository, number), rerequest.Comment(press.DeliveryID, press.By, time.Now()))
		if stored = stored || added; err != nil {
			return stored, err
		}
	}
	return stored, nil
}

// pullsWithCheckRuns lists the open pull requests whose head is a commit or, if there are none, those that its check
// runs were written for. A suite's delivery cannot tell, as it names no pull request from a fork.
func (r *Receiver) pullsWithCheckRuns(ctx context.Context, commit store.Commit) (numbers []int, err error) {
	stored, err := r.Store.CommitStatuses(ctx, commit)
	for _, s := range ci.Gatekeepers(stored.States) {
		numbers = append(numbers, s.Subject.Number)
	}
	if numbers == nil {
		for _, record := range stored.CheckRuns {
			numbers = append(numbers, record.Pull)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(numbers))), err
}
