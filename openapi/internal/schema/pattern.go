package schema

import "regexp"

// javaScriptPattern matches the part of Go's syntax that JavaScript accepts too
// and reads alike, under the u flag that validators set. That flag forbids what
// people write most: needless escapes such as \_, and lone braces and brackets.
var javaScriptPattern = func() *regexp.Regexp {
	const (
		escapedChar = `\\(?:[$^\\.*+?()\[\]{}|/fnrtv]|x[0-9A-Fa-f]{2})`
		escapedSet  = `\\(?:[dDsSwW]|[pP]\{[A-Z][a-z]?\})`
		classChar   = `(?:[^\\\[\]-]|\\-|` + escapedChar + `)`
		class       = `\[\^?-?(?:` + classChar + `(?:-` + classChar + `)?|` + escapedSet + `)+-?\]`
		repeat      = `(?:(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??)?`
		atom        = `(?:[^$^\\*+?()\[\]{}|]|\)|` + escapedChar + `|` + escapedSet + `|` + class + `)`
		boundary    = `[$^|]|\\[bB]|\((?:\?:)?`
	)
	return regexp.MustCompile(`^(?:` + atom + repeat + `|` + boundary + `)*$`)
}()

// isJavaScriptPattern reports whether a pattern that Go compiles is safe to show.
// One that JavaScript rejects can cost a client the whole list of tools.
func isJavaScriptPattern(pattern string) bool { return javaScriptPattern.MatchString(pattern) }
