// Package authz knows the roles, and who may do what. It asks nobody: its
// caller brings GitHub's answers. No role is given on a question that has no answer.
package authz

import (
	"slices"
	"strings"

	"ci-bot/internal/commands"
	"ci-bot/internal/config"
)

// Role is what someone is to a pull request. Each includes those before it.
type Role int

// The roles. They are stored, so their values never change.
const (
	Stranger Role = iota
	Author
	Committer
	Admin
)

func (r Role) String() string { return [...]string{"stranger", "author", "committer", "admin"}[r] }

// Needed is the least role that may give a command.
func Needed(verb commands.Verb) Role {
	switch verb {
	case commands.Help:
		return Stranger
	case commands.Run, commands.Cancel, commands.Hold, commands.Unhold:
		return Author
	case commands.OK, commands.Merge, commands.MergeCancel:
		return Committer
	default:
		return Admin
	}
}

// NeededFor is the least role that may start or stop a job by command.
func NeededFor(job *config.Job) Role {
	return max(Author, Role(slices.Index([]string{"", "author", "committer", "admin"}, job.Who)))
}

// Question is one thing to ask GitHub about someone: whether they are an
// active member of Team or, with no team, what their permission is.
type Question struct {
	Login, Team string
}

// Answer is GitHub's answer to a Question.
type Answer struct {
	Member     bool
	Permission string // none, read, triage, write, maintain or admin
}

// Standing is what is known of someone's role so far.
type Standing struct {
	Role Role   // they have at least this one
	Rule string // what gave it to them
	// Open holds the unanswered questions that could raise the role, by the
	// role that each could give.
	Open map[Role][]Question
}

// Undecided lists the questions that must be answered before anyone can say
// whether the person has the role. With none, Role decides.
func (s Standing) Undecided(role Role) (questions []Question) {
	if s.Role >= role {
		return nil
	}
	for r := role; r <= Admin; r++ {
		questions = append(questions, s.Open[r]...)
	}
	return questions
}

var permissions = []string{"none", "read", "triage", "write", "maintain", "admin"}

// Judge works out someone's standing on a pull request by author.
func Judge(access config.Access, login, author string, answers map[Question]Answer) Standing {
	s := Standing{Rule: "open to anyone", Open: map[Role][]Question{}}
	if strings.EqualFold(login, author) {
		s.Role, s.Rule = Author, "author of the pull request"
	}
	s.weigh(Committer, access.Committers, strings.ToLower(login), answers)
	s.weigh(Admin, access.Admins, strings.ToLower(login), answers)
	return s
}

func (s *Standing) weigh(role Role, group config.Group, login string, answers map[Question]Answer) {
	grant := func(rule string) { s.Role, s.Rule = role, role.String()+" by "+rule }
	ask := func(q Question) Answer {
		answer, ok := answers[q]
		if !ok {
			s.Open[role] = append(s.Open[role], q)
		}
		return answer
	}
	if group.Permission != "" {
		has := ask(Question{Login: login}).Permission
		if slices.Index(permissions, has) >= slices.Index(permissions, group.Permission) {
			grant("permission " + has)
		}
	}
	for _, team := range group.Teams {
		if ask(Question{Login: login, Team: team}).Member {
			grant("team " + team)
		}
	}
	if slices.ContainsFunc(group.Users, func(user string) bool { return strings.EqualFold(user, login) }) {
		grant("login")
	}
}
