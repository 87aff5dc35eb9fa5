package policy

import (
	"context"
	"slices"

	"restmcp/config"
)

// MayConnect reports whether the caller may use the server at all. An expression that fails says no.
func MayConnect(ctx context.Context, rules config.Policy, caller Caller) bool {
	if rules.MayConnect == nil {
		return true
	}
	verdict, err := rules.MayConnect.Run(ctx, caller.Claims)
	return err == nil && holds(verdict)
}

// holds is jq's truth, except that several outputs, which come as an array, need a true one among them.
func holds(verdict any) bool {
	if outputs, several := verdict.([]any); several {
		return slices.ContainsFunc(outputs, holds)
	}
	return verdict != nil && verdict != false
}

// Lacks reports whether a token with these scopes lacks one that is needed.
// offline_access is about refreshing, and is never needed.
func Lacks(held, needed []string) bool {
	return slices.ContainsFunc(needed, func(scope string) bool { return scope != "offline_access" && !slices.Contains(held, scope) })
}
