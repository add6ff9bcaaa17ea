package resourcemetrics

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

// scrapeTimeout leaves time for two scrapes in a request, so that a node that hangs does not take the others' figures with it.
const scrapeTimeout = requestTimeout/2 - 2*minWindow

// point is what a node or a container had used by some time.
type point struct {
	at time.Time
	// started tells a container from an earlier one of the same name.
	started    time.Time
	cpuSeconds float64
	workingSet int64
}

// sample is one reading of a kubelet.
type sample struct {
	node point
	// pods has the running containers of each pod, by name.
	pods map[types.NamespacedName]map[string]*point
}

type kubelets struct{ client kubernetes.Interface }

// scrape reads what metrics-server does. The kubelet's summary has the same figures, but its times are in whole seconds.
func (k kubelets) scrape(node string) (sample, error) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	request := k.client.CoreV1().RESTClient().Get().Resource("nodes").Name(node).SubResource("proxy").Suffix("metrics", "resource")
	text, err := request.SetHeader("Accept", "text/plain").DoRaw(ctx)
	if err != nil {
		return sample{}, fmt.Errorf("reading the kubelet of %s: %w", node, err)
	}
	read, err := parseSample(text)
	if err != nil {
		return sample{}, fmt.Errorf("reading the kubelet of %s: %w", node, err)
	}
	return read, nil
}

func parseSample(text []byte) (sample, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if err != nil {
		return sample{}, err
	}
	s := sample{pods: map[types.NamespacedName]map[string]*point{}}
	for _, metric := range families["node_cpu_usage_seconds_total"].GetMetric() {
		s.node.setCPU(metric)
	}
	if s.node.at.IsZero() {
		return sample{}, errors.New("it has no figures for the node")
	}
	for _, metric := range families["node_memory_working_set_bytes"].GetMetric() {
		s.node.workingSet = int64(metric.GetGauge().GetValue())
	}
	for _, metric := range families["container_cpu_usage_seconds_total"].GetMetric() {
		s.container(metric).setCPU(metric)
	}
	for _, metric := range families["container_memory_working_set_bytes"].GetMetric() {
		s.container(metric).workingSet = int64(metric.GetGauge().GetValue())
	}
	for _, metric := range families["container_start_time_seconds"].GetMetric() {
		s.container(metric).started = time.UnixMilli(int64(metric.GetGauge().GetValue() * 1000))
	}
	return s, nil
}

func (p *point) setCPU(metric *dto.Metric) {
	p.at, p.cpuSeconds = time.UnixMilli(metric.GetTimestampMs()), metric.GetCounter().GetValue()
}

// container returns the point of the container that a metric's labels name, and adds it if it is new.
func (s sample) container(metric *dto.Metric) *point {
	labels := map[string]string{}
	for _, label := range metric.GetLabel() {
		labels[label.GetName()] = label.GetValue()
	}
	pod, name := types.NamespacedName{Namespace: labels["namespace"], Name: labels["pod"]}, labels["container"]
	if s.pods[pod] == nil {
		s.pods[pod] = map[string]*point{}
	}
	if s.pods[pod][name] == nil {
		s.pods[pod][name] = &point{}
	}
	return s.pods[pod][name]
}
