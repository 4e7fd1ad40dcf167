// Package authz knows the roles, and who may do what. It does no I/O: its caller supplies GitHub's answers. An
// unanswered question never grants a role.
package authz

import (
	"slices"
	"strings"

	"ci-bot/internal/commands"
	"ci-bot/internal/config"
)

// Needed is the least role that may give a command.
func Needed(verb commands.Verb) Role {
	switch verb {
	case commands.Help, commands.Unknown:
		return Stranger
	case commands.Run, commands.Try, commands.Blame, commands.Cancel, commands.Hold, commands.Unhold:
		return Author
	case commands.OK, commands.Merge, commands.MergeCancel:
		return Committer
	default:
		return Admin
	}
}

// NeededFor is the least role that may start or stop a job by command.
func NeededFor(job *config.Job) Role {
	return max(Author, RoleNamed(job.Who))
}

// NeededToTry is the least role that may start a trial of a job.
func NeededToTry(project *config.Spec, job *config.Job) Role {
	return max(NeededFor(job), NeededFor(&config.Job{Who: project.OptionsOf(job).Who}))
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
	Role Role   // the highest role that they are known to have
	Rule string // the access rule that gave them the role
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

// Judge works out the standing of login on a pull request that author opened, from the answers so far.
func Judge(access config.Access, login, author string, answers map[Question]Answer) Standing {
	s := Standing{Rule: "open to anyone", Open: map[Role][]Question{}}
	if strings.EqualFold(login, author) {
		s.Role, s.Rule = Author, "author of the pull request"
	}
	s.applyGroup(Triager, access.Triagers, strings.ToLower(login), answers)
	s.applyGroup(Committer, access.Committers, strings.ToLower(login), answers)
	s.applyGroup(Admin, access.Admins, strings.ToLower(login), answers)
	return s
}

// applyGroup grants the role if login is known to be in the group, and records the questions that are still
// open.
func (s *Standing) applyGroup(role Role, group config.Group, login string, answers map[Question]Answer) {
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
