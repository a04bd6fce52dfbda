package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
)

// verdictGrid has a row for each CRD, and a column for each run of releases on which no row changes.
func verdictGrid(crds []checked) [][]cell {
	if len(crds) == 0 {
		return nil
	}
	// A CRD that fares alike in several outputs has one row.
	rows := groupBy(crds, func(c checked) string { return fmt.Sprint(c.Name, c.MinVersion, c.Asked, c.Versions) })
	verdictsOn := func(v compat.Version) (column []Verdict) {
		for _, same := range rows {
			column = append(column, same[0].verdictOn(v))
		}
		return column
	}
	var columns []compat.Target
	for _, v := range compat.All().Versions() {
		switch last := len(columns) - 1; {
		case !slices.ContainsFunc(verdictsOn(v), func(verdict Verdict) bool { return verdict != "" }):
		case last >= 0 && columns[last].To == v-1 && slices.Equal(verdictsOn(v), verdictsOn(v-1)):
			columns[last].To = v
		default:
			columns = append(columns, compat.Only(v))
		}
	}
	table := [][]cell{{{bold, "CRD"}, {bold, ""}, {bold, "needs"}}}
	for _, column := range columns {
		table[0] = append(table[0], cell{bold, column.String()})
	}
	for _, same := range rows {
		outputs := strings.Join(distinct(same, func(c checked) string { return c.Output }), ", ")
		row := []cell{{plain, same[0].Name}, {faint, outputs}, {plain, cmp.Or(same[0].MinVersion, "none")}}
		for _, column := range columns {
			verdict := same[0].verdictOn(column.From)
			row = append(row, cell{verdict.colour(), string(verdict)})
		}
		table = append(table, row)
		if outputs != "" {
			table[0][1].text = "output"
		}
	}
	return table
}

// verdictOn returns "" for a release that was not asked about.
func (c CRD) verdictOn(v compat.Version) Verdict {
	if c.Asked != "" && !slices.ContainsFunc(c.AskedReleases, func(t compat.Target) bool { return t.Contains(v) }) {
		return ""
	}
	return c.Versions[v.String()]
}
