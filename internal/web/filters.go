package web

import (
	"slices"
	"strings"

	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
	"ci-bot/internal/view"
)

// searchedClosedPulls is how many of the latest merged and closed pull requests a search looks through.
const searchedClosedPulls = 1000

// search returns a page of the open pull requests that the filter keeps. If it has words to look for, and asks
// nothing that only an open one can meet, the merged and closed ones that match follow.
func (q *request) search(open []*view.Pull, f view.Filter) (list[*view.Pull], error) {
	if f.Text == "" || f.Standing != "" || f.Failing != "" {
		return q.filtered(open, f)
	}
	found := slices.DeleteFunc(slices.Clone(open), func(p *view.Pull) bool { return !f.Keeps(p) })
	closed, err := q.Store.ClosedPRs(q.ctx, q.repository, searchedClosedPulls)
	if err != nil {
		return list[*view.Pull]{}, err
	}
	closed = slices.DeleteFunc(closed, func(s *ci.State) bool { return !f.Finds(s.Subject.Number, s.Facts) })
	return paged(q, byPage, func(p store.Page) ([]*view.Pull, int, error) {
		pulls := slices.Clone(store.Cut(found, p))
		for _, s := range store.Cut(closed, store.Page{Skip: max(p.Skip-len(found), 0), Size: p.Size - len(pulls)}) {
			withRuns, err := q.Store.State(q.ctx, s.Subject)
			if err != nil {
				return nil, 0, err
			}
			pulls = append(pulls, new(q.Pull(withRuns, nil)))
		}
		return pulls, len(found) + len(closed), nil
	})
}

// columns picks variants as the list of a command does. If a word matches nothing, fault says so, and the other
// words still count. If none of them matches, every variant gets a column.
func (q *request) columns(picked string, variants []view.Variant) (columns []column, fault string) {
	selection := q.selectVariants(strings.FieldsFunc(picked, func(r rune) bool { return strings.ContainsRune(", \t[]", r) })...)
	if len(selection.Unknown) > 0 {
		unknown := selection.Unknown[0]
		fault = "No job or variant matches " + unknown.Name + "."
		if pattern := "*" + unknown.Name + "*"; len(q.selectVariants(pattern).Variants) > 0 {
			fault += " Try " + pattern + "."
		} else if unknown.Nearest != "" {
			fault += " Try " + unknown.Nearest + "."
		}
	}
	for i, v := range q.Project.Variants {
		if slices.Contains(selection.Variants, v) || len(selection.Variants) == 0 && fault != "" {
			columns = append(columns, column{variants[i], i, len(columns) == 0 || columns[len(columns)-1].Job != v.Job.Name})
		}
	}
	return columns, fault
}

func (q *request) selectVariants(words ...string) matrix.Selection {
	return q.Project.Select(words, len(words) > 0, func(*matrix.Variant) bool { return true })
}
