package build

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"

	"ci-bot/internal/testenv"
)

// The stories in package ci test a build's life through Decide. These tests are about the table itself.

func TestOnlyMoveAssignsAPhase(t *testing.T) {
	var writers []string
	for _, path := range testenv.Must(filepath.Glob("../*/*.go"))(t) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		ast.Inspect(testenv.Must(parser.ParseFile(token.NewFileSet(), path, nil, 0))(t), func(node ast.Node) bool {
			if assignment, ok := node.(*ast.AssignStmt); ok {
				for _, target := range assignment.Lhs {
					if field, ok := target.(*ast.SelectorExpr); ok && field.Sel.Name == "Phase" {
						writers = append(writers, path)
					}
				}
			}
			return true
		})
	}
	if got := strings.Join(writers, " "); got != "../build/phase.go" {
		t.Errorf("a phase is assigned in %s", got)
	}
}

func TestABuildThatJenkinsHasAcceptedIsNeverSentAgain(t *testing.T) {
	for from, moves := range transitions {
		for e, to := range moves {
			if (to == Waiting || to == Sending) && from != Waiting && from != Sending {
				t.Errorf("%q takes a build from %s back to %s", e, from, to)
			}
		}
	}
}

func TestAMoveThatIsNotInTheTableDiscardsTheDecision(t *testing.T) {
	b := &Build{Phase: Building}
	defer func() {
		if recover() == nil || b.Phase != Building {
			t.Errorf("the build is now %s", b.Phase)
		}
	}()
	b.move(requestSent)
}
