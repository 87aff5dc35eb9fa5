package doctor

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

const patternRemedy = `write it for JavaScript's u flag: no (?i), (?P<name>), \A, \z or [[:alpha:]], and no needless escape such as \_`

// The grammar of a regular expression in JavaScript, under the u flag that validators set.
const (
	escapedChar = `\\(?:[$^\\.*+?()\[\]{}|/fnrtv0]|c[A-Za-z]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|u\{[[:xdigit:]]+\})`
	escapedSet  = `\\(?:[dDsSwW]|[pP]\{[\w=]+\})`
	classMember = `[^\\\]]|\\[b-]|` + escapedChar + `|` + escapedSet
	class       = `\[(?:` + classMember + `)*\]`
	reference   = `\\[1-9]|\\k<[^>]+>`
	atom        = `(?:[^$^\\*+?()\[\]{}|]|\)|` + escapedChar + `|` + escapedSet + `|` + reference + `|` + class + `)`
	repeat      = `(?:(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??)?`
	boundary    = `[$^|]|\\[bB]|\((?:\?(?:[:=!]|<[=!]|<[\pL_$][\pL\d_$]*>))?`
)

var (
	patternToken = regexp.MustCompile(`^(?:` + atom + repeat + `|` + boundary + `)`)
	classToken   = regexp.MustCompile(classMember)
	classSet     = regexp.MustCompile(`^` + escapedSet)
)

// javaScriptRejects errs towards accepting: it does not check the names of
// Unicode properties, or that a back reference has its group.
func javaScriptRejects(pattern string) bool {
	depth := 0
	for pattern != "" {
		token := patternToken.FindString(pattern)
		switch {
		case token == "":
			return true
		case token[0] == '(':
			depth++
		case token[0] == ')':
			depth--
		}
		if depth < 0 || token[0] == '[' && hasBadRange(token[1:strings.LastIndex(token, "]")]) {
			return true
		}
		pattern = pattern[len(token):]
	}
	return depth != 0
}

// hasBadRange finds a range that runs backwards, or has a set at one end, as in [\w-.].
func hasBadRange(class string) bool {
	tokens := classToken.FindAllString(strings.TrimPrefix(class, "^"), -1)
	for i := 0; i+2 < len(tokens); i++ {
		if tokens[i+1] != "-" {
			continue
		}
		from, to := tokens[i], tokens[i+2]
		if classSet.MatchString(from) || classSet.MatchString(to) || utf8.RuneCountInString(from+to) == 2 && from > to {
			return true
		}
		i += 2
	}
	return false
}
