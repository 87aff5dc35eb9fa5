package page

import (
	"bytes"
	_ "embed"
	"html/template"

	"restmcp/adapter/internal/connect"
	"restmcp/config"
)

var (
	//go:embed connect/page.html
	connectHTML string
	//go:embed connect/style.css
	connectStyle string
	//go:embed connect/copy.js
	copyScript string

	// ConnectSet holds the connect page.
	ConnectSet      = NewSet(connectStyle, copyScript)
	connectTemplate = template.Must(ConnectSet.Templates.Funcs(template.FuncMap{
		"installLink": func(g connect.Guide) template.URL { return template.URL(g.Link) }, // Its scheme is an editor's.
	}).Parse(connectHTML))
)

// Connect is what the connect page shows. Anyone can read it.
type Connect struct {
	connect.Server
	Title, Hint string
	Guides      []connect.Guide
	Curl        connect.Step
	ListsOpen   bool // whether a caller without a credential sees the tools
	Tools       []Tool
	MoreTools   int
	Links       config.Links
	AppsPage    string
}

// A Tool is a line of the connect page's list.
type Tool struct {
	Name, Title, About string
	Writes             bool
}

// Render returns the page.
func (c Connect) Render() ([]byte, error) {
	var html bytes.Buffer
	err := connectTemplate.Execute(&html, c)
	return html.Bytes(), err
}
