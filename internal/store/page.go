package store

// Page is a part of a list.
type Page struct{ Skip, Size int }

// Cut returns the page's part of a list.
func Cut[T any](all []T, p Page) []T { return all[min(p.Skip, len(all)):min(p.Skip+p.Size, len(all))] }
