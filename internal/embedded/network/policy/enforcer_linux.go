package policy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

// dropPeriod is how often drops are read while a pod is isolated. nftables does not announce what its rules add to a set.
const dropPeriod = 500 * time.Millisecond

// Options describe the cluster.
type Options struct {
	Client kubernetes.Interface
	Nodes  []Node
	// Off turns enforcement off, so that each policy only gets a warning.
	Off bool
}

// Enforcer keeps the nodes' tables in step with the policies. Until there is a
// policy it has no tables, and watches nothing else.
type Enforcer struct {
	// mu guards all fields.
	mu sync.Mutex
	// attached has the pods as the nodes' runtimes report them. A pod's status would come too late.
	attached map[netip.Addr]*attachedPod

	// Start sets these.
	ctx       context.Context
	options   Options
	informers informers.SharedInformerFactory
	policies  cache.SharedIndexInformer

	// activate sets these. There are no tables if ignored has a reason.
	events           record.EventRecorder
	ignored          string
	tables           []*table
	pods, namespaces cache.SharedIndexInformer
	// queue has one item while a sync is due.
	queue workqueue.TypedRateLimitingInterface[struct{}]

	applied ruleset
	// reading is the next reading of drops, if a pod is isolated.
	reading *time.Timer
}

type attachedPod struct {
	network.Attachment
	// object is the pod as last seen, since its containers may outlast it. It is nil until a policy needs it.
	object *corev1.Pod
}

// Start follows the policies until ctx ends.
func (e *Enforcer) Start(ctx context.Context, options Options) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ctx, e.options = ctx, options
	e.informers = informers.NewSharedInformerFactory(options.Client, 0)
	e.policies = e.informers.Networking().V1().NetworkPolicies().Informer()
	onAdd := func(object any) { e.onPolicy(ctx, object.(*networkingv1.NetworkPolicy)) }
	if _, err := e.policies.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: onAdd}); err != nil {
		return err
	}
	e.informers.StartWithContext(ctx)
	return nil
}

func (e *Enforcer) onPolicy(ctx context.Context, policy *networkingv1.NetworkPolicy) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.activate(ctx)
	if e.ignored != "" {
		e.events.Event(policy, corev1.EventTypeWarning, diagnose.NotEnforced, "the embedded cluster ignores this policy: "+e.ignored)
	}
}

// Attach returns when the policies hold for a pod's address, on every node.
func (e *Enforcer) Attach(attachment network.Attachment) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.attached == nil {
		e.attached = map[netip.Addr]*attachedPod{}
	}
	if attachment.UID == "" {
		delete(e.attached, attachment.Address)
	} else {
		e.attached[attachment.Address] = &attachedPod{Attachment: attachment}
	}
	if e.policies == nil {
		return nil
	}
	if err := e.informers.WaitForCacheSyncWithContext(e.ctx).AsError(); err != nil {
		return err
	}
	if len(e.policies.GetStore().ListKeys()) > 0 {
		e.activate(e.ctx)
	}
	if e.tables == nil {
		return nil
	}
	if attachment.UID == "" {
		e.queue.Add(struct{}{})
		return nil
	}
	return e.sync(e.ctx)
}

// activate does what the first policy calls for, or finds a reason to ignore all policies.
func (e *Enforcer) activate(ctx context.Context) {
	if e.events != nil {
		return
	}
	e.events = newRecorder(ctx, e.options.Client)
	if e.options.Off {
		e.ignored = "cluster.enforce.networkPolicies is false"
		return
	}
	var tables []*table
	for _, node := range e.options.Nodes {
		t, err := newTable(node, exemptSources(len(e.options.Nodes)))
		if err != nil {
			klog.ErrorS(err, "Creating the table for network policies failed")
			e.ignored = "the kernel refused its rules (see `seatrial doctor`)"
			return
		}
		tables = append(tables, t)
	}
	if err := e.watch(ctx); err != nil {
		e.ignored = err.Error()
		return
	}
	e.tables = tables
	go e.work(ctx)
}

// exemptSources has our ingress controller, which no policy can select. As on kind, the
// API server of a cluster with one node is on that node, from which all is allowed.
func exemptSources(nodes int) []netip.Addr {
	exempt := []netip.Addr{netip.MustParseAddr(network.IngressIP)}
	if nodes == 1 {
		exempt = append(exempt, netip.MustParseAddr(network.ControlPlaneIP))
	}
	return exempt
}

// newRecorder limits each message by itself, so that one drop which recurs does not hide a pod's others.
func newRecorder(ctx context.Context, client kubernetes.Interface) record.EventRecorder {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{
		BurstSize: 3, QPS: 0.2, MaxEvents: 50,
		SpamKeyFunc: func(event *corev1.Event) string { return string(event.InvolvedObject.UID) + event.Name },
	}))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: client.CoreV1().Events("")})
	return broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "seatrial"})
}

func (e *Enforcer) watch(ctx context.Context) error {
	backOff := workqueue.NewTypedItemExponentialFailureRateLimiter[struct{}](time.Millisecond, 5*time.Second)
	queue := workqueue.NewTypedRateLimitingQueue(backOff)
	context.AfterFunc(ctx, queue.ShutDown)
	e.queue = queue
	e.pods, e.namespaces = e.informers.Core().V1().Pods().Informer(), e.informers.Core().V1().Namespaces().Informer()
	if err := e.pods.SetTransform(func(object any) (any, error) { return trim(object.(*corev1.Pod)), nil }); err != nil {
		return err
	}
	changed := func(any) { queue.Add(struct{}{}) }
	handler := cache.ResourceEventHandlerFuncs{AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(before, after any) {
		_, isPolicy := after.(*networkingv1.NetworkPolicy)
		if isPolicy || !maps.Equal(before.(metav1.Object).GetLabels(), after.(metav1.Object).GetLabels()) {
			changed(after)
		}
	}}
	for _, informer := range []cache.SharedIndexInformer{e.policies, e.pods, e.namespaces} {
		if _, err := informer.AddEventHandler(handler); err != nil {
			return err
		}
	}
	e.informers.StartWithContext(ctx)
	return e.informers.WaitForCacheSyncWithContext(ctx).AsError()
}

// work syncs after each change, and again after an error.
func (e *Enforcer) work(ctx context.Context) {
	for {
		item, stopped := e.queue.Get()
		if stopped {
			return
		}
		e.mu.Lock()
		err := e.sync(ctx)
		e.mu.Unlock()
		if err != nil {
			klog.ErrorS(err, "Programming network policies failed")
			e.queue.AddRateLimited(item)
		} else {
			e.queue.Forget(item)
		}
		e.queue.Done(item)
	}
}

func (e *Enforcer) sync(ctx context.Context) error {
	in, err := e.gather(ctx)
	if err != nil {
		return err
	}
	// What the old rules dropped is explained by them.
	e.reportDrops()
	e.applied = compile(in)
	e.scheduleReading()
	var errs []error
	for _, t := range e.tables {
		errs = append(errs, t.apply(e.applied))
	}
	return errors.Join(errs...)
}

func (e *Enforcer) gather(ctx context.Context) (inputs, error) {
	in := inputs{pods: map[netip.Addr]*corev1.Pod{}, namespaces: map[string]labels.Set{}}
	for _, object := range e.policies.GetStore().List() {
		in.policies = append(in.policies, object.(*networkingv1.NetworkPolicy))
	}
	if len(in.policies) == 0 {
		return in, nil
	}
	in.pods[netip.MustParseAddr(network.DNSPodIP)] = dnsPod
	for address, pod := range e.attached {
		if err := e.refresh(ctx, pod); err != nil {
			return in, err
		}
		in.pods[address] = pod.object
	}
	for _, object := range e.namespaces.GetStore().List() {
		namespace := object.(*corev1.Namespace)
		in.namespaces[namespace.Name] = namespace.Labels
	}
	return in, nil
}

// refresh asks the API server for a pod that its node has heard of before we have.
func (e *Enforcer) refresh(ctx context.Context, pod *attachedPod) error {
	// A store in memory does not fail.
	cached, found, _ := e.pods.GetStore().GetByKey(cache.NewObjectName(pod.Namespace, pod.Name).String())
	if found && string(cached.(*corev1.Pod).UID) == pod.UID {
		pod.object = cached.(*corev1.Pod)
	}
	if pod.object != nil {
		return nil
	}
	live, err := e.options.Client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	switch {
	case err == nil && string(live.UID) == pod.UID:
		pod.object = trim(live)
	case err == nil || apierrors.IsNotFound(err):
		pod.object = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: types.UID(pod.UID)}}
	default:
		return fmt.Errorf("reading Pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return nil
}

func (e *Enforcer) scheduleReading() {
	if e.reading != nil || len(e.applied.isolated) == 0 || e.ctx.Err() != nil {
		return
	}
	e.reading = time.AfterFunc(dropPeriod, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.reportDrops()
		e.reading = nil
		e.scheduleReading()
	})
}

// reportDrops gives an event to the pods at both ends of each dropped connection.
func (e *Enforcer) reportDrops() {
	for _, t := range e.tables {
		drops, err := t.takeDrops()
		if err != nil {
			klog.ErrorS(err, "Reading the connections that network policies dropped failed")
		}
		for _, d := range drops {
			message := e.applied.explain(d)
			reasons := map[netip.Addr]string{d.destination: diagnose.IncomingDropped, d.source: diagnose.OutgoingDropped}
			for address, reason := range reasons {
				if pod := e.applied.pods[address]; pod != nil && pod != dnsPod && message != "" {
					e.events.Event(pod, corev1.EventTypeWarning, reason, message)
				}
			}
		}
	}
}
