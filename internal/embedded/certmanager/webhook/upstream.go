package webhook

import (
	_ "unsafe" // for go:linkname

	cmadmission "github.com/cert-manager/cert-manager/pkg/webhook/admission"
	_ "github.com/cert-manager/cert-manager/test/webhook" // The only public package that links the two functions below.
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
)

// cert-manager keeps its rules in internal packages. Its test/webhook serves them
// only to a *testing.T, on every address of the machine, after making two RSA keys.
// So the rules are taken by name. If upstream renames them the link fails, and if
// it changes their signatures the tests of the package above do.

//go:linkname buildAdmissionChain github.com/cert-manager/cert-manager/internal/webhook.buildAdmissionChain
func buildAdmissionChain(client kubernetes.Interface) (cmadmission.PluginChain, error)

//go:linkname installTypes github.com/cert-manager/cert-manager/internal/apis/certmanager/install.Install
func installTypes(scheme *runtime.Scheme)
