// Command webhook serves the mutating admission webhook for peer pods.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/seatrial/seatrial/examples/peerpods/internal/podvm"
	"github.com/seatrial/seatrial/examples/peerpods/internal/podwebhook"
)

func main() {
	log.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	if err := run(); err != nil {
		log.Log.Error(err, "The webhook stopped")
		os.Exit(1)
	}
}

func run() error {
	var options webhook.Options
	flag.IntVar(&options.Port, "port", 9443, "port to serve HTTPS on")
	flag.StringVar(&options.CertDir, "cert-dir", "/etc/webhook/certs", "folder that holds tls.crt and tls.key")
	flag.Parse()

	mutator, err := mutatorFromEnvironment()
	if err != nil {
		return err
	}
	// The webhook never calls the API server, so it needs neither a manager nor any permission.
	server := webhook.NewServer(options)
	server.Register(podwebhook.Path, &webhook.Admission{Handler: mutator})
	server.Register(podwebhook.ProbePath, &webhook.Admission{Handler: admission.HandlerFunc(podwebhook.AnswerProbe)})
	// The kubelet probes the admission port, so that a ready pod is one that serves its certificate.
	server.Register("/readyz", healthz.CheckHandler{Checker: healthz.Ping})
	return server.Start(signals.SetupSignalHandler())
}

func mutatorFromEnvironment() (podwebhook.Mutator, error) {
	class := cmp.Or(os.Getenv("TARGET_RUNTIMECLASS"), podvm.DefaultRuntimeClass)
	if problems := validation.IsDNS1123Subdomain(class); len(problems) > 0 {
		return podwebhook.Mutator{}, fmt.Errorf("TARGET_RUNTIMECLASS is %q, which cannot name a RuntimeClass: %s", class, problems[0])
	}
	slot := cmp.Or(os.Getenv("POD_VM_EXTENDED_RESOURCE"), podvm.DefaultSlotResource)
	if !strings.Contains(slot, "/") || len(validation.IsQualifiedName(slot)) > 0 {
		return podwebhook.Mutator{}, fmt.Errorf("POD_VM_EXTENDED_RESOURCE is %q; want a domain and a name, like %s",
			slot, podvm.DefaultSlotResource)
	}
	return podwebhook.Mutator{RuntimeClass: class, SlotResource: corev1.ResourceName(slot)}, nil
}
