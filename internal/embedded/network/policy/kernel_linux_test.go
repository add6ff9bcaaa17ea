//go:build !quick

package policy

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/embedded/namespace"
	"github.com/seatrial/seatrial/internal/embedded/network"
)

const insideVariable = "SEATRIAL_TEST_IN_USER_NAMESPACE"

// isInside runs the test again in user and network namespaces of its own, unless it is there already.
func isInside(t *testing.T) bool {
	if os.Getenv(insideVariable) != "" {
		return true
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=10m")
	cmd.Env = append(os.Environ(), insideVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// testNode is this namespace, with a pod's namespace at each of someAddresses. No pod listens, so each refuses what reaches it.
type testNode struct {
	pods     map[netip.Addr]*os.File
	lastPort int
}

func newTestNode() *testNode {
	router := must(network.NewPods(network.PodRange(0)))
	n := &testNode{pods: map[netip.Addr]*os.File{}, lastPort: 10000}
	for range someAddresses {
		pod := must(namespace.New("net"))
		n.pods[must(router.Connect(pod))] = pod
		// Each refusal of a datagram has to be sent, however many there are.
		unlimited := map[string]string{"net.ipv4.icmp_ratemask": "0"}
		check(namespace.Within([]*os.File{pod}, func() error { return network.SetSysctls(unlimited) }))
	}
	return n
}

// open starts a connection from a port that conntrack has not seen, and returns its socket.
func (n *testNode) open(c connection) int {
	kind := unix.SOCK_STREAM
	if c.protocol == corev1.ProtocolUDP {
		kind = unix.SOCK_DGRAM
	}
	var fd int
	check(namespace.Within([]*os.File{n.pods[c.source]}, func() error {
		fd = must(unix.Socket(unix.AF_INET, kind|unix.SOCK_NONBLOCK, 0))
		return nil
	}))
	n.lastPort++
	check(unix.Bind(fd, &unix.SockaddrInet4{Port: n.lastPort}))
	if err := unix.Connect(fd, &unix.SockaddrInet4{Addr: c.destination.As4(), Port: int(c.port)}); err == nil {
		must(unix.Write(fd, []byte("?")))
	} else if !errors.Is(err, unix.EINPROGRESS) {
		panic(err)
	}
	return fd
}

// verdict waits until a connection has either been refused by its destination, or been recorded as dropped.
func (n *testNode) verdict(nodeTable *table, c connection) networkingv1.PolicyType {
	fd := n.open(c)
	defer func() { check(unix.Close(fd)) }()
	for {
		if syscall.Errno(must(unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR))) == unix.ECONNREFUSED {
			return ""
		}
		for _, d := range must(nodeTable.takeDrops()) {
			if (connection{d.source, d.destination, d.protocol, int32(d.port)}) == c {
				return d.direction
			}
		}
	}
}

// One table goes through all the cases, so each also tests the change from the one before.
func TestTheKernelDropsWhatThePoliciesDo(t *testing.T) {
	if !isInside(t) {
		return
	}
	n, nodeTable := newTestNode(), must(newTable(Node{Pods: network.PodRange(0)}, nil))
	rapid.Check(t, func(t *rapid.T) {
		in := drawInputs(t)
		check(nodeTable.apply(compile(in)))
		for _, c := range allConnections() {
			if got, want := n.verdict(nodeTable, c), (model{in, c}).verdict(); got != want {
				t.Fatalf("%v is dropped by %q, want %q, under %v", c, got, want, in.policies)
			}
		}
	})
	check(nodeTable.apply(compile(inputs{})))
	chains, sets := must(nodeTable.conn.ListChains()), must(nodeTable.conn.GetSets(nodeTable.table))
	if len(chains) != 1 || len(sets) != 3 {
		t.Errorf("with no policy there are %d chains and %d sets, want those of a new table", len(chains), len(sets))
	}
}

func TestTheLargestClusterFitsInTheBatches(t *testing.T) {
	if !isInside(t) {
		return
	}
	n, nodeTable := newTestNode(), must(newTable(Node{Pods: network.PodRange(0)}, nil))
	peers := []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{}}}
	for i := range 250 {
		peers = append(peers, networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: fmt.Sprintf("192.0.2.%d/32", i)}})
	}
	in := inputs{pods: map[netip.Addr]*corev1.Pod{}, policies: []*networkingv1.NetworkPolicy{{Spec: networkingv1.NetworkPolicySpec{
		PolicyTypes: []networkingv1.PolicyType{ingress, egress},
		Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: peers}},
		Egress:      []networkingv1.NetworkPolicyEgressRule{{To: peers}},
	}}}}
	for node := range 32 {
		for address := network.PodRange(node).Addr(); network.PodRange(node).Contains(address); address = address.Next() {
			in.pods[address] = &corev1.Pod{}
		}
	}
	c := connection{someAddresses[0], someAddresses[1], corev1.ProtocolTCP, 80}
	check(nodeTable.apply(compile(in)))
	if got := n.verdict(nodeTable, c); got != "" {
		t.Errorf("a peer's connection is dropped by %s", got)
	}
	in.policies[0].Spec.Ingress[0].From = peers[1:]
	check(nodeTable.apply(compile(in)))
	if got := n.verdict(nodeTable, c); got != ingress {
		t.Errorf("a stranger's connection is dropped by %q", got)
	}
}

func startEnforcer(t *testing.T, client *fake.Clientset, options Options) (*Enforcer, <-chan string) {
	events := make(chan string, 100)
	client.PrependReactor("create", "events", func(action clienttesting.Action) (bool, runtime.Object, error) {
		event := action.(clienttesting.CreateAction).GetObject().(*corev1.Event)
		events <- event.InvolvedObject.Name + " " + event.Reason + ": " + event.Message
		return true, event, nil
	})
	options.Client = client
	e := new(Enforcer)
	check(e.Start(t.Context(), options))
	return e, events
}

var closedPolicy = &networkingv1.NetworkPolicy{
	ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "closed"},
	Spec: networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}, PolicyTypes: []networkingv1.PolicyType{egress},
	},
}

func TestAPodIsIsolatedBeforeTheInformerHasIt(t *testing.T) {
	if !isInside(t) {
		return
	}
	n, client := newTestNode(), fake.NewSimpleClientset(closedPolicy)
	client.PrependWatchReactor("pods", clienttesting.DefaultWatchReactor(watch.NewFake(), nil))
	e, events := startEnforcer(t, client, Options{Nodes: []Node{{Pods: network.PodRange(0)}}})
	check(e.Attach(network.Attachment{Address: someAddresses[1], Namespace: "shop", Name: "gone", UID: "1"}))

	web := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "2", Labels: map[string]string{"app": "web"}}}
	check(client.Tracker().Add(web))
	check(e.Attach(network.Attachment{Address: someAddresses[0], Namespace: "shop", Name: "web", UID: "2"}))
	c := connection{someAddresses[0], someAddresses[1], corev1.ProtocolUDP, 80}
	check(unix.Close(n.open(c)))
	const message = "ConnectionDropped: the NetworkPolicy shop/closed allows no egress from Pod shop/web to Pod shop/gone on port 80/UDP"
	got, want := []string{<-events, <-events}, []string{"gone Incoming" + message, "web Outgoing" + message}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	// The next pod at that address inherits nothing.
	check(e.Attach(network.Attachment{Address: someAddresses[0]}))
	check(e.Attach(network.Attachment{Address: someAddresses[0], Namespace: "shop", Name: "web", UID: "3"}))
	e.mu.Lock()
	defer e.mu.Unlock()
	if got := n.verdict(e.tables[0], c); got != "" {
		t.Errorf("the connection is dropped by %s", got)
	}
}

func TestWithNoPolicyNothingElseIsWatched(t *testing.T) {
	client := fake.NewSimpleClientset()
	e, _ := startEnforcer(t, client, Options{})
	check(e.Attach(network.Attachment{Address: someAddresses[0], Namespace: "shop", Name: "web", UID: "1"}))
	for _, action := range client.Actions() {
		if action.GetResource().Resource != "networkpolicies" {
			t.Errorf("the enforcer made the request %v", action)
		}
	}
}

func TestAPolicyThatIsIgnoredSaysWhy(t *testing.T) {
	// No table can be made in this, as on a kernel that lacks the modules.
	notANamespace := must(os.Open(os.DevNull))
	defer func() { check(notANamespace.Close()) }()
	for want, options := range map[string]Options{
		"cluster.enforce.networkPolicies is false":             {Off: true},
		"the kernel refused its rules (see `seatrial doctor`)": {Nodes: []Node{{Network: notANamespace}}},
	} {
		e, events := startEnforcer(t, fake.NewSimpleClientset(closedPolicy), options)
		if got := <-events; !strings.HasPrefix(got, "closed NotEnforced: ") || !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		check(e.Attach(network.Attachment{Address: someAddresses[0], Namespace: "shop", Name: "web", UID: "1"}))
	}
}
