package apiserver

import (
	"context"

	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/embedded/apiserver/apiaudit"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/injector"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/limits"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/pki"
	certwebhook "github.com/seatrial/seatrial/internal/embedded/certmanager/webhook"
	"github.com/seatrial/seatrial/internal/embedded/upstream/fastpath"
)

func journal(client kubernetes.Interface) Interceptor {
	recorder := apiaudit.NewRecorder(client, isSystemUser)
	return Interceptor{
		BeforeFilters: recorder.TrackRequests,
		Authorizer:    recorder.Authorizer,
		AfterFilters:  recorder.ServeJournal,
		Admission:     recorder.Admission,
	}
}

func faultInjector() Interceptor {
	faults := injector.New()
	return Interceptor{AfterFilters: faults.Filter, Admission: faults.Admission, Storage: faults.Storage, ExtensionStorage: faults.Storage}
}

func memoryLimits(limiter *limits.Limiter) Interceptor {
	return Interceptor{AfterFilters: limiter.ServeStatus, Storage: limiter.Storage, ExtensionStorage: limiter.Storage}
}

func writerOf(ctx context.Context) limits.Writer {
	write := apiaudit.WriteBy(ctx)
	return limits.Writer{Name: write.Writer(), IsCluster: write.ByCluster()}
}

func fastPaths(tracker *fastpath.NamespaceTracker) Interceptor {
	return Interceptor{
		Authorizer: fastpath.RetryNodeAuthorization,
		Admission: func(next admission.Interface) admission.Interface {
			return admission.NewChainHandler(tracker, fastpath.CRDBackdater{}, next)
		},
		Storage: fastpath.SkipCacheWaits,
	}
}

func certificateCache() Interceptor {
	return Interceptor{Authenticator: func(next authenticator.Request) authenticator.Request {
		return pki.VerifyOnce(next, frontProxyUser)
	}}
}

func certManagerWebhook(client kubernetes.Interface) Interceptor {
	return Interceptor{Admission: func(next admission.Interface) admission.Interface {
		return admission.NewChainHandler(next, certwebhook.New(client))
	}}
}
