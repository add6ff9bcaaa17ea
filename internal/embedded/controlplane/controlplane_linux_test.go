//go:build !quick

package controlplane

import (
	"errors"
	"net/netip"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/errcode"
	"github.com/seatrial/seatrial/internal/embedded/node"
	"github.com/seatrial/seatrial/internal/project/config"
)

func TestANodeIsRegisteredWithItsRangeLabelsAndTaints(t *testing.T) {
	n := nodeProcess{Settings: node.Settings{Name: "node-2", Pods: netip.MustParsePrefix("192.0.2.0/24")}}
	n.Labels = map[string]string{"zone": "b"}
	n.Taints = []config.Taint{{Key: "gpu", Value: "yes", Effect: "NoSchedule"}}
	want := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "node-2", Labels: map[string]string{"zone": "b"}},
		Spec: corev1.NodeSpec{
			PodCIDR:  "192.0.2.0/24",
			PodCIDRs: []string{"192.0.2.0/24"},
			Taints:   []corev1.Taint{{Key: "gpu", Value: "yes", Effect: corev1.TaintEffectNoSchedule}},
		},
	}
	if diff := cmp.Diff(want, n.object()); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyFlagsThatTheUserGaveAreBlamed(t *testing.T) {
	failure := errors.New("invalid value")
	var c cluster
	if got := errcode.From(c.blameFlags(failure)); got.Code != "" {
		t.Errorf("with no flags, the error is %#v", got)
	}
	c.Cluster.APIServerFlags = []string{"--event-ttl=never"}
	if got := errcode.From(c.blameFlags(failure)); got.Code != errcode.InvalidSetting || got.Key != "apiServerFlags" {
		t.Errorf("with a flag, the error is %#v", got)
	}
	if err := c.blameFlags(nil); err != nil {
		t.Errorf("success became %v", err)
	}
}
