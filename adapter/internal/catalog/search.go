package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"restmcp/adapter/internal/mcp"
)

// The tools of search mode.
const (
	searchTool   = "search_tools"
	describeTool = "describe_tool"
	readTool     = "call_read_tool"
	writeTool    = "call_write_tool"
)

var searchToolNames = []string{searchTool, describeTool, readTool, writeTool}

const (
	defaultHits  = 5
	maxHits      = 50
	maxQuery     = 2000
	maxSelect    = 200
	maxSignature = 600
)

// A search serves a catalog through four tools.
type search struct {
	catalog     *Catalog
	index       *index
	nouns       string
	definitions []Definition
}

// newSearch is told whether searching is open to callers without a credential.
func newSearch(catalog *Catalog, served []*candidate, open bool) *search {
	s := &search{catalog: catalog, index: newIndex(served), nouns: mainNouns(served)}
	for _, c := range served {
		if c.tool.Result == nil { // Else the caller never sees that reply.
			c.tool.outline = c.operation.ReplyOutline(maxOutline)
		}
	}
	const (
		name      = `"name":{"type":"string","description":"The tool's name, from search_tools."}`
		callInput = `{"type":"object","properties":{` + name + `,` +
			`"arguments":{"type":"object","description":"The tool's arguments.","additionalProperties":true},` +
			`"select":{"type":"array","items":{"type":"string"},"description":"Dotted paths of the reply's fields to keep, such as user.login. Maps over arrays."}},` +
			`"required":["name"],"additionalProperties":false}`
	)
	local := annotations{ReadOnly: true, Idempotent: true}
	s.definitions = []Definition{{
		Name: searchTool, Title: "Search tools", Annotations: local,
		Description: fmt.Sprintf("Finds the right tool among the %d of %s. Start here. Say what you want to do in a few English words, "+
			"a verb and a noun. Matching is by words: if nothing fits, try again with the API's own nouns: %s.", len(served), catalog.Name, s.nouns),
		InputSchema: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string","description":"What you want to do."},` +
			fmt.Sprintf(`"limit":{"type":"integer","minimum":1,"maximum":%d,"default":%d}},`, maxHits, defaultHits) +
			`"required":["query"],"additionalProperties":false}`),
	}, {
		Name: describeTool, Title: "Describe a tool", Annotations: local,
		Description: "Returns a tool's whole description, the schema of its arguments, and an outline of its reply.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{` + name + `},"required":["name"],"additionalProperties":false}`),
	}, {
		Name: readTool, Title: "Call a tool that reads", Annotations: annotations{ReadOnly: true, Idempotent: true, OpenWorld: true},
		Description: "Calls a tool that search_tools shows with writes: false. It changes nothing. Use select to keep the reply small.",
		InputSchema: json.RawMessage(callInput),
	}}
	if catalog.hasWrites {
		s.definitions = append(s.definitions, Definition{
			Name: writeTool, Title: "Call a tool that writes", Annotations: annotations{Destructive: true, OpenWorld: true},
			Description: "Calls a tool that search_tools shows with writes: true. It may create, change or delete data.",
			InputSchema: json.RawMessage(callInput),
		})
	}
	for i, d := range s.definitions {
		anonymous := open
		if d.Name == readTool || d.Name == writeTool {
			anonymous = slices.ContainsFunc(catalog.Tools, func(t *Tool) bool { return t.Anonymous && t.Writes == (d.Name == writeTool) })
		}
		s.definitions[i] = d.withSchemes(anonymous, catalog.BaseScopes)
	}
	return s
}

// mainNouns lists the tags and path segments that cover the most tools.
func mainNouns(served []*candidate) string {
	const limit = 700
	counts := map[string]int{}
	for _, c := range served {
		own := map[string]bool{}
		for _, noun := range slices.Concat(c.operation.Tags, literalSegments(c.operation.Path)) {
			own[strings.Join(words(noun), " ")] = true
		}
		for noun := range own {
			counts[noun]++
		}
	}
	var nouns []string
	stems, length := map[string]bool{}, 0
	for _, noun := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		if root := stem(noun); len(noun) > 2 && !isFiller(noun) && !stems[root] && length+len(noun) <= limit {
			nouns, stems[root], length = append(nouns, noun), true, length+len(noun)+len(", ")
		}
	}
	return strings.Join(nouns, ", ")
}

// resolve reports false if name is not a tool of search mode.
func (s *search) resolve(name string, arguments []byte) (Target, bool) {
	if !slices.ContainsFunc(s.definitions, func(d Definition) bool { return d.Name == name }) {
		return Target{}, false
	}
	var target Target
	var problem string
	switch name {
	case searchTool:
		target.Answer, problem = s.find(arguments)
	case describeTool:
		target.Answer, problem = s.describe(arguments)
	default:
		target, problem = s.call(name, arguments)
	}
	if problem != "" {
		return Target{Answer: mcp.ErrorResult(problem)}, true
	}
	return target, true
}

type hit struct {
	Name      string `json:"name"`
	Title     string `json:"title"`
	Writes    bool   `json:"writes"`
	Arguments string `json:"arguments"`
}

func (s *search) find(arguments []byte) (answer mcp.Result, problem string) {
	in, problem := parseInput(arguments, "query", "limit")
	query, limit := in.text("query"), float64(defaultHits)
	switch {
	case problem != "":
		return answer, problem
	case query == "" || len(query) > maxQuery:
		return answer, fmt.Sprintf("query: is required, a string of a few words (at most %d bytes).", maxQuery)
	case in["limit"] != nil && (decodeLeniently(in["limit"], &limit) != nil || limit < 1):
		return answer, "limit: must be an integer from 1 to " + strconv.Itoa(maxHits) + "."
	}
	var found struct {
		Tools   []hit  `json:"tools"`
		Message string `json:"message,omitempty"`
	}
	for _, t := range s.index.rank(query, int(min(limit, maxHits))) {
		signature := t.Binding.Signature()
		if len(signature) > maxSignature {
			signature = signature[:max(0, strings.LastIndex(signature[:maxSignature], ", "))] + ", … (see " + describeTool + ")"
		}
		found.Tools = append(found.Tools, hit{t.Name, t.title, t.Writes, signature})
	}
	if found.Tools == nil {
		found.Message = "No tool has these words. Try again with the API's own nouns: " + s.nouns + "."
	}
	return mcp.ObjectResult(mcp.Encode(found)), ""
}

// named returns the tool that the argument "name" names.
func (s *search) named(arguments []byte, known ...string) (*Tool, input, string) {
	in, problem := parseInput(arguments, known...)
	name := in.text("name")
	switch tool := s.catalog.byName[name]; {
	case problem != "":
		return nil, nil, problem
	case name == "":
		return nil, nil, "name: is required (string)."
	case slices.ContainsFunc(s.definitions, func(d Definition) bool { return d.Name == name }), s.catalog.status != nil && name == s.catalog.status.Name:
		return nil, nil, name + " is listed: call it directly."
	case tool == nil:
		return nil, nil, s.catalog.unknown(name)
	default:
		return tool, in, ""
	}
}

func (s *search) describe(arguments []byte) (answer mcp.Result, problem string) {
	tool, _, problem := s.named(arguments, "name")
	if problem != "" {
		return answer, problem
	}
	return mcp.ObjectResult(mcp.Encode(struct {
		Definition
		Reply string `json:"reply,omitempty"`
	}{tool.Definition(), tool.outline})), ""
}

func (s *search) call(through string, arguments []byte) (Target, string) {
	tool, in, problem := s.named(arguments, "name", "arguments", "select")
	switch {
	case problem != "":
		return Target{}, problem
	case tool.Writes && through == readTool:
		return Target{}, fmt.Sprintf("%s writes, so %s does not run it; use %s.", tool.Name, readTool, writeTool)
	case !tool.Writes && through == writeTool:
		return Target{}, fmt.Sprintf("%s only reads; use %s.", tool.Name, readTool)
	}
	paths, ok := in.paths("select")
	if !ok {
		return Target{}, fmt.Sprintf(`select: must be an array of at most %d dotted paths, such as ["id", "user.login"].`, maxSelect)
	}
	return Target{Tool: tool, Arguments: in["arguments"], Select: paths, Selectable: true}, ""
}
