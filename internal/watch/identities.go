package watch

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/github"
	"ci-bot/internal/store"
)

// Identities keeps each repository's records with that repository, through renames and transfers.
//
// A name in the config stands for the repository that GitHub gives for it. GitHub is asked
// which that is at each start and reload, when a delivery disagrees with the record, and when
// a listing has changed. While such a check is pending, no other request about that name is sent.
type Identities struct {
	store  *store.Store
	github *github.Client
	log    *slog.Logger
	moved  chan struct{}

	mu     sync.Mutex
	served map[string]*servedName
}

// servedName is a name in the config, as the running loops know it.
type servedName struct {
	since time.Time
	id    int64 // guarded by Identities.mu; 0 until the first request

	lock chan struct{} // guards last; unlike with a mutex, a caller can give up
	last github.Identified
}

// NewIdentities has the client resolve each repository through the Identities that it returns.
func NewIdentities(s *store.Store, client *github.Client, log *slog.Logger) *Identities {
	i := &Identities{store: s, github: client, log: log, moved: make(chan struct{}, 1)}
	client.ResolveWith(i.resolve)
	return i
}

// SetServed sets the names that the new loops will work on, each with the time when it was first served.
func (i *Identities) SetServed(since map[string]time.Time) {
	served := map[string]*servedName{}
	for name, first := range since {
		served[name] = &servedName{since: first, lock: make(chan struct{}, 1)}
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.served = served
	select {
	case <-i.moved:
	default:
	}
}

// Moved signals that this replica or another has moved a repository's records while the loops were running. The loops'
// requests about that name fail until the loops are restarted.
func (i *Identities) Moved() <-chan struct{} { return i.moved }

var (
	errMoved      = &call.Failure{Cause: call.NotDone, Reason: "The repository's records have just moved"}
	errFormerName = &call.Failure{Cause: call.NotDone, Reason: "The config has a former name of this repository"}
	errNotServed  = &call.Failure{Cause: call.NotDone, Reason: "The config has no Project for this repository"}
)

func (i *Identities) resolve(ctx context.Context, name string) (github.Identity, error) {
	return i.identify(ctx, name, false)
}

// Confirm asks GitHub now whether a name still stands for the same repository, and returns its id.
func (i *Identities) Confirm(ctx context.Context, name string) (int64, error) {
	identity, err := i.identify(ctx, name, true)
	return identity.ID, err
}

func (i *Identities) identify(ctx context.Context, name string, force bool) (github.Identity, error) {
	i.mu.Lock()
	served := i.served[name]
	i.mu.Unlock()
	if served == nil {
		return github.Identity{}, errNotServed
	}
	record, err := i.record(ctx, name, served)
	if err == nil && (force || !record.IDConfirmed()) {
		record, err = i.askGitHub(ctx, name, served, force)
	}
	return github.Identity{ID: record.ID, Name: record.GitHubName}, err
}

// record reads whose records are under a name. It fails if they are not those that the loops began with.
func (i *Identities) record(ctx context.Context, name string, served *servedName) (store.Repository, error) {
	record, _, err := i.store.Lookup(ctx, name, 0)
	if err != nil {
		return record, &call.Failure{Cause: call.NotDone, Reason: "The database does not answer", Err: err}
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if !record.Since.Equal(served.since) || served.id != 0 && served.id != record.ID {
		select {
		case i.moved <- struct{}{}:
		default:
		}
		return record, errMoved
	}
	served.id = record.ID
	return record, nil
}

// askGitHub asks GitHub which repository has a name, and records the answer. Unless force is set, it does nothing if
// another caller did so while this one waited for the lock.
func (i *Identities) askGitHub(ctx context.Context, name string, served *servedName, force bool) (record store.Repository, err error) {
	select {
	case served.lock <- struct{}{}:
		defer func() { <-served.lock }()
	case <-ctx.Done():
		return record, ctx.Err()
	}
	if record, err = i.record(ctx, name, served); err != nil || record.IDConfirmed() && !force {
		return record, err
	}
	if served.last, err = i.github.Identify(ctx, name, served.last); err != nil {
		if call.Is(err, call.Missing) {
			i.log.Error("GitHub shows ci-bot no repository of this name; give ci-bot access to it or, if it has another name now, change spec.repository",
				"repository", name, "lastKnownAs", cmp.Or(record.GitHubName, name))
		}
		return record, err
	}
	if record.Unserved {
		if err := i.identifyOldRecords(ctx); err != nil {
			return record, err
		}
	}
	// A move can take longer than the request that happens to wait for it.
	ctx = context.WithoutCancel(ctx)
	binding, err := i.store.Bind(ctx, name, served.last.ID, served.last.Name)
	if err != nil {
		return record, err
	}
	i.logBinding(name, served.last.Identity, binding)
	if record, err = i.record(ctx, name, served); err == nil && binding.Refused {
		err = errFormerName
	}
	return record, err
}

// identifyOldRecords learns the ids of the repositories that were served before ci-bot recorded ids.
// A name that is new in the config may be one of theirs, to which their old name still leads.
func (i *Identities) identifyOldRecords(ctx context.Context) error {
	old, err := i.store.Unidentified(ctx)
	if err != nil {
		return err
	}
	for _, record := range old {
		found, err := i.github.Identify(ctx, record.Name, github.Identified{})
		if call.Is(err, call.Missing) || call.Is(err, call.Denied) {
			continue
		} else if err != nil {
			return err
		}
		if _, err := i.store.Bind(ctx, record.Name, found.ID, found.Name); err != nil {
			return err
		}
	}
	return nil
}

// logBinding tells the admin what has happened, and what to edit.
func (i *Identities) logBinding(name string, found github.Identity, b store.Binding) {
	if old := b.Displaced; old.Name != "" {
		i.log.Warn("another repository has taken this name, and inherits nothing; to serve the former one with its records, set spec.repository to its new name",
			"repository", name, "id", found.ID, "formerID", old.ID, "formerLastKnownAs", old.GitHubName)
	}
	switch {
	case b.MovedFrom != "":
		i.log.Info("the repository's records have moved to its new name", "from", b.MovedFrom, "to", name, "id", found.ID)
	case b.Refused:
		i.log.Error("a Project is not served, as it has a former name of a repository whose records are under another; change its spec.repository, or remove it",
			"from", name, "to", found.Name)
	case found.Name != name:
		i.log.Warn("the repository was renamed or transferred, and is still served; change its spec.repository in the config", "from", name, "to", found.Name)
	}
}
