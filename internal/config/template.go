package config

import (
	"regexp"
	"strings"
)

// The parameters that ci-bot sends to a job that declares them.
const (
	ParamRun        = "CI_BOT_RUN"
	ParamVariant    = "CI_BOT_VARIANT"
	ParamRepository = "REPOSITORY"
	ParamPR         = "PR_NUMBER"
	ParamHeadSHA    = "HEAD_SHA"
	ParamBaseRef    = "BASE_REF"
	ParamBaseSHA    = "BASE_SHA"
	ParamCMakeArgs  = "CMAKE_ARGS"
)

var (
	standardParameters = []string{ParamRun, ParamVariant, ParamRepository, ParamPR, ParamHeadSHA, ParamBaseRef, ParamBaseSHA, ParamCMakeArgs}
	placeholders       = []string{"job", "ref", "pr", "sha", "base", "baseSha"}
	placeholderForm    = regexp.MustCompile(`(\$?)\{([A-Za-z0-9][\w.+-]*)\}`)
)

// AxisParameter names the parameter that carries an axis's value.
func AxisParameter(axis string) string {
	return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_", "+", "_").Replace(axis))
}

// IsMultibranch reports whether a Jenkins path names a job of a multibranch project.
func IsMultibranch(path string) bool { return strings.HasSuffix(path, "{ref}") }

// Fill replaces the placeholders that values has, and leaves the others.
// What it puts in is not searched for placeholders again.
func Fill(template string, values map[string]string) string {
	if !strings.Contains(template, "{") {
		return template
	}
	return placeholderForm.ReplaceAllStringFunc(template, func(match string) string {
		dollar, name, _ := strings.Cut(strings.TrimSuffix(match, "}"), "{")
		if value, ok := values[name]; ok {
			return dollar + value
		}
		return match
	})
}
