package jenkins

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Parameter is a parameter that a job declares.
type Parameter struct {
	Name string
	// Type is "String" (the default), "Boolean", "Choice" or "Password". The
	// API does not show a password's value. Two more come from plugins: given a
	// value that is not among Choices, "ExtendedChoice" makes it empty, and "Git"
	// refuses the request.
	Type string
	// Default falls back, for a choice, to the first of Choices.
	Default string
	Choices []string
}

const (
	stringType   = "String"
	booleanType  = "Boolean"
	choiceType   = "Choice"
	passwordType = "Password"
	extendedType = "ExtendedChoice"
	gitType      = "Git"
)

// An invalidValue is a refusal that Jenkins shows on its error page.
type invalidValue string

func (v invalidValue) Error() string { return string(v) }

// Strings declares string parameters whose default is empty.
func Strings(names ...string) []Parameter {
	params := make([]Parameter, len(names))
	for i, name := range names {
		params[i] = Parameter{Name: name}
	}
	return params
}

func cloneParameters(params []Parameter) []Parameter {
	params = slices.Clone(params)
	for i := range params {
		params[i].Choices = slices.Clone(params[i].Choices)
	}
	return params
}

func (p Parameter) kind() string { return cmp.Or(p.Type, stringType) }

// A value is what one parameter is set to in one build.
type value struct{ name, kind, text string }

func (p Parameter) value(text string) value {
	if p.Type == booleanType {
		text = strconv.FormatBool(strings.EqualFold(text, "true"))
	}
	return value{name: p.Name, kind: p.kind(), text: text}
}

func (p Parameter) defaultValue() value {
	if p.Type == choiceType && p.Default == "" && len(p.Choices) > 0 {
		return p.value(p.Choices[0])
	}
	return p.value(p.Default)
}

func defaults(declared []Parameter) []value {
	values := make([]value, len(declared))
	for i, p := range declared {
		values[i] = p.defaultValue()
	}
	return values
}

// bind goes by the declarations and not by the form, as Jenkins does, which
// is why nobody hears about an undeclared parameter.
func bind(declared []Parameter, form url.Values) ([]value, error) {
	values := defaults(declared)
	for i, p := range declared {
		sent := form[p.Name]
		switch {
		case len(sent) == 0:
		case len(sent) > 1:
			return nil, fmt.Errorf("parameter %s has %d values", p.Name, len(sent))
		case p.Type == choiceType && !slices.Contains(p.Choices, sent[0]):
			return nil, fmt.Errorf("%q is not a choice for parameter %s", sent[0], p.Name)
		case p.Type == gitType && !slices.Contains(p.Choices, sent[0]):
			return nil, invalidValue(fmt.Sprintf("Parameter '%s' provided value '%s' is invalid", p.Name, sent[0]))
		case p.Type == extendedType && !slices.Contains(p.Choices, sent[0]):
			values[i] = p.value("")
		default:
			values[i] = p.value(sent[0])
		}
	}
	return values, nil
}

// sameValues ignores order.
func sameValues(a, b []value) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(v value) bool { return !slices.Contains(b, v) })
}

func valueMap(values []value) map[string]string {
	m := make(map[string]string, len(values))
	for _, v := range values {
		m[v.name] = v.text
	}
	return m
}
