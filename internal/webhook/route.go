package webhook

import (
	"context"

	"ci-bot/internal/github"
	"ci-bot/internal/store"
)

// route gives the name in the config that a delivery belongs under, or "" if it has none.
// It goes by the repository's id, since a name can change, and can pass to another repository.
// Where the delivery disagrees with the record, it requests a check of the id. What is not stored
// meanwhile is found by the catch-up, once the repository's records are under a name in the config.
func (r *Receiver) route(ctx context.Context, event github.Event) (string, error) {
	name, id := event.Subject.Repository, event.RepositoryID
	if id == 0 {
		return name, nil
	}
	byName, byID, err := r.Store.Lookup(ctx, name, id)
	if err != nil {
		return "", err
	}
	for _, record := range []store.Repository{byID, byName} {
		if r.Projects[record.Name] != nil && record.IDConfirmed() && (record.ID != id || record.GitHubName != name) {
			if err := r.Store.RequestIDCheck(ctx, record.Name); err != nil {
				return "", err
			}
		}
	}
	switch {
	case r.Projects[byID.Name] != nil:
		return byID.Name, nil
	case r.Projects[byName.Name] != nil && byName.ID == 0: // The id is not known yet. Any older records will move to this name.
		return name, nil
	case byID.Name != "" && byID.Name != name && r.Projects[name] == nil:
		r.Log.Warn("a repository that was served under another name is not in the config; to serve it with its records, set spec.repository to its new name",
			"from", byID.Name, "to", name)
	}
	return "", nil
}
