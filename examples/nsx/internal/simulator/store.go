package simulator

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"
)

const (
	identityType     = "PrincipalIdentity"
	certificateType  = "certificate_self_signed"
	controlPlaneType = "AntreaClusterControlPlane"
)

// Object is an identity, a certificate or a control plane, as on the wire.
type Object struct {
	ResourceType string `json:"resource_type"`
	ID           string `json:"id"`
	DisplayName  string `json:"display_name"`
	Revision     int    `json:"_revision"`
	Tags         []Tag  `json:"tags"`
	NodeID       string `json:"node_id,omitempty"`

	// Of an identity.
	Name          string `json:"name,omitempty"`
	IsProtected   bool   `json:"is_protected,omitempty"`
	CertificateID string `json:"certificate_id,omitempty"`
	RolesForPaths []any  `json:"roles_for_paths,omitempty"`

	// Of a certificate.
	PEM string `json:"pem_encoded,omitempty"`

	// Of a control plane.
	Certificate     string `json:"certificate,omitempty"`
	VHCPath         string `json:"vhc_path,omitempty"`
	MarkedForDelete bool   `json:"marked_for_delete,omitempty"`
}

// Tag labels an object.
type Tag struct {
	Scope string `json:"scope"`
	Tag   string `json:"tag"`
}

// State is what the simulator holds. An account is known by its cluster name,
// which is the display name of its objects.
type State struct {
	Identities    []Object `json:"identities"`
	Certificates  []Object `json:"certificates"`
	ControlPlanes []Object `json:"controlPlanes"`
	// Calls counts the calls that arrived, failed ones included, by name.
	Calls map[string]int `json:"calls"`
}

// State returns one account's part of the state, or with "" all of it.
func (s *Simulator) State(account string) State {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	ofType := func(resourceType string) []Object {
		return list(s.objects, func(o *Object) bool { return o.ResourceType == resourceType && o.belongsTo(account) })
	}
	calls := map[string]int{}
	maps.Copy(calls, s.calls[account])
	return State{ofType(identityType), ofType(certificateType), ofType(controlPlaneType), calls}
}

// Plant adds an account's three objects, as if someone else had made them.
func (s *Simulator) Plant(account string, tags []Tag) {
	s.update(func() {
		certificate := s.add(Object{ResourceType: certificateType, DisplayName: account, Tags: tags})
		s.add(Object{
			ResourceType: identityType, DisplayName: account, Name: account, NodeID: account,
			CertificateID: certificate.ID, Tags: tags,
		})
		s.add(Object{ResourceType: controlPlaneType, DisplayName: account, ID: account, NodeID: uuid.NewString(), Tags: tags})
	})
}

// Erase removes an account's objects, as if someone else had deleted them.
func (s *Simulator) Erase(account string) {
	s.update(func() {
		for _, object := range list(s.objects, func(o *Object) bool { return o.belongsTo(account) }) {
			s.remove(object.ResourceType, object.ID)
		}
	})
}

// AwaitObjects blocks until an account has exactly that many objects.
func (s *Simulator) AwaitObjects(ctx context.Context, account string, want int) error {
	return s.await(ctx, func() bool { return len(list(s.objects, func(o *Object) bool { return o.belongsTo(account) })) == want })
}

func (o *Object) belongsTo(account string) bool { return account == "" || o.DisplayName == account }

// add stores a new object, or a new revision of one.
func (s *Simulator) add(object Object) Object {
	object.ID = cmp.Or(object.ID, uuid.NewString())
	s.objects[object.ID] = &object
	s.index.record(object, false)
	return object
}

func (s *Simulator) get(resourceType, id string) *Object {
	if object := s.objects[id]; object != nil && object.ResourceType == resourceType {
		return object
	}
	return nil
}

func (s *Simulator) has(matches func(*Object) bool) bool { return len(list(s.objects, matches)) > 0 }

// list returns copies, in the stable order that paging needs.
func list(objects map[string]*Object, matches func(*Object) bool) []Object {
	found := []Object{}
	for _, object := range objects {
		if matches(object) {
			found = append(found, *object)
		}
	}
	slices.SortFunc(found, func(a, b Object) int {
		return cmp.Or(cmp.Compare(a.DisplayName, b.DisplayName), cmp.Compare(a.ID, b.ID))
	})
	return found
}
