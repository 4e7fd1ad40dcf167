package report

import (
	"fmt"

	"ci-bot/internal/ci"
	"ci-bot/internal/config"
)

const maxSizes = 10_000

// sizes returns a table of the variants' artifacts, with their change in size from the base branch.
func (w Writer) sizes(s ci.State) string {
	rows := ""
	for _, v := range w.Project.Variants {
		r := s.Current(v)
		if r == nil || r.Report == nil {
			continue
		}
		for _, size := range r.Report.Sizes {
			if len(rows) > maxSizes {
				break
			}
			base, change := "no build yet", ""
			if size.Base > 0 {
				base, change = config.Size(size.Base).String(), size.Change()
			}
			rows += fmt.Sprintf("| %s | %s | %s | %s | %s |\n", code(v.Name), w.artifactName(r.Report, size.Path), config.Size(size.Bytes), base, change)
		}
	}
	if rows == "" {
		return ""
	}
	if len(rows) > maxSizes {
		rows += "\nAny further sizes do not fit here.\n"
	}
	return "\n| Variant | Artifact | Size | On " + code(s.Facts.Base) + " | Change |\n|---|---|--:|--:|--:|\n" + rows
}
