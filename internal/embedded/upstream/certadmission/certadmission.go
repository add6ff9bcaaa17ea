// Package certadmission exposes cert-manager's admission rules, which it keeps in internal
// packages. Its test/webhook package serves them only to a *testing.T, on every address of
// the machine, and after making two RSA keys. So they are reached with go:linkname.
package certadmission

import (
	_ "unsafe" // for go:linkname

	cmadmission "github.com/cert-manager/cert-manager/pkg/webhook/admission"
	_ "github.com/cert-manager/cert-manager/test/webhook" // The only public package that links the two functions below.
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
)

// BuildChain returns the plugins that cert-manager's webhook runs.
//
//go:linkname BuildChain github.com/cert-manager/cert-manager/internal/webhook.buildAdmissionChain
func BuildChain(client kubernetes.Interface) (cmadmission.PluginChain, error)

// InstallTypes registers cert-manager's internal types, on which those plugins work.
//
//go:linkname InstallTypes github.com/cert-manager/cert-manager/internal/apis/certmanager/install.Install
func InstallTypes(scheme *runtime.Scheme)
