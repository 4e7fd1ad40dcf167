package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"ci-bot/internal/view"
)

// usage holds the project's figures, and one page of its variants' figures.
type usage struct {
	All  view.Usage `json:"project"`
	Base string     `json:"base,omitempty"` // the branch whose artifact sizes are given
	list[view.Usage]

	MostHours float64 `json:"-"` // of any variant
	order     string
	bases     []string
}

// byMachineHours is the order of the variants unless the query names a measure.
const byMachineHours = "machineHours"

func (q *request) usage(period view.Period) (u usage, err error) {
	tallies, err := q.Store.Tallies(q.ctx, q.repository, period.From)
	if err != nil {
		return u, err
	}
	all, variants := q.Usage(period, tallies)
	if u.All = all; len(variants) > 0 {
		u.MostHours = variants[0].MachineHours
	}
	if u.Base, u.bases, err = q.addBaseSizes(period, variants); err != nil {
		return u, err
	}
	u.order = cmp.Or(strings.TrimSpace(q.query.Get("sort")), byMachineHours)
	if i := slices.IndexFunc(measures, func(m measure) bool { return m.Key == u.order }); i >= 0 {
		slices.SortStableFunc(variants, measures[i].worstFirst)
	} else if u.order != byMachineHours {
		return u, refuse(http.StatusBadRequest, "sort must be one of %v.", append([]string{byMachineHours}, each(measures, func(m measure) string { return m.Key })...))
	}
	u.list, err = pageOf(q, byPage, variants)
	return u, err
}

// addBaseSizes gives the variants their artifact sizes on the branch that the query names, or else on the base that
// most pull requests go into. It returns that branch, and all that can be chosen.
func (q *request) addBaseSizes(period view.Period, variants []view.Usage) (base string, bases []string, err error) {
	var measured []string
	for _, v := range q.Project.Variants {
		if len(v.Artifacts) > 0 {
			measured = append(measured, v.Name)
		}
	}
	if measured == nil {
		return "", nil, nil
	}
	pulls, err := q.openPulls()
	if err != nil {
		return "", nil, err
	}
	bases, base = q.built(q.bases(pulls)), strings.TrimSpace(q.query.Get("base"))
	switch {
	case base == "" && len(bases) == 0:
		return "", nil, nil
	case base == "":
		base = bases[0]
	case len(q.built([]string{base})) == 0:
		return "", nil, refuse(http.StatusBadRequest, "The config does not build a branch %q.", base)
	}
	sizes, err := q.Store.BranchSizes(q.ctx, q.repository, base, measured, period.From)
	for i := range variants {
		variants[i].SetBaseSizes(period, sizes[variants[i].Variant])
	}
	return base, bases, err
}

// choice is a link that changes one parameter of the page's query, and keeps the others.
type choice struct {
	Name, Link string
	Chosen     bool
}

// usageChoices returns the links to other periods, orders and base branches.
func (q *request) usageChoices(period view.Period, u usage) (periods, orders, bases []choice) {
	offer := func(name, parameter, value, chosen string) choice {
		return choice{name, q.queryWith(parameter, value, byPage.parameter, ""), value == chosen}
	}
	for _, days := range []int{7, 30, 90} {
		periods = append(periods, offer(fmt.Sprint(days, " days"), "days", strconv.Itoa(days), strconv.Itoa(period.Days)))
	}
	orders = append(orders, offer("Machine hours", "sort", byMachineHours, u.order))
	for _, m := range measures {
		orders = append(orders, offer(m.Name, "sort", m.Key, u.order))
	}
	return periods, orders, each(u.bases, func(name string) choice { return offer(name, "base", name, u.Base) })
}
