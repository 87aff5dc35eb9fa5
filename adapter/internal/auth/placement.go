package auth

import (
	"fmt"
	"net/http"
	"slices"

	"restmcp/config"
	"restmcp/openapi"
)

// A Placement is where one operation takes a key.
type Placement struct {
	openapi.Credential
	format string // with {key}; "" for the place's own convention
}

// Place decides where a key goes: where sendAs says, else in Authorization if the
// operation takes that or names nothing, else in a header, a cookie or the query.
func Place(accepted []openapi.Credential, sendAs config.SendAs) Placement {
	explicit := func(in, name string) Placement {
		if sendAs.Format == "" {
			sendAs.Format = "{key}"
		}
		return Placement{openapi.Credential{In: in, Name: name}, sendAs.Format}
	}
	switch {
	case sendAs.Header != "":
		return explicit("header", http.CanonicalHeaderKey(sendAs.Header))
	case sendAs.Query != "":
		return explicit("query", sendAs.Query)
	case sendAs.Cookie != "":
		return explicit("cookie", sendAs.Cookie)
	case len(accepted) == 0:
		return Placement{openapi.Credential{In: "header", Name: authorization}, sendAs.Format}
	}
	rank := func(c openapi.Credential) int {
		if c.In == "header" && c.Name == authorization {
			return -1
		}
		return slices.Index([]string{"header", "cookie", "query"}, c.In)
	}
	best := slices.MinFunc(accepted, func(a, b openapi.Credential) int { return rank(a) - rank(b) })
	best.Basic = best.Basic && len(accepted) == 1 && sendAs.Format == ""
	return Placement{best, sendAs.Format}
}

// PlaceToken decides where an OAuth token for the API goes.
func PlaceToken(accepted []openapi.Credential) Placement {
	p := Place(accepted, config.SendAs{})
	p.Basic = false
	return p
}

func (p Placement) String() string {
	place := fmt.Sprintf("the %s %s", p.In, p.Name)
	switch {
	case p.format != "" && p.format != "{key}":
		return fmt.Sprintf("%s, as %q", place, p.format)
	case p.Basic:
		return place + ", as HTTP Basic (the key is user:password)"
	default:
		return place
	}
}
