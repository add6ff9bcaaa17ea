package scaffold

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/install/crds"
	"github.com/seatrial/seatrial/internal/project/config"
)

const gatewayGroup = "gateway.networking.k8s.io"

// builtInCRDs is a built-in component that has the CRDs of one group.
type builtInCRDs struct {
	Name, Group string
	// Why says who uses its kinds.
	Why string
	// download matches what a test fetches to install the CRDs itself.
	download *regexp.Regexp
	crds     objects
}

func readBuiltInCRDs() ([]builtInCRDs, error) {
	all := []builtInCRDs{
		{Name: config.PrometheusCRDs, Group: monitoringGroup, download: regexp.MustCompile(`prometheus-operator/releases|kube-prometheus`)},
		{Name: config.GatewayAPICRDs, Group: gatewayGroup, download: regexp.MustCompile(`gateway-api/releases`)},
	}
	for i := range all {
		found, err := crds.Read(all[i].Name)
		if err != nil {
			return nil, err
		}
		for _, crd := range found {
			all[i].crds = append(all[i].crds, object{Unstructured: crd})
		}
	}
	return all, nil
}

func (r *repository) hasBuiltInCRD(kind schema.GroupVersionKind) bool {
	return slices.ContainsFunc(r.builtIns, func(b builtInCRDs) bool { return b.crds.serveKind(kind) })
}

// neededBuiltInCRDs returns those whose kinds the manifests, the operator or the tests use, and the repository does not define.
func (r *repository) neededBuiltInCRDs(s settings, watched []watchedKind) []builtInCRDs {
	installed := objectsOf(s.Components)
	var needed []builtInCRDs
	for _, b := range r.builtIns {
		isInstalled := func(o object) bool { return b.crds.serveKind(o.GroupVersionKind()) }
		isWatched := func(w watchedKind) bool { return b.crds.serveKind(w.groupVersionKind()) }
		switch {
		case slices.ContainsFunc(installed.unknown(), isInstalled):
			b.Why = "the manifests have"
		case installed.defineGroup(b.Group):
			continue
		case slices.ContainsFunc(watched, isWatched):
			b.Why = "the operator watches"
		case r.testsNeed(s.Suites, b.Group, b.download), goSuitesMention(s.GoSuites, b.Group):
			b.Why = "the tests use"
		default:
			continue
		}
		r.note("the built-in %s is installed, since %s kinds of %s", b.Name, b.Why, b.Group)
		needed = append(needed, b)
	}
	return needed
}

// testsNeed reports whether the Chainsaw tests use the kinds of a group, and do not install it themselves.
func (r *repository) testsNeed(suites []suite, group string, download *regexp.Regexp) bool {
	const maxDepth = 6
	uses, installs := false, false
	for _, s := range suites {
		if s.Skip != "" {
			continue
		}
		r.walk(s.Folder, maxDepth, func(dir string) bool {
			for _, file := range r.yamlFiles(dir) {
				text := r.text(file)
				uses = uses || strings.Contains(text, "apiVersion: "+group+"/")
				installs = installs || download.MatchString(text) || crdLine.MatchString(text) && strings.Contains(text, "group: "+group)
			}
			return true
		})
	}
	return uses && !installs
}

// goSuitesMention reports whether an end-to-end suite that is run names a group. Kubebuilder's
// does so to look for the CRDs, and downloads their project unless they are there.
func goSuitesMention(suites []goSuite, group string) bool {
	return slices.ContainsFunc(suites, func(s goSuite) bool { return s.Skip == "" && strings.Contains(s.code, group) })
}
