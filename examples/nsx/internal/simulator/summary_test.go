package simulator

import (
	"encoding/json"
	"testing"
)

func TestSummary(t *testing.T) {
	s := New(Login{})
	tags := []Tag{{"nsx-op/namespace", "team"}, {"nsx-op/nsx_service_account_name", "guest"}}
	s.Plant("n", tags)
	s.Plant("other", []Tag{{"nsx-op/namespace", "team-b"}})
	for range 2 {
		s.add(Object{ResourceType: certificateType, DisplayName: "n", PEM: "unused", Tags: tags})
	}
	s.objects["n"].Certificate = "unused"
	for namespace, want := range map[string]string{
		"empty": `{}`,
		"team": `{"certificate/guest":{"name":"n"},"controlPlane/guest":{"hasCertificateOfIdentity":false,"name":"n","vpcPath":""},` +
			`"identity/guest":{"name":"n","protected":false,"roles":null},` +
			`"unusedCertificate/guest":{"name":"n"},"unusedCertificate/guest/2":{"name":"n"}}`,
	} {
		got, err := json.Marshal(s.Summary(namespace))
		if err != nil || string(got) != want {
			t.Errorf("got %s and error %v, want %s", got, err, want)
		}
	}
}
