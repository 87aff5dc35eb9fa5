package adapter

import (
	"log/slog"
	"slices"

	"restmcp/adapter/internal/catalog"
	"restmcp/adapter/internal/mcp"
)

// A Tool is one operation as it is served.
type Tool struct {
	Name, Title    string
	Method, Path   string
	Writes, Listed bool
	// Size is the length in bytes of the tool's MCP definition.
	Size int

	source *catalog.Tool
}

// MarshalJSON returns the tool's MCP definition, with the member "operation" added.
func (t Tool) MarshalJSON() ([]byte, error) {
	return mcp.Encode(struct {
		catalog.Definition
		Operation catalog.Operation `json:"operation"`
	}{t.source.Definition(), t.source.Operation}), nil
}

// Tools returns every tool, those that search mode does not list too.
func (a *Adapter) Tools() []Tool {
	c := a.state.catalog
	tools := make([]Tool, len(c.Tools))
	for i, t := range c.Tools {
		tools[i] = Tool{
			Name: t.Name, Title: t.Definition().Title, Method: t.Operation.Method, Path: t.Operation.Path,
			Writes: t.Writes, Listed: t.Pinned || !c.IsSearch(), Size: len(t.Definition().JSON()), source: t,
		}
	}
	return tools
}

// A Summary is what an operator wants to know of an Adapter before it serves.
type Summary struct {
	Name, Endpoint string
	Tools          int
	Search         bool     // whether the tools are offered through search
	Listed         []string // the names in tools/list
	ListSize       int      // of tools/list, in bytes
	Origins        []string // where requests go
	NeedsKey       bool     // whether a call without a credential is refused here
	KeyHeader      string   // the line that callers send, with KEY for their key
	KeyPlaces      []string // where the API gets it, in words
	Paths          []string // what a proxy must route here
	Warnings       []string
}

// Summary describes what is served.
func (a *Adapter) Summary() Summary {
	s := a.state
	summary := Summary{
		Name:      s.catalog.Name,
		Endpoint:  s.config.Server.Endpoint(),
		Tools:     len(s.catalog.Tools),
		Search:    s.catalog.IsSearch(),
		ListSize:  len(s.catalog.List),
		NeedsKey:  s.config.Auth != nil,
		KeyHeader: s.gate.KeyHeader("KEY"),
		Paths:     []string{endpointPath(s.config.Server)},
		Warnings:  slices.Concat(s.catalog.Warnings, s.addressWarnings()),
	}
	for _, definition := range s.catalog.Listed() {
		summary.Listed = append(summary.Listed, definition.Name)
	}
	for _, t := range s.catalog.Tools {
		summary.Origins = append(summary.Origins, t.Binding.Origin())
		summary.KeyPlaces = append(summary.KeyPlaces, t.Placement.String())
	}
	summary.Origins = slices.Compact(slices.Sorted(slices.Values(summary.Origins)))
	summary.KeyPlaces = slices.Compact(slices.Sorted(slices.Values(summary.KeyPlaces)))
	return summary
}

// addressWarnings catches a proxy behind which all callers share one address.
func (s *snapshot) addressWarnings() []string {
	if s.identifier == nil || len(s.config.Server.TrustedProxies) > 0 || isLoopback(s.origins.publicHost) {
		return nil
	}
	return []string{s.config.Problem("server.trusted_proxies",
		"failed credentials are counted by address, and behind a proxy all callers share one",
		"list the proxy's addresses, such as [10.0.0.0/8]").Error()}
}

// Logger returns the logger that the Adapter writes its own faults to.
func (a *Adapter) Logger() *slog.Logger { return a.state.logs.general }
