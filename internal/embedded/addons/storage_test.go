package addons

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
)

// withStorage returns add-ons with two nodes, and the folder that has their roots.
func withStorage(t *testing.T) (*addons, string) {
	standard := DefaultStorageClass()
	standard.ReclaimPolicy = new(corev1.PersistentVolumeReclaimDelete)
	immediate := standard.DeepCopy()
	immediate.Name, immediate.VolumeBindingMode = "immediate", new(storagev1.VolumeBindingImmediate)
	a, roots := withFakeCluster(standard, immediate), t.TempDir()
	a.NodeRoots = map[string]func() (*os.Root, error){}
	for _, node := range []string{"node-1", "node-2"} {
		must(t, os.Mkdir(filepath.Join(roots, node), 0o755))
		a.NodeRoots[node] = func() (*os.Root, error) { return os.OpenRoot(filepath.Join(roots, node)) }
	}
	return a, roots
}

type claim = corev1.PersistentVolumeClaim

func claimOnNode2() *claim {
	annotations := map[string]string{volume.AnnStorageProvisioner: provisioner, volume.AnnSelectedNode: "node-2"}
	return &claim{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "data", UID: "123", Annotations: annotations},
		Spec:       corev1.PersistentVolumeClaimSpec{StorageClassName: new("standard")},
	}
}

// nodesWithFolder returns the nodes that have the folder of the claim above.
func nodesWithFolder(roots string) string {
	var nodes string
	for _, node := range []string{"node-1", "node-2"} {
		if info, err := os.Stat(filepath.Join(roots, node, "var/lib/volumes/pvc-123")); err == nil && info.Mode().Perm() == 0o777 {
			nodes += node
		}
	}
	return nodes
}

func TestWhichClaimsGetAVolume(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*claim)
		node   string
		warns  bool
	}{
		"scheduled":  {change: func(*claim) {}, node: "node-2"},
		"no pod yet": {change: func(c *claim) { delete(c.Annotations, volume.AnnSelectedNode) }},
		"immediate": {node: "node-1", change: func(c *claim) {
			delete(c.Annotations, volume.AnnSelectedNode)
			c.Spec.StorageClassName = new("immediate")
		}},
		"another provisioner": {change: func(c *claim) { c.Annotations[volume.AnnStorageProvisioner] = "example.com/disk" }},
		"bound":               {change: func(c *claim) { c.Spec.VolumeName = "other" }},
		"deleted":             {change: func(c *claim) { c.DeletionTimestamp = &metav1.Time{} }},
		"block":               {warns: true, change: func(c *claim) { c.Spec.VolumeMode = new(corev1.PersistentVolumeBlock) }},
		"selector":            {warns: true, change: func(c *claim) { c.Spec.Selector = &metav1.LabelSelector{} }},
	} {
		t.Run(name, func(t *testing.T) {
			a, roots := withStorage(t)
			asked := claimOnNode2()
			c.change(asked)
			must(t, a.provision(t.Context(), asked))
			must(t, a.provision(t.Context(), asked)) // as before the cache has seen it bound
			volumes, err := a.client.CoreV1().PersistentVolumes().List(t.Context(), metav1.ListOptions{})
			must(t, err)
			var node string
			for _, created := range volumes.Items {
				node += created.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values[0]
				if created.Spec.ClaimRef.UID != "123" || created.Spec.Local.Path != "/var/lib/volumes/pvc-123" {
					t.Errorf("got the volume %v", created.Spec)
				}
			}
			if node != c.node || nodesWithFolder(roots) != c.node {
				t.Errorf("the volume is on %q and its folder on %q, want %q", node, nodesWithFolder(roots), c.node)
			}
			if events := takeEvents(a); strings.Contains(events, "ProvisioningFailed") != c.warns {
				t.Errorf("got the events %q", events)
			}
		})
	}
}

func TestOnlyAReleasedVolumeWithThePolicyDeleteIsRemoved(t *testing.T) {
	for _, c := range []struct {
		phase   corev1.PersistentVolumePhase
		policy  corev1.PersistentVolumeReclaimPolicy
		removed bool
	}{
		{corev1.VolumeReleased, corev1.PersistentVolumeReclaimDelete, true},
		{corev1.VolumeReleased, corev1.PersistentVolumeReclaimRetain, false},
		{corev1.VolumeBound, corev1.PersistentVolumeReclaimDelete, false},
	} {
		a, roots := withStorage(t)
		must(t, a.provision(t.Context(), claimOnNode2()))
		volumes := a.client.CoreV1().PersistentVolumes()
		created, err := volumes.Get(t.Context(), "pvc-123", metav1.GetOptions{})
		must(t, err)
		created.Status.Phase, created.Spec.PersistentVolumeReclaimPolicy = c.phase, c.policy
		must(t, a.reclaim(t.Context(), created))
		_, err = volumes.Get(t.Context(), "pvc-123", metav1.GetOptions{})
		if apierrors.IsNotFound(err) != c.removed || (nodesWithFolder(roots) == "") != c.removed {
			t.Errorf("%+v: getting the volume gives %v, and its folder is on %q", c, err, nodesWithFolder(roots))
		}
	}
}
