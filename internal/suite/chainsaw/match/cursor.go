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

// sensitivity says where a value lies relative to a Secret. Only public values are shown.
type sensitivity int

const (
	public sensitivity = iota
	inSecret
	inSecretMetadata
	hidden
)

// ofField returns the sensitivity of a field. Everything in a Secret is hidden
// unless it is known to be harmless. Annotations may hold a copy of the data.
func (s sensitivity) ofField(key string, computed bool) sensitivity {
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

// cursor is the explainer's position in both the assertion and the value.
type cursor struct {
	path        string
	key         string // the last element of path, without loop or binding
	computed    bool   // key is an expression
	node        input.Node
	at          input.Position
	bindings    apis.Bindings
	sensitivity sensitivity
	secrets     *secret.Set
	// operandHint shows the left side of the comparison in key, if it is one.
	operandHint string
}

func (c cursor) field(key string, parsed expression.Expression, computed bool) cursor {
	inner := cursor{
		path:        parsed.Statement,
		key:         parsed.Statement,
		computed:    computed,
		at:          c.at,
		bindings:    c.bindings,
		secrets:     c.secrets,
		sensitivity: c.sensitivity.ofField(parsed.Statement, computed),
	}
	if computed {
		inner.path = "(" + strings.TrimSpace(parsed.Statement) + ")"
	}
	if c.path != "" {
		inner.path = c.path + "." + inner.path
	}
	if written, found := c.node.Key(key); found {
		inner.at = written.Position()
		inner.node, _ = c.node.Get(key)
	}
	return inner
}

func (c cursor) item(index int) cursor {
	inner := cursor{
		path:        fmt.Sprintf("%s[%d]", c.path, index),
		at:          c.at,
		bindings:    c.bindings,
		secrets:     c.secrets,
		sensitivity: c.sensitivity,
	}
	if items := c.node.Items(); index < len(items) {
		inner.node, inner.at = items[index], items[index].Position()
	}
	return inner
}

// show formats a value. Within a Secret only null and booleans are shown.
func (c cursor) show(value any) string {
	_, isBool := value.(bool)
	if c.sensitivity != public && value != nil && !isBool {
		return secret.Masked
	}
	return Show(c.secrets.MaskValue(value))
}

// showError rewords the errors of the expression libraries, which quote values.
func (c cursor) showError(err error) string {
	if parts := wrongArgument.FindStringSubmatch(err.Error()); parts != nil {
		got := shorten(c.secrets.Mask(parts[1]))
		if got == "<nil>" {
			got = "none"
		} else if c.sensitivity != public {
			got = secret.Masked
		}
		want := strings.NewReplacer(`"`, "", ", ", " or ").Replace(parts[2])
		return fmt.Sprintf("a function wants %s, got %s", want, got)
	}
	if c.sensitivity != public && !IsTerminal(err) && !strings.HasSuffix(err.Error(), `" not found`) {
		return "cannot be evaluated; the reason may quote a secret and is left out"
	}
	if strings.Contains(err.Error(), "no such overload") {
		return "cannot be evaluated: CEL has no such operation on these types; " +
			"note that numbers in bindings and values are doubles, such as 1.0"
	}
	return "cannot be evaluated: " + shorten(c.secrets.Mask(err.Error()))
}
