package openapi

import (
	"maps"
	"slices"
	"strings"

	"restmcp/openapi/internal/schema"
	"restmcp/openapi/internal/tree"
)

// The members of the argument "body" are no arguments, so no rule names them. Yet
// the API may well read body.tenant as it reads the argument tenant. This file
// keeps such a member, or one of the body's items, from getting round a rule.

func (b *Binding) applyRulesInBody(op *Operation, rules map[string]Rule) error {
	owner := b.find(inBody, "body")
	if owner == nil || !owner.isVisible() {
		return nil
	}
	b.body.narrowing = map[string]*schema.Validator{}
	for _, key := range slices.Sorted(maps.Keys(rules)) {
		rule, s := rules[key], owner.schema
		if key == owner.defaultName {
			continue
		}
		if rule.controls() && !rule.Hidden && !b.Ruled(key) && (s.Declares(key) || s.Items != nil && s.Items.Declares(key)) {
			op.warnf("%s is inside the argument body, where the rule cannot set it; it is refused there and not sent", key)
		}
		if rule.Schema == nil {
			continue
		}
		by, err := tree.ParseJSON(rule.Schema)
		if err == nil {
			b.body.narrowing[skeleton(key)], err = schema.NewStrictValidator(by)
		}
		if err != nil {
			return &RuleError{key, err}
		}
	}
	return nil
}

func (c *check) guardBody(owner *argument, body *tree.Value) {
	b := c.binding
	isGuarded := len(b.reserved.controlled)+len(b.body.narrowing)+len(b.body.withheld) > 0
	if !isGuarded || !owner.isVisible() {
		return
	}
	if b.body.IsForm() && body.Kind() != tree.Object {
		c.fail(owner.name, "must be an object with a member for each field")
	}
	for _, object := range append([]*tree.Value{body}, body.Items()...) {
		for _, m := range object.Members() {
			if len(c.faults) <= maxFaults {
				c.guardMember(owner.name+"."+m.Name, m)
			}
		}
	}
}

// guardMember lets a member repeat the value that a rule has set, but not differ from it.
func (c *check) guardMember(path string, m tree.Member) {
	b := c.binding
	root, _, _ := strings.Cut(m.Name, "[")
	repeatsRule := func(a *argument) bool {
		value := c.values[a.index]
		return !a.isVisible() && a.wireName == m.Name && value != nil && value.JSON() == m.Value.JSON()
	}
	isControlled := b.reserved.controlled[skeleton(m.Name)] || b.reserved.controlled[skeleton(root)]
	if isControlled && !slices.ContainsFunc(b.arguments, repeatsRule) || slices.Contains(b.body.withheld, fold(root)) {
		c.fail(path, errReserved.Error())
	} else if narrowing := b.body.narrowing[skeleton(root)]; narrowing != nil {
		c.validate(narrowing, path, m.Value, false)
	}
}
