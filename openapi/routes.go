package openapi

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A route is a node in the tree of all path templates of one method. It shows
// when a path value would make a server run another operation.
type route struct {
	literals  map[string]*route
	mixed     []mixedRoute // such as {name}.json
	variable  *route
	path      string // of the operation that ends here
	exactness []int  // of each segment of that path
}

type mixedRoute struct {
	pattern *regexp.Regexp
	next    *route
}

// exactSegment ranks a literal above any segment with a variable, which ranks by
// how many literal characters it has.
const exactSegment = 1 << 20

// segments splits a decoded path as the laxest server would: at either slash,
// in any case, and ignoring empty segments.
func segments(path string) []string {
	return strings.FieldsFunc(strings.ToLower(path), func(r rune) bool { return r == '/' || r == '\\' })
}

func (d *Description) addRoute(method, path string) {
	if d.routes[method] == nil {
		d.routes[method] = &route{}
	}
	if t, err := parseTemplate(path); err == nil {
		d.routes[method].find(t).path = path
	}
}

// find returns the node of a template, and makes it if need be.
func (r *route) find(t template) *route {
	const variable = "\x00"
	path, _ := url.PathUnescape(strings.Join(t.literals, variable))
	var exactness []int
	for _, segment := range segments(path) {
		literals := strings.Split(segment, variable)
		switch fixed := len(segment) - len(literals) + 1; {
		case len(literals) == 1:
			r, exactness = r.literal(segment), append(exactness, exactSegment)
		case fixed == 0:
			if r.variable == nil {
				r.variable = &route{}
			}
			r, exactness = r.variable, append(exactness, 0)
		default:
			r, exactness = r.pattern(literals), append(exactness, fixed)
		}
	}
	r.exactness = exactness
	return r
}

func (r *route) literal(segment string) *route {
	if r.literals == nil {
		r.literals = map[string]*route{}
	}
	if r.literals[segment] == nil {
		r.literals[segment] = &route{}
	}
	return r.literals[segment]
}

func (r *route) pattern(literals []string) *route {
	for i := range literals {
		literals[i] = regexp.QuoteMeta(literals[i])
	}
	pattern := "(?s)^" + strings.Join(literals, ".+") + "$"
	i := slices.IndexFunc(r.mixed, func(m mixedRoute) bool { return m.pattern.String() == pattern })
	if i < 0 {
		i, r.mixed = len(r.mixed), append(r.mixed, mixedRoute{regexp.MustCompile(pattern), &route{}})
	}
	return r.mixed[i].next
}

// rival returns a route below r that fits the segments and that a server may
// prefer to own: it has another length, or is more exact at the first difference.
func (r *route) rival(own *route, rest []string) *route {
	if r == nil {
		return nil
	}
	if len(rest) == 0 {
		if r.path != "" && (len(r.exactness) != len(own.exactness) || slices.Compare(r.exactness, own.exactness) > 0) {
			return r
		}
		return nil
	}
	if found := r.literals[rest[0]].rival(own, rest[1:]); found != nil {
		return found
	}
	for _, m := range r.mixed {
		if m.pattern.MatchString(rest[0]) {
			if found := m.next.rival(own, rest[1:]); found != nil {
				return found
			}
		}
	}
	return r.variable.rival(own, rest[1:])
}
