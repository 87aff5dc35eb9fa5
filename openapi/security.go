package openapi

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"restmcp/openapi/internal/document"
)

// A Credential is a place in a request that proves who is calling.
type Credential struct {
	In    string // "header", "query" or "cookie"
	Name  string
	Basic bool // HTTP Basic authentication
}

func schemeNames(security *openapi3.SecurityRequirements) []string {
	if security == nil {
		return nil
	}
	var names []string
	for _, requirement := range *security {
		names = append(names, slices.Sorted(maps.Keys(requirement))...)
	}
	return names
}

func credentials(doc *document.Document, schemeNames []string) []Credential {
	var places []Credential
	for _, name := range schemeNames {
		scheme := doc.Schemes[name]
		if scheme == nil || scheme.Type == "mutualTLS" {
			continue
		}
		place := Credential{In: inHeader, Name: "Authorization", Basic: scheme.Scheme == "basic"}
		if strings.EqualFold(scheme.Type, "apiKey") && scheme.Name != "" {
			place = Credential{In: scheme.In, Name: scheme.Name}
		}
		if place.In != inQuery && place.In != inCookie {
			place.In, place.Name = inHeader, http.CanonicalHeaderKey(place.Name)
		}
		if !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}
