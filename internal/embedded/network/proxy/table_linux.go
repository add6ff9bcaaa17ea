package proxy

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"sync"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/embedded/namespace"
)

// rulesPerBatch keeps a batch and its acknowledgements within the default size
// of a socket's buffers, which a user namespace cannot raise.
const rulesPerBatch = 50

// TableOptions describe a Table.
type TableOptions struct {
	Name      string
	Namespace *os.File // nil for the caller's
	// Pods is the range of pods that may reach themselves through a frontend.
	Pods netip.Prefix
	// Refused is a range whose addresses are refused unless they have a route.
	Refused netip.Prefix
}

// Table is an nftables table that sends connections to backends.
type Table struct {
	namespace *os.File
	table     *nftables.Table
	frontends *nftables.Set

	mu         sync.Mutex
	conn       *nftables.Conn
	installed  map[Frontend]installedRoute
	generation int
}

type installedRoute struct {
	Route
	chain *nftables.Chain
}

// NewTable creates a table with no routes.
func NewTable(options TableOptions) (*Table, error) {
	t := &Table{namespace: options.Namespace, installed: map[Frontend]installedRoute{}}
	if err := t.create(options); err != nil {
		return nil, fmt.Errorf("setting up nftables (are the kernel's nf_tables and nft_nat modules available?): %w", err)
	}
	return t, nil
}

func (t *Table) connect() error {
	return namespace.Within([]*os.File{t.namespace}, func() (err error) {
		t.conn, err = nftables.New(nftables.AsLasting())
		return err
	})
}

func (t *Table) create(options TableOptions) error {
	if err := t.connect(); err != nil {
		return err
	}
	t.table = t.conn.AddTable(&nftables.Table{Name: options.Name, Family: nftables.TableFamilyIPv4})
	if err := t.queueSets(options.Pods); err != nil {
		return err
	}
	dispatch := dispatchRules(options.Refused)
	if err := t.addHook("prerouting", nftables.ChainHookPrerouting, nftables.ChainPriorityNATDest, dispatch); err != nil {
		return err
	}
	if err := t.addHook("output", nftables.ChainHookOutput, nftables.ChainPriorityNATDest, dispatch); err != nil {
		return err
	}
	return t.addHook("postrouting", nftables.ChainHookPostrouting, nftables.ChainPriorityNATSource, masqueradeRules())
}

func (t *Table) queueSets(pods netip.Prefix) error {
	t.frontends = &nftables.Set{
		Table: t.table, Name: frontendsSet, IsMap: true, DataType: nftables.TypeVerdict,
		KeyType: nftables.MustConcatSetType(nftables.TypeIPAddr, nftables.TypeInetProto, nftables.TypeInetService),
	}
	if err := t.conn.AddSet(t.frontends, nil); err != nil {
		return err
	}
	var hairpins []nftables.SetElement
	for pod := pods.Addr(); pods.Contains(pod); pod = pod.Next() {
		hairpins = append(hairpins, nftables.SetElement{Key: slices.Concat(pod.AsSlice(), pod.AsSlice())})
	}
	addressPair := nftables.MustConcatSetType(nftables.TypeIPAddr, nftables.TypeIPAddr)
	if err := t.conn.AddSet(&nftables.Set{Table: t.table, Name: hairpinSet, KeyType: addressPair}, hairpins); err != nil {
		return err
	}
	return t.conn.AddSet(&nftables.Set{Table: t.table, Name: affinitySet, KeyType: addressPair, Dynamic: true, HasTimeout: true}, nil)
}

func (t *Table) addHook(name string, hook *nftables.ChainHook, priority *nftables.ChainPriority, rules []rule) error {
	return t.addChain(&nftables.Chain{Table: t.table, Name: name, Type: nftables.ChainTypeNAT, Hooknum: hook, Priority: priority}, rules)
}

func (t *Table) addChain(chain *nftables.Chain, rules []rule) error {
	t.conn.AddChain(chain)
	for batch := range slices.Chunk(rules, rulesPerBatch) {
		for _, expressions := range batch {
			t.conn.AddRule(&nftables.Rule{Table: t.table, Chain: chain, Exprs: expressions})
		}
		if err := t.flush(); err != nil {
			return err
		}
	}
	return nil
}

// flush commits what is queued. A failure leaves unread replies on the
// connection, so it is replaced.
func (t *Table) flush() error {
	if err := t.conn.Flush(); err != nil {
		return errors.Join(err, t.conn.CloseLasting(), t.connect())
	}
	return nil
}

// Set adds or replaces a frontend's route. The new chain is filled first and
// then switched to in one step, so no connection sees half a route.
func (t *Table) Set(frontend Frontend, route Route) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if old, found := t.installed[frontend]; found && old.equal(route) {
		return nil
	}
	t.generation++
	chain := &nftables.Chain{Table: t.table, Name: fmt.Sprintf("%s/%s/%d", frontend.Address, frontend.Protocol, t.generation)}
	if err := t.addChain(chain, routeRules(frontend, route)); err != nil {
		return err
	}
	element := nftables.SetElement{Key: frontend.key(), VerdictData: &expr.Verdict{Kind: expr.VerdictGoto, Chain: chain.Name}}
	removeErr := t.queueRemoval(frontend)
	addErr := t.conn.SetAddElements(t.frontends, []nftables.SetElement{element})
	// Flush even after an error, so that nothing stays queued for the next change.
	if err := errors.Join(removeErr, addErr, t.flush()); err != nil {
		return err
	}
	t.installed[frontend] = installedRoute{Route: route, chain: chain}
	return t.deleteStaleFlows(frontend, route.Backends)
}

// Delete removes a frontend's route, if it has one.
func (t *Table) Delete(frontend Frontend) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := errors.Join(t.queueRemoval(frontend), t.flush()); err != nil {
		return err
	}
	delete(t.installed, frontend)
	return t.deleteStaleFlows(frontend, nil)
}

func (t *Table) queueRemoval(frontend Frontend) error {
	old, found := t.installed[frontend]
	if !found {
		return nil
	}
	err := t.conn.SetDeleteElements(t.frontends, []nftables.SetElement{{Key: frontend.key()}})
	t.conn.DelChain(old.chain)
	return err
}

// deleteStaleFlows deletes the conntrack entries of UDP flows to backends that are
// gone. Unlike TCP connections, such flows would never notice.
func (t *Table) deleteStaleFlows(frontend Frontend, backends []netip.AddrPort) error {
	if frontend.Protocol != corev1.ProtocolUDP {
		return nil
	}
	return namespace.Within([]*os.File{t.namespace}, func() error {
		_, err := netlink.ConntrackDeleteFilters(netlink.ConntrackTable, unix.AF_INET, staleFlows{frontend, backends})
		return err
	})
}

type staleFlows struct {
	frontend Frontend
	backends []netip.AddrPort
}

// MatchConntrackFlow implements netlink.CustomConntrackFilter.
func (s staleFlows) MatchConntrackFlow(flow *netlink.ConntrackFlow) bool {
	destination, _ := netip.AddrFromSlice(flow.Forward.DstIP.To4())
	backend, _ := netip.AddrFromSlice(flow.Reverse.SrcIP.To4())
	return flow.Forward.Protocol == unix.IPPROTO_UDP &&
		netip.AddrPortFrom(destination, flow.Forward.DstPort) == s.frontend.Address &&
		!slices.Contains(s.backends, netip.AddrPortFrom(backend, flow.Reverse.SrcPort))
}
