package catalog

import (
	"fmt"
	"slices"

	"restmcp/config"
)

// Guards has, for each method and path, how many parts of the config hold its callers back.
type Guards map[string]int

// guardingSelectors are those whose loss would let a caller do or see more.
func guardingSelectors(c *config.Config) [][]config.Selector {
	all := [][]config.Selector{c.Tools.Exclude}
	for _, r := range c.Tools.Rules {
		if r.Arguments != nil || r.Scopes != nil || r.Result != nil || !valueOr(r.ReadOnly, true) || !valueOr(r.Anonymous, true) {
			all = append(all, r.Match)
		}
	}
	for _, plan := range c.Policy.Plans {
		all = append(all, plan.Tools)
	}
	for _, limit := range c.Policy.Limits {
		all = append(all, limit.Tools)
	}
	for _, list := range c.Policy.Lists {
		all = append(all, list.Tools)
	}
	for _, requirement := range c.Policy.Requires {
		all = append(all, requirement.Tools)
	}
	return all
}

// keepGuards leaves out an operation that has slipped from under a guard, as by a new
// operationId or tag. At a refresh nobody is watching, so a warning alone would not do.
func (b *builder) keepGuards(chosen []*candidate) ([]*candidate, Guards) {
	guards, selectors := Guards{}, guardingSelectors(b.config)
	for _, c := range b.candidates {
		route, count := c.operation.Method+" "+c.operation.Path, 0
		for _, list := range selectors {
			if slices.ContainsFunc(list, func(s config.Selector) bool { return c.matches(s, c.writes()) }) {
				count++
			}
		}
		if count < b.Refreshes[route] && slices.Contains(chosen, c) {
			chosen = slices.DeleteFunc(chosen, func(other *candidate) bool { return other == c })
			b.warn(fmt.Errorf("%s is left out: an exclude, a rule or a policy no longer selects it\n  hint: bring the config up to date, and reload", c.operation))
		}
		if count > 0 {
			guards[route] = count
		}
	}
	for route, count := range b.Refreshes {
		guards[route] = max(guards[route], count)
	}
	return chosen, guards
}
