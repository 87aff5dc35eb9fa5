package upstream

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	redacted = "[redacted]"
	// minSecret is the length below which a secret would match ordinary text.
	minSecret = 8
)

// Redact replaces each secret in text, however the API has escaped it.
func Redact(text string, secrets []string) string {
	if len(text) < minSecret {
		return text
	}
	return string(redact([]byte(text), secrets))
}

func redact(data []byte, secrets []string) []byte {
	for _, secret := range secrets {
		if len(secret) < minSecret || !mayHold(data, secret) {
			continue
		}
		if data = bytes.ReplaceAll(data, []byte(secret), []byte(redacted)); mayHold(data, secret) {
			data = spellings(secret).ReplaceAllLiteral(data, []byte(redacted))
		}
	}
	return data
}

// mayHold looks for each run of letters and digits in secret. No encoder escapes
// those, so nearly every reply is cleared by one fast scan.
func mayHold(data []byte, secret string) bool {
	for run := range strings.FieldsFuncSeq(secret, func(r rune) bool { return !isAlphanumeric(r) }) {
		if !bytes.Contains(data, []byte(run)) {
			return false
		}
	}
	return len(data) >= len(secret)
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

var namedEscapes = map[rune]string{' ': `\+|%2b`, '&': "&amp;", '<': "&lt;", '>': "&gt;", '"': "&quot;", '\'': "&apos;", '\t': `\\t`}

// spellings matches secret with any of its other characters percent-encoded, once
// or more, or escaped for JSON or HTML.
func spellings(secret string) *regexp.Regexp {
	var pattern strings.Builder
	for i, r := range secret {
		if isAlphanumeric(r) {
			pattern.WriteRune(r)
			continue
		}
		fmt.Fprintf(&pattern, `(?i:&#x0*%x;|&#0*%d;|`, r, r)
		_, size := utf8.DecodeRuneInString(secret[i:])
		for _, b := range []byte(secret[i : i+size]) {
			fmt.Fprintf(&pattern, "%%(?:25)*%02x", b)
		}
		pattern.WriteByte('|')
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&pattern, `\\+u%04x`, unit)
		}
		if named, ok := namedEscapes[r]; ok {
			pattern.WriteString("|" + named)
		}
		fmt.Fprintf(&pattern, `|\\*\x{%x})`, r)
	}
	return regexp.MustCompile(pattern.String())
}
