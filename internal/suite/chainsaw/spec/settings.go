package spec

import (
	"cmp"
	"maps"
	"strconv"

	"github.com/kyverno/chainsaw/pkg/apis"
	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"github.com/kyverno/kyverno-json/pkg/core/compilers"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
)

// Settings are what a configuration, test, step or operation changes for
// everything in it. Nil and empty fields are inherited.
type Settings struct {
	Compiler           v1alpha1.Compiler
	Template           *bool
	SkipDelete         *bool
	Propagation        metav1.DeletionPropagation
	Timeouts           v1alpha1.Timeouts
	TerminationGrace   *metav1.Duration
	DelayBeforeCleanup *metav1.Duration
	Clusters           map[string]Cluster

	// Cluster and Bindings take effect where they are written, and are not inherited.
	Cluster  *string
	Bindings []Binding
}

// Cluster is a context of a kubeconfig, or its current one.
type Cluster struct {
	Kubeconfig, Context string
	// Dir is what Kubeconfig is relative to.
	Dir string
}

// The values that some keys take.
var (
	Compilers    = []string{string(v1alpha1.EngineJP), string(v1alpha1.EngineCEL)}
	Propagations = []string{"Background", "Foreground", "Orphan"}
)

// Over returns s with its unset fields taken from outer.
func (s Settings) Over(outer Settings) Settings {
	s.Compiler = cmp.Or(s.Compiler, outer.Compiler)
	s.Template = cmp.Or(s.Template, outer.Template)
	s.SkipDelete = cmp.Or(s.SkipDelete, outer.SkipDelete)
	s.Propagation = cmp.Or(s.Propagation, outer.Propagation)
	s.TerminationGrace = cmp.Or(s.TerminationGrace, outer.TerminationGrace)
	s.DelayBeforeCleanup = cmp.Or(s.DelayBeforeCleanup, outer.DelayBeforeCleanup)
	own, other := s.Timeouts, outer.Timeouts
	s.Timeouts = v1alpha1.Timeouts{
		Apply:   cmp.Or(own.Apply, other.Apply),
		Assert:  cmp.Or(own.Assert, other.Assert),
		Cleanup: cmp.Or(own.Cleanup, other.Cleanup),
		Delete:  cmp.Or(own.Delete, other.Delete),
		Error:   cmp.Or(own.Error, other.Error),
		Exec:    cmp.Or(own.Exec, other.Exec),
	}
	clusters := map[string]Cluster{}
	maps.Copy(clusters, outer.Clusters)
	maps.Copy(clusters, s.Clusters)
	s.Clusters = clusters
	return s
}

// languages returns the expression compilers, with s.Compiler as the default.
func (s Settings) languages() compilers.Compilers {
	return apis.DefaultCompilers.WithDefaultCompiler(string(s.Compiler))
}

// settings reads the keys that tests, steps and operations share. It also
// returns all that is in force inside node.
func (l *loader) settings(node input.Node, outer Settings) (own, inside Settings) {
	own = Settings{
		Compiler:           l.compiler(node, "compiler"),
		Template:           field[*bool](l, node, "template"),
		SkipDelete:         field[*bool](l, node, "skipDelete"),
		Propagation:        metav1.DeletionPropagation(l.choice(node, "deletionPropagationPolicy", Propagations...)),
		Timeouts:           l.timeouts(child(node, "timeouts")),
		TerminationGrace:   field[*metav1.Duration](l, node, "forceTerminationGracePeriod"),
		DelayBeforeCleanup: field[*metav1.Duration](l, node, "delayBeforeCleanup"),
		Clusters:           l.clusters(child(node, "clusters")),
		Cluster:            field[*string](l, node, "cluster"),
	}
	inside = own.Over(outer)
	own.Bindings = l.bindings(child(node, "bindings"), inside)
	return own, inside
}

func (l *loader) compiler(node input.Node, key string) v1alpha1.Compiler {
	return v1alpha1.Compiler(l.choice(node, key, Compilers...))
}

func (l *loader) timeouts(node input.Node) v1alpha1.Timeouts {
	return v1alpha1.Timeouts{
		Apply: l.timeout(node, "apply"), Assert: l.timeout(node, "assert"), Cleanup: l.timeout(node, "cleanup"),
		Delete: l.timeout(node, "delete"), Error: l.timeout(node, "error"), Exec: l.timeout(node, "exec"),
	}
}

func (l *loader) timeout(node input.Node, key string) *metav1.Duration {
	timeout := field[*metav1.Duration](l, node, key)
	if isUnlimited := key == "cleanup" && timeout != nil && timeout.Duration == 0; !isUnlimited {
		l.warn(checkTimeout(node, key, timeout))
	}
	return timeout
}

func checkTimeout(node input.Node, key string, timeout *metav1.Duration) error {
	if timeout != nil && timeout.Duration <= 0 {
		return input.Errorf(child(node, key).Position(), "a time-out must be longer than 0s")
	}
	return nil
}

func (l *loader) clusters(node input.Node) map[string]Cluster {
	clusters := map[string]Cluster{}
	for key, entry := range node.All() {
		name, _ := key.Text()
		if text, isText := child(entry, "kubeconfig").Text(); isText && text == "" {
			l.warn(input.Errorf(entry.Position(), `the cluster %q cannot be used, since its "kubeconfig" is empty`, name))
		} else {
			l.require(entry, "the cluster "+strconv.Quote(name), "kubeconfig")
		}
		clusters[name] = Cluster{Kubeconfig: field[string](l, entry, "kubeconfig"), Context: field[string](l, entry, "context"), Dir: l.dir}
	}
	return clusters
}

// namespace reads the keys that name a namespace, its template and its compiler.
func (l *loader) namespace(node input.Node, outer Settings, name, template, compiler, fastDelete string) Namespace {
	namespace := Namespace{
		Name:       field[string](l, node, name),
		Template:   field[map[string]any](l, node, template),
		Compiler:   l.compiler(node, compiler),
		FastDelete: field[*bool](l, node, fastDelete),
	}
	if namespace.Name != "" && len(validation.IsDNS1123Label(namespace.Name)) > 0 {
		l.invalid(child(node, name).Mismatch(strconv.Quote(name), "up to 63 lower-case letters, digits and dashes"))
	}
	l.runError(match.ValidateTemplate(child(node, template), Settings{Compiler: namespace.Compiler}.Over(outer).languages()))
	return namespace
}

// flatNamespace reads the namespace's keys as tests and v1alpha1 configurations spell them.
func (l *loader) flatNamespace(node input.Node, outer Settings) Namespace {
	return l.namespace(node, outer, "namespace", "namespaceTemplate", "namespaceTemplateCompiler", "fastNamespaceDeletion")
}
