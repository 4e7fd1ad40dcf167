package config

import "strings"

// companions checks the repositories whose pull requests may be companions, and writes their names in lower case. Their
// parameters become reserved.
func (r *reader) companions(p *Project, reserved map[string]bool) {
	seen := map[string]bool{}
	for i := range p.Companions {
		entry := &p.Companions[i]
		switch entry.Key = strings.ToLower(entry.Key); {
		case !repositoryForm.MatchString(entry.Key):
			r.fault(at(&entry.Key), "write the companion's repository %q as owner/name", entry.Key)
		case strings.EqualFold(entry.Key, p.Repository):
			r.fault(at(&entry.Key), "a companion is another repository's pull request, and %s is this project's own", entry.Key)
		case seen[entry.Key]:
			r.fault(at(&entry.Key), "the repository %s is listed twice", entry.Key)
		}
		r.freeParameter(&entry.Value, reserved, "a companion")
		seen[entry.Key], reserved[strings.ToUpper(entry.Value)] = true, true
	}
}
