package e2e

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/openapi"
	"ci-bot/internal/testenv"
)

func TestChart(t *testing.T) {
	c := startCluster(t)
	for name, test := range map[string]func(*testing.T, *cluster){
		"four values install it":        fourValuesInstallIt,
		"SQLite outlives the release":   sqliteOutlivesTheRelease,
		"a move to PostgreSQL":          aMoveToPostgres,
		"replicas never get SQLite":     replicasNeverGetSQLite,
		"PostgreSQL is verified":        postgresIsVerified,
		"an App behind private CAs":     anAppBehindPrivateCAs,
		"the optional parts":            theOptionalParts,
		"awkward names and config text": awkwardNamesAndText,
		"signing in":                    signingIn,
		"faulty values":                 faultyValues,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, c) })
	}
}

func fourValuesInstallIt(t *testing.T, c *cluster) {
	s := c.site(t, "ci-bot", newWorld(t, oneJob))
	quietly(t, c.command("helm", append([]string{"lint", "--strict", chartFolder(t)}, s.values...)...))
	s.helm("install")
	equal(t, "objects", s.kinds(), "ConfigMap Deployment PersistentVolumeClaim Service")
	equal(t, "replicas", s.field("deployment", ".spec.replicas"), "1")
	equal(t, "strategy", s.field("deployment", ".spec.strategy.type"), "Recreate")
	equal(t, "the Service's targets", s.field("service", ".spec.ports[*].targetPort"), "webhook web")
	equal(t, "the Service's selector", s.field("service", ".spec.selector"), s.field("deployment", ".spec.selector.matchLabels"))

	spec := s.podSpec()
	off := func(setting *bool) bool { return setting != nil && !*setting }
	equal(t, "no token", off(spec.AutomountServiceAccountToken), true)
	equal(t, "no Service links", off(spec.EnableServiceLinks), true)
	equal(t, "a read-only root", spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem, true)
	for _, variable := range spec.Containers[0].Env {
		equal(t, variable.Name+" is empty", variable.Value == "" && variable.ValueFrom == nil, false)
	}

	// Admission enforces on Pods alone, and wants the account that a controller would have made.
	s.kubectl("create", "serviceaccount", "default")
	s.kubectl("create", "--dry-run=server", "--filename", writeFile(t, "pod.json",
		`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "ci-bot"}, "spec": `+s.field("deployment", ".spec.template.spec")+"}"))
}

func sqliteOutlivesTheRelease(t *testing.T, c *cluster) {
	w := newWorld(t, manual+oneJob)
	s := c.site(t, "ci-bot", w)
	s.values = append(s.values, "--set", "github.url="+w.githubURL)
	s.helm("install")
	p := s.startPod(w)
	pr := w.openPR()
	contains(t, pr.say("author", "@bot run ci [unit]"), "successfully triggered : [unit]")
	w.awaitBuilds(1)

	testenv.OK(t, os.WriteFile(w.config, []byte(header+manual+twoJobs), 0o600))
	s.helm("upgrade")
	equal(t, "the Deployment's generation after a change of config", s.field("deployment", ".metadata.generation"), "1")
	p.syncConfigMaps()
	w.awaitMetric(`ci_bot_config_reloads_total{result="success"} 1`)
	contains(t, pr.say("author", "@bot help"), "`gpu`")

	equal(t, "exit code", p.end(syscall.SIGTERM), 0)
	s.uninstall()
	equal(t, "what is left", s.kinds(), "PersistentVolumeClaim")
	w.finish("", "SUCCESS")
	s.helm("install")
	s.startPod(w)
	pr.awaitStatus("unit", "success", "")
	equal(t, "claims", len(s.claims), 1)
	w.awaitBuilds(1)
}

func aMoveToPostgres(t *testing.T, c *cluster) {
	w, database := newWorld(t, manual+oneJob), testenv.Postgres(t)
	s := c.site(t, "ci-bot", w)
	s.values = append(s.values, "--set", "github.url="+w.githubURL)
	s.setSecret("CI_BOT_GITHUB_TOKEN="+githubToken, "CI_BOT_DATABASE="+database)
	contains(t, s.helm("install"), "not used until you set database=postgres")
	runs := func(pods string) {
		s.kubectl("patch", "deployment", "ci-bot", "--subresource=status", "--patch", `{"status": {"replicas": `+pods+`}}`)
	}
	runs("1")
	contains(t, s.refused("upgrade", "--set", "database=postgres,replicas=3"), "Pods still run on sqlite")
	s.helm("upgrade", "--set", "replicas=0")
	runs("0")
	s.helm("upgrade", "--set", "database=postgres,replicas=3")
	equal(t, "objects", s.kinds(), "ConfigMap Deployment PodDisruptionBudget PersistentVolumeClaim Service")
	equal(t, "replicas", s.field("deployment", ".spec.replicas"), "3")
	equal(t, "strategy", s.field("deployment", ".spec.strategy.type"), "RollingUpdate")
	equal(t, "the budget's selector", s.field("pdb", ".spec.selector"), s.field("deployment", ".spec.selector"))
	equal(t, "the Deployment shows the URL", strings.Contains(s.field("deployment", ""), database), false)

	first := s.startPod(w)
	pr := w.openPR()
	contains(t, pr.say("author", "@bot run ci"), "triggered")
	s.startPod(w)
	equal(t, "exit code", first.end(syscall.SIGTERM), 0)
	pr.passAll()
	w.awaitBuilds(1)
	equal(t, "claims in use", len(s.claims), 0)

	s.helm("upgrade", "--set", "database=sqlite")
	equal(t, "objects after a move back", s.kinds(), "ConfigMap Deployment PersistentVolumeClaim Service")
	equal(t, "strategy after a move back", s.field("deployment", ".spec.strategy.type"), "Recreate")
}

func replicasNeverGetSQLite(t *testing.T, c *cluster) {
	w := newWorld(t, oneJob)
	s := c.site(t, "ci-bot", w)
	contains(t, s.refused("install", "--set", "replicas=2"), "SQLite serves one replica", "database=postgres")
	s.values = append(s.values, "--set", "database=postgres,replicas=2,github.url="+w.githubURL)
	contains(t, s.refused("install"), "lacks the key CI_BOT_DATABASE")

	// "helm template" cannot see the Secret, so it is for the Pod to fail.
	s.kubectl("apply", "--filename", writeFile(t, "rendered.yaml", s.helm("template")))
	for _, path := range []string{"/tmp/ci-bot.db", "/var/lib/ci-bot/ci-bot.db"} {
		s.setSecret("CI_BOT_GITHUB_TOKEN="+githubToken, "CI_BOT_DATABASE="+path)
		why := s.refused("install")
		contains(t, why, "must be a postgres:// URL")
		equal(t, "the refusal shows the value", strings.Contains(why, path), false)
		s.launchPod().awaitLog(t, "ci-bot: open the database")
	}
}

func anAppBehindPrivateCAs(t *testing.T, c *cluster) {
	w := newWorld(t, oneJob)
	// Helm reads a number in a file as a float, and would print this one as 1.234567e+06.
	values := writeFile(t, "values.yaml", "github: {appID: 1234567}\n")
	w.github = github.New(github.Options{Repository: repository, Secret: secret,
		App: github.App{ID: 1234567, Slug: "robot", Key: &testenv.Must(appKey())(t).PublicKey, Installation: 1}})
	w.github.OnDelivery(w.deliver)
	githubURL, githubCA := hostTLS(t, http.StripPrefix("/api/v3", openapi.Check(t, w.github)))
	jenkinsURL, jenkinsCA := hostTLS(t, w.toJenkins)
	w.jenkinsURL = jenkinsURL + "/jenkins"

	s := c.site(t, "ci-bot", w)
	s.values = append(s.values, "--values", values, "--set", "github.url="+githubURL+"/api/v3", "--set-file", "ca.github="+githubCA)
	contains(t, s.refused("install"), "lacks the key CI_BOT_GITHUB_APP_KEY")
	s.setSecret("CI_BOT_GITHUB_TOKEN="+githubToken, "CI_BOT_GITHUB_APP_KEY="+appKeyText(t))
	s.helm("install")
	before := s.field("deployment", ".spec.template.metadata.annotations")
	s.helm("upgrade", "--set-file", "ca.jenkins="+jenkinsCA)
	equal(t, "a change of certificates makes new Pods", s.field("deployment", ".spec.template.metadata.annotations") != before, true)
	s.startPod(w)
	w.green()
}

func theOptionalParts(t *testing.T, c *cluster) {
	s := c.site(t, "bot", newWorld(t, oneJob))
	s.kubectl("apply", "--filename", "testdata/chart/operator.yaml")
	await(t, "the operator's kinds", func() bool { return c.command("kubectl", "get", "servicemonitors,prometheusrules").Run() == nil })
	s.values = append(s.values, "--values", "testdata/chart/options.yaml")
	s.helm("install")
	equal(t, "objects", s.kinds(), "ConfigMap Deployment Ingress NetworkPolicy Service")
	equal(t, "the Ingress's paths", s.field("ingress", ".spec.rules[*].http.paths"),
		`[{"backend":{"service":{"name":"bot-ci-bot","port":{"name":"webhook"}}},"path":"/webhook","pathType":"Exact"}]`)
	equal(t, "the scrape", s.field("servicemonitor", ".spec.endpoints"), `[{"path":"/metrics","port":"web"}]`)
	equal(t, "the ServiceMonitor's label", s.field("servicemonitor", ".metadata.labels.release"), "prometheus")
	contains(t, s.field("prometheusrule", ".spec.groups[0].rules"), `"alert":"CiBotDown"`, "{{ $labels.service }}")
	contains(t, s.field("deployment", ".spec.template"), `"image":"registry.example.org/ci-bot:1.2.3"`, `"claimName":"mine"`,
		`{"name":"CI_BOT_PUBLIC_URL","value":"https://dashboard.example.org/$$(x)"}`, `{"name":"CI_BOT_RETENTION","value":"30d"}`,
		`"imagePullSecrets":[{"name":"pull"}]`, `"nodeSelector":{"pool":"ci"}`, `"tolerations":[{"key":"ci"`, `"team":"ci"`)
	equal(t, "a user that the cluster assigns", s.field("deployment", ".spec.template.spec.securityContext.runAsUser"), "")

	const webhookIsOpen = `[{"ports":[{"port":"webhook","protocol":"TCP"}]}`
	equal(t, "rules", s.field("networkpolicy", ".spec.ingress"), webhookIsOpen+`,{"from":[{"podSelector":{}}],"ports":[{"port":"web","protocol":"TCP"}]}]`)
	s.helm("upgrade", "--set-json", "networkPolicy.webFrom=[]")
	equal(t, "rules with no peers", s.field("networkpolicy", ".spec.ingress"), webhookIsOpen+"]")
	s.helm("upgrade", "--set", "separateMetricsPort=true", "--set-json", "networkPolicy.webFrom=[]")
	equal(t, "the scrape of a separate port", s.field("servicemonitor", ".spec.endpoints"), `[{"path":"/metrics","port":"metrics"}]`)
	equal(t, "its rule", s.field("networkpolicy", ".spec.ingress"), webhookIsOpen+`,{"from":[{"podSelector":{}}],"ports":[{"port":"metrics","protocol":"TCP"}]}]`)
	s.uninstall()
	equal(t, "what is left", s.kinds()+s.field("servicemonitor", ".kind"), "")
}

func signingIn(t *testing.T, c *cluster) {
	w := newWorld(t, oneJob)
	s := c.site(t, "ci-bot", w)
	s.values = append(s.values, "--set", "github.url="+w.githubURL, "--set", "ingress.enabled=true,ingress.host=ci.example.org,ingress.dashboard=true")
	contains(t, s.refused("install"), "ingress.dashboard needs github.clientID")
	s.values = append(s.values, "--set", "github.clientID=client")
	contains(t, s.refused("install"), "publicURL is required", "followed by ingress.host")
	s.values = append(s.values, "--set", "publicURL=https://ci.example.org/")
	contains(t, s.refused("install"), "lacks the key CI_BOT_GITHUB_CLIENT_SECRET")
	s.setSecret("CI_BOT_GITHUB_TOKEN="+githubToken, "CI_BOT_GITHUB_CLIENT_SECRET="+clientSecret)
	contains(t, s.helm("install"), "https://ci.example.org/auth/callback")
	equal(t, "the Service's targets", s.field("service", ".spec.ports[*].targetPort"), "webhook web metrics")
	equal(t, "the Ingress's ports", s.field("ingress", ".spec.rules[*].http.paths[*].backend.service.port.name"), "webhook web")

	p := s.startPod(w)
	contains(t, w.page("/"), `href="https://ci.example.org/auth/sign-in"`)
	status, _ := get(t, w.dashboard()+"/metrics")
	equal(t, "the metrics beside the dashboard", status, http.StatusNotFound)
	_, metrics := get(t, "http://"+p.awaitLog(t, `metricsListen=(\S+)\n`)+"/metrics")
	contains(t, metrics, "ci_bot_commands_total")
}

func awkwardNamesAndText(t *testing.T, c *cluster) {
	text := "\ufeff" + strings.ReplaceAll("# {{ .Values }} <no value> \\u003c $(X) \t\"构建\" 🚀 \n---\n"+header+oneJob+"\n\n", "\n", "\r\n")
	for _, release := range []string{strings.Repeat("a", 53), "1.10", "true"} {
		w := newWorld(t, "")
		w.config = writeFile(t, "jobs.yaml", text)
		s := c.site(t, release, w)
		s.helm("install")
		equal(t, "the config of "+release, s.field("configmap", `.data.jobs\.yaml`), text)
	}
}

func faultyValues(t *testing.T, c *cluster) {
	s := c.site(t, "ci-bot", newWorld(t, oneJob))
	for set, why := range map[string]string{
		"replicaCount=2":       "replicaCount",
		"ingress.hostname=a":   "hostname",
		"database=mysql":       "'sqlite', 'postgres'",
		"ca.jenkins=ca.pem":    "--set-file ca.jenkins=",
		"ingress.enabled=true": "ingress.host is required",

		"jenkins.url=https://robot:" + jenkinsToken + "@ci.example.org": "with no user or password",
		"extraEnv[0].name=CI_BOT_DATABASE":                              "may not set CI_BOT_DATABASE",
		"database=postgres,extraEnv[0].name=CI_BOT_DATABASE":            "may not set CI_BOT_DATABASE",
		"database=postgres,replicas=2,extraEnv[0].name=CI_BOT_DRY_RUN":  "needs replicas=1",
	} {
		refusal := s.refused("template", "--set", set)
		contains(t, refusal, why)
		equal(t, "the refusal shows a token", strings.Contains(refusal, jenkinsToken), false)
	}
	s.values = nil
	contains(t, s.refused("template", "--set", "config=jobs.yaml"),
		"jenkins.url is required", "jenkins.user is required", "existingSecret is required", "use --set-file config=")
}
