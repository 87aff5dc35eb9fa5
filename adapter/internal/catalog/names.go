package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"restmcp/openapi"
)

// maxName leaves room for the longest prefix that a client adds.
const maxName = 46

// words splits an identifier or prose into lower-case words, without accents.
func words(text string) []string {
	runes := slices.DeleteFunc([]rune(norm.NFKD.String(text)), func(r rune) bool { return r > unicode.MaxASCII && unicode.Is(unicode.Mn, r) })
	var all []string
	start := 0
	for i := 0; i <= len(runes); i++ {
		isWord := i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
		if isWord && !startsWord(runes, i) {
			continue
		}
		if i > start {
			all = append(all, strings.ToLower(string(runes[start:i])))
		}
		if start = i; !isWord {
			start++
		}
	}
	return all
}

// startsWord finds the humps of camel case: get|Pet, HTTP|Status, but not ID|s.
func startsWord(runes []rune, i int) bool {
	isLower := func(i int) bool { return i < len(runes) && unicode.IsLower(runes[i]) }
	if i == 0 || !unicode.IsUpper(runes[i]) {
		return false
	}
	return !unicode.IsUpper(runes[i-1]) || isLower(i+1) && (runes[i+1] != 's' || isLower(i+2))
}

func snakeCase(text string) string {
	isForeign := func(r rune) bool { return r > unicode.MaxASCII }
	return strings.Join(strings.FieldsFunc(strings.Join(words(text), " "), func(r rune) bool { return r == ' ' || isForeign(r) }), "_")
}

// defaultNames names every operation, whether it is served or not, so that
// neither their order nor the config changes a name.
func defaultNames(operations []*openapi.Operation) []string {
	names, shortened := make([]string, len(operations)), make([]string, len(operations))
	claims := map[string]int{}
	for i, op := range operations {
		names[i] = snakeCase(op.ID)
		if names[i] == "" {
			names[i] = snakeCase(op.Method + " " + op.Path)
		}
		if names[i] == "" || !unicode.IsLetter(rune(names[i][0])) {
			names[i] = "op_" + names[i]
		}
		// FastAPI ends each id in its path and method.
		shortened[i] = strings.TrimSuffix(names[i], "_"+snakeCase(op.Path+" "+op.Method))
		claims[shortened[i]]++
	}
	counts := map[string]int{}
	for i := range names {
		if claims[shortened[i]] == 1 {
			names[i] = shortened[i]
		}
		counts[names[i]]++
	}
	for i, op := range operations {
		if counts[names[i]] > 1 || len(names[i]) > maxName {
			names[i] = withHash(names[i], op)
		}
	}
	return names
}

func withHash(name string, op *openapi.Operation) string {
	sum := sha256.Sum256([]byte(op.Method + " " + op.Path))
	suffix := "_" + hex.EncodeToString(sum[:3])
	return strings.TrimRight(name[:min(len(name), maxName-len(suffix))], "_") + suffix
}

// serverName makes a short name of an API's title: "Gitea API" gives gitea.
func serverName(title string) string {
	const limit = 13
	name := ""
	for word := range strings.SplitSeq(snakeCase(strings.ToLower(title)), "_") {
		if slices.Contains([]string{"the", "api", "apis", "rest", "openapi", "swagger"}, word) {
			continue
		}
		longer := strings.TrimPrefix(name+"-"+word, "-")
		if len(longer) > limit && name != "" {
			break
		}
		name = longer[:min(len(longer), limit)]
	}
	if name == "" {
		return "api"
	}
	return name
}
