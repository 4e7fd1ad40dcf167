package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

const (
	newName   = "Apache/Incubator-MXNet"
	whatToSay = `renamed or transferred.*spec\.repository.*from=apache/mxnet to=apache/incubator-mxnet`
)

// renaming is a world whose repository has a pull request that has passed, and is held.
type renaming struct {
	*world
	held      pull
	newcomers sync.Map // the *github.Server that has taken each former name
}

func newRenaming(t *testing.T, database, resync string) *renaming {
	return renamingIn(newWorld(t, oneJob), database, resync)
}

func renamingIn(w *world, database, resync string) *renaming {
	r := &renaming{world: w}
	r.database, r.flags = database, []string{"--resync", resync}
	// Not through openapi.Check: GitHub's description leaves out its redirects, and where they lead.
	r.toGitHub = &wire{next: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		server := r.github
		r.newcomers.Range(func(name, newcomer any) bool {
			if strings.HasPrefix(request.URL.Path+"/", fmt.Sprint("/repos/", name, "/")) {
				server = newcomer.(*github.Server)
			}
			return true
		})
		server.ServeHTTP(w, request)
	})}
	r.githubURL = r.host(r.toGitHub)
	return r
}

func (r *renaming) hold() {
	r.awaitFirstRound()
	r.held = r.green()
	r.held.say("committer", "@bot hold")
	r.held.awaitStatus(gate, "pending", "Held")
	r.held.awaitSummary("Held")
}

// configure writes a config with a project for each of these names.
func (r *renaming) configure(names ...string) {
	var projects []string
	for _, name := range names {
		projects = append(projects, strings.Replace(header, repository, name, 1)+oneJob)
	}
	testenv.OK(r.t, os.WriteFile(r.config, []byte(strings.Join(projects, "---\n")), 0o600))
}

// takeOldName has another repository take it, with a pull request of the held one's number.
func (r *renaming) takeOldName() pull {
	other := &world{t: r.t, github: github.New(github.Options{Repository: repository, ID: 42, Token: githubToken, Login: bot, Secret: secret})}
	other.github.SetPermission("committer", "write")
	pr := other.open(github.NewPR{SHA: strings.Repeat("ab", 20), Draft: true})
	other.github.OnDelivery(r.deliver)
	r.newcomers.Store(repository, other.github)
	return pr
}

// assertWhole checks that the pull request has its hold, its pass and its one summary.
func (r *renaming) assertWhole() {
	r.t.Helper()
	r.held.settle()
	r.held.awaitStatus(gate, "pending", "Held")
	r.held.say("committer", "@bot unhold")
	r.held.awaitStatus(gate, "success", "")
	equal(r.t, "summaries", len(r.held.marked("summary")), 1)
	r.awaitBuilds(1)
}

func (r *renaming) audit(name string) string {
	record, errs, _ := invocation{}.run(r.t, "audit", "--database", r.database, fmt.Sprint(name, "#", r.held.number))
	return record + errs
}

func onBothDatabases(t *testing.T, test func(t *testing.T, database string)) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, database string) { t.Parallel(); test(t, database) })
}

func TestARenameIsFollowedBeforeAndAfterTheConfigIsEdited(t *testing.T) {
	for name, lost := range map[string]string{"with its delivery": "", "without its delivery": "its own", "with no deliveries": "all"} {
		t.Run(name, func(t *testing.T) {
			onBothDatabases(t, func(t *testing.T, database string) {
				r := newRenaming(t, database, map[bool]string{true: "200ms", false: "1h"}[lost == "all"])
				p := r.start()
				r.hold()
				r.deaf.Store(lost != "")
				r.github.Rename(newName)
				if r.deaf.Store(lost == "all"); lost == "" {
					p.awaitLog(t, whatToSay)
				}
				between := r.held.comment("author", "@bot help")
				r.held.awaitReply(between)
				p.awaitLog(t, whatToSay)

				r.configure(newName)
				p.awaitLog(t, "config reloaded")
				r.assertWhole()
				equal(t, "replies", len(r.held.marked(between)), 1)
				contains(t, r.audit(newName), "committer: hold")
				contains(t, r.page("/projects/apache/incubator-mxnet/pulls/1"), "unhold")
			})
		})
	}
}

func TestARenameAndAnEditWhileStopped(t *testing.T) {
	for _, format := range []int{2, 3} {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) {
			onBothDatabases(t, func(t *testing.T, database string) {
				r := newRenaming(t, database, "1h")
				p := r.start()
				r.hold()
				if p.end(syscall.SIGTERM); format == 2 { // which did not record the id
					testenv.Execute(t, database, `UPDATE repositories SET github_id = 0, github_name = ''`)
				}
				r.github.Rename(newName)
				missed := r.held.comment("author", "@bot help")
				awaitNextSecond(t) // so that a first start would take it for history
				r.configure(newName)

				r.toGitHub.breaks("", "", always, answers(http.StatusBadGateway))
				r.start()
				early := r.held.comment("committer", "@bot help")
				r.toGitHub.mend()
				r.held.awaitReply(early)
				r.held.awaitReply(missed)
				r.assertWhole()
			})
		})
	}
}

func TestARepositoryThatTakesTheOldNameInheritsNothing(t *testing.T) {
	for _, when := range []string{"stopped", "deliveries arrive", "deliveries are lost"} {
		t.Run("while "+when, func(t *testing.T) {
			onBothDatabases(t, func(t *testing.T, database string) {
				r := newRenaming(t, database, map[bool]string{true: "200ms", false: "1h"}[when == "deliveries are lost"])
				p := r.start()
				r.hold()
				if when == "stopped" {
					p.end(syscall.SIGTERM)
				}
				r.deaf.Store(true)
				r.github.Rename(newName)
				other := r.takeOldName()
				r.deaf.Store(when == "deliveries are lost")
				between := r.held.comment("author", "@bot help")
				if when == "stopped" {
					p = r.start()
				}
				p.awaitLog(t, `another repository has taken.*spec\.repository`)

				contains(t, other.say("committer", "@bot run ci"), "triggered")
				other.awaitStatus("unit", "pending", "Building")
				r.finish("", "SUCCESS")
				other.awaitStatus(gate, "success", "")
				equal(t, "the other's replies to a comment that is not its own", len(other.marked(between)), 0)
				equal(t, "the other's record has the hold", strings.Contains(r.audit(repository), "hold"), false)

				r.configure(repository, newName)
				r.held.awaitReply(between)
				r.held.settle()
				r.held.awaitStatus(gate, "pending", "Held")
				r.held.say("committer", "@bot unhold")
				r.held.awaitStatus(gate, "success", "")
				equal(t, "summaries", len(r.held.marked("summary")), 1)
				r.awaitBuilds(2)
			})
		})
	}
}

func TestAReplicaWithTheOldConfigLeavesARenamedRepositoryAlone(t *testing.T) {
	t.Parallel()
	r := newRenaming(t, testenv.Postgres(t), "200ms")
	r.start()
	r.hold()
	oldConfig := r.config
	r.github.Rename(newName)
	r.config = writeFile(t, "jobs.yaml", "")
	r.configure(newName)
	r.start().awaitLog(t, "records have moved")

	// This one starts late with the old config, and gets the deliveries.
	r.config = oldConfig
	r.start()
	r.assertWhole()
}

func TestAFormerNameBesideThePresentOneIsNotServed(t *testing.T) {
	t.Parallel()
	r := newRenaming(t, t.TempDir()+"/ci-bot.db", "200ms")
	p := r.start()
	r.hold()
	r.github.Rename(newName)
	r.configure(repository, newName)
	p.awaitLog(t, `not served.*spec\.repository.*from=apache/mxnet to=apache/incubator-mxnet`)
	r.assertWhole()
}

func TestAnAppFollowsATransfer(t *testing.T) {
	for _, private := range []bool{false, true} {
		t.Run(fmt.Sprint("private ", private), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, oneJob)
			w.github = github.New(github.Options{Repository: repository, Private: private, Login: "robot[bot]", Secret: secret,
				App: github.App{ID: 7, Slug: "robot", Key: &testenv.Must(appKey())(t).PublicKey, Installation: 1}})
			r := renamingIn(w, w.database, "200ms")
			r.flags = append(r.flags, "--github-app-id", "7")
			p := r.startAsApp(t)
			r.awaitFirstRound()
			pr := r.openPR()
			pr.awaitStatus("unit", "pending", "Building")

			r.github.Transfer("dmlc/mxnet", 2)
			p.awaitLog(t, `renamed or transferred.*to=dmlc/mxnet`)
			r.finish("", "SUCCESS")
			pr.awaitStatus(gate, "success", "")
			r.configure("dmlc/mxnet")
			p.awaitLog(t, "records have moved")
			pr.comment("author", "@bot hold")
			pr.awaitStatus(gate, "pending", "Held")
			r.awaitBuilds(1)
		})
	}
}

func TestAnIdleRepositoryIsNotAskedForItsID(t *testing.T) {
	t.Parallel()
	r := newRenaming(t, t.TempDir()+"/ci-bot.db", "100ms")
	p := r.start()
	r.awaitRounds(2)
	for _, renamed := range []bool{false, true} {
		if renamed {
			r.github.Rename(newName)
			p.awaitLog(t, whatToSay)
			r.awaitRounds(2)
		}
		reads := func() int { return r.toGitHub.count("GET", repository) - r.toGitHub.count("GET", repository+"/") }
		charged, read := r.github.Usage().Charged, reads()
		r.awaitRounds(5)
		equal(t, "requests charged", r.github.Usage().Charged, charged)
		equal(t, "readings of the repository", reads(), read)
	}
}

func TestAnOldNameThatLeadsNowhere(t *testing.T) {
	t.Parallel()
	r := newRenaming(t, t.TempDir()+"/ci-bot.db", "200ms")
	p := r.start()
	r.hold()
	r.github.Rename(newName)
	p.awaitLog(t, whatToSay)
	r.toGitHub.breaks("", "/repos/"+repository, always, answers(http.StatusNotFound)) // a private repository has taken it
	between := r.held.comment("author", "@bot help")
	p.awaitLog(t, `no repository of this name.*spec\.repository.*lastKnownAs=apache/incubator-mxnet`)
	r.configure(newName)
	r.held.awaitReply(between)
	p.awaitLog(t, "records have moved")
	r.assertWhole()
}
