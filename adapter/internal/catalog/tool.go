package catalog

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"restmcp/adapter/internal/auth"
	"restmcp/adapter/internal/mcp"
	"restmcp/config"
	"restmcp/openapi"
	"restmcp/policy"
)

const (
	maxDescription = 2000
	maxTitle       = 120
	maxOutline     = 2000
)

// A Tool is one operation as it is served.
type Tool struct {
	Name      string
	Operation Operation
	Writes    bool
	Pinned    bool
	Anonymous bool     // it runs without a credential too
	Scopes    []string // all that a token needs for it; nil without OAuth

	Binding   *openapi.Binding
	Placement auth.Placement
	Timeout   time.Duration
	From      map[string]*config.Query // arguments taken from the claims, by rule key
	Result    *config.Query
	Policy    policy.Tool

	Progress    config.Text
	DetachAfter time.Duration // 0 if it is never handed back
	Running     *config.Query

	// Definition is computed on first use, since search mode needs few of them.
	Definition func() Definition

	title, description, outline string
	tokenPlacement              auth.Placement
	forwarded                   []string // the caller's headers that pass
	secretHeaders               []string // those of them that a security scheme names
}

// Credential returns what a caller with this key and these headers shows the API.
func (t *Tool) Credential(key auth.Key, header http.Header) auth.Credential {
	credential := auth.Credential{Key: key, Placement: t.Placement}
	if key.IsToken() {
		credential.Placement = t.tokenPlacement
	}
	for _, name := range t.secretHeaders {
		credential.Forwarded = append(credential.Forwarded, header.Get(name))
	}
	return credential
}

// Forward copies the caller's headers that pass to the API.
func (t *Tool) Forward(from, to http.Header) {
	for _, name := range t.forwarded {
		if values := from[name]; values != nil {
			to[name] = values
		}
	}
}

// An Operation names what a Tool calls.
type Operation struct {
	ID     string `json:"id"`
	Method string `json:"method"`
	Path   string `json:"path"`
}

// A Definition is a tool as MCP lists it.
type Definition struct {
	Name        string          `json:"name"`
	Title       string          `json:"title"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Annotations annotations     `json:"annotations"`

	SecuritySchemes []scheme        `json:"securitySchemes,omitzero"`
	Meta            *definitionMeta `json:"_meta,omitzero"`
}

type annotations struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	Idempotent  bool `json:"idempotentHint"`
	OpenWorld   bool `json:"openWorldHint"`
}

// newTool binds a candidate under rule, which for identify is only part of its own.
func (b *builder) newTool(c *candidate, rule config.Rule) (*Tool, error) {
	op, api := c.operation, b.config.API
	t := &Tool{
		Name:      cmp.Or(rule.Name, c.defaultName),
		Operation: Operation{op.ID, op.Method, op.Path},
		Writes:    c.writes(),
		Pinned:    valueOr(rule.Pin, false),
		Placement: auth.Place(op.Credentials, b.sendAs()),
		Timeout:   cmp.Or(rule.Timeout, api.Timeout),
		Result:    rule.Result,
		Progress:  rule.Progress, DetachAfter: rule.DetachAfter, Running: rule.Running,
		Anonymous: valueOr(rule.Anonymous, false),
		Scopes:    b.scopesWith(rule.Scopes),

		tokenPlacement: auth.PlaceToken(op.Credentials),
	}
	options := openapi.Options{
		BaseURL:        cmp.Or(rule.BaseURL, api.BaseURL),
		Header:         http.Header{"User-Agent": {b.UserAgent}},
		Withheld:       []openapi.Credential{t.Placement.Credential},
		SkipValidation: !valueOr(rule.Validate, true),
		Rules:          argumentRules(rule.Arguments),
	}
	constant := mergeHeaders(api.Headers, rule.Headers)
	for name, value := range constant {
		options.Header.Set(name, value)
	}
	for _, name := range api.ForwardHeaders {
		name = http.CanonicalHeaderKey(name)
		if _, isConstant := constant[name]; !isConstant {
			place := openapi.Credential{In: "header", Name: name}
			t.forwarded, options.Withheld = append(t.forwarded, name), append(options.Withheld, place)
			if slices.Contains(b.description.Credentials, place) {
				t.secretHeaders = append(t.secretHeaders, name)
			}
		}
	}
	var err error
	if t.Binding, err = op.Bind(options); err != nil {
		return nil, err
	}
	for name, argument := range rule.Arguments {
		if argument.From != nil && t.Binding.Ruled(name) {
			if t.From == nil {
				t.From = map[string]*config.Query{}
			}
			t.From[name] = argument.From
		}
	}
	t.describe(op, rule)
	return t, nil
}

func (t *Tool) describe(op *openapi.Operation, rule config.Rule) {
	const deprecated = "Deprecated. "
	t.title = cmp.Or(rule.Title, titleOf(op, t.Name))
	t.description = cmp.Or(op.Prose(maxDescription), op.Method+" "+op.Path[:min(len(op.Path), maxTitle)])
	if op.Deprecated {
		t.description = strings.TrimSpace(deprecated + op.Prose(maxDescription-len(deprecated)))
	}
	t.description = cmp.Or(rule.Description, t.description)

	// A hint claims only what the method guarantees: a POST may well cancel or refund.
	hints := annotations{
		ReadOnly:    !t.Writes,
		Destructive: valueOr(rule.Destructive, t.Writes),
		Idempotent:  valueOr(rule.Idempotent, !t.Writes || slices.Contains([]string{http.MethodPut, http.MethodDelete}, op.Method)),
		OpenWorld:   valueOr(rule.OpenWorld, true),
	}
	t.Definition = sync.OnceValue(func() Definition {
		d := Definition{Name: t.Name, Title: t.title, Description: t.description, InputSchema: t.Binding.InputSchema(), Annotations: hints}
		return d.withSchemes(t.Anonymous, t.Scopes)
	})
}

// titleOf returns the summary's first line if that is short, else the name in words.
func titleOf(op *openapi.Operation, name string) string {
	line, _, _ := strings.Cut(op.Summary, "\n")
	if len(line) > maxTitle {
		line, _, _ = strings.Cut(line, ". ")
	}
	if line = strings.TrimSpace(line); line != "" && len(line) <= maxTitle {
		return line
	}
	return strings.ToUpper(name[:1]) + strings.ReplaceAll(name[1:], "_", " ")
}

// JSON returns the definition as it is listed.
func (d Definition) JSON() []byte { return mcp.Encode(d) }
