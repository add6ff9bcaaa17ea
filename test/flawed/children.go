package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// applyChildren makes all of a Broker's objects, and returns the status that they give it.
func (r *reconciler) applyChildren(ctx context.Context, broker *Broker) (BrokerStatus, error) {
	steps := []func(context.Context, *Broker) error{
		r.applyAccount, r.applyClaim, r.applySecrets, r.applyTopics, r.applyService, r.applyMetrics,
	}
	for _, step := range steps {
		if err := step(ctx, broker); err != nil {
			return BrokerStatus{}, err
		}
	}
	id, err := r.applyID(ctx, broker)
	if err != nil {
		return BrokerStatus{}, err
	}
	settingsChanged, err := r.applySettings(ctx, broker)
	if err != nil {
		return BrokerStatus{}, err
	}
	// A request that is no quantity is reported and left out, so that it does not hold up the rest of the spec.
	requests, invalid := r.requests(broker)
	deployment, err := r.applyDeployment(ctx, broker, requests, settingsChanged)
	if err != nil {
		return BrokerStatus{}, err
	}
	status := BrokerStatus{ObservedGeneration: broker.Generation, ID: id, ReadyReplicas: deployment.Status.ReadyReplicas}
	switch {
	case invalid != nil:
		status.Phase, status.Message = "Failed", invalid.Error()
	case rolledOut(deployment):
		status.Phase, status.Message = "Ready", "all pods are ready"
	default:
		status.Phase, status.Message = "Progressing", "waiting for the pods"
	}
	return status, nil
}

func bindingOf(broker *Broker) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "broker:" + broker.Namespace + ":" + broker.Name}}
}

// applyAccount lets the broker review its clients' tokens. The binding is cluster-scoped, so a Broker cannot own it.
func (r *reconciler) applyAccount(ctx context.Context, broker *Broker) error {
	account := &corev1.ServiceAccount{ObjectMeta: childMeta(broker, "")}
	if err := r.apply(ctx, broker, account, func() {}); err != nil {
		return err
	}
	binding := bindingOf(broker)
	return r.applyUnowned(ctx, broker, binding, func() {
		binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "system:auth-delegator"}
		binding.Subjects = []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: account.Namespace, Name: account.Name}}
	})
}

// applyClaim makes the claim that backup jobs mount. It has no owner, so that backups outlive the Broker.
func (r *reconciler) applyClaim(ctx context.Context, broker *Broker) error {
	if r.defect == "first-generation" && broker.Generation > 1 {
		return nil
	}
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: childMeta(broker, "-backups")}
	return r.applyUnowned(ctx, broker, claim, func() {
		if claim.ResourceVersion == "" {
			claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
			claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
		}
	})
}

// applySecrets gives the broker a password, and its clients a copy with the address.
func (r *reconciler) applySecrets(ctx context.Context, broker *Broker) error {
	fresh := []byte(rand.Text())
	passwordOf := func(secret *corev1.Secret) []byte {
		if password := secret.Data["password"]; len(password) > 0 {
			return password
		}
		return fresh
	}
	server := &corev1.Secret{ObjectMeta: childMeta(broker, "-auth")}
	if err := r.apply(ctx, broker, server, func() { server.Data = map[string][]byte{"password": passwordOf(server)} }); err != nil {
		return err
	}
	clients := &corev1.Secret{ObjectMeta: childMeta(broker, "-client")}
	return r.apply(ctx, broker, clients, func() {
		password := passwordOf(server)
		if r.defect == "two-passwords" {
			password = passwordOf(clients)
		}
		clients.Data = map[string][]byte{"address": fmt.Appendf(nil, "%s:%d", broker.Name, brokerPort), "password": password}
	})
}

func (r *reconciler) applyTopics(ctx context.Context, broker *Broker) error {
	var names []string
	for _, topic := range broker.Spec.Topics {
		declaration := &corev1.ConfigMap{ObjectMeta: childMeta(broker, "-topic-"+topic)}
		if err := r.apply(ctx, broker, declaration, func() { declaration.Data = map[string]string{"topic": topic} }); err != nil {
			return err
		}
		names = append(names, declaration.Name)
	}
	if r.defect == "kept-topic" {
		return nil
	}
	return r.prune(ctx, broker, &corev1.ConfigMapList{}, broker.Name+"-topic-", names...)
}

func (r *reconciler) applyService(ctx context.Context, broker *Broker) error {
	if r.defect == "create-once" && broker.Status.Phase != "" {
		return nil
	}
	service := &corev1.Service{ObjectMeta: childMeta(broker, "")}
	if _, made := r.madeServices.Load(broker.UID); r.defect == "remake-on-restart" && !made {
		if err := r.Delete(ctx, service); client.IgnoreNotFound(err) != nil {
			return err
		}
		r.madeServices.Store(broker.UID, true)
	}
	return r.apply(ctx, broker, service, func() { expose(service, broker, "broker", brokerPort) })
}

func (r *reconciler) applyMetrics(ctx context.Context, broker *Broker) error {
	service := &corev1.Service{ObjectMeta: childMeta(broker, "-metrics")}
	if !broker.Spec.Metrics {
		return r.prune(ctx, broker, &corev1.ServiceList{}, service.Name)
	}
	return r.apply(ctx, broker, service, func() { expose(service, broker, "metrics", metricsPort) })
}

func expose(service *corev1.Service, broker *Broker, name string, port int32) {
	service.Spec.Type = corev1.ServiceTypeClusterIP
	service.Spec.SessionAffinity = corev1.ServiceAffinityNone
	service.Spec.Selector = labelsOf(broker)
	service.Spec.Ports = []corev1.ServicePort{{Name: name, Protocol: corev1.ProtocolTCP, Port: port, TargetPort: intstr.FromInt32(port)}}
}

// applyID returns the generated name of the ConfigMap that identifies the broker.
func (r *reconciler) applyID(ctx context.Context, broker *Broker) (string, error) {
	// The cache may not have the one that was just made, and the API server would accept a second.
	var all corev1.ConfigMapList
	if err := r.direct.List(ctx, &all, client.InNamespace(broker.Namespace)); err != nil {
		return "", err
	}
	prefix := broker.Name + "-id-"
	found := slices.IndexFunc(all.Items, func(item corev1.ConfigMap) bool { return item.GenerateName == prefix })
	if found < 0 {
		return r.createID(ctx, broker, prefix)
	}
	id := &all.Items[found]
	// The description is left alone on purpose: it is there for users to edit.
	before := id.DeepCopy()
	if err := r.own(broker, id); err != nil {
		return "", err
	}
	if !equality.Semantic.DeepEqual(before, id) {
		if err := r.Update(ctx, id); err != nil {
			return "", err
		}
	}
	if r.defect == "blind-retry" {
		return id.Name, nil
	}
	// A create that timed out may have taken effect late.
	return id.Name, r.prune(ctx, broker, &corev1.ConfigMapList{}, prefix, id.Name)
}

func (r *reconciler) createID(ctx context.Context, broker *Broker, prefix string) (string, error) {
	id := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: broker.Namespace, GenerateName: prefix},
		Data:       map[string]string{"description": "A message broker"},
	}
	if err := r.own(broker, id); err != nil {
		return "", err
	}
	if r.defect == "blind-retry" {
		timedOut := func(err error) bool { return apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) }
		err := retry.OnError(retry.DefaultRetry, timedOut, func() error { return r.Create(ctx, id) })
		return id.Name, err
	}
	err := r.Create(ctx, id)
	return id.Name, err
}

func (r *reconciler) applySettings(ctx context.Context, broker *Broker) (changed bool, err error) {
	settings := &corev1.ConfigMap{ObjectMeta: childMeta(broker, "-settings")}
	err = r.apply(ctx, broker, settings, func() {
		data := broker.Spec.Settings
		if r.defect == "kept-setting" {
			data = labels.Merge(settings.Data, data)
		}
		changed = !maps.Equal(settings.Data, data)
		settings.Data = maps.Clone(data)
	})
	return changed, err
}
