package main

import (
	"strings"
	"testing"
)

func TestAWrongCommandLineGetsAdvice(t *testing.T) {
	t.Chdir(t.TempDir())
	for args, want := range map[string]string{
		"import":                    "wrong number of arguments (0)\nUsage: ci-bot import FOLDER [flags]",
		"plan @bot run ci":          "wrong number of arguments (3)\nUsage: ci-bot plan [COMMENT] [flags]\nExamples:\n  ci-bot plan '@bot run ci",
		"serve jobs.yaml":           "wrong number of arguments (1)\nUsage: ci-bot serve [flags]\nSee ci-bot serve --help",
		"doctor --bogus":            "unknown flag: --bogus\nUsage: ci-bot doctor [flags]",
		"plan":                      "config/jobs.yaml is only the default. Name yours with --config or CI_BOT_CONFIG",
		"serve":                     "Name yours with --config",
		"audit":                     "ci-bot.db is only the default. Name yours with --database or CI_BOT_DATABASE",
		"backup copy.db":            "Name yours with --database",
		"plan --config absent.yaml": "absent.yaml: no such file or directory<end>",
	} {
		cmd := root()
		cmd.SetArgs(strings.Fields(args))
		if err := cmd.Execute(); err == nil || !strings.Contains(err.Error()+"<end>", want) {
			t.Errorf("%s: want %q, got %v", args, want, err)
		}
	}
}
