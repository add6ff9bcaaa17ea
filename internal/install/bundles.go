package install

import (
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"
)

const injectAnnotation = certManagerGroup + "/inject-ca-from"

// isPlaceholder reports whether a caBundle, as a manifest has it, holds no certificate.
// What is not base64 is left for the API server to refuse.
func isPlaceholder(bundle string) bool {
	decoded, err := base64.StdEncoding.DecodeString(bundle)
	return err == nil && !hasCertificate(decoded)
}

func hasCertificate(bundle []byte) bool { return x509.NewCertPool().AppendCertsFromPEM(bundle) }

// isObjectName reports whether text can be a NAMESPACE/NAME. Variables that kustomize did not fill in cannot.
func isObjectName(text string) bool {
	namespace, name, _ := strings.Cut(text, "/")
	return len(validation.IsDNS1123Label(namespace)) == 0 && len(validation.IsDNS1123Subdomain(name)) == 0
}

// asksForInjection reports whether cert-manager would give the object a CA bundle.
func (o Object) asksForInjection() bool {
	annotations := o.GetAnnotations()
	return isObjectName(annotations[injectAnnotation]) || isObjectName(annotations[injectAnnotation+"-secret"])
}

func lacksBundle(hook webhook) bool {
	return hook.client.Service != nil && !hasCertificate(hook.client.CABundle)
}

// judgeBundles says whether the webhooks of a live object have their CA bundles, or still can get them.
func (p Plan) judgeBundles(live Object, hooks []webhook) verdict {
	i := slices.IndexFunc(hooks, lacksBundle)
	if i < 0 {
		return verdict{ready: true}
	}
	state := "the webhook " + hooks[i].name + " has no CA bundle"
	switch source := live.GetAnnotations()[injectAnnotation]; {
	case source == "":
		return verdict{state: state}
	case live.asksForInjection():
		return verdict{state: fmt.Sprintf("%s; it is to come from the Certificate %s, which must exist and be Ready", state, source)}
	default:
		const advice = "%s; its annotation %s is %q, which no Certificate can be called; set it to the Certificate's NAMESPACE/NAME"
		return verdict{failed: !p.mayWrite(live), state: fmt.Sprintf(advice, state, injectAnnotation, source)}
	}
}

// mayWrite reports whether anything in the plan, other than cert-manager, could change a cluster-wide object.
func (p Plan) mayWrite(target Object) bool {
	resource, _ := meta.UnsafeGuessKindToResource(target.GroupVersionKind())
	needed := rbacv1.PolicyRule{
		APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}, ResourceNames: []string{target.GetName()},
	}
	for _, component := range p {
		if component.Run != "" || component.Patch || component.isUnknown() {
			return true
		}
		if component.Builtin == "" && slices.ContainsFunc(component.all(), func(o Object) bool { return grantsWrite(o, needed) }) {
			return true
		}
	}
	return false
}

func grantsWrite(object Object, needed rbacv1.PolicyRule) bool {
	if object.is("ClusterRoleBinding." + rbacv1.GroupName) {
		return object.text("roleRef", "name") == "cluster-admin"
	}
	var role rbacv1.ClusterRole
	if !object.is("ClusterRole."+rbacv1.GroupName) || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role) != nil {
		return false
	}
	for _, verb := range []string{"patch", "update"} {
		needed.Verbs = []string{verb}
		if covered, _ := rbacvalidation.Covers(role.Rules, []rbacv1.PolicyRule{needed}); covered {
			return true
		}
	}
	return false
}
