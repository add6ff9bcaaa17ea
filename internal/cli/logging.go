package cli

import (
	"io"
	"log"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// silenceLibraries keeps the Kubernetes clients from logging over the report.
// What matters reaches us as errors.
func silenceLibraries() {
	log.SetOutput(io.Discard) // kustomize uses this, and Helm the default of log/slog.
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
}
