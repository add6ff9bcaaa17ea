package kubeapiserver

import (
	"net/http"
	"slices"

	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/registry/generic"
)

// Interceptor wraps the parts of the server that a request passes, which are listed
// here in that order. Each function gets the next part, and any of them may be nil.
type Interceptor struct {
	// BeforeFilters sees every request, before it is authenticated.
	BeforeFilters func(next http.Handler) http.Handler
	Authenticator func(next authenticator.Request) authenticator.Request
	Authorizer    func(next authorizer.Authorizer) authorizer.Authorizer
	// AfterFilters sees the requests that were authorized.
	AfterFilters func(next http.Handler) http.Handler
	Admission    func(next admission.Interface) admission.Interface
	// Storage is applied to built-in and to custom resources.
	Storage func(next generic.RESTOptionsGetter) generic.RESTOptionsGetter
	// ExtensionStorage is applied to the CRDs and APIServices themselves.
	ExtensionStorage func(next generic.RESTOptionsGetter) generic.RESTOptionsGetter
}

// intercept wraps part with the function that pick selects from each interceptor, the first outermost.
func intercept[T any](interceptors []Interceptor, part T, pick func(Interceptor) func(T) T) T {
	for _, interceptor := range slices.Backward(interceptors) {
		if wrap := pick(interceptor); wrap != nil {
			part = wrap(part)
		}
	}
	return part
}

func beforeFilters(i Interceptor) func(http.Handler) http.Handler { return i.BeforeFilters }

func authentication(i Interceptor) func(authenticator.Request) authenticator.Request {
	return i.Authenticator
}

func authorization(i Interceptor) func(authorizer.Authorizer) authorizer.Authorizer {
	return i.Authorizer
}

func afterFilters(i Interceptor) func(http.Handler) http.Handler { return i.AfterFilters }

func admissionControl(i Interceptor) func(admission.Interface) admission.Interface {
	return i.Admission
}

func storage(i Interceptor) func(generic.RESTOptionsGetter) generic.RESTOptionsGetter {
	return i.Storage
}

func extensionStorage(i Interceptor) func(generic.RESTOptionsGetter) generic.RESTOptionsGetter {
	return i.ExtensionStorage
}
