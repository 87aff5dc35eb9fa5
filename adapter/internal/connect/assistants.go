package connect

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"restmcp/adapter/internal/shell"
)

func (s Server) claude() Guide {
	g := Guide{Title: "Claude"}
	command := s.addByURL("claude")
	if s.isLocal() {
		command = shell.Join("claude", "mcp", "add", "--transport", "stdio", s.Name)
		if s.takesKey() {
			command += " --env " + shell.WithVariable(tokenVariable+"=", s.KeyVariable())
		}
		command += " -- " + shell.Join(s.Command...)
	}
	g.add(s.howToRun("Claude Code"), command)
	if s.signsIn() {
		g.add("Then type /mcp in Claude Code to sign in.", "")
	}
	switch {
	case s.isLocal():
	case s.takesKey() || !isPublic(s.URL):
		g.add("Claude on the web and its apps cannot use this server: they need a public https URL, and OAuth in place of a key.", "")
	default:
		g.add("In Claude on the web or its apps, add a custom connector in the settings, with this URL:", s.URL)
	}
	return g
}

func (s Server) gemini() Guide {
	g := Guide{Title: "Gemini"}
	command := s.addByURL("gemini")
	switch {
	case s.isLocal():
		command = shell.Join("gemini", "mcp", "add", "--transport", "stdio", s.Name, s.Command[0])
		if s.takesKey() {
			// Gemini CLI expands this itself. Given the key, it would cut it at the first "=".
			command += " --env " + shell.Join(tokenVariable+"=${"+s.KeyVariable()+"}")
		}
		command += " -- " + shell.Join(s.Command[1:]...)
	case s.takesKey():
		command += " --scope user" // By default the key would be saved in the project's folder.
	}
	g.add(s.howToRun("Gemini CLI"), command)
	switch {
	case s.signsIn():
		g.add("Then type /mcp auth "+s.Name+" in Gemini CLI to sign in.", "")
	case s.isLocal() && s.takesKey():
		g.add("Gemini CLI reads the variable each time it starts.", "")
	}
	return g
}

func (s Server) addByURL(program string) string {
	command := shell.Join(program, "mcp", "add", "--transport", "http", s.Name, s.URL)
	if s.takesKey() {
		command += " --header " + shell.WithVariable(s.headerBeforeKey(), s.KeyVariable())
	}
	return command
}

func (s Server) howToRun(client string) string {
	if s.takesKey() {
		return "For " + client + ", run this with your API key in the variable " + s.KeyVariable() + ":"
	}
	return "For " + client + ", run:"
}

func (s Server) chatGPT() (Guide, error) {
	if s.isLocal() {
		return Guide{}, errors.New("ChatGPT cannot start a program: it takes only a public https URL\n  hint: leave out --stdio")
	}
	g := Guide{Title: "ChatGPT"}
	if s.takesKey() {
		g.Obstacles = append(g.Obstacles, Step{
			"ChatGPT takes only OAuth, or no credential at all, and this server takes API keys.",
			"auth:\n  identify: {operation: getMe}   # your API's operation that returns the current user\n" +
				"  oauth: {sign_in: {with: api_key}}   # people type their key on a consent page",
		})
	}
	address := s.URL
	if !isPublic(s.URL) {
		address = "https://mcp.example.com/mcp"
		g.Obstacles = append(g.Obstacles, Step{
			"ChatGPT connects from the internet, so it needs a public https URL, and " + s.URL + " is not one.",
			"server:\n  public_url: " + address + "   # of a proxy or a tunnel that leads here",
		})
	}
	authentication := "OAuth"
	if !s.OAuth && !s.takesKey() {
		authentication = "no authentication"
	}
	g.add("In ChatGPT's settings, turn on developer mode and add a connector with "+authentication+" and this URL:", address)
	return g, nil
}

// isPublic reports whether, going by its look, a hosted assistant can reach the URL.
func isPublic(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" {
		return false
	}
	if ip, err := netip.ParseAddr(u.Hostname()); err == nil {
		return ip.IsGlobalUnicast() && !ip.IsPrivate()
	}
	labels := strings.Split(strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), ".")
	return len(labels) > 1 && !slices.Contains([]string{"localhost", "local", "internal", "lan", "arpa"}, labels[len(labels)-1])
}
