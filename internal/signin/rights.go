package signin

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"ci-bot/internal/authz"
	"ci-bot/internal/github"
	"ci-bot/internal/matrix"
)

// Readable returns the projects that a person may see: those that GitHub has lately confirmed to be public, or
// readable by them. A project is left out if its answers have not come when ctx is done.
func (s *Service) Readable(ctx context.Context, p Person, all matrix.Projects) matrix.Projects {
	var mu sync.Mutex
	readable := matrix.Projects{}
	var asking errgroup.Group
	asking.SetLimit(8)
	for repository, project := range all {
		asking.Go(func() error {
			if s.mayRead(ctx, p, repository) {
				mu.Lock()
				defer mu.Unlock()
				readable[repository] = project
			}
			return nil
		})
	}
	_ = asking.Wait() // none of them fails
	return readable
}

func (s *Service) mayRead(ctx context.Context, p Person, repository string) bool {
	visibility, known := s.visibility.get(ctx, repository, func(ctx context.Context, last github.Visibility) (github.Visibility, error) {
		return s.askVisibility(ctx, repository, last)
	})
	if !known || visibility.Public || !p.SignedIn() {
		return known && visibility.Public
	}
	rights, known := s.ask(ctx, p, repository, authz.Question{Login: p.Login})
	return known && !p.hasLostLogin(rights) && rights.Permission != "" && rights.Permission != "none"
}

// Confirm returns p if their login is still theirs, and nobody if they have changed it and another account has taken it.
// Teams, the config's lists and commands all go by the login alone. If known is false, GitHub has not lately said which.
func (s *Service) Confirm(ctx context.Context, p Person, repository string) (_ Person, known bool) {
	if !p.SignedIn() {
		return p, true
	}
	rights, known := s.ask(ctx, p, repository, authz.Question{Login: p.Login})
	if p.hasLostLogin(rights) {
		return Person{}, true
	}
	return p, known
}

// hasLostLogin reports whether GitHub's answer about a person's login is about another account.
func (p Person) hasLostLogin(rights github.Rights) bool {
	return rights.UserID != 0 && rights.UserID != p.UserID
}

// askVisibility fails if another repository has taken the name, since the records under it are still the former one's.
func (s *Service) askVisibility(ctx context.Context, repository string, last github.Visibility) (github.Visibility, error) {
	visibility, err := s.options.GitHub.Visibility(ctx, repository, last)
	if err != nil {
		return visibility, err
	}
	record, _, err := s.options.Store.Lookup(ctx, repository, 0)
	if err == nil && record.ID != visibility.RepositoryID {
		err = errors.New("the name stands for another repository than the one on record")
	}
	return visibility, err
}

// Role returns the highest role that GitHub has lately confirmed for a person in a project, apart from being a pull
// request's author. The person must have passed Confirm. If certain is false, an answer that could raise it is missing.
func (s *Service) Role(ctx context.Context, p Person, repository string, project *matrix.Project) (role authz.Role, certain bool) {
	if !p.SignedIn() {
		return authz.Stranger, true
	}
	answers := map[authz.Question]authz.Answer{}
	standing := authz.Judge(project.Access, p.Login, "", answers)
	for wanted := authz.Admin; wanted > standing.Role; wanted-- {
		for _, question := range standing.Open[wanted] {
			if rights, known := s.ask(ctx, p, repository, question); known {
				answers[question] = rights.Answer
			}
		}
		standing = authz.Judge(project.Access, p.Login, "", answers)
	}
	return standing.Role, standing.Undecided(standing.Role+1) == nil
}

func (s *Service) ask(ctx context.Context, p Person, repository string, q authz.Question) (_ github.Rights, known bool) {
	key := fmt.Sprint(repository, " ", p.UserID, " ", p.Login, " ", q.Team)
	return s.rights.get(ctx, key, func(ctx context.Context, last github.Rights) (github.Rights, error) {
		return s.options.GitHub.AskAgain(ctx, repository, q, last)
	})
}
