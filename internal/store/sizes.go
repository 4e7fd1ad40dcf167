package store

import (
	"context"
	"time"

	"ci-bot/internal/ci"
)

// BranchSizes reads the sizes of these variants' artifacts on a branch from a time on, oldest first. For each
// variant it gives those of the first build, and of each day's last.
func (s *Store) BranchSizes(ctx context.Context, repository, branch string, variants []string, from time.Time) (map[string][]ci.DaySize, error) {
	const measured = ` FROM runs JOIN reports ON reports.run = runs.id WHERE scope = $1 AND variant = $2 AND result <> '' AND asked_at >= $3 AND sized `
	type stored struct {
		askedAt time.Time
		report  ci.Report
	}
	return readValue(ctx, s, func(t *tx) (map[string][]ci.DaySize, error) {
		sizes := map[string][]ci.DaySize{}
		for _, variant := range variants {
			builds, err := list(t, func(b *stored) []any { return []any{unixMillis{&b.askedAt}, document{&b.report}} },
				`SELECT asked_at, reports.data`+measured+`AND asked_at IN (SELECT min(asked_at)`+measured+
					`UNION SELECT max(asked_at)`+measured+`GROUP BY asked_at / $4) ORDER BY asked_at`,
				scope(repository, branch), variant, from.UnixMilli(), dayLength.Milliseconds())
			if err != nil {
				return nil, err
			}
			for _, b := range builds {
				sizes[variant] = append(sizes[variant], ci.DaySize{Day: startOf(dayOf(b.askedAt)), Bytes: b.report.TotalBytes()})
			}
		}
		return sizes, nil
	})
}
