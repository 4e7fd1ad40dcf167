package demo

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"time"

	"ci-bot/internal/config"
	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/standin/library"
)

// flaky is the variant whose first build of each commit fails, on the first pull request.
const flaky = "unix-gpu/static"

// annotatedFile is what the first pull request changes, and where that build's test fails.
const annotatedFile = "tests/python/gpu/test_operator_gpu.py"

// trialFlag is what the demo's trial sets. It takes a third off the library.
const trialFlag = "-DUSE_OPENCV=OFF"

// On the third and the fourth pull request, withFlakyTest has a test that fails at the first try. On the third, it has
// a broken test too, and withChild starts a build of childJob that fails.
const (
	withFlakyTest = "centos-cpu/static"
	withChild     = "windows-cpu/shared"
	childJob      = "mxnet-validation/windows-package"
)

var (
	flakyTest = jenkins.TestCase{ClassName: "unittest.test_gluon_data", Name: "test_multi_worker", Status: "FAILED",
		ErrorDetails: "AssertionError: worker 3 returned 15 batches, not 16", ErrorStackTrace: "E   AssertionError"}
	annotatedTest = jenkins.TestCase{ClassName: "gpu.test_operator_gpu", Name: "test_batchnorm_training", Status: "FAILED",
		ErrorDetails: "AssertionError: Error 1.0412 exceeds tolerance rtol=1e-03", ErrorStackTrace: "E   AssertionError"}
	brokenTest = jenkins.TestCase{ClassName: "unittest.test_sparse_operator", Name: "test_elemwise_add_csr", Status: "FAILED",
		ErrorDetails: "AssertionError: storage type is default, not csr", ErrorStackTrace: "E   AssertionError"}
)

const (
	sharedLibrary = "build/libmxnet.so"
	macLibrary    = "build/macos/libmxnet.dylib"
	entryPoint    = "MXGetLastError"
)

// adapt edits the shipped config, to turn on the features that the demo shows.
var adapt = strings.NewReplacer(
	"\nspec:\n", "\nspec:\n  statuses: checks\n",
	"# forks: approve", "forks: approve",
	"# options: {cmake", "options: {cmake",
	"# breakages: {", "breakages: {",
	"# branches: [master, ", "branches: [master, ",
	"- name: edge\n", "- name: edge\n      artifacts: [{path: "+sharedLibrary+", maxGrowth: 5%}]\n",
	"- name: miscellaneous\n", "- name: miscellaneous\n      artifacts: [{when: {linkage: shared}, path: "+macLibrary+", exports: ["+entryPoint+"]}]\n",
)

const (
	flakyLog = `[2026-03-02T10:41:07.114Z] tests/python/gpu/test_operator_gpu.py::test_batchnorm_training FAILED [ 61%]
[2026-03-02T10:52:40.020Z] ______________ test_batchnorm_training ______________
[2026-03-02T10:52:40.020Z] E   AssertionError: Error 1.0412 exceeds tolerance rtol=1e-03
[2026-03-02T10:52:40.020Z] ` + annotatedFile + `:1873: AssertionError
[2026-03-02T10:52:41.871Z] ERROR: script returned exit code 1`
	cudaLog = `[2026-03-02T09:12:01.402Z] [212/1408] Building CXX object CMakeFiles/mxnet.dir/src/common/cuda/rtc.cc.o
[2026-03-02T09:12:01.655Z] ../src/common/cuda/rtc.cc:24:10: fatal error: cuda.h: No such file or directory
[2026-03-02T09:12:01.655Z]    24 | #include <cuda.h>
[2026-03-02T09:12:01.655Z]       |          ^~~~~~~~
[2026-03-02T09:12:01.655Z] compilation terminated.
[2026-03-02T09:12:09.310Z] ninja: build stopped: subcommand failed.
[2026-03-02T09:12:09.902Z] ERROR: script returned exit code 1`
	loaderLog = `[2026-03-02T09:58:30.118Z] + python3 -c 'import mxnet'
[2026-03-02T09:58:31.006Z] OSError: build/libmxnet.so: undefined symbol: _ZN5mxnet2op16ElemwiseBinaryOp11DnsCsrCsrOpERKNS_7NDArrayE
[2026-03-02T09:58:31.240Z] ERROR: script returned exit code 1`
	childLog = `[Pipeline] node
Running on windows-2 in C:\jenkins\workspace\windows-package
[Pipeline] {
[Pipeline] stage
[Pipeline] { (Link the examples)
[Pipeline] bat
sparse_example.obj : error LNK2019: unresolved external symbol MXSparseAdd referenced in function main
sparse_example.exe : fatal error LNK1120: 1 unresolved externals
[Pipeline] }
[Pipeline] // stage
[Pipeline] }
[Pipeline] // node
[Pipeline] End of Pipeline
ERROR: script returned exit code 1`
)

// failedTests is the output of a build in which pytest has these failures.
func failedTests(cases ...jenkins.TestCase) jenkins.Output {
	var log strings.Builder
	for _, c := range cases {
		log.WriteString("FAILED tests/python/" + strings.ReplaceAll(c.ClassName, ".", "/") + ".py::" + c.Name + " - " + c.ErrorDetails + "\n")
	}
	return jenkins.Output{Log: log.String() + "ERROR: script returned exit code 1", Cases: cases}
}

// failChild has a running build start a child, which fails.
func (p *playground) failChild(parent jenkins.Build) {
	p.jenkins.Print(parent.Job, parent.Number, "[Pipeline] stage\n[Pipeline] { (Package)")
	number := p.jenkins.StartChild(parent.Job, parent.Number, childJob)
	p.jenkins.SetOutput(childJob, number, jenkins.Output{Log: childLog})
	p.jenkins.Finish(childJob, number, "FAILURE")
}

// padding stands in for libraries of which only the size matters.
var padding = sync.OnceValue(func() []byte { return make([]byte, 32e6) })

// script says how a build ends.
func script(pr int, variant string, firstTry bool) (result string, output jenkins.Output) {
	size, exported, hidden := int(18e6), []string{entryPoint}, []string(nil)
	switch troubled := pr == troubledNumber; {
	case pr == ownNumber && variant == flaky && firstTry:
		return "FAILURE", jenkins.Output{Log: flakyLog, Cases: []jenkins.TestCase{annotatedTest}}
	case (pr == troubledNumber || pr == bystanderNumber) && (variant == "centos-gpu/shared" || variant == "centos-gpu/static"):
		return "FAILURE", jenkins.Output{Log: cudaLog}
	case pr == bystanderNumber && variant == withFlakyTest && firstTry:
		return "FAILURE", failedTests(flakyTest)
	case troubled && variant == withFlakyTest && firstTry:
		return "FAILURE", failedTests(flakyTest, brokenTest)
	case troubled && variant == withFlakyTest:
		return "FAILURE", failedTests(brokenTest)
	case troubled && variant == withChild:
		return "FAILURE", jenkins.Output{}
	case troubled && variant == "unix-cpu/shared":
		return "FAILURE", jenkins.Output{Log: loaderLog}
	case troubled && variant == "miscellaneous/shared":
		exported, hidden = []string{"MXGetVersion"}, exported
	case troubled && variant == "edge/static":
		size = 31e6
	case variant == "edge/shared":
		size = 12e6
	}
	return "SUCCESS", jenkins.Output{Artifacts: map[string][]byte{
		sharedLibrary: padding()[:size], macLibrary: library.MachO(50_000, exported, hidden, nil),
	}}
}

// simulateBuilds ends each build of a pull request after one to three times
// buildTime, and one of a branch at once.
func (p *playground) simulateBuilds(ctx context.Context, buildTime time.Duration) {
	tried := map[[2]string]bool{}
	ticks := time.NewTicker(50 * time.Millisecond)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		for _, b := range p.jenkins.Builds() {
			pr, _ := strconv.Atoi(b.Parameters[config.ParamPR]) // 0 for a branch
			if b.Result != "" || pr != 0 && time.Since(b.Started) < buildTime+buildTime*time.Duration(b.QueueID%9)/4 {
				continue
			}
			variant := b.Parameters[config.ParamVariant]
			attempt := [2]string{variant, b.Parameters[config.ParamHeadSHA]}
			result, output := script(pr, variant, !tried[attempt])
			tried[attempt] = true
			if p.isBroken(b) {
				result, output = "FAILURE", jenkins.Output{Log: brokenLog}
			}
			if strings.Contains(b.Parameters[config.ParamCMakeArgs], trialFlag) && result == "SUCCESS" {
				library := output.Artifacts[sharedLibrary]
				output.Artifacts[sharedLibrary] = library[:len(library)*2/3]
			}
			if pr == troubledNumber && variant == withChild {
				p.failChild(b)
			}
			p.jenkins.SetOutput(b.Job, b.Number, output)
			p.jenkins.Finish(b.Job, b.Number, result)
		}
	}
}
