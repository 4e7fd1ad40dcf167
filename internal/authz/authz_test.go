package authz

import (
	"testing"

	"ci-bot/internal/config"
)

func TestJudge(t *testing.T) {
	access := config.Access{
		Admins:     config.Group{Users: []string{"Boss"}, Teams: []string{"o/admins"}},
		Committers: config.Group{Permission: "write"},
	}
	permission, team := Question{Login: "x"}, Question{Login: "x", Team: "o/admins"}
	for name, c := range map[string]struct {
		login   string
		answers map[Question]Answer
		role    Role
		// How many questions must still be asked to tell an author, a committer and an admin.
		open [3]int
	}{
		"nothing asked":     {"x", nil, Stranger, [3]int{2, 2, 1}},
		"author":            {"Author", nil, Author, [3]int{0, 2, 1}},
		"admin by login":    {"bOSS", nil, Admin, [3]int{}},
		"admin by team":     {"X", map[Question]Answer{team: {Member: true}}, Admin, [3]int{}},
		"above the level":   {"x", map[Question]Answer{permission: {Permission: "admin"}}, Committer, [3]int{0, 0, 1}},
		"one no is not all": {"x", map[Question]Answer{permission: {Permission: "triage"}}, Stranger, [3]int{1, 1, 1}},
		"an unknown level":  {"x", map[Question]Answer{permission: {Permission: "custom"}, team: {}}, Stranger, [3]int{}},
	} {
		s := Judge(access, c.login, "author", c.answers)
		if open := [3]int{len(s.Undecided(Author)), len(s.Undecided(Committer)), len(s.Undecided(Admin))}; s.Role != c.role || open != c.open {
			t.Errorf("%s: got %v with %v open, want %v with %v", name, s.Role, open, c.role, c.open)
		}
	}
}
