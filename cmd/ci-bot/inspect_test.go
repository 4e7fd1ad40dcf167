package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"ci-bot/internal/standin/library"
	"ci-bot/internal/testenv"
)

func TestInspect(t *testing.T) {
	t.Chdir(t.TempDir())
	exported := []string{"_ZN5mxnet2op3AddEv"}
	grown := library.ELF(310_000, exported, nil, []string{"_ZN5mxnet3RunEii"})
	for name, data := range map[string][]byte{"new": grown, "old": library.ELF(180_000, exported, nil, nil), "cut": grown[:1000], "text": []byte("hello")} {
		testenv.OK(t, os.WriteFile(name, data, 0o600))
	}
	for _, c := range []struct{ args, out, err string }{
		{"new", `^Size: +310 kB .*Format: +ELF\n.*Undefined: 1\n +mxnet::Run\(int, int\)\n$`, ""},
		{"new old", `\+130 kB \(\+72\.2%\) from 180 kB.*Sections that grew most:\n +\+130 kB  \.text.*Namespaces that grew most:\n +\+130 kB  mxnet::op `, ""},
		{"-o json new", `"size": 310000,.*"undefined": \[\s*{\s*"symbol": "_ZN5mxnet3RunEii",\s*"demangled": "mxnet::Run\(int, int\)"`, ""},
		{"-o json old", `"undefined": \[\],.*"faults": \[\]`, ""},
		{"-o json text", `"format": "unknown",\s*"size": 5,.*"undefined": \[\]`, ""},
		{"--exports mxnet::op::Add --defines mxnet::* old", `Undefined: 0\n$`, ""},
		{"--exports MXCreate --defines mxnet::Run(int,int) new", `MXCreate is not exported.*\n1 symbol in`, "new breaks 2 of 2 rules"},
		{"--exports MXCreate text", `^$`, "text: the file is not in a known format"},
		{"cut", `^$`, "cut: the file is truncated"},
		{"new .", `^$`, ". is not a regular file"},
	} {
		var out strings.Builder
		cmd := root()
		cmd.SetOut(&out)
		cmd.SetArgs(strings.Fields("inspect " + c.args))
		err := cmd.Execute()
		if (err != nil) != (c.err != "") || err != nil && !strings.HasPrefix(err.Error(), c.err) || !regexp.MustCompile("(?s)"+c.out).MatchString(out.String()) {
			t.Errorf("inspect %s: %v\n%s", c.args, err, &out)
		}
	}
}
