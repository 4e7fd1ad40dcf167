package doctor

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
)

// jobOrProject returns the path of the variant's Jenkins job or, for a multibranch one, of its project.
func (v *checker) jobOrProject(variant *matrix.Variant) string {
	return strings.TrimSuffix(variant.Path(v.target()), "/{ref}")
}

var (
	openPlaceholder = regexp.MustCompile(`\{(ref|pr|sha|base|baseSha)\}`)
	twoStrategies   = regexp.MustCompile(`^PR-\d+-(head|merge)$`)
)

// jobs reads each job once, however many variants share it.
func (v *checker) jobs(ctx context.Context) {
	var paths []string
	byPath := map[string][]*matrix.Variant{}
	for _, variant := range v.project.Variants {
		path := v.jobOrProject(variant)
		if byPath[path] == nil {
			paths = append(paths, path)
		}
		byPath[path] = append(byPath[path], variant)
	}
	for _, path := range paths {
		entry, usable := v.job(ctx, path, byPath[path])
		built := entry
		if usable && entry.Kind == jenkins.Multibranch {
			built = v.builtPullRequest(ctx, entry)
		}
		for _, variant := range byPath[path] {
			if usable {
				v.parameters(variant, built)
			} else {
				v.unchecked("variant "+variant.Name, "its parameters and triggers", "see the line on job "+path)
			}
		}
		if !usable {
			continue
		}
		if len(built.Job.Parameters) > 0 {
			v.parameterTypes(ctx, built.Path, byPath[path])
		}
		v.commentParameters(built, byPath[path])
		v.triggers(ctx, entry, built.Path)
		v.overlaps(ctx, entry, built, byPath[path])
	}
}

func (v *checker) job(ctx context.Context, path string, variants []*matrix.Variant) (_ jenkins.Entry, usable bool) {
	topic := "job " + path
	if openPlaceholder.MatchString(path) {
		v.unchecked(topic, "its path depends on the pull request", "look in Jenkins at a job that the path leads to")
		return jenkins.Entry{}, false
	}
	plain := func(variant *matrix.Variant) bool { return !variant.Multibranch() }
	switch e, err := v.Jenkins.Entry(ctx, path); {
	case call.Is(err, call.Missing), call.Is(err, call.Denied):
		v.problem(topic, err.Error(), "correct jenkins.path, create the job, or grant Job/Read on it and its folders")
	case err != nil:
		v.unchecked(topic, err.Error(), tryAgain)
	case e.Kind == jenkins.Folder:
		v.problem(topic, "it is a folder", "make jenkins.path name a job in it")
	case e.Kind == jenkins.Multibranch && slices.ContainsFunc(variants, plain):
		v.problem(topic, "it is a multibranch project", "end jenkins.path in /{ref}")
	case e.Kind == jenkins.PlainJob && slices.ContainsFunc(variants, (*matrix.Variant).Multibranch):
		v.problem(topic, "it is not a multibranch project", "take /{ref} off jenkins.path")
	case e.Disabled, e.Kind == jenkins.PlainJob && !e.Job.Buildable:
		v.problem(topic, "it is disabled", "enable it in Jenkins")
	case slices.ContainsFunc(e.Children, twoStrategies.MatchString):
		v.problem(topic, "it names its jobs PR-n-head and PR-n-merge, not PR-n", "discover pull requests with one strategy, and delete the old jobs")
	default:
		v.ok(topic, "it exists and is enabled")
		return e, true
	}
	return jenkins.Entry{}, false
}

const (
	noJobHasRun = "no recent pull request's job has run"
	buildOne    = "build one in Jenkins, and run this again"
)

// builtPullRequest finds a recent pull request's job that has run, and so knows
// the Jenkinsfile's parameters. Without one, the entry has no path.
func (v *checker) builtPullRequest(ctx context.Context, project jenkins.Entry) jenkins.Entry {
	var numbers []int
	for _, name := range project.Children {
		if digits, ok := strings.CutPrefix(name, "PR-"); ok {
			if number, err := strconv.Atoi(digits); err == nil {
				numbers = append(numbers, number)
			}
		}
	}
	slices.SortFunc(numbers, func(a, b int) int { return cmp.Compare(b, a) })
	for _, number := range numbers[:min(len(numbers), sampled)] {
		if e, err := v.Jenkins.Entry(ctx, project.Path+"/PR-"+strconv.Itoa(number)); err == nil && e.Job.NextBuild > 1 {
			return e
		}
	}
	return jenkins.Entry{}
}

func (v *checker) parameters(variant *matrix.Variant, job jenkins.Entry) {
	topic := "variant " + variant.Name
	switch unfit := ci.Unfit(v.project, variant, job.Job, variant.Parameters(v.target())); {
	case unfit == "" && job.Path == "":
		v.ok(topic, "it needs no parameters")
	case unfit == "":
		v.ok(topic, job.Path+" declares the parameters that it needs")
	case job.Path == "":
		v.unchecked(topic, noJobHasRun+", so its parameters cannot be seen", buildOne)
	default:
		v.problem(topic, job.Path+" would not build what is asked for", unfit)
	}
}

// triggers checks whether Jenkins starts the job by itself. It looks at recent builds as well as the settings,
// since only builds show that another job starts this one, and the settings need Job/ExtendedRead.
func (v *checker) triggers(ctx context.Context, e jenkins.Entry, built string) {
	topic := "job " + e.Path
	triggers, unread := v.Jenkins.Triggers(ctx, e)
	remedy := "remove the trigger in Jenkins"
	if e.Kind == jenkins.Multibranch {
		remedy = `add "Suppress automatic SCM triggering" to its branch sources or its organisation folder, with a pattern that matches no pull request,`
		if built != "" && unread == nil && len(triggers) == 0 {
			var overridden bool
			if overridden, unread = v.Jenkins.OverridesSuppression(ctx, built); overridden {
				triggers, remedy = []string{jenkins.ByScan}, "remove overrideIndexTriggers(true) from the Jenkinsfile"
			}
		}
	}
	if built != "" {
		causes, err := v.Jenkins.UnaskedCauses(ctx, built)
		for _, cause := range causes {
			// Where the settings can be read, they are newer than any build.
			if unread != nil || cause == jenkins.ByUpstream {
				triggers = append(triggers, "a recent build's "+cause)
			}
		}
		unread = cmp.Or(unread, err)
	}
	switch expected := v.project.Trigger == config.TriggerJenkins; {
	case expected && len(triggers) > 0:
		v.ok(topic, "Jenkins starts it by itself, as trigger: jenkins expects ("+list(triggers)+")")
	case len(triggers) > 0:
		v.problem(topic, "Jenkins also starts it by itself ("+list(triggers)+")", remedy+" and stop other jobs from starting it, or set trigger: jenkins")
	case unread != nil:
		v.unchecked(topic, "whether Jenkins starts it by itself: "+unread.Error(), "grant Job/ExtendedRead, or look at its triggers in Jenkins")
	case expected:
		v.unchecked(topic, "trigger: jenkins expects Jenkins to start it, but no trigger or recent build shows that", "push to a pull request, and see that another job starts it")
	default:
		v.ok(topic, "it has no trigger of its own")
	}
}
