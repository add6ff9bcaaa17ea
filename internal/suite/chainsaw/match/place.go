package match

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kyverno/chainsaw/pkg/apis"
	"github.com/kyverno/kyverno-json/pkg/core/expression"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/secret"
)

var (
	fetchesSecret = regexp.MustCompile(`x_k8s_\w+\(.*\bSecret\b`)
	wrongArgument = regexp.MustCompile(`(?s)^invalid type for: (.*), expected: \[\]functions\.JpType\{(.*)\}$`)
)

// secrecy says how a place relates to a Secret.
type secrecy int

const (
	public secrecy = iota
	inSecret
	inSecretMetadata
	hidden
)

// beneath returns the secrecy of a field. In a Secret everything is hidden
// that is not known to be harmless; annotations may hold a copy of the data.
func (s secrecy) beneath(key string, computed bool) secrecy {
	switch {
	case computed && fetchesSecret.MatchString(key):
		return hidden
	case s == public:
		return public
	case s == inSecret && key == "metadata":
		return inSecretMetadata
	case s == inSecret && slices.Contains([]string{"apiVersion", "kind", "type"}, key),
		s == inSecretMetadata && !computed && key != "annotations":
		return public
	}
	return hidden
}

// place is how far the explainer has come, in both the tree and the value.
type place struct {
	path     string
	key      string // the last element of path, without loop or binding
	computed bool   // key is an expression
	node     input.Node
	at       input.Position
	bindings apis.Bindings
	secrecy  secrecy
	secrets  *secret.Set
	operand  string // what the comparison in key saw
}

func (p place) field(key string, parsed expression.Expression, computed bool) place {
	inner := place{
		path:     parsed.Statement,
		key:      parsed.Statement,
		computed: computed,
		at:       p.at,
		bindings: p.bindings,
		secrets:  p.secrets,
		secrecy:  p.secrecy.beneath(parsed.Statement, computed),
	}
	if computed {
		inner.path = "(" + strings.TrimSpace(parsed.Statement) + ")"
	}
	if p.path != "" {
		inner.path = p.path + "." + inner.path
	}
	if written, found := p.node.Key(key); found {
		inner.at = written.Position()
		inner.node, _ = p.node.Get(key)
	}
	return inner
}

func (p place) item(index int) place {
	inner := place{path: fmt.Sprintf("%s[%d]", p.path, index), at: p.at, bindings: p.bindings, secrecy: p.secrecy, secrets: p.secrets}
	if items := p.node.Items(); index < len(items) {
		inner.node, inner.at = items[index], items[index].Position()
	}
	return inner
}

func (p place) show(value any) string {
	if _, isBool := value.(bool); p.secrecy != public && value != nil && !isBool {
		return secret.Masked
	}
	return Show(p.secrets.MaskValue(value))
}

// showError rewords the errors of the expression libraries, which quote values.
func (p place) showError(err error) string {
	if parts := wrongArgument.FindStringSubmatch(err.Error()); parts != nil {
		got := shorten(p.secrets.Mask(parts[1]))
		if got == "<nil>" {
			got = "none"
		} else if p.secrecy != public {
			got = secret.Masked
		}
		want := strings.NewReplacer(`"`, "", ", ", " or ").Replace(parts[2])
		return fmt.Sprintf("a function wants %s, got %s", want, got)
	}
	if p.secrecy != public && !Hopeless(err) && !strings.HasSuffix(err.Error(), `" not found`) {
		return "cannot be evaluated; the reason may quote a secret and is left out"
	}
	if strings.Contains(err.Error(), "no such overload") {
		return "cannot be evaluated: CEL has no such operation on these types; note that numbers in bindings and values are doubles, such as 1.0"
	}
	return "cannot be evaluated: " + shorten(p.secrets.Mask(err.Error()))
}
