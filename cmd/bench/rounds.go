package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// A measurement is what the rounds showed of one entry. It has no rounds if
// the scenario does not fit the server.
type measurement struct {
	entry
	cpu       []float64       // microseconds a call, in each round
	rate      []float64       // calls a second, in each round
	latencies []time.Duration // of all rounds
	peak      int64           // resident bytes
}

// measure starts all entries, and gives each its turn in every round, so that what
// else the machine does falls on all alike.
func (b *bench) measure(ctx context.Context, workload string, entries []entry, connections int) (all []*measurement, err error) {
	type turn struct {
		*target
		into *measurement
	}
	var turns []turn
	defer func() {
		for _, t := range turns {
			if err = errors.Join(err, t.close()); err == nil && t.audit {
				err = checkAuditLog(t.logFile, t.sent.Load())
			}
		}
	}()
	for _, e := range entries {
		m := &measurement{entry: e}
		if all = append(all, m); !e.fits(e.server) {
			continue
		}
		t, err := b.start(ctx, workload, e, connections)
		if err != nil {
			return nil, err
		}
		turns = append(turns, turn{t, m})
		if err := t.warmUp(b.round.quarter()); err != nil {
			return nil, err
		}
	}
	for round := range b.rounds {
		for i := range turns {
			t := turns[(round+i)%len(turns)]
			if err := t.into.addRound(t.target, b.round); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// warmUp keeps out of the rounds what happens once for a caller, a connection or a tool.
func (t *target) warmUp(e extent) error {
	if t.access != plainKey {
		if _, err := t.load(len(t.connections), extent{calls: t.callers}); err != nil {
			return err
		}
	}
	_, err := t.load(len(t.connections), e)
	return err
}

// addRound takes CPU and rate with all connections busy. It then takes latency on one
// alone, since with all busy that would only be the length of the queue.
func (m *measurement) addRound(t *target, e extent) error {
	before, err := cpuTime(t.pid)
	if err != nil {
		return err
	}
	began := time.Now()
	busy, err := t.load(len(t.connections), e)
	if err != nil {
		return err
	}
	took := time.Since(began)
	after, err := cpuTime(t.pid)
	if err != nil {
		return fmt.Errorf("%s: %w", t.label, err)
	}
	calls := float64(len(busy))
	m.cpu, m.rate = append(m.cpu, microseconds(after-before)/calls), append(m.rate, calls/took.Seconds())

	alone, err := t.load(1, e.quarter())
	if err != nil {
		return err
	}
	m.latencies = append(m.latencies, alone...)
	m.peak, err = peakResident(t.pid)
	return err
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// percentile is by nearest rank, so it is one of the values.
func percentile[T float64 | time.Duration](values []T, p int) T {
	return slices.Sorted(slices.Values(values))[(len(values)*p+99)/100-1]
}

func median(values []float64) float64 { return percentile(values, 50) }
