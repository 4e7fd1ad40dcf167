package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Records are kept under a repository's name in the config, and belong to the repository's
// id on GitHub. When a repository gets another name, Bind moves its records to that name.

// Repository says whose records are kept under a name. It is zero for a name that has none.
type Repository struct {
	Name       string
	ID         int64  // GitHub's id, or 0 until it is known
	GitHubName string // what GitHub calls the repository now, in lower case
	Since      time.Time
	// IDCheckRequestedAt is set while GitHub must be asked whether ID and GitHubName still hold.
	IDCheckRequestedAt time.Time
	// Unserved says that the name is new in the config, so that nothing has been done under it yet.
	Unserved bool
}

// IDConfirmed reports whether requests to GitHub may rely on ID and GitHubName.
func (r Repository) IDConfirmed() bool { return r.ID != 0 && r.IDCheckRequestedAt.IsZero() }

func (t *tx) repositories(condition string, args ...any) ([]Repository, error) {
	return listValues(t, func(r *Repository) []any {
		return []any{&r.Name, &r.ID, &r.GitHubName, unixMillis{&r.Since}, unixMillis{&r.IDCheckRequestedAt}, &r.Unserved}
	}, `SELECT name, github_id, github_name, since, nullif(doubted_at, 0), CASE WHEN github_id = 0 THEN data = '{}' ELSE FALSE END
		FROM repositories WHERE `+condition, args...)
}

// Lookup reads the repository whose records are under a name, and the one that has an id.
func (s *Store) Lookup(ctx context.Context, name string, id int64) (byName, byID Repository, err error) {
	err = s.read(ctx, func(t *tx) error {
		byName, byID, err = t.lookup(name, id)
		return err
	})
	return byName, byID, err
}

func (t *tx) lookup(name string, id int64) (byName, byID Repository, err error) {
	found, err := t.repositories(`name = $1 OR github_id = $2 AND github_id <> 0`, name, id)
	for _, r := range found {
		if r.Name == name {
			byName = r
		}
		if r.ID == id && id != 0 {
			byID = r
		}
	}
	return byName, byID, err
}

// Unidentified lists the repositories that were served before ci-bot recorded ids, and still have none.
func (s *Store) Unidentified(ctx context.Context) (all []Repository, err error) {
	err = s.read(ctx, func(t *tx) error {
		all, err = t.repositories(`github_id = 0 ORDER BY since DESC`)
		return err
	})
	return slices.DeleteFunc(all, func(r Repository) bool { return r.Unserved }), err
}

// RequestIDCheck makes ci-bot ask GitHub which repository has this name, before it sends any other request about it.
func (s *Store) RequestIDCheck(ctx context.Context, name string) error {
	return s.write(ctx, func(t *tx) error {
		return errors.Join(t.wake(Resync, name), t.exec(`UPDATE repositories SET doubted_at = `+t.now+` WHERE name = $1 AND doubted_at = 0`, name))
	})
}

// Binding describes the moves that are needed so that a name holds the records of the repository which has that name
// on GitHub.
type Binding struct {
	// Displaced is another repository, whose records were under the name. They are set aside, until it is in the config again.
	Displaced Repository
	// MovedFrom is the name that the repository's own records were under.
	MovedFrom string
	// Refused says that the name is only a former one of a repository whose records are under another.
	// They stay there, or replicas with an old config and a new one would move them back and forth.
	Refused bool
}

func planBinding(byName, byID Repository, id int64, gitHubName string) (b Binding) {
	if byName.ID != 0 && byName.ID != id {
		b.Displaced = byName
	}
	switch {
	case byID.Name == "" || byID.Name == byName.Name:
	case gitHubName != byName.Name:
		b.Refused = true
	case byName.ID != 0 || byName.Unserved:
		b.MovedFrom = byID.Name
	} // Otherwise an older ci-bot served both names separately, and the records under the present name are kept.
	return b
}

// newcomerGrace backdates the first start of a repository that has taken over another's name. Otherwise the command
// whose delivery revealed the change would be ignored as older than that start.
const newcomerGrace = 10 * time.Second

var errBindingChanged = errors.New("the repository's record changed meanwhile")

// Bind records that GitHub gives this repository for a name, and moves records to match.
// A move is one transaction, for which all other work waits. It ends the leases on what it moves.
func (s *Store) Bind(ctx context.Context, name string, id int64, gitHubName string) (Binding, error) {
	byName, byID, err := s.Lookup(ctx, name, id)
	if err != nil {
		return Binding{}, err
	} else if byName.Name == "" {
		return Binding{}, errBindingChanged
	}
	b, run := planBinding(byName, byID, id, gitHubName), s.write
	switch {
	case b.Displaced.Name != "" || b.MovedFrom != "":
		run = s.writeExclusive
	case b.Refused, byName.IDConfirmed() && byName.GitHubName == gitHubName:
		return b, nil
	}
	err = run(ctx, func(t *tx) error {
		if err := t.lock("repository ids"); err != nil {
			return err
		}
		// Another replica may have done the same, or something else, since the plan was made.
		if byName, byID, err = t.lookup(name, id); err != nil {
			return err
		}
		if byName.ID == id {
			b = Binding{}
		} else if now := planBinding(byName, byID, id, gitHubName); byName.Name == "" || now.Displaced.ID != b.Displaced.ID || now.MovedFrom != b.MovedFrom || now.Refused != b.Refused {
			return errBindingChanged
		}
		return t.bind(b, name, id, gitHubName)
	})
	return b, err
}

func (t *tx) bind(b Binding, name string, id int64, gitHubName string) error {
	if old := b.Displaced; old.Name != "" {
		// No repository has a "~" in its name.
		if err := t.move(name, fmt.Sprint(name, "~", old.ID)); err != nil {
			return err
		}
		noticed := old.IDCheckRequestedAt
		if noticed.IsZero() {
			noticed = time.Now()
		}
		if err := t.exec(`INSERT INTO repositories (name, since, config, data) VALUES ($1, $2, '', '{}')`, name, noticed.Add(-newcomerGrace).UnixMilli()); err != nil {
			return err
		}
	}
	if b.Refused {
		return nil
	}
	if b.MovedFrom != "" {
		if err := t.move(b.MovedFrom, name); err != nil {
			return err
		}
	}
	if err := t.exec(`UPDATE repositories SET github_id = 0 WHERE github_id = $2 AND name <> $1`, name, id); err != nil {
		return err
	}
	return t.exec(`UPDATE repositories SET github_id = $2, github_name = $3, doubted_at = 0 WHERE name = $1`, name, id, gitHubName)
}
