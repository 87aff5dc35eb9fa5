package policy_test

import (
	"errors"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"restmcp/config"
	"restmcp/policy"
)

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestInventedCallersResetNobodysCount(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills the table")
	}
	now := func() time.Time { return time.Unix(1_800_000_000, 0) }
	rules := config.Policy{Limits: []config.Limit{{Name: "hour", Window: time.Hour, Max: config.Max{"": 2}}}}
	p, tool := policy.New(rules, policy.InMemory(now), now), policy.Tool{Limits: []int{0}}
	admit := func(subject string, isAnonymous bool) error {
		_, err := p.Admit(t.Context(), policy.Call{Caller: policy.Caller{Subject: subject, Anonymous: isAnonymous}, Tool: tool})
		return err
	}
	if err := admit("known", false); err != nil {
		t.Fatal(err)
	}

	before, turnedAway := heapInUse(), 0
	for i := range 1_000_000 {
		if err := admit(strconv.Itoa(i), i%2 == 0); err != nil && strings.Contains(err.Error(), "the table of counts is full") {
			turnedAway++
		} else if err != nil {
			t.Fatal(err)
		}
	}
	grown := (heapInUse() - before) >> 20
	if t.Logf("the heap grew by %d MiB", grown); grown > 48 || turnedAway != 600_001 {
		t.Errorf("%d MiB and %d callers turned away, want at most 48 and 600001", grown, turnedAway)
	}
	if err := admit("known", false); err != nil {
		t.Errorf("the known caller's second call: %v", err)
	}
	if _, isRefused := errors.AsType[*policy.Refusal](admit("known", false)); !isRefused {
		t.Error("the known caller's third call was not refused")
	}
}
