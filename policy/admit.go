package policy

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"time"

	"restmcp/config"
)

// maxValues bounds the values of one call that are counted or looked up.
const maxValues = 1000

// A Call is one use of a tool, with valid arguments.
type Call struct {
	Caller Caller
	Tool   Tool
	// Arguments gives them under the names that callers use, after coercion.
	Arguments func() map[string]any
	// AskHeld calls a limit's held operation as the caller, and returns its decoded reply.
	AskHeld func(ctx context.Context, limit int) (any, error)
}

// A Ticket is a call that was admitted.
type Ticket struct {
	policy  *Policy
	call    Call
	plan    int // its place in the plans, or -1 for an anonymous caller
	charges []Charge
}

// Admit checks the plan, then what is required, then the limits. The error is a
// *Refusal, an *ExpressionError, or that of the counters or of AskHeld; with any, nothing is used up.
func (p *Policy) Admit(ctx context.Context, call Call) (*Ticket, error) {
	t := &Ticket{policy: p, call: call}
	if err := t.checkPlan(ctx); err != nil {
		return nil, err
	}
	for _, i := range call.Tool.Requires {
		if err := t.checkRequirement(ctx, i); err != nil {
			return nil, err
		}
	}
	if err := t.reserve(ctx); err != nil {
		return nil, err
	}
	if err := t.checkHeld(ctx); err != nil {
		_ = t.Refund(ctx) // The first error is the one to tell.
		return nil, err
	}
	return t, nil
}

// Refund gives back what the call used up.
func (t *Ticket) Refund(ctx context.Context) error {
	charges := t.charges
	if t.charges = nil; charges == nil {
		return nil
	}
	return t.policy.counters.Refund(context.WithoutCancel(ctx), charges)
}

func (t *Ticket) checkPlan(ctx context.Context) error {
	rules := t.policy.rules
	if t.call.Caller.Anonymous {
		t.plan = -1
	} else if rules.Plan != nil {
		id, err := evaluate(ctx, rules.Plan, t.call.Caller.Claims, "policy.plan")
		if err != nil {
			return err
		}
		t.plan = max(0, slices.IndexFunc(rules.Plans, func(plan config.Plan) bool { return id != nil && plan.ID == spelling(id) }))
	}
	if plans := t.call.Tool.Plans; len(plans) > 0 && t.plan < plans[0] {
		return t.planRequired(ctx, plans[0])
	}
	return nil
}

// bound returns a plan's, if it has one.
func (p *Policy) bound(bounds config.Max, plan int) (most int, bounded bool) {
	if most, bounded = bounds[""]; bounded {
		return most, true
	}
	if most, bounded = bounds[config.Anonymous]; bounded && plan < 0 {
		return most, true
	}
	if len(p.rules.Plans) == 0 {
		return 0, false
	}
	most, bounded = bounds[p.rules.Plans[max(0, plan)].ID]
	return most, bounded
}

func (t *Ticket) checkRequirement(ctx context.Context, i int) error {
	r, key := t.policy.rules.Requires[i], fmt.Sprintf("policy.requires[%d]", i)
	if r.Claim != nil {
		if t.call.Caller.Anonymous {
			return nil
		}
		verdict, err := evaluate(ctx, r.Claim, t.call.Caller.Claims, key+".claim")
		// Some providers write a boolean claim as a string.
		if err == nil && (!holds(verdict) || verdict == "false") {
			err = t.unmet(ctx, r)
		}
		return err
	}
	values, err := t.argumentValues(ctx, r.Argument, key+".argument")
	for j := 0; err == nil && j < len(values); j++ {
		var seen bool
		if seen, err = t.policy.counters.Recalls(ctx, t.seenKey(i, values[j])); err == nil && !seen {
			err = t.unmet(ctx, r)
		}
	}
	return err
}

// seenKey goes by the requirement's status, so that what was seen outlives a reload that adds others.
func (t *Ticket) seenKey(requirement int, value string) string {
	requires, namesakes := t.policy.rules.Requires, 0
	for _, earlier := range requires[:requirement] {
		if earlier.Status == requires[requirement].Status {
			namesakes++
		}
	}
	return fmt.Sprintf("seen %q %d %q %s", requires[requirement].Status, namesakes, t.call.Caller.Subject, value)
}

func (t *Ticket) argumentValues(ctx context.Context, query *config.Query, key string) ([]string, error) {
	output, err := evaluate(ctx, query, t.call.Arguments(), key)
	if err == nil && len(each(output)) > maxValues {
		err = &ExpressionError{fmt.Sprintf("%s, which gave more than %d values,", key, maxValues)}
	}
	if err != nil {
		return nil, err
	}
	return spellings(output), nil
}

func limitKey(i int, field string) string { return fmt.Sprintf("policy.limits[%d].%s", i, field) }

func (t *Ticket) reserve(ctx context.Context) error {
	p := t.policy
	var charges []Charge
	var charged []int
	for _, i := range t.call.Tool.Limits {
		limit := &p.rules.Limits[i]
		most, bounded := p.bound(limit.Max, t.plan)
		switch {
		case !bounded || limit.Held != nil:
		case limit.Value != nil:
			if err := t.checkValue(ctx, i, most); err != nil {
				return err
			}
		default:
			charge, err := t.charge(ctx, i, most)
			if err != nil {
				return err
			}
			charges, charged = append(charges, charge), append(charged, i)
		}
	}
	if charges == nil {
		return nil
	}
	over, err := p.counters.Reserve(ctx, charges)
	if err != nil {
		return err
	}
	if over >= 0 {
		return t.limitReached(ctx, charged[over], max(time.Millisecond, charges[over].Ends.Sub(p.now())))
	}
	t.charges = charges
	return nil
}

func (t *Ticket) checkValue(ctx context.Context, i, most int) error {
	value, err := evaluate(ctx, t.policy.rules.Limits[i].Value, t.call.Arguments(), limitKey(i, "value"))
	for _, item := range each(value) {
		number, ok := numberOf(item)
		switch {
		case item == nil:
		case !ok:
			return &ExpressionError{limitKey(i, "value") + ", which gave no number,"}
		case number.Cmp(big.NewRat(int64(most), 1)) > 0:
			return t.limitReached(ctx, i, 0)
		}
	}
	return err
}

func (t *Ticket) charge(ctx context.Context, i, most int) (charge Charge, err error) {
	p, caller := t.policy, t.call.Caller
	limit, who := &p.rules.Limits[i], caller.Subject
	switch {
	case limit.Per == "everyone":
		who = "everyone"
	case limit.Per == "credential" && caller.Credential != "":
		who = caller.Credential
	case p.groups[i] != nil && !caller.Anonymous:
		var group any
		if group, err = evaluate(ctx, p.groups[i], caller.Claims, limitKey(i, "per")); group != nil {
			who = "group:" + spelling(group)
		}
	}
	charge = Charge{Key: limit.Name + "\x00" + who, Max: most, Ends: p.windowEnd(limit.Window)}
	if limit.Distinct != nil && err == nil {
		charge.Values, err = t.argumentValues(ctx, limit.Distinct, limitKey(i, "distinct"))
	}
	return charge, err
}

// windowEnd returns when a window that opens now ends. One of whole days ends at
// midnight in the time zone, however long the day is there.
func (p *Policy) windowEnd(window time.Duration) time.Time {
	const day = 24 * time.Hour
	now := p.now()
	if window%day != 0 {
		return now.Add(window)
	}
	year, month, date := now.In(p.zone).Date()
	date += int(window / day)
	end := time.Date(year, month, date, 0, 0, 0, 0, p.zone)
	if end.Hour() == 23 { // Summer time skips this midnight.
		end = end.Add(time.Hour)
	}
	return end
}

func (t *Ticket) checkHeld(ctx context.Context) error {
	for _, i := range t.call.Tool.Limits {
		limit := &t.policy.rules.Limits[i]
		if limit.Held == nil {
			continue
		}
		most, bounded := t.policy.bound(limit.Max, t.plan)
		if !bounded {
			continue
		}
		if most == 0 || t.call.Caller.Anonymous {
			return t.limitReached(ctx, i, 0)
		}
		reply, err := t.call.AskHeld(ctx, i)
		if err != nil {
			return err
		}
		count, _ := evaluate(ctx, limit.Held.Count, reply, "")
		if number, ok := numberOf(count); !ok {
			return &ExpressionError{limitKey(i, "held.count")}
		} else if number.Cmp(big.NewRat(int64(most), 1)) >= 0 {
			return t.limitReached(ctx, i, 0)
		}
	}
	return nil
}
