package config

import "time"

// Policy is what callers may do. It only ever narrows what the API allows.
type Policy struct {
	MayConnect *Query          `yaml:"may_connect"`
	MayWrite   *Query          `yaml:"may_write"`
	OverLimit  string          `yaml:"over_limit"`
	Language   *Query          `yaml:"language"`
	Plan       *Query          `yaml:"plan"`
	PlansPage  Text            `yaml:"plans_page"`
	Bulk       Text            `yaml:"bulk"`
	TimeZone   string          `yaml:"time_zone"`
	Plans      []Plan          `yaml:"plans"`
	Limits     []Limit         `yaml:"limits"`
	Lists      []List          `yaml:"lists"`
	Requires   []Requirement   `yaml:"requires"`
	Messages   map[string]Text `yaml:"messages"`
}

// A Plan is one tier of callers. Its Tools need this plan or a higher one.
type Plan struct {
	ID    string     `yaml:"id"`
	Name  Text       `yaml:"name"`
	Adds  []Text     `yaml:"adds"`
	Tools []Selector `yaml:"tools"`
}

// A Limit counts calls or Distinct values in a Window, bounds a Value, or counts what is Held.
type Limit struct {
	Name     string        `yaml:"name"`
	Tools    []Selector    `yaml:"tools"`
	Max      Max           `yaml:"max"`
	Window   time.Duration `yaml:"window"`
	Per      string        `yaml:"per"` // "credential", "everyone" or jq on the claims
	Distinct *Query        `yaml:"distinct"`
	Value    *Query        `yaml:"value"`
	Held     *Held         `yaml:"held"`
}

// Held is how to ask the API how many things a caller has.
type Held struct {
	Operation string `yaml:"operation"`
	Count     *Query `yaml:"count"`
}

// A Max is a bound by plan id or Anonymous. One for all callers has the key "".
type Max map[string]int

// Anonymous is the key in a Max for callers without a credential.
const Anonymous = "anonymous"

// A List is an array in a reply that plans see more or less of.
type List struct {
	Tools []Selector `yaml:"tools"`
	Items *Query     `yaml:"items"`
	Found *Query     `yaml:"found"`
	Max   Max        `yaml:"max"`
}

// A Requirement is a Claim that must be true, or an Argument that must have been SeenIn a reply.
type Requirement struct {
	Status   string     `yaml:"status"`
	Tools    []Selector `yaml:"tools"`
	Message  Text       `yaml:"message"`
	Claim    *Query     `yaml:"claim"`
	Argument *Query     `yaml:"argument"`
	SeenIn   *SeenIn    `yaml:"seen_in"`
}

// SeenIn is where a caller must have been shown a value, and how recently.
type SeenIn struct {
	Tools  []Selector    `yaml:"tools"`
	Values *Query        `yaml:"values"`
	Window time.Duration `yaml:"window"`
}

func (s *SeenIn) setDefaults() { s.Window = 24 * time.Hour }
