package main

import (
	"context"
	"fmt"
)

// scale runs restmcp alone, in one scenario for each step. Ratios are to the first
// step, so they stay near 1 where cost is flat. Where it is linear in the
// reply's size, the CPU for each further KB stays the same.
func scale(unit string, steps []int, scenarioAt func(step int) scenario) runner {
	return func(ctx context.Context, b *bench, name string) error {
		first := entry{server: restmcpServer}
		if b.binaries != nil {
			first.binary = b.binaries[0]
		}
		var entries []entry
		for _, step := range steps[:min(len(steps), b.steps)] {
			e := first
			e.label, e.scenario = fmt.Sprint(step, " ", unit), scenarioAt(step)
			entries = append(entries, e)
		}
		connections, columns := b.connections, []string{"restmcp", "CPU a call", "calls a second", "peak memory"}
		if unit == kilobytes {
			// Many of the largest replies at once would be refused for the memory they take.
			connections, columns = 2, append(columns, "CPU a further KB")
		}
		all, err := b.measure(ctx, name, entries, connections)
		if err != nil {
			return err
		}
		t := newTable(b.out, columns...)
		for i, m := range all {
			cells := []string{
				m.label, figure(median(m.cpu), "µs") + roundRatios(m.cpu, all[0].cpu),
				figure(median(m.rate), ""), figure(megabytes(m.peak), "MB"),
			}
			if unit == kilobytes && i > 0 {
				cells = append(cells, fmt.Sprintf("%.1f µs", (median(m.cpu)-median(all[i-1].cpu))/float64(steps[i]-steps[i-1])))
			}
			t.row(cells...)
		}
		return t.Flush()
	}
}
