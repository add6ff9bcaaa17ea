package controller

import (
	"strings"
	"testing"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
)

func TestAccept(t *testing.T) {
	type spec = v1alpha1.PeerPodConfigSpec
	tests := map[string]struct {
		spec                  spec
		wantReason, wantLimit string
	}{
		"empty":          {spec{}, "InForce", "1"},
		"zero":           {spec{Limit: "0"}, "InForce", "0"},
		"largest":        {spec{Limit: "2147483647"}, "InForce", "2147483647"},
		"one more":       {spec{Limit: "2147483648"}, "InvalidLimit", "5"},
		"negative":       {spec{Limit: "-1"}, "InvalidLimit", "5"},
		"fraction":       {spec{Limit: "1.5"}, "InvalidLimit", "5"},
		"quantity":       {spec{Limit: "1k"}, "InvalidLimit", "5"},
		"padded":         {spec{Limit: " 1"}, "InvalidLimit", "5"},
		"huge":           {spec{Limit: strings.Repeat("9", 1<<20)}, "InvalidLimit", "5"},
		"selector key":   {spec{NodeSelector: map[string]string{"a b": ""}}, "InvalidNodeSelector", "5"},
		"selector value": {spec{NodeSelector: map[string]string{"a": "b c"}}, "InvalidNodeSelector", "5"},
		"ConfigMap name": {spec{ConfigMapName: "a/b"}, "InvalidName", "5"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			config := &v1alpha1.PeerPodConfig{Spec: test.spec, Status: v1alpha1.PeerPodConfigStatus{InForce: &spec{Limit: "5"}}}
			got := accept(config)
			if got.reason != test.wantReason || got.err != nil || len(got.message) > maxMessageBytes {
				t.Errorf("got %+v, want the reason %s, a short message and no error", got, test.wantReason)
			}
			if limit := config.Status.InForce.Limit; limit != test.wantLimit {
				t.Errorf("the limit in force is %s, want %s", limit, test.wantLimit)
			}
		})
	}
}
