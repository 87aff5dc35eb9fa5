package catalog

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// nearestNames returns up to three of names, the likeliest first, for one that is not among them.
func nearestNames(unknown string, names []string) []string {
	const most = 3
	if len(unknown) > 4*maxName {
		return nil
	}
	unknown = snakeCase(unknown)
	distances := map[string]int{}
	var near []string
	for _, name := range names {
		plain := snakeCase(name)
		distance := levenshtein.ComputeDistance(unknown, plain)
		if unknown != "" && (strings.Contains(plain, unknown) || strings.Contains(unknown, plain)) {
			distance /= 3
		}
		if _, repeated := distances[name]; !repeated && (distance <= len(unknown)/2+1 || len(names) <= most) {
			near, distances[name] = append(near, name), distance
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return distances[a] - distances[b] })
	return near[:min(len(near), most)]
}

func didYouMean(unknown string, names []string) string {
	near := nearestNames(unknown, names)
	if len(near) == 0 {
		return ""
	}
	return `did you mean "` + strings.Join(near, `" or "`) + `"?`
}
