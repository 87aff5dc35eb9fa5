package catalog

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// An index ranks tools by BM25 over their words, weighted by where each stands.
type index struct {
	entries  []entry
	postings map[string][]posting // by stem
	terms    []string             // the keys of postings, sorted
}

type entry struct {
	tool       *Tool
	deprecated bool
	headline   float64 // the summed rarity of the words that name it
}

type posting struct {
	entry      int32
	weight     float32 // saturated
	inHeadline bool
}

// How much a word counts, by where it stands.
const (
	headlineWeight = 3.0 // the title and the name
	pathWeight     = 1.5
	tagWeight      = 1.0
	proseWeight    = 0.6
	argumentWeight = 0.4
	initialsWeight = 0.8 // "pr" for a title's "pull request"

	saturation = 1.2 // BM25's k1
	maxProse   = 400
)

// How much a word counts that only stands for the query's.
const (
	synonymShare = 0.6
	prefixShare  = 0.5
	typoShare    = 0.7
)

func literalSegments(path string) []string {
	return slices.DeleteFunc(strings.Split(path, "/"), func(segment string) bool { return strings.Contains(segment, "{") })
}

// A stemmer remembers stems, as an API repeats a small vocabulary.
type stemmer map[string]string

func (s stemmer) terms(text string) []string {
	terms := slices.DeleteFunc(words(text), isFiller)
	for i, word := range terms {
		if s[word] == "" {
			s[word] = stem(word)
		}
		terms[i] = s[word]
	}
	return terms
}

func newIndex(served []*candidate) *index {
	x := &index{postings: map[string][]posting{}}
	stems := stemmer{}
	for i, c := range served {
		x.entries = append(x.entries, entry{tool: c.tool, deprecated: c.operation.Deprecated})
		frequencies, headline := frequenciesOf(c, stems)
		for term, frequency := range frequencies {
			weight := frequency * (saturation + 1) / (frequency + saturation)
			x.postings[term] = append(x.postings[term], posting{int32(i), float32(weight), slices.Contains(headline, term)})
		}
	}
	x.terms = slices.Sorted(maps.Keys(x.postings))
	for _, term := range x.terms {
		for _, p := range x.postings[term] {
			if p.inHeadline {
				x.entries[p.entry].headline += x.rarity(term)
			}
		}
	}
	return x
}

// frequenciesOf counts a word once in each field: repeating it there says nothing more.
func frequenciesOf(c *candidate, stems stemmer) (frequencies map[string]float64, headline []string) {
	frequencies = map[string]float64{}
	add := func(weight float64, terms []string) {
		for _, term := range slices.Compact(slices.Sorted(slices.Values(terms))) {
			frequencies[term] += weight
		}
	}
	t, op := c.tool, c.operation
	title := stems.terms(t.title)
	name := stems.terms(cmp.Or(c.rule.Name, op.ID, t.Name))
	add(headlineWeight/2, title)
	add(headlineWeight/2, name)
	add(pathWeight, stems.terms(strings.Join(literalSegments(op.Path), " ")))
	add(tagWeight, stems.terms(strings.Join(op.Tags, " ")))
	add(proseWeight, stems.terms(t.description[:min(len(t.description), maxProse)]))
	add(argumentWeight, slices.DeleteFunc(stems.terms(t.Binding.Signature()), func(term string) bool { return typeWords[term] }))
	for i := 1; i < len(title); i++ {
		if initials := title[i-1][:1] + title[i][:1]; i > 1 && frequencies[initials] == 0 {
			frequencies[initials] = initialsWeight
		}
	}
	return frequencies, title
}

var typeWords = setOf("string integ number boolean object array")

func (x *index) rarity(term string) float64 {
	n := float64(len(x.postings[term]))
	return math.Log(1 + (float64(len(x.entries))-n+0.5)/(n+0.5))
}

// readings returns the terms that a word of a query may mean, each with its share.
func (x *index) readings(word string) map[string]float64 {
	const minPrefix, minTypo = 4, 5
	term := stem(word)
	readings := map[string]float64{}
	first, _ := slices.BinarySearch(x.terms, term)
	for i := first; len(term) >= minPrefix && i < len(x.terms) && strings.HasPrefix(x.terms[i], term); i++ {
		readings[x.terms[i]] = prefixShare
	}
	for end := minPrefix; end < len(term); end++ {
		if x.postings[term[:end]] != nil {
			readings[term[:end]] = prefixShare
		}
	}
	for _, synonym := range synonyms[term] {
		readings[synonym] = synonymShare
	}
	if singular := strings.TrimSuffix(word, "s"); len(singular) == 2 {
		readings[singular] = 1 // The stemmer leaves "prs" alone.
	}
	if x.postings[term] == nil && len(readings) == 0 && len(term) >= minTypo {
		for _, known := range x.terms {
			if known[0] == term[0] && levenshtein.ComputeDistance(known, term) == 1 {
				readings[known] = typoShare
			}
		}
	}
	readings[term] = 1
	return readings
}

// concepts returns the readings of each word of a query. Two words also count as
// one that the API writes together, such as "check out".
func (x *index) concepts(query []string) []map[string]float64 {
	const maxWords = 32
	var concepts []map[string]float64
	for i, word := range query[:min(len(query), maxWords)] {
		if isFiller(word) || slices.Contains(query[:i], word) {
			continue
		}
		readings := x.readings(word)
		if i > 0 {
			readings[stem(query[i-1]+word)] = 1
		}
		if i+1 < len(query) {
			readings[stem(word+query[i+1])] = 1
		}
		concepts = append(concepts, readings)
	}
	return concepts
}

type score struct{ words, headline float64 }

// rank returns the best tools for a query, best first.
func (x *index) rank(query string, limit int) []*Tool {
	asked := words(query)
	scores := make([]score, len(x.entries))
	for _, readings := range x.concepts(asked) {
		x.addConcept(scores, readings)
	}
	verb := slices.IndexFunc(asked, isVerb)

	var found []int
	totals := make([]float64, len(x.entries))
	for i, s := range scores {
		e := x.entries[i]
		// Of two tools with the query's words, the one whose title says little else is meant.
		totals[i] = s.words * (1 + 0.5*min(1, s.headline/max(e.headline, 1e-9)))
		if verb >= 0 && e.answersTo(asked[verb]) {
			totals[i] *= 1.3
		}
		if e.deprecated {
			totals[i] *= 0.8
		}
		if query == e.tool.Name || query == e.tool.Operation.ID {
			totals[i] = math.Inf(1)
		}
		if totals[i] > 0 {
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(totals[b], totals[a]) })
	tools := make([]*Tool, min(limit, len(found)))
	for i := range tools {
		tools[i] = x.entries[found[i]].tool
	}
	return tools
}

// addConcept credits each tool with its best reading of one word. A stand-in
// never counts as rarer than the word itself, or an odd synonym would win.
func (x *index) addConcept(scores []score, readings map[string]float64) {
	ceiling := math.Inf(1)
	for term, share := range readings {
		if share == 1 && x.postings[term] != nil {
			ceiling = min(ceiling, x.rarity(term))
		}
	}
	best := map[int32]score{}
	for term, share := range readings {
		rarity := x.rarity(term)
		worth := share * rarity
		if share < 1 {
			worth = share * min(rarity, ceiling)
		}
		for _, p := range x.postings[term] {
			s := best[p.entry]
			s.words = max(s.words, worth*float64(p.weight))
			if p.inHeadline {
				s.headline = max(s.headline, rarity*math.Sqrt(share))
			}
			best[p.entry] = s
		}
	}
	for entry, s := range best {
		scores[entry].words += s.words
		scores[entry].headline += s.headline
	}
}

func isVerb(word string) bool {
	for _, verbs := range verbsByMethod {
		if verbs[word] {
			return true
		}
	}
	return false
}

func (e entry) answersTo(verb string) bool {
	if !e.tool.Writes {
		return verbsByMethod["GET"][verb]
	}
	return verbsByMethod[e.tool.Operation.Method][verb]
}
