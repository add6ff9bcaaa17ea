package install

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/seatrial/seatrial/internal/kube"
)

const (
	probeLabel = "seatrial/probe"
	// sentinel is a webhook that always fails, which shows that the probe is loaded.
	sentinel     = "sentinel"
	probeSeconds = 2
	notLoaded    = "the API server has not loaded it"
)

// unanswered matches the API server's words for a call that never reached a handler.
var unanswered = regexp.MustCompile(`failed calling webhook "[^"]*": (?:failed to call webhook: )?(?:Post "[^"]*": )?(.*(?:` +
	`dial |connection refused|no route to host|no endpoints|no service port|service "[^"]*" not found|deadline exceeded|timeout|` +
	`tls:|x509:|HTTP response to HTTPS|root certificates|could not find the requested resource|unable to handle the request).*)`)

// probe makes the API server call webhooks by the very route and CA bundle of
// real requests. Their own rules may match nothing that we could make, so it
// registers copies that match only its own dry runs. The copies are of the same
// kind and newer, so once they are loaded the originals are too.
type probe struct {
	client   *kube.Client
	mutating bool
	name     string
	hooks    []webhook
}

func (p *probe) register(ctx context.Context, hooks []webhook) (err error) {
	p.remove(ctx)
	// Mutating webhooks are called in the order of these names.
	p.name, p.hooks = "0-seatrial-probe-"+rand.String(5), hooks
	nowhere := admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: metav1.NamespaceDefault, Name: "seatrial-probe"}}
	copies := []admissionv1.ValidatingWebhook{p.copyOf(sentinel, nowhere)}
	for i, hook := range hooks {
		copies = append(copies, p.copyOf(fmt.Sprint(i), hook.client))
	}
	api, meta := p.client.Typed.AdmissionregistrationV1(), metav1.ObjectMeta{Name: p.name}
	if !p.mutating {
		_, err = api.ValidatingWebhookConfigurations().Create(ctx, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: meta, Webhooks: copies}, metav1.CreateOptions{})
		return err
	}
	mutating := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: meta}
	for _, c := range copies {
		mutating.Webhooks = append(mutating.Webhooks, admissionv1.MutatingWebhook{
			Name: c.Name, ClientConfig: c.ClientConfig, Rules: c.Rules, ObjectSelector: c.ObjectSelector,
			SideEffects: c.SideEffects, TimeoutSeconds: c.TimeoutSeconds, AdmissionReviewVersions: c.AdmissionReviewVersions,
		})
	}
	_, err = api.MutatingWebhookConfigurations().Create(ctx, mutating, metav1.CreateOptions{})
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
	return map[string]string{probeLabel: p.name + "." + id}
}

// silence returns why some webhook has not answered, or nothing. A refusal is an answer.
func (p *probe) silence(ctx context.Context) string {
	if p.call(ctx, sentinel) == nil {
		return notLoaded
	}
	for i, hook := range p.hooks {
		err := p.call(ctx, fmt.Sprint(i))
		if err == nil {
			continue
		}
		if found := unanswered.FindStringSubmatch(err.Error()); found != nil {
			return fmt.Sprintf("the webhook %s does not answer the API server: %s", hook.name, found[1])
		}
		if ctx.Err() != nil || strings.Contains(err.Error(), p.client.REST.Host) {
			return "the cluster did not answer"
		}
	}
	return ""
}

// isDown asks once, and reports whether some webhook certainly does not answer. A slow one may only be busy.
func (p *probe) isDown(ctx context.Context, hooks []webhook) bool {
	if p.register(ctx, hooks) != nil {
		return false
	}
	var silence string
	err := kube.Poll(ctx, func() (bool, error) {
		silence = p.silence(ctx)
		return silence != notLoaded, nil
	})
	isSlow := strings.Contains(silence, "deadline exceeded") || strings.Contains(silence, "timeout")
	return err == nil && strings.Contains(silence, "does not answer") && !isSlow
}

func (p *probe) call(ctx context.Context, id string) error {
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: p.name, Labels: p.labels(id)}}
	_, err := p.client.Typed.CoreV1().ConfigMaps(metav1.NamespaceDefault).Create(ctx, object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

// remove tries even after ctx has ended. A probe that stays behind matches nothing.
func (p *probe) remove(ctx context.Context) {
	if p.name == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeSeconds*time.Second)
	defer cancel()
	api := p.client.Typed.AdmissionregistrationV1()
	if p.mutating {
		_ = api.MutatingWebhookConfigurations().Delete(ctx, p.name, metav1.DeleteOptions{})
	} else {
		_ = api.ValidatingWebhookConfigurations().Delete(ctx, p.name, metav1.DeleteOptions{})
	}
}
