package artifact

import (
	"strings"
	"time"

	"github.com/ianlancetaylor/demangle"
)

// A name that is longer than MaxMangled, too intricate, or left over after
// MaxDemangling is given by its leading scopes alone, as mxnet::op::Run(...).
// A demangled one is cut at MaxDemangled. None of this is an error.
const (
	MaxMangled    = 2048
	MaxDemangled  = 1 << maxDemangledBits
	MaxDemangling = 30 * time.Second

	maxDemangledBits = 14
)

// name is a symbol in the forms that a rule may use for it.
type name struct {
	entry
	demangled string // void mxnet::op::Run<int>(int)
	signature string // mxnet::op::Run<int>(int)
	qualified string // mxnet::op::Run<int>
	special   bool   // the symbol is about the name, as in "vtable for" it
}

// demangler keeps the output of a whole file in proportion to its input: a name
// can double in length with every few bytes.
type demangler struct {
	left     int
	deadline time.Time
}

func newDemangler() *demangler {
	return &demangler{left: 1 << 20, deadline: time.Now().Add(MaxDemangling)}
}

func (d *demangler) name(e entry) name {
	n := name{entry: e, demangled: e.plain, signature: e.plain, qualified: e.plain}
	if strings.HasPrefix(e.plain, "_Z") && len(e.plain) <= MaxMangled {
		if d.left = min(d.left+8*len(e.plain), 1<<24); d.left > 0 && time.Now().Before(d.deadline) && cost(e.plain) <= maxCost && d.demangle(&n) {
			return n
		}
	}
	if names, whole := scopes(e.plain); len(names) > 0 {
		rest := "(...)"
		if !whole {
			rest = "::..."
		} else if e.plain[0] == '?' {
			rest = ""
		}
		n.demangled = strings.Join(names, "::") + rest
		n.signature, n.qualified = n.demangled, strings.TrimSuffix(n.demangled, "(...)")
	}
	return n
}

func (d *demangler) demangle(n *name) (ok bool) {
	defer func() { ok = recover() == nil && ok }()
	tree, err := demangle.ToAST(n.plain)
	if err != nil || !smallEnough(tree) {
		return false
	}
	limit := demangle.MaxLength(maxDemangledBits)
	subject, special := subjectOf(tree)
	full, qualified := demangle.ASTToString(tree, limit), demangle.ASTToString(subject, limit)
	d.left -= len(full)
	n.demangled, n.signature, n.qualified, n.special = full, qualified, qualified, special
	at := strings.Index(full, qualified+"(")
	if at < 0 && strings.HasSuffix(full, qualified) {
		at = len(full) - len(qualified)
	}
	if at >= 0 {
		n.signature, n.qualified = full[at:], full[at:at+len(qualified)]
	} else {
		d.left -= len(qualified)
	}
	return true
}

// subjectOf finds what a symbol is about, under its types and any "vtable for".
func subjectOf(tree demangle.AST) (subject demangle.AST, special bool) {
	for {
		switch node := tree.(type) {
		case *demangle.Clone:
			tree = node.Base
		case *demangle.EnableIf:
			tree = node.Type
		case *demangle.Constraint:
			tree = node.Name
		case *demangle.Typed:
			tree = node.Name
		case *demangle.MethodWithQualifiers:
			tree = node.Method
		case *demangle.Special:
			tree, special = node.Val, true
		case *demangle.Special2:
			tree, special = node.Val2, true
		default:
			return tree, special
		}
	}
}
