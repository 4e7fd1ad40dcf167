package authz

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Role is what someone is to a pull request. Each includes those before it.
type Role int

// The roles, from the least to the greatest.
const (
	Stranger Role = iota
	Author
	Triager
	Committer
	Admin
)

var roleNames = []string{Stranger: "stranger", Author: "author", Triager: "triager", Committer: "committer", Admin: "admin"}

func (r Role) String() string { return roleNames[r] }

// RoleNamed returns the role that a config's "who" names, or Stranger if it names none.
func RoleNamed(name string) Role { return max(Stranger, Role(slices.Index(roleNames, name))) }

// storedRoles lists the roles by the numbers under which they are stored. Those never change, so a new role
// goes last here, whatever its rank.
var storedRoles = []Role{Stranger, Author, Committer, Admin, Triager}

// MarshalJSON writes the role's stored number.
func (r Role) MarshalJSON() ([]byte, error) { return json.Marshal(slices.Index(storedRoles, r)) }

// UnmarshalJSON reads a stored number.
func (r *Role) UnmarshalJSON(text []byte) error {
	var number uint
	if err := json.Unmarshal(text, &number); err != nil {
		return err
	}
	if number >= uint(len(storedRoles)) {
		return fmt.Errorf("no role is stored as %d", number)
	}
	*r = storedRoles[number]
	return nil
}
