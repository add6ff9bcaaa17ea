package addons

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/embedded/noderoot"
)

const provisioner = "seatrial/local"

// DefaultStorageClass gives each claim a folder on the node of its first pod.
// It has the name that kind and minikube use.
func DefaultStorageClass() *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{
			Name:        "standard",
			Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"},
		},
		Provisioner:          provisioner,
		AllowVolumeExpansion: new(true),
		VolumeBindingMode:    new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
}

func (a *addons) startStorage(ctx context.Context) error {
	if _, err := startController(ctx, a.informers.Core().V1().PersistentVolumeClaims().Informer(), a.provision); err != nil {
		return err
	}
	if _, err := startController(ctx, a.informers.Core().V1().PersistentVolumeClaims().Informer(), a.expand); err != nil {
		return err
	}
	_, err := startController(ctx, a.informers.Core().V1().PersistentVolumes().Informer(), a.reclaim)
	return err
}

// provision creates a folder and a PersistentVolume for a claim that waits for our provisioner.
func (a *addons) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Annotations[volume.AnnStorageProvisioner] != provisioner || claim.Spec.VolumeName != "" || claim.DeletionTimestamp != nil {
		return nil
	}
	isBlock := ptr.Deref(claim.Spec.VolumeMode, "") == corev1.PersistentVolumeBlock
	if isBlock || claim.Spec.DataSourceRef != nil || claim.Spec.Selector != nil {
		a.events.Event(claim, corev1.EventTypeWarning, "ProvisioningFailed",
			"the embedded cluster's volumes are empty folders: it has no block volumes, data sources or selectors")
		return nil
	}
	class, err := a.client.StorageV1().StorageClasses().Get(ctx, volume.GetPersistentVolumeClaimClass(claim), metav1.GetOptions{})
	if err != nil {
		return err
	}
	node := claim.Annotations[volume.AnnSelectedNode]
	if node == "" && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer {
		return nil
	}
	created := newVolume(claim, class, cmp.Or(node, slices.Min(slices.Collect(maps.Keys(a.NodeRoots)))))
	if err := a.inFolderOf(created, makeWritableFolder); err != nil {
		return err
	}
	_, err = a.client.CoreV1().PersistentVolumes().Create(ctx, created, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func makeWritableFolder(root *os.Root, dir string) error {
	if err := root.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return root.Chmod(dir, 0o777)
}

func newVolume(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass, node string) *corev1.PersistentVolume {
	name := "pvc-" + string(claim.UID)
	onNode := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}
	// Unlike a hostPath, a local volume is given to the pod's fsGroup.
	folder := &corev1.LocalVolumeSource{Path: path.Join(noderoot.VolumesDir, name)}
	size := claim.Spec.Resources.Requests[corev1.ResourceStorage]
	claimRef := &corev1.ObjectReference{
		APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID,
	}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Annotations: map[string]string{volume.AnnDynamicallyProvisioned: provisioner, annotation.Node: node},
		},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource:        corev1.PersistentVolumeSource{Local: folder},
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: size},
			AccessModes:                   claim.Spec.AccessModes,
			ClaimRef:                      claimRef,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			StorageClassName:              class.Name,
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{onNode}}},
			}},
		},
	}
}

// reclaim deletes a released volume of ours, with its folder, if its policy says so.
func (a *addons) reclaim(ctx context.Context, released *corev1.PersistentVolume) error {
	if released.Annotations[volume.AnnDynamicallyProvisioned] != provisioner || released.Status.Phase != corev1.VolumeReleased ||
		released.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}
	if err := a.inFolderOf(released, (*os.Root).RemoveAll); err != nil {
		return err
	}
	if err := a.client.CoreV1().PersistentVolumes().Delete(ctx, released.Name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (a *addons) inFolderOf(v *corev1.PersistentVolume, work func(root *os.Root, dir string) error) error {
	open, known := a.NodeRoots[v.Annotations[annotation.Node]]
	if !known {
		return errors.New("the volume is not on a node of the embedded cluster")
	}
	root, err := open()
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return work(root, path.Join(".", noderoot.VolumesDir, v.Name))
}
