package config

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Artifact is a set of rules for one file that a job's builds archive.
type Artifact struct {
	When      Map[string] `yaml:"when"`
	Path      string      `yaml:"path"`
	MaxSize   Size        `yaml:"maxSize"`
	MaxGrowth Growth      `yaml:"maxGrowth"`
	Exports   []string    `yaml:"exports"`
	Defines   []string    `yaml:"defines"`
	Link      bool        `yaml:"link"` // the summary links to the file

	// Child is the Jenkins job whose build archived the file, if that is a build that the variant's own started.
	Child string `yaml:"child"`
	// Configuration is the matrix project's run that archived it, such as "compiler=gcc,os=linux".
	Configuration string `yaml:"configuration"`
}

// Name tells the file apart from those with the same path in other children and configurations.
func (a Artifact) Name() string {
	return strings.Join(slices.DeleteFunc([]string{a.Child, a.Configuration, a.Path}, func(part string) bool { return part == "" }), " » ")
}

// AxisValues splits a matrix project's configuration into its "axis=value" pairs, sorted, and without spaces round
// their words.
func AxisValues(configuration string) (pairs []string) {
	for pair := range strings.SplitSeq(configuration, ",") {
		axis, value, _ := strings.Cut(pair, "=")
		pairs = append(pairs, strings.TrimSpace(axis)+"="+strings.TrimSpace(value))
	}
	slices.Sort(pairs)
	return pairs
}

// Applies reports whether the rules are for the variant with these axis values.
func (a Artifact) Applies(values Map[string]) bool { return holds(values, a.When) }

// Size is a number of bytes; zero for no limit.
type Size int64

func (s Size) String() string { return humanize.SIWithDigits(float64(s), 1, "B") }

func (s *Size) parse(text string) (problem string) {
	bytes, err := humanize.ParseBytes(text)
	// To the library, "1,5MB" is 15 MB.
	if err != nil || bytes == 0 || bytes > math.MaxInt64 || strings.Contains(text, ",") {
		return "expected a size above zero, such as 300MB or 1.5GiB"
	}
	*s = Size(bytes)
	return ""
}

// Growth is how much larger than on the base branch a file may be: a share, or a size.
type Growth struct {
	Text    string // as written; empty for no limit
	Percent float64
	Size    Size
}

// Allows reports whether a file may grow from one size to another.
func (g Growth) Allows(from, to int64) bool {
	return g.Text == "" || float64(to-from) <= float64(from)*g.Percent/100+float64(g.Size)
}

func (g *Growth) parse(text string) (problem string) {
	const expected = "expected a share or a size with its unit, such as 5% or 2MB"
	g.Text = text
	digits, isShare := strings.CutSuffix(text, "%")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	switch {
	case isShare && err == nil && number >= 0 && !math.IsInf(number, 0):
		g.Percent = number
	case isShare || err == nil || g.Size.parse(text) != "":
		return expected
	}
	return ""
}

// Failures says what is done about a failed build.
type Failures struct {
	Excerpts       bool     `yaml:"excerpts"`
	Infrastructure []string `yaml:"infrastructure"`
	Retries        int      `yaml:"retries"`
	RetryOn        []string `yaml:"retryOn" enum:"infrastructure,flaky"`
}

// The kinds of failure that can be retried.
const (
	RetryInfrastructure = "infrastructure"
	RetryFlaky          = "flaky"
)

// RetriesOn reports whether retryOn, or else its default, lists a kind of failure.
func (f Failures) RetriesOn(kind string) bool {
	return slices.Contains(f.RetryOn, kind) || f.RetryOn == nil && kind == RetryInfrastructure
}

// MaxRetries caps the automatic retries of one run.
const MaxRetries = 5

func (r *reader) failures(f *Failures) {
	f.Excerpts = f.Excerpts || !r.written(&f.Excerpts)
	if f.Retries > MaxRetries {
		r.fault(at(&f.Retries), "retries is over the limit of %d", MaxRetries)
	}
	if len(f.RetryOn) > 0 && !r.written(&f.Retries) {
		r.fault(at(&f.RetryOn), "retryOn needs retries, which says how often; try retries: 1")
	}
	for i, pattern := range f.Infrastructure {
		if expression, err := regexp.Compile(pattern); err != nil {
			r.fault(at(&f.Infrastructure[i]), "not a regular expression: %q", err.Error())
		} else if expression.MatchString("") {
			r.fault(at(&f.Infrastructure[i]), "this pattern matches every line")
		}
	}
}

func (r *reader) artifacts(p *Project, job *Job) {
	for i := range job.Artifacts {
		a := &job.Artifacts[i]
		r.combination(p, job, a.When)
		a.Path = strings.TrimPrefix(strings.ReplaceAll(a.Path, `\`, "/"), "./")
		if slices.ContainsFunc(strings.Split(a.Path, "/"), func(part string) bool { return strings.Trim(part, ".") == "" }) || strings.ContainsAny(a.Path, "*?") {
			r.fault(at(&a.Path, a), "an artifact needs the path of one file, relative to the build's archive, such as build/libmxnet.so")
		}
		r.placeholders(p, job, &a.Path)
		r.artifactSource(p, job, a)
	}
}

func (r *reader) artifactSource(p *Project, job *Job, a *Artifact) {
	if a.Child != "" {
		a.Child = strings.Trim(a.Child, "/")
		if strings.Contains(a.Child, "://") || slices.ContainsFunc(strings.Split(a.Child, "/"), func(part string) bool { return strings.Trim(part, ".") == "" }) {
			r.fault(at(&a.Child), "child needs a Jenkins job's full name, such as mxnet/build-library")
		}
		r.placeholders(p, job, &a.Child)
	}
	if a.Configuration != "" {
		if slices.ContainsFunc(AxisValues(a.Configuration), func(pair string) bool { return strings.HasPrefix(pair, "=") || strings.HasSuffix(pair, "=") }) {
			r.fault(at(&a.Configuration), "configuration needs a value for each of the matrix project's axes, such as compiler=gcc,os=linux")
		}
		r.placeholders(p, job, &a.Configuration)
	}
}
