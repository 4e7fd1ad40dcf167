package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

type step func(context.Context, *build) error

func (r *reader) steps(block *node) (steps []step) {
	for _, n := range block.body {
		steps = append(steps, r.step(n))
	}
	return steps
}

func (r *reader) step(n *node) step {
	switch n.text {
	case "deleteDir":
		r.call(n, n.text, nil)
		return func(_ context.Context, b *build) error { return b.deleteDir() }
	case "sh":
		script := r.call(n, n.text, signature{"": stringKind}, "")[""].text
		if strings.HasPrefix(script, "#!") {
			r.fail(n.line, "a script cannot choose its interpreter here")
		}
		return func(ctx context.Context, b *build) error { return b.sh(ctx, script) }
	case "withCredentials":
		bindings := r.bind(n, signature{"": listKind}, "")[""].args
		if len(bindings) != 1 || n.body == nil {
			r.fail(n.line, "withCredentials takes one binding and a block")
			return nil
		}
		id := r.call(bindings[0], "gitUsernamePassword", signature{"credentialsId": stringKind}, "credentialsId")["credentialsId"].text
		body := r.steps(n)
		return func(ctx context.Context, b *build) error { return b.withGitCredentials(ctx, id, body) }
	case "junit":
		args := r.call(n, n.text, signature{"testResults": stringKind, "allowEmptyResults": booleanKind, "skipPublishingChecks": booleanKind}, "testResults")
		if args["skipPublishingChecks"].text != "true" {
			r.fail(n.line, "junit needs skipPublishingChecks: true, as no checks are published here")
		}
		return func(_ context.Context, b *build) error {
			return b.junit(args["testResults"].text, args["allowEmptyResults"].text == "true")
		}
	case "archiveArtifacts":
		patterns := r.call(n, n.text, signature{"artifacts": stringKind}, "artifacts")["artifacts"].text
		return func(_ context.Context, b *build) error { return b.archiveArtifacts(patterns) }
	}
	r.fail(n.line, "unknown step %s", n.text)
	return nil
}

func (b *build) deleteDir() error {
	b.println("[Pipeline] deleteDir")
	return os.RemoveAll(b.Workspace)
}

// sh runs a script from a file with "sh -xe", and both its streams go to the log.
func (b *build) sh(ctx context.Context, script string) error {
	b.println("[Pipeline] sh")
	path := filepath.Join(b.temporary(), "script.sh")
	if err := errors.Join(os.MkdirAll(b.Workspace, 0o700), os.WriteFile(path, []byte(script), 0o600)); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "sh", "-xe", path)
	cmd.Dir, cmd.Env, cmd.WaitDelay = b.Workspace, b.environ(), 10*time.Second
	output, err := cmd.CombinedOutput()
	b.print(string(output))
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && exit.Exited() {
		return abort(fmt.Sprintf("script returned exit code %d", exit.ExitCode()))
	}
	return err
}

// askpass answers git's two questions, whichever server they are for, as the git plugin's script does.
const askpass = `#!/bin/sh
case "$1" in
Username*) printenv GIT_USERNAME ;;
Password*) printenv GIT_PASSWORD ;;
esac
`

func (b *build) withGitCredentials(ctx context.Context, id string, body []step) error {
	credential, found := b.Credentials[id]
	if !found {
		b.println("[Pipeline] withCredentials\n[Pipeline] // withCredentials")
		return abort("Could not find credentials entry with ID '" + id + "'")
	}
	path := filepath.Join(b.temporary(), "askpass.sh")
	if err := os.WriteFile(path, []byte(askpass), 0o700); err != nil {
		return err
	}
	env, secrets := b.env, b.secrets
	b.env, b.secrets = maps.Clone(env), append(secrets, credential.Password, path)
	maps.Copy(b.env, map[string]string{
		"GIT_USERNAME": credential.Username, "GIT_PASSWORD": credential.Password, "GIT_ASKPASS": path, "GIT_TERMINAL_PROMPT": "false",
	})
	err := b.block("withCredentials", "Masking supported pattern matches of $GIT_PASSWORD or $GIT_ASKPASS\n[Pipeline] {",
		func() error { return b.steps(ctx, body) })
	b.env, b.secrets = env, secrets
	if removal := os.Remove(path); removal != nil {
		return removal
	}
	return err
}
