package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ci-bot/internal/testenv"
)

// podSpec is as much of Kubernetes's type as these tests read.
type podSpec struct {
	AutomountServiceAccountToken, EnableServiceLinks *bool

	Containers []container
	Volumes    []volume
}

type container struct {
	Args []string
	Env  []struct {
		Name, Value string
		ValueFrom   *struct{ SecretKeyRef struct{ Name, Key string } }
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts    []struct{ Name, MountPath, SubPath string }
	SecurityContext struct{ ReadOnlyRootFilesystem bool }

	StartupProbe, LivenessProbe, ReadinessProbe probe
}

type probe struct{ HTTPGet struct{ Path, Port string } }

type volume struct {
	Name                  string
	ConfigMap             *struct{ Name string }
	PersistentVolumeClaim *struct{ ClaimName string }
}

func (s *site) podSpec() (spec podSpec) {
	s.t.Helper()
	testenv.OK(s.t, json.Unmarshal([]byte(s.field("deployment", ".spec.template.spec")), &spec))
	return spec
}

// pod does a kubelet's work: it runs the binary as the stored Deployment says.
// Only the paths, which move under a folder, and the ports differ.
type pod struct {
	*site
	*process
	container
	root       string
	configMaps map[string]string // the name of the one in each folder
}

func (s *site) launchPod() *pod {
	s.t.Helper()
	spec := s.podSpec()
	p := &pod{site: s, container: spec.Containers[0], root: s.t.TempDir(), configMaps: map[string]string{}}
	for _, mount := range p.VolumeMounts {
		equal(s.t, "the subPath of "+mount.Name, mount.SubPath, "")
		p.mount(spec.Volumes[slices.IndexFunc(spec.Volumes, func(v volume) bool { return v.Name == mount.Name })], p.root+mount.MountPath)
	}
	p.syncConfigMaps()
	p.process = launch(s.t, p.environment(), p.Args...)
	return p
}

// startPod starts a Pod, to which webhooks go once its probes pass.
func (s *site) startPod(w *world) *pod {
	s.t.Helper()
	p := s.launchPod()
	p.awaitReady(s.t)
	for _, probe := range []probe{p.StartupProbe, p.LivenessProbe, p.ReadinessProbe} {
		equal(s.t, "a probe's port", probe.HTTPGet.Port, "webhook")
		status, _ := get(s.t, p.url+probe.HTTPGet.Path)
		equal(s.t, "the status of "+probe.HTTPGet.Path, status, http.StatusOK)
	}
	w.bot.Store(p.process)
	return p
}

func (p *pod) mount(v volume, at string) {
	folder := p.t.TempDir()
	if v.ConfigMap != nil {
		p.configMaps[folder] = v.ConfigMap.Name
	} else if v.PersistentVolumeClaim != nil {
		uid := p.kubectl("get", "pvc", v.PersistentVolumeClaim.ClaimName, "--output", "jsonpath={.metadata.uid}")
		if p.claims[uid] == "" {
			p.claims[uid] = folder
		}
		folder = p.claims[uid]
	}
	testenv.OK(p.t, os.MkdirAll(filepath.Dir(at), 0o700))
	testenv.OK(p.t, os.Symlink(folder, at))
}

// syncConfigMaps writes a new folder, and swaps the link that the files point through.
func (p *pod) syncConfigMaps() {
	for folder, name := range p.configMaps {
		version, at := ".."+rand.Text(), func(name string) string { return filepath.Join(folder, name) }
		testenv.OK(p.t, os.Mkdir(at(version), 0o700))
		for key, text := range stored[struct{ Data map[string]string }](p.site, "configmap", name).Data {
			testenv.OK(p.t, os.WriteFile(at(version+"/"+key), []byte(text), 0o400))
			if err := os.Symlink("..data/"+key, at(key)); !os.IsExist(err) {
				testenv.OK(p.t, err)
			}
		}
		testenv.OK(p.t, os.Symlink(version, at("..data_tmp")))
		testenv.OK(p.t, os.Rename(at("..data_tmp"), at("..data")))
	}
}

func (p *pod) environment() (env []string) {
	values := map[string]string{}
	for _, variable := range p.Env {
		value := strings.ReplaceAll(variable.Value, "$$", "$")
		if variable.ValueFrom != nil {
			from := variable.ValueFrom.SecretKeyRef
			value = string(stored[struct{ Data map[string][]byte }](p.site, "secret", from.Name).Data[from.Key])
		}
		if strings.HasPrefix(value, "/") {
			value = p.root + value
		}
		values[variable.Name] = value
	}
	if values["CI_BOT_GITHUB_URL"] == "" {
		p.t.Fatal("this Pod would call the real GitHub")
	}
	testenv.Must(os.Stat(values["TMPDIR"]))(p.t) // only what is mounted is there
	ports := 2
	if values["CI_BOT_METRICS_LISTEN"] != "" {
		ports++
	}
	equal(p.t, "ports", len(p.Ports), ports)
	for _, port := range p.Ports {
		variable := map[string]string{"webhook": "CI_BOT_LISTEN", "web": "CI_BOT_WEB_LISTEN", "metrics": "CI_BOT_METRICS_LISTEN"}[port.Name]
		equal(p.t, variable, values[variable], fmt.Sprintf(":%d", port.ContainerPort))
		values[variable] = "127.0.0.1:0"
	}
	for name, value := range values {
		env = append(env, name+"="+value)
	}
	return env
}
