package kubeapiserver

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	semantic "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/features"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
)

// serveMutatingPolicies lets an emulated version start with the gate MutatingAdmissionPolicy. The admission plug-in
// reads only the v1 API, and is never ready without it. --emulation-forward-compatible would add other groups' later APIs too.
func serveMutatingPolicies(o *options.ServerRunOptions) {
	major, minor := new(admissionv1.MutatingAdmissionPolicy).APILifecycleIntroduced()
	gates := feature.DefaultMutableFeatureGate
	if !gates.Enabled(features.MutatingAdmissionPolicy) || gates.EmulationVersion().AtLeast(semantic.MajorMinor(uint(major), uint(minor))) {
		return
	}
	o.GenericServerRunOptions.RuntimeConfigEmulationForwardCompatible = true
	for _, resource := range []string{"mutatingadmissionpolicies", "mutatingadmissionpolicybindings"} {
		o.APIEnablement.RuntimeConfig[admissionv1.SchemeGroupVersion.String()+"/"+resource] = "true"
	}
}
