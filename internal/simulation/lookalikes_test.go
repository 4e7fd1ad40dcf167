package simulation

import (
	"sync"
	"testing"

	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// This file plays configs with two variants in the Jenkins job "plain", which has no CI_BOT_RUN. One sets FLAG, and
// the other leaves it to its default. builtBy tells their builds apart.

var lookalikeProjects = sync.OnceValue(func() (editions [2]matrix.Projects) {
	for i, flag := range []string{"0", "1"} {
		parsed, err := config.Parse(config.File{Text: []byte(`spec:
  repository: a/b
  access: {admins: {users: [admin]}}
  branches: [master]
  jenkins: {path: plain}
  jobs:
    - {name: unique, maxConcurrent: 4, parameters: {FLAG: "` + flag + `"}}
    - {name: plain, maxConcurrent: 4}
`)})
		if err != nil {
			panic(err)
		}
		editions[i] = matrix.ExpandAll(parsed)
	}
	return editions
})

func TestHistoriesWithTwoVariantsInOneJob(t *testing.T) {
	playAll(t, *histories/3, func(seed uint64) *world {
		w := newWorld(seed)
		w.editions, w.lookalikes = lookalikeProjects(), true
		w.serve()
		return w
	}, []string{"answer lost", "request cut off by a proxy", "Jenkins crashes", "gate green"})
}
