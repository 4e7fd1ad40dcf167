package ci

import (
	"cmp"

	"ci-bot/internal/authz"
	"ci-bot/internal/call"
)

// roleOf finds out whether login has each of the roles, asking GitHub as needed. A question that fails matters
// only if no other answer settles the role.
func (d *decision) roleOf(login, author string, roles []authz.Role, retry *call.Retry) (standing authz.Standing, settled bool) {
	answers := map[authz.Question]authz.Answer{}
	for _, questions := range authz.Judge(d.project.Access, login, author, nil).Open {
		for _, question := range questions {
			if answer, ok := call.Cached(d.Step, ReadRole{Question: question}, retry.At); ok && answer.Err == nil {
				answers[question] = answer.Value
			}
		}
	}
	standing = authz.Judge(d.project.Access, login, author, answers)
	var failure error
	awaited := false
	for _, role := range roles {
		for _, question := range standing.Undecided(role) {
			answer, ok := call.Read(d.Step, ReadRole{Question: question}, retry.At)
			awaited, failure = awaited || !ok, cmp.Or(failure, answer.Err)
		}
	}
	if !awaited && failure != nil {
		d.BackOff(retry, failure)
	}
	return standing, !awaited && failure == nil
}
