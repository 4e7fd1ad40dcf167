package jenkins

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// jobPath turns "a/b" into "/job/a/job/b/".
func jobPath(job string) string {
	var path strings.Builder
	for part := range strings.SplitSeq(job, "/") {
		path.WriteString("/job/" + url.PathEscape(part))
	}
	return path.String() + "/"
}

func buildPath(job string, number int) string { return fmt.Sprintf("%s%d/", jobPath(job), number) }

// BuildID names a build or, with a configuration such as "compiler=gcc,os=linux", one run of a matrix project's build.
type BuildID struct {
	Job           string
	Number        int
	Configuration string
}

func (id BuildID) String() string {
	return fmt.Sprintf("build %d of %s", id.Number, describeJob(id.fullName()))
}

// fullName is what Jenkins calls the job or the configuration.
func (id BuildID) fullName() string { return strings.TrimSuffix(id.Job+"/"+id.Configuration, "/") }

// path puts the configuration before the number. In the other order, Jenkins redirects to an earlier build's run if
// this build has none.
func (id BuildID) path() string {
	if id.Configuration == "" {
		return buildPath(id.Job, id.Number)
	}
	return fmt.Sprintf("%s%s/%d/", jobPath(id.Job), url.PathEscape(id.Configuration), id.Number)
}

var (
	jobAddress   = regexp.MustCompile(`(?:^|/)((?:job/[^/]+/)+)(?:(\d+)/)?$`)
	queueAddress = regexp.MustCompile(`/queue/item/(\d{1,18})/?$`)
)

// locate reads the job's full name, and the build's number if there is one,
// from an address under any root.
func locate(address string) (job string, number int) {
	parsed, err := url.Parse(address)
	if err != nil {
		return "", 0
	}
	match := jobAddress.FindStringSubmatch(strings.TrimSuffix(parsed.EscapedPath(), "/") + "/")
	if match == nil {
		return "", 0
	}
	var names []string
	for i, part := range strings.Split(strings.TrimSuffix(match[1], "/"), "/") {
		if name, err := url.PathUnescape(part); i%2 == 1 && err == nil {
			names = append(names, name)
		}
	}
	number, _ = strconv.Atoi(match[2]) // 0 for a job's own address
	return strings.Join(names, "/"), number
}
