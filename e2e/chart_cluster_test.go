package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/testenv"
)

// cluster is a real Kubernetes API server on loopback. It has no nodes and no
// controllers, so it checks and stores objects, and runs no Pod.
type cluster struct {
	tools string
	env   []string // all that Helm and kubectl get, so they know of no other cluster
}

func startCluster(t *testing.T) *cluster {
	tools := testenv.Service(t, "CIBOT_TEST_KUBERNETES", "a folder with helm, kubectl, kube-apiserver and etcd")
	home, token := t.TempDir(), rand.Text()
	c := &cluster{tools: tools, env: []string{"HOME=" + home, "KUBECONFIG=" + filepath.Join(home, "kubeconfig")}}
	ports := freePorts(t, 3)
	clients, peers, api := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1], "https://127.0.0.1:"+ports[2]
	key := writeFile(t, "accounts.key", appKeyText(t))
	c.daemon(t, "etcd", "--data-dir", filepath.Join(home, "etcd"), "--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)
	c.daemon(t, "kube-apiserver", "--etcd-servers", clients, "--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1",
		"--secure-port", ports[2], "--cert-dir", home, "--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.96.0.0/24",
		"--token-auth-file", writeFile(t, "tokens.csv", token+",admin,admin,system:masters\n"), "--authorization-mode", "RBAC",
		"--service-account-key-file", key, "--service-account-signing-key-file", key, "--service-account-issuer", api)

	kubectl := func(args ...string) { quietly(t, c.command("kubectl", args...)) }
	kubectl("config", "set-cluster", "test", "--server", api, "--certificate-authority", filepath.Join(home, "apiserver.crt"))
	kubectl("config", "set-credentials", "test", "--token", token)
	kubectl("config", "set-context", "test", "--cluster", "test", "--user", "test")
	kubectl("config", "use-context", "test")
	awaitFor(t, 3*time.Minute, "the API server", func() bool { return c.command("kubectl", "get", "--raw", "/readyz").Run() == nil })
	return c
}

func freePorts(t *testing.T, count int) (ports []string) {
	for range count {
		listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
		defer listener.Close()
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

func (c *cluster) command(tool string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.tools, tool), args...)
	cmd.Env = c.env
	return cmd
}

func (c *cluster) daemon(t *testing.T, tool string, args ...string) {
	cmd, log := c.command(tool, args...), &syncBuffer{}
	cmd.Stdout, cmd.Stderr = log, log
	testenv.OK(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended already
		_ = cmd.Wait()         // the state tells how it ended
		if cmd.ProcessState.Exited() {
			t.Errorf("%s ended by itself:\n%s", tool, log)
		}
	})
}

// quietly runs a command, and takes a warning for an error.
func quietly(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var warnings bytes.Buffer
	cmd.Stderr = &warnings
	out, err := cmd.Output()
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &warnings)
	}
	return string(out)
}

// site is one release of the chart, in a namespace that enforces Pod Security "restricted".
type site struct {
	t                  *testing.T
	cluster            *cluster
	namespace, release string
	values             []string          // Helm's flags for the four required values
	claims             map[string]string // the folder that stands for each claim, by its uid
}

func (c *cluster) site(t *testing.T, release string, w *world) *site {
	s := &site{t: t, cluster: c, namespace: strings.ToLower(rand.Text()), release: release, claims: map[string]string{}}
	s.kubectl("create", "namespace", s.namespace)
	s.kubectl("label", "namespace", s.namespace, "pod-security.kubernetes.io/enforce=restricted", "pod-security.kubernetes.io/warn=restricted")
	s.values = []string{"--set", "jenkins.url=" + w.jenkinsURL, "--set", "jenkins.user=robot", "--set", "existingSecret=keys", "--set-file", "config=" + w.config}
	s.setSecret("CI_BOT_GITHUB_TOKEN=" + githubToken)
	return s
}

func (s *site) kubectl(args ...string) string {
	s.t.Helper()
	return quietly(s.t, s.cluster.command("kubectl", append([]string{"--namespace", s.namespace, "--warnings-as-errors"}, args...)...))
}

// setSecret replaces the Secret. It always holds the keys that every install needs.
func (s *site) setSecret(pairs ...string) {
	s.t.Helper()
	args := []string{"create", "secret", "generic", "keys"}
	for _, pair := range append(pairs, "CI_BOT_WEBHOOK_SECRET="+secret, "CI_BOT_JENKINS_TOKEN="+jenkinsToken) {
		args = append(args, "--from-literal", pair)
	}
	s.kubectl("delete", "secret", "keys", "--ignore-not-found")
	s.kubectl(args...)
}

// chartFolder looks at the files, to make Go's test cache depend on them.
func chartFolder(t *testing.T) string {
	folder := filepath.Join(testenv.Root(t), "deploy", "helm")
	testenv.OK(t, filepath.Walk(folder, func(_ string, _ os.FileInfo, err error) error { return err }))
	return folder
}

func (s *site) helmCommand(verb string, flags ...string) *exec.Cmd {
	args := append([]string{verb, s.release, chartFolder(s.t), "--namespace", s.namespace}, s.values...)
	return s.cluster.command("helm", append(args, flags...)...)
}

func (s *site) helm(verb string, flags ...string) string {
	s.t.Helper()
	return quietly(s.t, s.helmCommand(verb, flags...))
}

// refused returns why Helm failed.
func (s *site) refused(verb string, flags ...string) string {
	s.t.Helper()
	out, err := s.helmCommand(verb, flags...).CombinedOutput()
	if err == nil {
		s.t.Errorf("helm %s took %q", verb, flags)
	}
	return string(out)
}

func (s *site) uninstall() {
	s.t.Helper()
	quietly(s.t, s.cluster.command("helm", "uninstall", s.release, "--namespace", s.namespace))
}

// kinds names what the namespace holds, but for Secrets.
func (s *site) kinds() string {
	s.t.Helper()
	// With no controller to clear its finalizer, a deleted claim is still listed.
	equal(s.t, "when the claim was deleted", s.field("pvc", ".metadata.deletionTimestamp"), "")
	return s.kubectl("get", "configmap,deployment,ingress,networkpolicy,pdb,pvc,service", "--output", "jsonpath={.items[*].kind}")
}

// field reads from the namespace's one object of a kind.
func (s *site) field(kind, path string) string {
	s.t.Helper()
	return s.kubectl("get", kind, "--output", "jsonpath={.items[*]"+path+"}")
}

func stored[T any](s *site, kind, name string) (object T) {
	s.t.Helper()
	testenv.OK(s.t, json.Unmarshal([]byte(s.kubectl("get", kind, name, "--output", "json")), &object))
	return object
}
