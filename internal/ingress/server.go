package ingress

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	certutil "k8s.io/client-go/util/cert"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/accept"
)

// The ports on which Ingresses are served.
const (
	HTTPPort  = 80
	HTTPSPort = 443
)

// Server reads the Ingresses for each request, so that a change counts at once.
type Server struct {
	Client kubernetes.Interface
	Dial   func(context.Context, config.Destination) (net.Conn, error)
}

// fallbackCertificate is served for a host that has no certificate.
// Its name shows in the client's error, and tells the user what is wrong.
var fallbackCertificate = sync.OnceValues(func() (tls.Certificate, error) {
	certificate, key, err := certutil.GenerateSelfSignedCertKey("no-certificate-for-this-host.invalid", nil, nil)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(certificate, key)
})

// Serve returns when the listener is closed. It leaves open connections to end by themselves.
func (s Server) Serve(listener net.Listener, port int) error {
	server := &http.Server{Handler: s, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	listener = accept.Retrying(listener, nil)
	if port != HTTPSPort {
		return server.Serve(listener)
	}
	server.TLSConfig = &tls.Config{GetCertificate: s.certificate}
	return server.ServeTLS(listener, "", "")
}

// served returns the Ingresses that have no controller of their own, the oldest first.
func (s Server) served(ctx context.Context) ([]networkingv1.Ingress, error) {
	classes, err := s.Client.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot read the Ingresses: %w", err)
	}
	list, err := s.Client.NetworkingV1().Ingresses("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot read the Ingresses: %w", err)
	}
	var names []string
	for _, class := range classes.Items {
		names = append(names, class.Name)
	}
	all := slices.DeleteFunc(list.Items, func(object networkingv1.Ingress) bool { return !HasNoController(&object, names) })
	slices.SortStableFunc(all, func(a, b networkingv1.Ingress) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return all, nil
}

func (s Server) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	all, err := s.served(hello.Context())
	if err != nil {
		return nil, err
	}
	if secret := certificateFor(all, strings.ToLower(hello.ServerName)); secret.Name != "" {
		if pair, err := s.loadCertificate(hello.Context(), secret); err == nil {
			return &pair, nil
		}
	}
	pair, err := fallbackCertificate()
	return &pair, err
}

func (s Server) loadCertificate(ctx context.Context, name types.NamespacedName) (tls.Certificate, error) {
	secret, err := s.Client.CoreV1().Secrets(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
}

// ServeHTTP passes a request on to the Service that the Ingresses choose for it.
func (s Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	all, err := s.served(r.Context())
	if err != nil {
		unavailable(w, r, err)
		return
	}
	host := strings.ToLower(strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), "."))
	chosen, found := choose(all, host, r.URL.Path)
	service := chosen.backend.Service
	if !found || service == nil {
		message := "seatrial's ingress: no Ingress without a controller of its own has a Service for " + host + r.URL.Path
		http.Error(w, message, http.StatusNotFound)
		return
	}
	port := cmp.Or(service.Port.Name, strconv.Itoa(int(service.Port.Number)))
	to := config.Destination{Kind: config.ToService, Namespace: chosen.namespace, Name: service.Name, Port: port}
	s.proxyTo(to).ServeHTTP(w, r)
}

func (s Server) proxyTo(to config.Destination) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme = "http"
			r.Out.URL.Host = to.Name
			r.Out.URL.RawQuery = r.In.URL.RawQuery // with the parameters that Go cannot parse
			r.SetXForwarded()
		},
		Transport: &http.Transport{
			DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return s.Dial(ctx, to) },
			DisableKeepAlives:  true,
			DisableCompression: true,
		},
		FlushInterval: -1,
		ErrorHandler:  unavailable,
		ErrorLog:      log.New(io.Discard, "", 0),
	}
}

func unavailable(w http.ResponseWriter, _ *http.Request, err error) {
	http.Error(w, "seatrial's ingress: "+err.Error(), http.StatusServiceUnavailable)
}
