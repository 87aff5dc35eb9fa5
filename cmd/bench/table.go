package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

const dash = "-"

type table struct {
	*tabwriter.Writer
	columns int
}

func newTable(out io.Writer, headings ...string) table {
	t := table{tabwriter.NewWriter(out, 0, 0, 3, ' ', 0), len(headings)}
	t.row(headings...)
	return t
}

// row fills the columns that are left over with dashes.
func (t table) row(cells ...string) {
	cells = append(cells, slices.Repeat([]string{dash}, t.columns-len(cells))...)
	fmt.Fprintln(t, "  "+strings.Join(cells, "\t"))
}

func megabytes(bytes int64) float64 { return float64(bytes) / 1e6 }

func figure(value float64, unit string) string {
	return strings.TrimSpace(fmt.Sprintf("%.0f %s", value, unit))
}

func compared(value, base float64, unit string) string {
	return figure(value, unit) + ratio(value, base)
}

// ratio is a dash where noise has made a difference zero or negative.
func ratio(value, base float64) string {
	if value <= 0 || base <= 0 {
		return " " + dash
	}
	return fmt.Sprintf(" %.2fx", value/base)
}

// roundRatios gives the median of the ratios within each round, and their range.
func roundRatios(values, bases []float64) string {
	ratios := divide(values, bases)
	return fmt.Sprintf(" %.2fx (%.2f-%.2f)", median(ratios), slices.Min(ratios), slices.Max(ratios))
}

func divide(values, bases []float64) []float64 {
	ratios := make([]float64, len(values))
	for i := range ratios {
		ratios[i] = values[i] / bases[i]
	}
	return ratios
}
