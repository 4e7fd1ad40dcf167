package github

import (
	"context"
	"errors"
	"testing"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	standin "ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

func TestAnAppReadsAPublicCompanionWhereItIsNotInstalled(t *testing.T) {
	i := install(t, 7, time.Hour)
	i.ResolveWith(func(context.Context, string) (Identity, error) { return Identity{}, errors.New("no such project") })
	public, private := i.github.AddRepository("c/public", false), i.github.AddRepository("c/private", true)
	head := public.PR(public.OpenPR(standin.NewPR{Author: "x"})).SHA
	private.OpenPR(standin.NewPR{Author: "x"})

	first := testenv.Must(i.Companion(t.Context(), "a/b", "c/public", 1, ci.CompanionFacts{}))(t)
	charged := i.github.Usage().Charged
	if again := testenv.Must(i.Companion(t.Context(), "a/b", "c/public", 1, first))(t); again != first || first.Head != head || i.github.Usage().Charged != charged {
		t.Errorf("read %+v and then %+v, for %d more requests", first, again, i.github.Usage().Charged-charged)
	}
	public.MergeBy(1, "x")
	if merged := testenv.Must(i.Companion(t.Context(), "a/b", "c/public", 1, first))(t); !merged.Merged || merged.Head != head {
		t.Errorf("after its merge: %+v", merged)
	}
	if _, err := i.Companion(t.Context(), "a/b", "c/private", 1, ci.CompanionFacts{}); !call.Is(err, call.Missing) {
		t.Errorf("a private one: %v", err)
	}
}
