package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
)

// compare runs a scenario on every server. Ratios are to the first that it fits.
func compare(s scenario) runner {
	return func(ctx context.Context, b *bench, name string) error {
		entries := append([]entry{{label: directServer, server: directServer, scenario: s}}, b.entries(s)...)
		all, err := b.measure(ctx, name, entries, b.connections)
		if err != nil {
			return err
		}
		return b.printComparison(all[0], all[1:])
	}
}

// entries returns the chosen servers, with restmcp once for each binary.
func (b *bench) entries(s scenario) []entry {
	var entries []entry
	for _, server := range allServers {
		switch {
		case !slices.Contains(b.servers, server):
		case server == restmcpServer && b.binaries != nil:
			for _, binary := range b.binaries {
				entries = append(entries, entry{filepath.Base(binary), server, binary, s})
			}
		default:
			entries = append(entries, entry{label: server, server: server, scenario: s})
		}
	}
	return entries
}

func (b *bench) printComparison(direct *measurement, servers []*measurement) error {
	latency := func(m *measurement, p int) float64 { return microseconds(percentile(m.latencies, p)) }
	added, prefix := latency, ""
	if direct.cpu != nil {
		added, prefix = func(m *measurement, p int) float64 { return latency(m, p) - latency(direct, p) }, "added "
	}
	t := newTable(b.out, fmt.Sprint(b.connections, " connections"), "CPU a call", "calls a second", prefix+"p50", prefix+"p99", "peak memory")
	var base *measurement
	for _, m := range servers {
		if m.cpu == nil {
			t.row(m.label)
			continue
		}
		if base == nil {
			base = m
		}
		t.row(m.label, figure(median(m.cpu), "µs")+roundRatios(m.cpu, base.cpu),
			figure(median(m.rate), "")+ratio(median(divide(m.rate, base.rate)), 1),
			compared(added(m, 50), added(base, 50), "µs"), compared(added(m, 99), added(base, 99), "µs"),
			compared(megabytes(m.peak), megabytes(base.peak), "MB"))
	}
	err := t.Flush()
	if direct.cpu != nil {
		fmt.Fprintf(b.out, "  The API called directly: %s calls a second, p50 %s, p99 %s.\n",
			figure(median(direct.rate), ""), figure(latency(direct, 50), "µs"), figure(latency(direct, 99), "µs"))
	}
	return err
}
