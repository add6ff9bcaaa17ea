package main

import (
	"strings"
	"testing"

	"github.com/seatrial/seatrial/examples/peerpods/internal/podwebhook"
)

func TestMutatorFromEnvironment(t *testing.T) {
	tests := map[string]struct {
		class, slot string
		want        podwebhook.Mutator
		wantError   string
	}{
		"defaults": {want: podwebhook.Mutator{RuntimeClass: "kata-remote", SlotResource: "kata.peerpods.io/vm"}},
		"both set": {
			class: "remote", slot: "example.com/vm",
			want: podwebhook.Mutator{RuntimeClass: "remote", SlotResource: "example.com/vm"},
		},
		"bad class":           {class: "Kata Remote", wantError: "TARGET_RUNTIMECLASS"},
		"slot with no domain": {slot: "cpu", wantError: "POD_VM_EXTENDED_RESOURCE"},
		"slot with no name":   {slot: "example.com/", wantError: "POD_VM_EXTENDED_RESOURCE"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TARGET_RUNTIMECLASS", test.class)
			t.Setenv("POD_VM_EXTENDED_RESOURCE", test.slot)
			got, err := mutatorFromEnvironment()
			if got != test.want {
				t.Errorf("got %+v, want %+v", got, test.want)
			}
			if (err != nil) != (test.wantError != "") || err != nil && !strings.Contains(err.Error(), test.wantError) {
				t.Errorf("got error %v, want %q", err, test.wantError)
			}
		})
	}
}
