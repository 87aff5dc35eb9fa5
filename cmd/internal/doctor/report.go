package doctor

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// A Level says how much a finding matters.
type Level string

// The levels, from least to most.
const (
	OK      Level = "ok"
	Note    Level = "note"    // nothing is wrong, but the reader should know
	Warning Level = "warning" // clients connect, and some then do worse
	Error   Level = "error"   // a client cannot connect, or gets no tools
)

// A Finding is the outcome of one check. Its texts are single lines that are safe
// to print: they hold no credential and no control character.
type Finding struct {
	Level  Level
	Check  string
	Text   string
	Remedy string // empty only at level OK
}

const (
	maxQuote = 200 // characters of one value from the server
	maxNamed = 3   // values named in one finding
	// A value this long in the endpoint's query may be a key.
	minQuerySecret = 8
)

// A report collects findings, and cleans each on its way in.
type report struct {
	findings []Finding
	redactor *strings.Replacer
}

func newReport(token string, endpoint *url.URL) *report {
	secrets := []string{token}
	for _, values := range endpoint.Query() {
		secrets = append(secrets, slices.DeleteFunc(values, func(v string) bool { return len(v) < minQuerySecret })...)
	}
	var pairs []string
	for _, secret := range secrets {
		inJSON, _ := json.Marshal(secret) // A string always encodes.
		for _, form := range []string{
			printable(secret), strings.ToLower(secret), url.QueryEscape(secret), url.PathEscape(secret), string(inJSON[1 : len(inJSON)-1]),
			strings.ReplaceAll(secret, "/", `\/`), base64.RawStdEncoding.EncodeToString([]byte(secret)),
		} {
			if form != "" {
				pairs = append(pairs, form, "***")
			}
		}
	}
	return &report{redactor: strings.NewReplacer(pairs...)}
}

func (r *report) add(level Level, check, text, remedy string) {
	finding := Finding{level, check, r.clean(text), r.clean(remedy)}
	if !slices.Contains(r.findings, finding) {
		r.findings = append(r.findings, finding)
	}
}

func (r *report) pass(check, text string)         { r.add(OK, check, text, "") }
func (r *report) note(check, text, remedy string) { r.add(Note, check, text, remedy) }
func (r *report) warn(check, text, remedy string) { r.add(Warning, check, text, remedy) }
func (r *report) fail(check, text, remedy string) { r.add(Error, check, text, remedy) }

func (r *report) clean(text string) string { return r.redactor.Replace(printable(text)) }

// show shortens a value from the server. It cleans first, as a cut could leave half a credential.
func (r *report) show(value string) string {
	value = r.clean(value)
	if short := fmt.Sprintf("%.*s", maxQuote, value); short != value {
		return short + "..."
	}
	return cmp.Or(value, `""`)
}

// showSome names the first few values, and counts the rest.
func (r *report) showSome(values []string) string {
	var shown []string
	for _, value := range values[:min(len(values), maxNamed)] {
		shown = append(shown, r.show(value))
	}
	if len(values) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(values)-maxNamed)
	}
	return cmp.Or(strings.Join(shown, ", "), "nothing")
}

// printable makes text one line, without what a terminal would act on or hide.
func printable(text string) string {
	visible := strings.Map(func(c rune) rune {
		if unicode.IsPrint(c) || unicode.IsSpace(c) {
			return c
		}
		return -1
	}, text)
	return strings.Join(strings.Fields(visible), " ")
}
