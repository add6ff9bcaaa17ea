package operator

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/portforward"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

const (
	scrapeTimeout  = 5 * time.Second
	maxMetricsSize = 32 << 20
)

// workGauges are client-go's and controller-runtime's. All are zero while there is nothing to do.
// An item that waits for a timer, as after RequeueAfter or an error, is in none of them.
var workGauges = []string{"workqueue_depth", "workqueue_unfinished_work_seconds", "controller_runtime_active_workers"}

// Metrics reads the state of work queues from pods' /metrics, through port-forwards. It is not safe for concurrent use.
type Metrics struct {
	client *kube.Client
	reader metricsReader
	// endpoints has the one that answered, by the name from which the pod's was generated.
	endpoints map[string]metricsEndpoint
}

type metricsEndpoint struct {
	scheme string
	port   int32
}

// NewMetrics takes the administrator's client. Call Close when done.
func NewMetrics(client *kube.Client) *Metrics {
	return &Metrics{client: client, reader: metricsReader{client: client.Typed}, endpoints: map[string]metricsEndpoint{}}
}

// Close removes the service account with which protected metrics were read, if there is one. It outlasts ctx.
func (m *Metrics) Close(ctx context.Context) {
	ctx, cancel := loadaware.WithTimeout(context.WithoutCancel(ctx), scrapeTimeout)
	defer cancel()
	m.reader.remove(ctx)
}

// State returns NoQueues for any failure, since an operator need not serve metrics.
func (m *Metrics) State(ctx context.Context, pod corev1.Pod) QueueState {
	key := pod.Namespace + "/" + pod.GenerateName
	if endpoint, known := m.endpoints[key]; known {
		state, _ := m.scrape(ctx, pod, endpoint)
		return state
	}
	services, err := m.client.Typed.CoreV1().Services(pod.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return NoQueues
	}
	for _, port := range metricsPorts(pod, services.Items) {
		// HTTPS comes first, since a TLS server logs an error for each plain request.
		for _, scheme := range []string{"https", "http"} {
			endpoint := metricsEndpoint{scheme, port}
			state, answered := m.scrape(ctx, pod, endpoint)
			if state != NoQueues {
				m.endpoints[key] = endpoint
				return state
			}
			if answered {
				break
			}
		}
	}
	return NoQueues
}

// scrape also reports whether the port speaks the endpoint's scheme.
func (m *Metrics) scrape(ctx context.Context, pod corev1.Pod, endpoint metricsEndpoint) (state QueueState, answered bool) {
	status, state := m.get(ctx, pod, endpoint, "")
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		if token, err := m.reader.tokenFor(ctx, pod); err == nil {
			_, state = m.get(ctx, pod, endpoint, token)
		}
	}
	return state, status != 0
}

// get returns the status 0 if there was no answer.
func (m *Metrics) get(ctx context.Context, pod corev1.Pod, endpoint metricsEndpoint, token string) (int, QueueState) {
	ctx, cancel := loadaware.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	address := fmt.Sprintf("%s://localhost:%d/metrics", endpoint.scheme, endpoint.port)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, NoQueues
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	transport := &http.Transport{
		DisableKeepAlives: true,
		// The certificate is usually self-signed, and the port-forward already says which pod this is.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
		DialContext:     func(context.Context, string, string) (net.Conn, error) { return m.dial(ctx, pod, endpoint.port) },
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, NoQueues
	}
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode, parseQueueState(io.LimitReader(response.Body, maxMetricsSize))
}

// dial returns a connection that lasts until ctx ends.
func (m *Metrics) dial(ctx context.Context, pod corev1.Pod, port int32) (net.Conn, error) {
	name := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
	stream, err := portforward.DialPod(m.client, portforward.Endpoint{Pod: name, Port: port})
	if err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	context.AfterFunc(ctx, func() {
		_ = stream.Close()
		_ = far.Close()
	})
	go func() { _, _ = io.Copy(stream, far) }()
	go func() {
		_, _ = io.Copy(far, stream)
		_ = far.Close()
	}()
	return near, nil
}

// parseQueueState reads Prometheus' text format. Some programs put a prefix before the gauges' names.
func parseQueueState(text io.Reader) QueueState {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(text)
	if err != nil {
		return NoQueues
	}
	state := NoQueues
	for name, family := range families {
		if !slices.ContainsFunc(workGauges, func(gauge string) bool { return strings.HasSuffix(name, gauge) }) {
			continue
		}
		for _, metric := range family.GetMetric() {
			if metric.GetGauge().GetValue() > 0 {
				return Working
			}
			state = Idle
		}
	}
	return state
}
