package manifest

import (
	"crypto/x509"
	"encoding/base64"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// InjectCAFrom is the annotation that asks cert-manager for the CA of a Certificate.
const InjectCAFrom = CertManagerGroup + "/inject-ca-from"

// AsksForCAInjection reports whether cert-manager would give the object a CA bundle.
func (o Object) AsksForCAInjection() bool {
	annotations := o.GetAnnotations()
	return isObjectName(annotations[InjectCAFrom]) || isObjectName(annotations[InjectCAFrom+"-secret"])
}

// isObjectName reports whether text can be a NAMESPACE/NAME. Variables that kustomize did not fill in cannot.
func isObjectName(text string) bool {
	namespace, name, _ := strings.Cut(text, "/")
	return len(validation.IsDNS1123Label(namespace)) == 0 && len(validation.IsDNS1123Subdomain(name)) == 0
}

// NeedsCertManager reports whether the object is one of cert-manager's, or asks it for a CA bundle.
func (o Object) NeedsCertManager() bool {
	return o.Group() == CertManagerGroup || o.AsksForCAInjection()
}

// LacksCABundle reports whether the webhook is served in the cluster and has no certificate to verify its server with.
func (w Webhook) LacksCABundle() bool {
	return w.Client.Service != nil && !hasCertificate(w.Client.CABundle)
}

// IsPlaceholderBundle reports whether a caBundle, as a manifest has it, holds no certificate.
// Text that is not base64 is left for the API server to refuse.
func IsPlaceholderBundle(bundle string) bool {
	decoded, err := base64.StdEncoding.DecodeString(bundle)
	return err == nil && !hasCertificate(decoded)
}

func hasCertificate(bundle []byte) bool { return x509.NewCertPool().AppendCertsFromPEM(bundle) }
