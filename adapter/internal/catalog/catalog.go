// Package catalog turns operations and the config into tools, finds the tool
// that a call names, and serves a large API through search.
package catalog

import (
	"fmt"
	"slices"
	"strings"

	"restmcp/adapter/internal/mcp"
)

// A Catalog is the tools of one description under one config. It is immutable.
type Catalog struct {
	Name, Title, Version string // of the server
	Tools                []*Tool
	Identify             *Tool  // nil unless auth.identify is set
	List                 []byte // the JSON array of tools/list
	Warnings             []string
	Origins              []string // all that requests go to, sorted
	HasAnonymous         bool
	WantsKey             bool // the description names a credential for some tool
	// BaseScopes are what every token needs, and Scopes what any tool does. Both are nil without OAuth.
	BaseScopes, Scopes []string

	Guards Guards
	Held   map[int]*Tool // by the place of their limit
	// ReadOnly is the catalog of callers who may not write. It is nil without policy.may_write.
	ReadOnly *Catalog

	status    *Definition // nil if no call is handed back
	byName    map[string]*Tool
	hasWrites bool
	search    *search // nil in list mode
}

// IsSearch reports whether the tools are offered through search.
func (c *Catalog) IsSearch() bool { return c.search != nil }

// Named returns the tool of this name, or nil.
func (c *Catalog) Named(name string) *Tool { return c.byName[name] }

// Offers reports whether a tools/call may name this: a tool, the status tool or one of search mode.
func (c *Catalog) Offers(name string) bool {
	return c.byName[name] != nil || c.status != nil && name == c.status.Name || c.search != nil && slices.Contains(searchToolNames, name)
}

// Listed returns the tools of tools/list.
func (c *Catalog) Listed() []Definition {
	var listed []Definition
	if c.search != nil {
		listed = append(listed, c.search.definitions...)
	}
	for _, t := range c.Tools {
		if c.search == nil || t.Pinned {
			listed = append(listed, t.Definition())
		}
	}
	if c.status != nil {
		listed = append(listed, *c.status)
	}
	return listed
}

// A Target is what a tools/call asks for: a call of Tool or, if that is nil,
// the status of a run or Answer, which need no API.
type Target struct {
	Tool       *Tool
	Arguments  []byte
	Select     []string
	Selectable bool // it came through a tool that takes select
	IsStatus   bool
	Answer     mcp.Result
}

// Resolve finds the target of a tools/call, looking through the tools of search mode.
func (c *Catalog) Resolve(name string, arguments []byte) (Target, *mcp.Error) {
	if tool := c.byName[name]; tool != nil {
		return Target{Tool: tool, Arguments: arguments}, nil
	}
	if c.status != nil && name == c.status.Name {
		return Target{IsStatus: true, Arguments: arguments}, nil
	}
	if c.search != nil {
		if target, ok := c.search.resolve(name, arguments); ok {
			return target, nil
		}
	}
	return Target{}, mcp.UnknownTool(c.unknown(name))
}

func (c *Catalog) unknown(name string) string {
	var names []string
	for _, t := range c.Tools {
		names = append(names, t.Name)
	}
	if c.status != nil {
		names = append(names, c.status.Name)
	}
	var advice []string
	if c.search != nil {
		advice = append(advice, "Find tools with "+searchTool+".")
		for _, definition := range c.search.definitions {
			names = append(names, definition.Name)
		}
	}
	if !c.hasWrites {
		advice = append(advice, "It may exist but need write access.")
	}
	message := fmt.Sprintf("Unknown tool %q.", mcp.Clip(name))
	if hint := didYouMean(name, names); hint != "" {
		message = fmt.Sprintf("Unknown tool %q: %s", mcp.Clip(name), hint)
	}
	return strings.Join(append([]string{message}, advice...), " ")
}
