package apiaudit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apiserver/pkg/admission"

	"github.com/seatrial/seatrial/internal/api/journal"
)

var (
	// noisyResources are written all the time.
	noisyResources = []string{"events", "events.events.k8s.io", leases}
	// reviewGroups have kinds that are posted but not stored.
	reviewGroups = []string{authenticationv1.GroupName, authorizationv1.GroupName}
)

// Admission returns next, with the writes that it allows recorded.
func (r *Recorder) Admission(next admission.Interface) admission.Interface {
	chain := admission.NewChainHandler(next)
	return recordingAdmission{MutationInterface: chain, validation: chain, recorder: r}
}

type recordingAdmission struct {
	admission.MutationInterface
	validation admission.ValidationInterface
	recorder   *Recorder
}

func (recordingAdmission) Handles(admission.Operation) bool { return true }

// Validate sees an object as it will be stored.
func (a recordingAdmission) Validate(ctx context.Context, request admission.Attributes, converters admission.ObjectInterfaces) error {
	if err := a.validation.Validate(ctx, request, converters); err != nil {
		return err
	}
	if !belongsInJournal(request) {
		return nil
	}
	// Roles and bindings are always needed, for the permissions that writing them uses.
	if a.recorder.writes.wanted() || request.GetResource().Group == rbacv1.GroupName {
		stateOf(ctx).addWrite(request, converters)
	} else if !request.IsDryRun() {
		stateOf(ctx).skippedWrite.Store(true)
	}
	return nil
}

func belongsInJournal(request admission.Attributes) bool {
	if request.GetUserInfo() == nil || request.GetOperation() == admission.Connect || request.GetSubresource() == "token" {
		return false
	}
	resource := request.GetResource().GroupResource()
	return !slices.Contains(noisyResources, resource.String()) && !slices.Contains(reviewGroups, resource.Group)
}

func (s *requestState) addWrite(request admission.Attributes, converters admission.ObjectInterfaces) {
	object := cmp.Or(request.GetObject(), request.GetOldObject())
	metadata, err := meta.Accessor(object)
	if err != nil {
		return // What has no metadata is not stored.
	}
	write := pendingWrite{
		Write: journal.Write{
			User:         request.GetUserInfo().GetName(),
			Pod:          PodOf(request.GetUserInfo()),
			Verb:         strings.ToLower(string(request.GetOperation())),
			Resource:     request.GetResource().GroupResource().String(),
			Kind:         request.GetKind().Kind,
			Namespace:    metadata.GetNamespace(),
			Name:         metadata.GetName(),
			GenerateName: metadata.GetGenerateName(),
		},
		dryRun:     request.IsDryRun(),
		kind:       request.GetKind(),
		converters: converters,
	}
	if isHousekeeping(write.Write) {
		return
	}
	if write.Verb != journal.Delete {
		write.after = object.DeepCopyObject()
	}
	if write.Verb == journal.Update {
		write.before = request.GetOldObject().DeepCopyObject()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// After a conflict in storage, the same object is admitted again.
	if earlier, known := s.positions[write.Name]; known {
		s.writes[earlier] = write
		return
	}
	if s.positions == nil {
		s.positions = map[string]int{}
	}
	s.positions[write.Name] = len(s.writes)
	s.writes = append(s.writes, write)
}

// isHousekeeping reports whether the cluster wrote this for itself, or writes it for every namespace.
func isHousekeeping(write journal.Write) bool {
	if write.User == "system:apiserver" {
		return true
	}
	isDefaultAccount := write.Kind == "ServiceAccount" && write.Name == "default"
	isRootCA := write.Kind == "ConfigMap" && write.Name == "kube-root-ca.crt"
	return write.ByCluster() && (isDefaultAccount || isRootCA)
}
