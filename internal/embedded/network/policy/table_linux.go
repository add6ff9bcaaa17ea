package policy

import (
	"errors"
	"net/netip"
	"os"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/embedded/namespace"
)

// These keep a batch and its acknowledgements within the default size of a
// socket's buffers, which a user namespace cannot raise.
const (
	rulesPerBatch   = 50
	membersPerBatch = 1000
)

const (
	droppedSet = "dropped"
	// maxDrops bounds what a node records between two readings, as during a port scan.
	maxDrops = 64
)

// Node is where policies are enforced for the pods in a range.
type Node struct {
	// Network is its network namespace, or nil for the caller's.
	Network *os.File
	Pods    netip.Prefix
}

// table is a node's nftables table. It has a map for each direction, from an isolated
// pod to a chain. Pods that are allowed the same connections share their chain.
type table struct {
	Node
	conn  *nftables.Conn
	table *nftables.Table

	// These follow each batch that succeeds, so that apply can go on after an error.
	members map[string]sets.Set[netip.Addr]
	// chains says of each chain whether it has all its rules.
	chains map[string]bool
	jumps  map[subject]string
}

// Probe tries, in the caller's network namespace, what enforcement needs of the kernel.
func Probe() error {
	t, err := newTable(Node{}, nil)
	if err != nil {
		return err
	}
	return t.conn.CloseLasting()
}

// newTable creates a table that isolates no pod, and will never drop a connection from the exempt addresses.
func newTable(node Node, exempt []netip.Addr) (*table, error) {
	t := &table{Node: node, members: map[string]sets.Set[netip.Addr]{}, chains: map[string]bool{}, jumps: map[subject]string{}}
	if err := t.connect(); err != nil {
		return nil, err
	}
	t.table = t.conn.AddTable(&nftables.Table{Name: "policies", Family: nftables.TableFamilyIPv4})
	for _, set := range []*nftables.Set{t.jumpMap(ingress), t.jumpMap(egress), t.dropped()} {
		if err := t.conn.AddSet(set, nil); err != nil {
			return nil, err
		}
	}
	forward := t.conn.AddChain(&nftables.Chain{
		Table: t.table, Name: "forward", Type: nftables.ChainTypeFilter,
		Hooknum: nftables.ChainHookForward, Priority: nftables.ChainPriorityFilter,
	})
	if err := t.addRules(forward, forwardRules(exempt)); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *table) connect() error {
	return namespace.Within([]*os.File{t.Network}, func() error {
		conn, err := nftables.New(nftables.AsLasting())
		if err != nil {
			return err
		}
		t.conn = conn
		return nil
	})
}

// flush commits what is queued.
func (t *table) flush() error {
	if err := t.conn.Flush(); err != nil {
		return t.reconnect(err)
	}
	return nil
}

// reconnect replaces the connection after a failure, which leaves unread replies on it.
func (t *table) reconnect(failure error) error {
	old := t.conn
	if err := t.connect(); err != nil {
		return errors.Join(failure, err)
	}
	return errors.Join(failure, old.CloseLasting())
}

func (t *table) addressSet(name string) *nftables.Set {
	return &nftables.Set{Table: t.table, Name: name, KeyType: nftables.TypeIPAddr}
}

func (t *table) jumpMap(direction networkingv1.PolicyType) *nftables.Set {
	return &nftables.Set{Table: t.table, Name: string(direction), KeyType: nftables.TypeIPAddr, IsMap: true, DataType: nftables.TypeVerdict}
}

func (t *table) dropped() *nftables.Set {
	key := nftables.MustConcatSetType(
		nftables.TypeIPAddr, nftables.TypeIPAddr, nftables.TypeInetProto, nftables.TypeInetService, nftables.TypeMark)
	return &nftables.Set{Table: t.table, Name: droppedSet, KeyType: key, Dynamic: true, Size: maxDrops}
}

func (t *table) addRules(chain *nftables.Chain, rules []rule) error {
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

// apply makes the changes that the node's pods need. New chains are filled first
// and then switched to in one step, so no connection sees half a policy.
func (t *table) apply(r ruleset) error {
	jumps, usedChains, usedSets := map[subject]string{}, sets.New[string](), sets.New[string]()
	for s, isolated := range r.isolated {
		if !t.Pods.Contains(s.address) {
			continue
		}
		for _, a := range isolated.allowances {
			if name := a.peers.set; name != "" && !usedSets.Has(name) {
				usedSets.Insert(name)
				if err := t.setMembers(name, sets.New(r.sets[name]...)); err != nil {
					return err
				}
			}
		}
		chain, err := t.ensureChain(s.direction, isolated.allowances)
		if err != nil {
			return err
		}
		jumps[s] = chain
		usedChains.Insert(chain)
	}
	if err := t.setJumps(jumps); err != nil {
		return err
	}
	return t.prune(usedChains, usedSets)
}

func (t *table) setMembers(name string, wanted sets.Set[netip.Addr]) error {
	if t.members[name] == nil {
		if err := errors.Join(t.conn.AddSet(t.addressSet(name), nil), t.flush()); err != nil {
			return err
		}
		t.members[name] = sets.New[netip.Addr]()
	}
	present := t.members[name]
	for batch := range slices.Chunk(present.Difference(wanted).UnsortedList(), membersPerBatch) {
		if err := errors.Join(t.conn.SetDeleteElements(t.addressSet(name), elements(batch)), t.flush()); err != nil {
			return err
		}
		present.Delete(batch...)
	}
	for batch := range slices.Chunk(wanted.Difference(present).UnsortedList(), membersPerBatch) {
		if err := errors.Join(t.conn.SetAddElements(t.addressSet(name), elements(batch)), t.flush()); err != nil {
			return err
		}
		present.Insert(batch...)
	}
	return nil
}

func elements(addresses []netip.Addr) []nftables.SetElement {
	list := make([]nftables.SetElement, len(addresses))
	for i, address := range addresses {
		list[i].Key = address.AsSlice()
	}
	return list
}

func (t *table) ensureChain(direction networkingv1.PolicyType, allowances []allowance) (string, error) {
	name := digest(direction, allowances)
	if t.chains[name] {
		return name, nil
	}
	chain := t.conn.AddChain(&nftables.Chain{Table: t.table, Name: name})
	t.conn.FlushChain(chain) // An earlier attempt may have filled a part of it.
	if err := t.flush(); err != nil {
		return "", err
	}
	t.chains[name] = false
	if err := t.addRules(chain, isolationRules(direction, allowances)); err != nil {
		return "", err
	}
	t.chains[name] = true
	return name, nil
}

// setJumps needs only one batch, since a node has at most 253 pods.
func (t *table) setJumps(wanted map[subject]string) error {
	removed, added := map[networkingv1.PolicyType][]netip.Addr{}, map[networkingv1.PolicyType][]nftables.SetElement{}
	for s, chain := range t.jumps {
		if wanted[s] != chain {
			removed[s.direction] = append(removed[s.direction], s.address)
		}
	}
	for s, chain := range wanted {
		if t.jumps[s] != chain {
			jump := nftables.SetElement{Key: s.address.AsSlice(), VerdictData: &expr.Verdict{Kind: expr.VerdictJump, Chain: chain}}
			added[s.direction] = append(added[s.direction], jump)
		}
	}
	var errs []error
	for direction, addresses := range removed {
		errs = append(errs, t.conn.SetDeleteElements(t.jumpMap(direction), elements(addresses)))
	}
	for direction, jumps := range added {
		errs = append(errs, t.conn.SetAddElements(t.jumpMap(direction), jumps))
	}
	// Flush even after an error, so that nothing stays queued for the next change.
	if err := errors.Join(append(errs, t.flush())...); err != nil {
		return err
	}
	t.jumps = wanted
	return nil
}

func (t *table) prune(usedChains, usedSets sets.Set[string]) error {
	for name := range sets.KeySet(t.chains).Difference(usedChains) {
		t.conn.DelChain(&nftables.Chain{Table: t.table, Name: name})
		if err := t.flush(); err != nil {
			return err
		}
		delete(t.chains, name)
	}
	for name := range sets.KeySet(t.members).Difference(usedSets) {
		t.conn.DelSet(t.addressSet(name))
		if err := t.flush(); err != nil {
			return err
		}
		delete(t.members, name)
	}
	return nil
}

// takeDrops returns the connections that were dropped since the last call.
func (t *table) takeDrops() ([]drop, error) {
	if len(t.jumps) == 0 {
		return nil, nil
	}
	recorded, err := t.conn.GetSetElements(t.dropped())
	if err != nil {
		return nil, t.reconnect(err)
	}
	if len(recorded) == 0 {
		return nil, nil
	}
	// A reading repeats elements if the kernel resizes the set meanwhile, and each can be deleted only once.
	keys := sets.New[string]()
	for _, element := range recorded {
		keys.Insert(string(element.Key))
	}
	var drops []drop
	var taken []nftables.SetElement
	for _, key := range sets.List(keys) {
		drops = append(drops, parseDrop([]byte(key)))
		taken = append(taken, nftables.SetElement{Key: []byte(key)})
	}
	return drops, errors.Join(t.conn.SetDeleteElements(t.dropped(), taken), t.flush())
}
