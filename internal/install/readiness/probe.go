package readiness

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

const (
	// sentinel is the id of a webhook that always fails, which shows that the API server has loaded the probe.
	sentinel = "sentinel"
	// probeSeconds is short, since a call to a pod that has gone gets no answer. After two
	// time-outs, a call gets patientSeconds, which is Kubernetes' default for a real one.
	probeSeconds   = 2
	patientSeconds = 10
	patientSuffix  = "-patient"
)

// unanswered matches the API server's words for a call that never reached a handler.
var unanswered = regexp.MustCompile(`failed calling webhook "[^"]*": (?:failed to call webhook: )?(?:Post "[^"]*": )?(.*(?:` +
	`dial |connection refused|no route to host|no endpoints|no service port|service "[^"]*" not found|deadline exceeded|timeout|` +
	`tls:|x509:|HTTP response to HTTPS|root certificates|could not find the requested resource|unable to handle the request).*)`)

type probeOutcome int

const (
	// answered includes a refusal, which is an answer too.
	answered probeOutcome = iota
	notLoaded
	unreachable
	timedOut
	clusterUnreachable
)

type probeResult struct {
	outcome probeOutcome
	state   string
}

// probe makes the API server call webhooks by the same route and CA bundle as for
// real requests. Their own rules may match nothing that we could make, so it
// registers copies that match only its own dry runs. The copies are of the same
// kind and newer, so once they are loaded the originals are too.
type probe struct {
	client   *kube.Client
	mutating bool
	name     string
	hooks    []manifest.Webhook
	timeouts int
}

func newProbe(client *kube.Client, configuration manifest.Object) *probe {
	return &probe{client: client, mutating: configuration.Is(manifest.MutatingWebhooks)}
}

// WebhookIsDown calls some webhooks of a configuration once, and reports whether
// one certainly does not answer. One that times out may only be busy.
func WebhookIsDown(ctx context.Context, client *kube.Client, configuration manifest.Object, hooks []manifest.Webhook) bool {
	p := newProbe(client, configuration)
	defer p.remove(ctx)
	if p.register(ctx, hooks) != nil {
		return false
	}
	var result probeResult
	err := kube.Poll(ctx, func() (bool, error) {
		result = p.run(ctx)
		return result.outcome != notLoaded, nil
	})
	return err == nil && result.outcome == unreachable
}

// register replaces the probe's webhook configuration with one that has copies of hooks.
func (p *probe) register(ctx context.Context, hooks []manifest.Webhook) error {
	p.remove(ctx)
	// Mutating webhooks are called in the order of these names.
	p.name = "0-seatrial-probe-" + rand.String(5)
	p.hooks = hooks
	nowhere := &admissionv1.ServiceReference{Namespace: metav1.NamespaceDefault, Name: "seatrial-probe"}
	copies := []admissionv1.ValidatingWebhook{p.copyOf(sentinel, admissionv1.WebhookClientConfig{Service: nowhere})}
	for i, hook := range hooks {
		patient := p.copyOf(strconv.Itoa(i)+patientSuffix, hook.Client)
		patient.TimeoutSeconds = new(int32(patientSeconds))
		copies = append(copies, p.copyOf(strconv.Itoa(i), hook.Client), patient)
	}
	api := p.client.Typed.AdmissionregistrationV1()
	if !p.mutating {
		validating := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: p.name}, Webhooks: copies}
		_, err := api.ValidatingWebhookConfigurations().Create(ctx, validating, metav1.CreateOptions{})
		return err
	}
	mutating := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: p.name}}
	for _, c := range copies {
		mutating.Webhooks = append(mutating.Webhooks, admissionv1.MutatingWebhook{
			Name: c.Name, ClientConfig: c.ClientConfig, Rules: c.Rules, ObjectSelector: c.ObjectSelector,
			SideEffects: c.SideEffects, TimeoutSeconds: c.TimeoutSeconds, AdmissionReviewVersions: c.AdmissionReviewVersions,
		})
	}
	_, err := api.MutatingWebhookConfigurations().Create(ctx, mutating, metav1.CreateOptions{})
	return err
}

func (p *probe) copyOf(id string, client admissionv1.WebhookClientConfig) admissionv1.ValidatingWebhook {
	return admissionv1.ValidatingWebhook{
		Name:         id + ".probe.seatrial",
		ClientConfig: client,
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
		}},
		ObjectSelector:          &metav1.LabelSelector{MatchLabels: p.labels(id)},
		SideEffects:             new(admissionv1.SideEffectClassNone),
		TimeoutSeconds:          new(int32(probeSeconds)),
		AdmissionReviewVersions: []string{"v1"},
	}
}

func (p *probe) labels(id string) map[string]string {
	return map[string]string{annotation.ProbeLabel: p.name + "." + id}
}

// run calls each webhook, and returns the result of the first that does not answer.
func (p *probe) run(ctx context.Context) probeResult {
	if p.call(ctx, sentinel) == nil {
		return probeResult{outcome: notLoaded, state: "the API server has not loaded it"}
	}
	for i, hook := range p.hooks {
		id := strconv.Itoa(i)
		if p.timeouts >= 2 {
			id += patientSuffix
		}
		err := p.call(ctx, id)
		if err == nil {
			continue
		}
		result := classify(hook.Name, err)
		if result.outcome == timedOut {
			p.timeouts++
		}
		if result.outcome != answered {
			return result
		}
		if ctx.Err() != nil || strings.Contains(err.Error(), p.client.REST.Host) {
			return probeResult{outcome: clusterUnreachable, state: noAnswer}
		}
	}
	return probeResult{outcome: answered}
}

// classify tells from the API server's error whether a webhook has answered.
func classify(webhook string, err error) probeResult {
	found := unanswered.FindStringSubmatch(err.Error())
	if found == nil {
		return probeResult{outcome: answered}
	}
	reason := found[1]
	result := probeResult{outcome: unreachable, state: fmt.Sprintf("the webhook %s does not answer the API server: %s", webhook, reason)}
	if strings.Contains(reason, "deadline exceeded") || strings.Contains(reason, "timeout") {
		result.outcome = timedOut
	}
	return result
}

func (p *probe) call(ctx context.Context, id string) error {
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: p.name, Labels: p.labels(id)}}
	dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	_, err := p.client.Typed.CoreV1().ConfigMaps(metav1.NamespaceDefault).Create(ctx, object, dryRun)
	return err
}

// remove tries even after ctx has ended. It ignores failure, since a probe that stays behind matches nothing.
func (p *probe) remove(ctx context.Context) {
	if p.name == "" {
		return
	}
	ctx, cancel := loadaware.WithTimeout(context.WithoutCancel(ctx), probeSeconds*time.Second)
	defer cancel()
	api := p.client.Typed.AdmissionregistrationV1()
	if p.mutating {
		_ = api.MutatingWebhookConfigurations().Delete(ctx, p.name, metav1.DeleteOptions{})
	} else {
		_ = api.ValidatingWebhookConfigurations().Delete(ctx, p.name, metav1.DeleteOptions{})
	}
}
