package config

import (
	"slices"
	"strings"

	"ci-bot/internal/names"
)

// Combinations lists a job's axis values, one Map for each variant, after only
// and exclude. A job with no matrix has one, which is empty.
func (p *Project) Combinations(job *Job) []Map[string] {
	if p.count(job) == 0 {
		return nil
	}
	combinations := []Map[string]{nil}
	for _, row := range job.Matrix {
		values := p.offered(job, row)
		var longer []Map[string]
		for _, combination := range combinations {
			for _, value := range values {
				longer = append(longer, append(slices.Clip(combination), Entry[string]{row.Key, value}))
			}
		}
		combinations = longer
	}
	return slices.DeleteFunc(combinations, func(combination Map[string]) bool {
		return slices.ContainsFunc(job.Exclude, func(excluded Map[string]) bool { return holds(combination, excluded) })
	})
}

// VariantName names the variant of job that has these axis values.
func VariantName(job *Job, values Map[string]) string {
	parts := []string{job.Name}
	for _, entry := range values {
		parts = append(parts, entry.Value)
	}
	return strings.Join(parts, "/")
}

// count returns the size of a job's matrix before exclude, capped at MaxVariants+1.
func (p *Project) count(job *Job) int {
	count := 1
	for _, row := range job.Matrix {
		count = min(count*len(p.offered(job, row)), MaxVariants+1)
	}
	return count
}

// offered returns the values of a matrix row, without those whose "only" the job does not meet.
func (p *Project) offered(job *Job, row Entry[[]string]) []string {
	axis, _ := p.Axes.Get(row.Key)
	barred := map[string]bool{}
	for _, value := range axis {
		barred[value.Key] = !labelled(job.Labels, value.Value.Only)
	}
	return slices.DeleteFunc(slices.Clone(row.Value), func(value string) bool { return barred[value] })
}

// holds reports whether a combination has each of these axis values.
func holds(combination, values Map[string]) bool {
	return !slices.ContainsFunc(values, func(value Entry[string]) bool { return !slices.Contains(combination, value) })
}

// labelled reports whether labels include the wanted ones, compared as a command compares them.
func labelled(labels, wanted Map[string]) bool {
	for _, want := range wanted {
		if !slices.ContainsFunc(labels, func(have Entry[string]) bool {
			return names.Fold(have.Key) == names.Fold(want.Key) && names.Fold(have.Value) == names.Fold(want.Value)
		}) {
			return false
		}
	}
	return true
}
