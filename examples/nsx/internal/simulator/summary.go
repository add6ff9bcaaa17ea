package simulator

import (
	"fmt"
	"slices"
)

// Summary describes the objects of one namespace's accounts, so that two runs can be compared.
// It leaves out IDs, UIDs, revisions and certificates, which differ in every run, and says how they relate instead.
func (s *Simulator) Summary(namespace string) map[string]any {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	objects := list(s.objects, func(o *Object) bool { return o.tag("nsx-op/namespace") == namespace })
	summary := map[string]any{}
	for _, object := range objects {
		kind, description := s.describe(object, objects)
		// Only unused certificates can share a key, and they all have the same description.
		first := kind + "/" + object.tag("nsx-op/nsx_service_account_name")
		key := first
		for number := 2; summary[key] != nil; number++ {
			key = fmt.Sprintf("%s/%d", first, number)
		}
		summary[key] = description
	}
	return summary
}

func (s *Simulator) describe(object Object, neighbours []Object) (kind string, description map[string]any) {
	description = map[string]any{"name": object.DisplayName}
	switch object.ResourceType {
	case identityType:
		description["protected"], description["roles"] = object.IsProtected, object.RolesForPaths
		return "identity", description
	case controlPlaneType:
		description["vpcPath"] = object.VHCPath
		description["hasCertificateOfIdentity"] = slices.ContainsFunc(neighbours, func(identity Object) bool {
			certificate := s.get(certificateType, identity.CertificateID)
			return identity.Name == object.ID && certificate != nil && certificate.PEM == object.Certificate
		})
		return "controlPlane", description
	}
	if slices.ContainsFunc(neighbours, func(identity Object) bool { return identity.CertificateID == object.ID }) {
		return "certificate", description
	}
	return "unusedCertificate", description
}

func (o *Object) tag(scope string) string {
	for _, tag := range o.Tags {
		if tag.Scope == scope {
			return tag.Tag
		}
	}
	return ""
}
