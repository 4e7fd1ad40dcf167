package authz

import (
	"encoding/json"
	"testing"
)

func TestStoredRolesKeepTheirValues(t *testing.T) {
	for stored, role := range map[string]Role{"0": Stranger, "1": Author, "2": Committer, "3": Admin, "4": Triager} {
		var read Role
		if err := json.Unmarshal([]byte(stored), &read); err != nil || read != role {
			t.Errorf("%s is read as %v (%v), want %v", stored, read, err, role)
		}
		if written, err := json.Marshal(role); err != nil || string(written) != stored {
			t.Errorf("%v is written as %s (%v), want %s", role, written, err, stored)
		}
	}
	if err := json.Unmarshal([]byte("5"), new(Role)); err == nil {
		t.Error("an unknown role is read with no error")
	}
}
